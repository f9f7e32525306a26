"""An annotator without its interface: it carries out actions, and publishes state."""

import atexit
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from vessellib.annotator import layers
from vessellib.annotator.export import export_masks
from vessellib.annotator.image_editor import ImageEditor
from vessellib.annotator.training import BackgroundTrainer
from vessellib.annotator.view import NOTICE_NAMES, describe_editor, describe_progress
from vessellib.annotator.workspace import Workspace
from vessellib.batch.status import get_status_kind
from vessellib.errors import InputError
from vessellib.model import Model

# The method behind each action of the interface.
EDITOR_ACTIONS: dict[str, Callable[..., None]] = {
    "prepare": ImageEditor.prepare_corrector,
    "click": ImageEditor.extend_trace,
    "accept": ImageEditor.accept_trace,
    "reject": ImageEditor.discard_trace,
    "stroke": ImageEditor.draw_stroke,
    "erase": ImageEditor.erase_nearest_stroke,
    "erase_along": ImageEditor.erase_touched_strokes,
    "undo": ImageEditor.undo_edit,
    "redo": ImageEditor.redo_edit,
    "toggle_done": ImageEditor.toggle_done,
}
SESSION_ACTIONS = {
    "go": "open_image",
    "move": "open_relative_image",
    "least_sure": "request_least_confident_image",
    "finish_trace": "finish_trace",
    "show_channel": "show_channel",
    "update": "update_prediction",
    "switch_polarity": "switch_polarity",
    "save_model": "request_model_save",
    "export": "request_export",
    "dismiss": "dismiss_error",
}


