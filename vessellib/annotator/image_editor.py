"""The open image: its strokes, the trace in progress, and its corrected mask."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from vessellib.annotator.annotation import Annotation
from vessellib.annotator.annotation_file import AnnotationFile
from vessellib.annotator.strokes import Stroke, rasterise_polyline
from vessellib.annotator.workspace import Workspace
from vessellib.errors import InputError
from vessellib.image.filters import find_pixels
from vessellib.inference.constraints import ScribbleCorrector
from vessellib.inference.quality_control import OK_STATUS
from vessellib.inference.tracing import build_tracer
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.model import Model, Segmentation
from vessellib.scribbles.paths import PathFinder

MAX_BRUSH_WIDTH_PX = 1001
Points = Sequence[Sequence[int]]


class ImageEditor:
    """Edits one image. Points are (x, y) in its pixels, with y pointing down.

    The mask is `prediction` with the strokes applied to it. Every edit saves that
    prediction too, so that no later model changes a mask that the user has corrected.

    Parameters
    ----------
    workspace : Workspace
    index : int
    image : (H, W) or (H, W, 3) ndarray
    pretrained_model : Model
        It guides the trace tool.
    model : Model
        It predicts the mask, if the image has neither a mask file nor a saved one.

    Attributes
    ----------
    mask : (H, W) ndarray of bool
        The corrected mask, which is both displayed and exported.
    trace : list of (N, 2) ndarray
        The first click, and then the path to each further one, as rows and columns.
    """

    def __init__(
        self,
        workspace: Workspace,
        index: int,
        image: np.ndarray,
        pretrained_model: Model,
        model: Model,
    ) -> None:
        self.image = image
        self.trace: list[np.ndarray] = []
        self.mask_path = workspace.mask_paths[index]
        self._session_id = workspace.session_id
        self._pretrained_model = pretrained_model
        self._file = AnnotationFile(workspace.scribble_paths[index], image.shape)

        existing_mask = workspace.read_mask(index, image.shape)
        if existing_mask is not None:
            self.prediction = replace(
                pretrained_model.segment(image),  # for its field of view and its scale
                mask=existing_mask,
                confidence=np.nan,
                status=OK_STATUS,
            )
        else:
            self.prediction = self.saved_prediction or model.segment(image)
        self._corrector = self.build_corrector(self.prediction)
        self._update_mask()

    @property
    def annotation(self) -> Annotation:
        """The annotation as it is on disk."""
        return self._file.annotation

    @property
    def saved_prediction(self) -> Segmentation | None:
        """The prediction that the user has corrected or marked as done, if any."""
        has_work = self.annotation.strokes or self.annotation.is_done
        return self.annotation.prediction if has_work else None

    @property
    def is_prediction_locked(self) -> bool:
        """Whether no model may replace the prediction."""
        return self.mask_path is not None or self.annotation.is_done

    def render_scribble(self) -> np.ndarray:
        """Return the (H, W) scribble."""
        return self.annotation.render_scribble(self.image.shape)

    def build_corrector(self, prediction: Segmentation) -> ScribbleCorrector:
        """Return the object that applies strokes to `prediction`."""
        return ScribbleCorrector(
            self.image, prediction.mask, prediction.fov, prediction.preprocessing
        )

    def prepare_corrector(self) -> None:
        """Analyse the prediction now, so that the first stroke shows sooner."""
        self._corrector.prepare()

    def replace_prediction(
        self, prediction: Segmentation, corrector: ScribbleCorrector
    ) -> None:
        """Use a new `prediction` and its `corrector`, unless the old one is locked."""
        self._file.reload()
        if not self.is_prediction_locked:
            if self.saved_prediction:
                self._file.modify(lambda old: replace(old, prediction=prediction))
            self.prediction = prediction
            self._corrector = corrector
        self._update_mask()

    def toggle_done(self) -> None:
        """Mark the image as done, or as not done."""
        is_done = not self.annotation.is_done
        self._modify(lambda old: replace(old, is_done=is_done))

    def preview_trace(self, x: int, y: int) -> list[list[int]]:
        """Return the points that `extend_trace` would add."""
        return self._find_path(x, y)[:, ::-1].tolist() if self.trace else []

    def extend_trace(self, x: int, y: int) -> None:
        """Start a trace, or extend it along the vessel to a further point."""
        # A double click repeats its point.
        if not self.trace or tuple(self.trace[-1][-1]) != (y, x):
            self.trace.append(self._find_path(x, y))

    def accept_trace(self) -> None:
        """Save the trace as a vessel stroke, if it has more than its first point."""
        if len(self.trace) > 1:
            self._save_stroke(Stroke(VESSEL, np.vstack(self.trace)))
            self.trace = []

    def discard_trace(self) -> None:
        """Discard the trace."""
        self.trace = []

    def draw_stroke(self, points: Points, vessel: bool = False, width: int = 1) -> None:
        """Draw a vessel or background stroke with a round brush."""
        pixels = find_pixels(self._rasterise(points, width))
        if len(pixels):
            self._save_stroke(Stroke(VESSEL if vessel else BACKGROUND, pixels))

    def erase_nearest_stroke(self, x: int, y: int, reach: float = 5) -> None:
        """Erase the stroke nearest to a point, if it is within `reach` pixels."""

        def erase(old: Annotation) -> Annotation:
            distances = {
                id: np.linalg.norm(stroke.pixels - (y, x), axis=1).min()
                for id, stroke in reversed(old.strokes.items())  # the topmost first
            }
            ids = [id for id in distances if distances[id] <= reach]
            ids.sort(key=distances.__getitem__)
            return old.erase_strokes(ids[:1], self._session_id)

        self._modify(erase)

    def erase_touched_strokes(self, points: Points, width: int = 1) -> None:
        """Erase every stroke that a round brush touches."""
        area = self._rasterise(points, width)

        def erase(old: Annotation) -> Annotation:
            ids = [id for id, x in old.strokes.items() if x.select_values(area).any()]
            return old.erase_strokes(ids, self._session_id)

        self._modify(erase)

    def undo_edit(self) -> None:
        """Undo the trace's last click, or else the last edit."""
        if self.trace:
            self.trace.pop()
        else:
            self._modify(lambda old: old.undo_edit(self._session_id))

    def redo_edit(self) -> None:
        """Redo the edit that was undone last."""
        self._modify(lambda old: old.redo_edit(self._session_id))

    @cached_property
    def _path_finder(self) -> PathFinder:
        """Built on first use, so that opening an image stays fast."""
        preprocessing = self._pretrained_model.select_preprocessing(self.image)
        return build_tracer(self._pretrained_model, preprocessing, self.image)

    def _find_path(self, x: int, y: int) -> np.ndarray:
        """Return the (N, 2) pixels from the trace's end to a point, or that point."""
        self._path_finder.locate_cell((y, x))  # refuses a point outside the image
        if not self.trace:
            return np.array([[y, x]])
        return self._path_finder.find_path(tuple(self.trace[-1][-1]), (y, x))

    def _rasterise(self, points: Points, width: int) -> np.ndarray:
        if not len(points) or not 1 <= width <= MAX_BRUSH_WIDTH_PX:
            raise InputError(
                f"a stroke needs a point, and a width from 1 to {MAX_BRUSH_WIDTH_PX}; "
                f"got {len(points)} points and width={width}"
            )
        return rasterise_polyline(points, int(width), self.image.shape)

    def _save_stroke(self, stroke: Stroke) -> None:
        self._modify(lambda old: old.draw_stroke(stroke, self._session_id))

    def _modify(self, change: Callable[[Annotation], Annotation]) -> None:
        """Save a change of the annotation, with the prediction that is on screen."""

        def change_with_prediction(old: Annotation) -> Annotation:
            new = change(old)
            return old if new is old else replace(new, prediction=self.prediction)

        stroke_ids = self.annotation.strokes.keys()
        try:
            self._file.modify(change_with_prediction)
        finally:  # a failed write may still have read another annotator's strokes
            if self.annotation.strokes.keys() != stroke_ids:
                self._update_mask()

    def _update_mask(self) -> None:
        if self.annotation.strokes:
            self.mask = self._corrector.apply(self.render_scribble())
        else:
            self.mask = self.prediction.mask
