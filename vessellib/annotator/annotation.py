"""One image's annotation as an immutable value: a history of edits, and its mask."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vessellib.annotator.strokes import Stroke, render_strokes, split_scribble
from vessellib.model import Segmentation


@dataclass(frozen=True, eq=False)
class Edit:
    """One step that can be undone: it draws a stroke, or erases strokes.

    Attributes
    ----------
    id : int
        The time of the edit in nanoseconds. It is negative for a stroke that another
        program drew, which can be erased but not undone.
    session_id : int
        The time at which the annotator that made the edit was opened.
    stroke : Stroke, optional
    erased_ids : tuple of int
        The edits whose strokes it erases.
    undo_time : int
        The time at which it was undone, or 0.
    """

    id: int
    session_id: int = 0
    stroke: Stroke | None = None
    erased_ids: tuple[int, ...] = ()
    undo_time: int = 0

    def is_owned_by(self, session_id: int) -> bool:
        """Return whether the session made this edit, or was opened after it."""
        return self.session_id == session_id or 0 < self.id < session_id


@dataclass(frozen=True, eq=False)
class Annotation:
    """The work on one image. A method that changes nothing returns the same object.

    Attributes
    ----------
    edits : tuple of Edit
        In the order in which their strokes cover each other.
    prediction : Segmentation, optional
        The uncorrected mask that was on screen with these strokes.
    is_done : bool
    """

    edits: tuple[Edit, ...] = ()
    prediction: Segmentation | None = None
    is_done: bool = False

    @property
    def strokes(self) -> dict[int, Stroke]:
        """The strokes that are neither undone nor erased, by the id of their edit."""
        active_edits = [edit for edit in self.edits if not edit.undo_time]
        erased_ids = {id for edit in active_edits for id in edit.erased_ids}
        return {
            edit.id: edit.stroke
            for edit in active_edits
            if edit.stroke and edit.id not in erased_ids
        }

    def draw_stroke(self, stroke: Stroke, session_id: int) -> Self:
        """Return the annotation with `stroke` on top of the others."""
        return self._append_edit(Edit(time.time_ns(), session_id, stroke))

    def erase_strokes(self, ids: Iterable[int], session_id: int) -> Self:
        """Return the annotation without the strokes that have these `ids`."""
        edit = Edit(time.time_ns(), session_id, erased_ids=tuple(ids))
        return self._append_edit(edit) if edit.erased_ids else self

    def find_undoable_edit(self, session_id: int) -> Edit | None:
        """Return the session's latest edit that is in effect."""
        edits = [x for x in self.edits if x.is_owned_by(session_id) and not x.undo_time]
        return max(edits, key=lambda edit: edit.id, default=None)

    def find_redoable_edit(self, session_id: int) -> Edit | None:
        """Return the session's most recently undone edit."""
        edits = [x for x in self.edits if x.is_owned_by(session_id) and x.undo_time]
        return max(edits, key=lambda edit: edit.undo_time, default=None)

    def undo_edit(self, session_id: int) -> Self:
        """Return the annotation before the session's latest edit."""
        return self._set_undo_time(self.find_undoable_edit(session_id), time.time_ns())

    def redo_edit(self, session_id: int) -> Self:
        """Return the annotation before the session's latest undo."""
        return self._set_undo_time(self.find_redoable_edit(session_id), 0)

    def match_scribble(self, scribble: np.ndarray) -> Self:
        """Return an annotation whose strokes render exactly as `scribble`.

        Another program may have edited the scribble file. Strokes that contradict it
        are dropped, and the pixels that no stroke explains become new strokes.
        """
        is_explained = np.zeros(scribble.shape, bool)
        dropped_ids = set()
        for id, stroke in reversed(self.strokes.items()):
            agrees = stroke.select_values(scribble) == stroke.label
            is_covered = stroke.select_values(is_explained)
            if (agrees | is_covered).all():
                is_explained[*stroke.pixels.T] = True
            else:
                dropped_ids.add(id)
        first_id = min([0, *(edit.id for edit in self.edits)]) - 1
        imported_strokes = split_scribble(np.where(is_explained, 0, scribble))
        imported_edits = [
            Edit(first_id - index, stroke=stroke)
            for index, stroke in enumerate(imported_strokes)
        ]
        kept_edits = [edit for edit in self.edits if edit.id not in dropped_ids]
        return replace(self, edits=(*imported_edits, *kept_edits))

    def render_scribble(self, shape: tuple[int, ...]) -> np.ndarray:
        """Return the (H, W) scribble."""
        return render_strokes(self.strokes.values(), shape)

    def _append_edit(self, new_edit: Edit) -> Self:
        """Return the annotation with `new_edit`, and nothing left for it to redo."""
        kept_edits = [
            edit
            for edit in self.edits
            if not (edit.undo_time and edit.is_owned_by(new_edit.session_id))
        ]
        return replace(self, edits=(*kept_edits, new_edit))

    def _set_undo_time(self, target: Edit | None, undo_time: int) -> Self:
        if target is None:
            return self
        changed = replace(target, undo_time=undo_time)
        edits = tuple(changed if edit is target else edit for edit in self.edits)
        return replace(self, edits=edits)