class Session:
    """The state of one annotator. Its methods are called through `act`.

    Parameters
    ----------
    workspace : Workspace
    publish : callable
        ``publish(name, value)`` is called, from any thread, when one of these changes:
        the dictionaries "view" and "progress", or the bytes of a layer.
    start : Model, "fundus", "angiogram", a file or None
        The model to fine-tune.
    bright : bool, optional
        Whether vessels are bright. By default, the saved choice or else detected.
    overwrite : bool
        Whether an export may replace files that vessellib did not write.
    """

    def __init__(
        self,
        workspace: Workspace,
        publish: Callable[[str, Any], None],
        start: Model | str | Path | None = None,
        bright: bool | None = None,
        overwrite: bool = False,
    ) -> None:
        self.workspace = workspace
        self.notices = dict.fromkeys(NOTICE_NAMES, "")
        self.index = 0
        self.editor: ImageEditor | None = None
        self.needs_export = True
        self._publish = publish
        self._overwrite = overwrite
        self._lock = threading.RLock()
        self._display_channel: int | None = None
        self._action_count = 0
        # Whether each new model replaces the open image's prediction.
        self._follows_training = False
        indices = range(len(workspace.image_paths))
        self._progress = [workspace.read_progress(index) for index in indices]
        self.trainer = BackgroundTrainer(
            workspace, start, bright, self._lock, self._notify, self._refresh_prediction
        )
        atexit.register(self.close)  # a process must not exit inside torch
        self._publish_progress()
        self.act("go", index=workspace.find_latest_index())
        if workspace.list_scribbled_indices():
            self.trainer.request_training()

    def act(self, action: str, image_index: int | None = None, **arguments: Any) -> Any:
        """Carry out an action. A problem is published as a notice, and not raised.

        `image_index` is the image that the user saw, in case another has been opened.
        """
        if action == "ping":
            return None
        with self._lock:
            if action == "hover":
                return self._preview_trace(**arguments)
            self.notices["message"] = ""
            self._action_count += 1
            try:
                if image_index not in (None, self.index):
                    self.open_image(image_index)
                if action in EDITOR_ACTIONS:
                    self._edit(partial(EDITOR_ACTIONS[action], **arguments))
                elif action in SESSION_ACTIONS:
                    getattr(self, SESSION_ACTIONS[action])(**arguments)
                else:
                    raise InputError(f"unknown action {action!r}")
            except InputError as error:
                self.notices["message"] = str(error)
            except OSError as error:
                self.notices["error"] = f"Not saved: {error}"
            self._publish_view()
            return None

    def get_model(self) -> Model:
        """Wait for the training, and return the model of all strokes."""
        self.trainer.worker.wait_until_idle()
        return self.trainer.learner.model

    def close(self) -> None:
        """Save the trace in progress, and finish any requested save or export."""
        atexit.unregister(self.close)
        self.act("finish_trace")
        self._stop_following_training()
        self.trainer.worker.shut_down()

    # Navigation

    def open_image(self, index: int) -> None:
        """Open an image. `index` counts from 0, and wraps around."""
        self.finish_trace()
        self.index = index % len(self.workspace.image_paths)
        self.editor = None
        for name in layers.LAYER_NAMES:
            self._publish(name, b"")
        try:
            image = self.workspace.read_image(self.index)
            self.editor = self._open_editor(self.index, image)
        finally:
            self._update_progress()
        self._follows_training = self.editor.saved_prediction is None
        self._publish_view()
        self.show_channel(self._display_channel)
        self._publish_mask(self.editor)

    def open_relative_image(self, offset: int) -> None:
        """Open the image `offset` positions after the open one."""
        self.open_image(self.index + offset)

    def request_least_confident_image(self) -> None:
        """Open the unannotated image with the lowest confidence, after training."""
        self.notices["message"] = "Searching for the least confident image…"
        self.trainer.worker.submit_task(
            partial(self._open_least_confident, self._action_count)
        )

    def show_channel(self, channel: int | None) -> None:
        """Display one channel of colour images, or all with None."""
        self._display_channel = channel
        if self.editor:
            layer = layers.encode_image_layer(self.editor.image, channel)
            self._publish("image", layer)

    def dismiss_error(self) -> None:
        """Clear the error notice."""
        self.notices["error"] = ""

    def _open_editor(self, index: int, image: np.ndarray) -> ImageEditor:
        """Return the editor on screen if it is that image's, or else a new one."""
        with self._lock:
            if self.editor and index == self.index:
                return self.editor
        learner = self.trainer.learner
        return ImageEditor(
            self.workspace, index, image, learner.pretrained_model, learner.model
        )

    def _open_least_confident(self, action_count: int) -> None:
        others = [x for x in range(len(self._progress)) if x != self.index]
        indices = [x for x in others if self._progress[x] == "new"]
        indices = indices or [x for x in others if self._progress[x] == "started"]
        scores = {}
        for number, index in enumerate(indices, start=1):
            if self._action_count != action_count:  # the user has continued working
                return
            self._notify(message=f"Scoring image {number} of {len(indices)}…")
            with suppress(InputError):
                image = self.workspace.read_image(index)
                scores[index] = self.trainer.learner.estimate_confidence(image)
        with self._lock:
            if not scores:
                self._notify(message="There is no other image to annotate.")
            elif self._action_count == action_count:
                index = min(scores, key=scores.__getitem__)
                self.act("go", index=index)
                self._notify(message=f"The confidence here is {scores[index]:.2f}.")

    # Editing

    def finish_trace(self) -> None:
        """Accept any trace in progress, so that it is not lost."""
        if self.editor and len(self.editor.trace) > 1:
            self._edit(ImageEditor.accept_trace)
            self.notices["message"] = "The trace was accepted and saved."
        elif self.editor:
            self.editor.discard_trace()

    def _preview_trace(self, x: int, y: int) -> list[list[int]]:
        with suppress(InputError):  # the point may belong to the previous image
            if self.editor:
                return self.editor.preview_trace(x, y)
        return []

    def _edit(self, operation: Callable[[ImageEditor], None]) -> None:
        """Apply `operation`. If strokes changed, publish the mask and retrain."""
        editor = self.editor
        if editor is None:
            raise InputError("This image could not be opened. Choose another one.")
        self.needs_export = True
        stroke_ids = editor.annotation.strokes.keys()
        try:
            operation(editor)
        finally:
            if editor.annotation.strokes.keys() != stroke_ids:
                self._publish_mask(editor)
                self._follows_training = True
                self.trainer.request_training()
            self._update_progress()

    # Training

    def update_prediction(self) -> None:
        """Retrain on all scribble files, and predict the open image again."""
        self.needs_export = True
        self._follows_training = True
        self.trainer.request_training()

    def switch_polarity(self) -> None:
        """Switch between dark and bright vessels."""
        self.trainer.switch_polarity()
        try:
            self.open_image(self.index)
        finally:
            self.update_prediction()

    def _refresh_prediction(self, model: Model) -> None:
        """Predict the open image with `model`, if the image follows the training."""
        with self._lock:
            editor = self.editor
            if not editor or editor.is_prediction_locked or not self._follows_training:
                return
        # The slow steps run outside the lock. The corrector caches each stroke's edit.
        prediction = model.segment(editor.image)
        corrector = editor.build_corrector(prediction)
        corrector.apply(editor.render_scribble())
        with self._lock:
            if editor is self.editor and self._follows_training:
                editor.replace_prediction(prediction, corrector)
                self._publish_mask(editor)

    def _stop_following_training(self) -> None:
        """Keep a corrected mask as it is on screen, whatever the training gives."""
        with self._lock:
            if self.editor and self.editor.saved_prediction:
                self._follows_training = False

    # Results

    def request_model_save(self) -> None:
        """Save the model beside the scribbles, once it is trained."""
        self.finish_trace()
        self.trainer.request_model_save()

    def request_export(self) -> None:
        """Export all masks, once the model for the untouched images is trained."""
        self.finish_trace()
        self._stop_following_training()
        self.notices["message"] = "Exporting the masks…"
        self.trainer.worker.submit_task(self._export_masks)

    def _export_masks(self) -> None:
        self.needs_export = False
        model = self.trainer.learner.model
        try:
            rows = export_masks(
                self.workspace, model, self._open_editor, self._overwrite
            )
        except Exception:
            self.needs_export = True
            raise
        errors = [row["status"] for row in rows if get_status_kind(row) == "error"]
        if errors:
            self._notify(error=f"Not exported: {'; '.join(errors)}")
        counts = f"{len(rows) - len(errors)} of {len(rows)}"
        directory = self.workspace.output_directory
        self._notify(message=f"Exported {counts} masks to {directory}")

    # Publishing

    def _notify(self, **notices: str) -> None:
        with self._lock:
            self.notices.update(notices)
            self._publish_view()

    def _update_progress(self) -> None:
        progress = describe_progress(self.editor)
        if progress != self._progress[self.index]:
            self._progress[self.index] = progress
            self._publish_progress()

    def _publish_progress(self) -> None:
        names = [path.name for path in self.workspace.image_paths]
        self._publish("progress", {"names": names, "states": list(self._progress)})

    def _publish_mask(self, editor: ImageEditor) -> None:
        self._publish("marks", layers.encode_stroke_layer(editor.render_scribble()))
        self._publish("prediction", layers.encode_mask_layer(editor.mask))

    def _publish_view(self) -> None:
        view = {
            "index": self.index,
            "count": len(self.workspace.image_paths),
            "name": self.workspace.image_paths[self.index].name,
            "bright": self.trainer.bright,
            "channel": self._display_channel,
            **self.notices,
            **describe_editor(self.editor, self.workspace.session_id),
        }
        self._publish("view", view)
