"""Retraining in the background, on the scribble files of a workspace."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from vessellib.annotator.learner import Learner
from vessellib.annotator.worker import Worker
from vessellib.annotator.workspace import Workspace
from vessellib.errors import InputError
from vessellib.loading import load_model
from vessellib.model import Model
from vessellib.sequences import LazySequence


class BackgroundTrainer:
    """Keeps a `Learner` up to date with the scribble files, on a `Worker`.

    Parameters
    ----------
    workspace : Workspace
    start : Model, "fundus", "angiogram", a file or None
        The model to fine-tune.
    bright : bool or None
        Whether vessels are bright. With None, the saved choice, or else detected.
    lock : RLock
        The lock that callers of `request_training` hold.
    notify : callable
        Publishes notices, as in ``notify(status="")``.
    use_model : callable
        Receives each new model, on the worker's thread.
    """

    def __init__(
        self,
        workspace: Workspace,
        start: Model | str | Path | None,
        bright: bool | None,
        lock: threading.RLock,
        notify: Callable[..., None],
        use_model: Callable[[Model], None],
    ) -> None:
        self.worker = Worker(self._report_failure)
        self._workspace = workspace
        self._start = load_model(start) if isinstance(start, str | Path) else start
        self._lock = lock
        self._notify = notify
        self._use_model = use_model
        self._is_training_complete = True
        if bright is None:
            bright = workspace.read_polarity()
        self.learner = self._create_learner(bright)

    @property
    def bright(self) -> bool:
        """Whether vessels are taken to be brighter than their surroundings."""
        return self.learner.pretrained_model.preprocessing.bright

    def switch_polarity(self) -> None:
        """Start again with the other polarity, and save that choice."""
        self._workspace.write_polarity(not self.bright)
        self.learner = self._create_learner(not self.bright)

    def request_training(self) -> None:
        """Retrain in the background, in place of any training that is under way."""
        self._notify(status="Training…")
        self.worker.submit_training(partial(self._train, self.learner))

    def request_model_save(self) -> None:
        """Save the model beside the scribbles, once it is trained."""
        self._notify(message="The model will be saved when it is trained.")
        self.worker.submit_task(self._save_model)

    def _create_learner(self, bright: bool | None) -> Learner:
        workspace = self._workspace
        images = LazySequence(workspace.read_image, range(len(workspace.image_paths)))
        return Learner(images, workspace.read_sample_images(), self._start, bright)

    def _train(self, learner: Learner) -> None:
        self._is_training_complete = False
        scribbles, errors = self._workspace.read_training_scribbles()
        warning = f"Left out of training: {'; '.join(errors)}" if errors else ""
        self._notify(warning=warning)
        learner.retrain_model(scribbles, self.worker.is_superseded)
        self._is_training_complete = True
        self._deliver_model(learner.model)
        with self._lock:
            if not self.worker.is_superseded():
                self._notify(status="")

    def _deliver_model(self, model: Model) -> None:
        if not self.worker.is_superseded():
            self._use_model(model)

    def _save_model(self) -> None:
        learner = self.learner
        if not self._is_training_complete:
            raise InputError("The model was not saved, since its training failed.")
        if learner.model is learner.pretrained_model:
            raise InputError("The model was not saved: it has no stroke to train on.")
        path = self._workspace.find_unused_model_path()
        learner.model.save(path)
        self._notify(message=f"Saved {path}")

    def _report_failure(self, error: Exception) -> None:
        is_expected = isinstance(error, InputError | OSError)
        text = str(error) if is_expected else f"{type(error).__name__}: {error}"
        self._notify(status="", message="", error=text)
