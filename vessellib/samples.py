"""Images with their labels, and the other inputs of a training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from vessellib.predictor import Predictor
from vessellib.sequences import Arrays

ValidationSet = Sequence[tuple[np.ndarray, np.ndarray]]  # (image, boolean mask) pairs


@dataclass(frozen=True)
class Sample:
    """An image of a dataset, with its labels.

    Attributes
    ----------
    name : str
    image : (H, W) or (H, W, 3) ndarray
    mask, fov, second : (H, W) ndarray of bool
        The ground truth, the field of view, and a second observer's mask or None.
    scribble : (H, W) ndarray of uint8, or None
        A scribble that comes with the image.
    """

    name: str
    image: np.ndarray
    mask: np.ndarray
    fov: np.ndarray
    second: np.ndarray | None = None
    scribble: np.ndarray | None = None

    @property
    def has_mask(self) -> bool:
        """Whether there is a ground truth. Without one, `mask` is empty."""
        return bool(self.mask.any())


@dataclass(frozen=True)
class TrainingSet:
    """The data that a method trains on.

    Attributes
    ----------
    images : sequence of (H, W) or (H, W, 3) ndarray
    labels : sequence of (H, W) ndarray of uint8
        Scribbles or masks, both in the coding of `vessellib.labels`.
    validation : sequence of (image, mask)
        Held-out images, on which the checkpoint is selected.
    pseudo_labels : sequence of (H, W) ndarray of uint8, optional
        For stage II of `edge-aware`, in place of those that stage I would give.
    """

    images: Arrays
    labels: Arrays
    validation: ValidationSet = ()
    pseudo_labels: Arrays | None = None

    def list_labelled_indices(self) -> list[int]:
        """Return the indices of the images that have a labelled pixel."""
        return [index for index, labels in enumerate(self.labels) if labels.any()]


class CheckpointStore(Protocol):
    """Storage for the state of unfinished trainings, each under a `name`."""

    def is_due(self) -> bool:
        """Return whether it is time to save again."""
        ...

    def save(self, name: str, tensors: dict[str, Any], values: dict[str, Any]) -> None:
        """Store named tensors, and `values` that JSON can encode."""
        ...

    def load(self, name: str) -> tuple[dict[str, Any], dict[str, Any]] | None:
        """Return the `(tensors, values)` last saved under `name`, or None."""
        ...


@dataclass(frozen=True)
class TrainingOptions:
    """The inputs of a training that are neither data nor hyperparameters.

    Attributes
    ----------
    start : Predictor, optional
        A pretrained model to fine-tune, in place of a random initialisation.
    objective : callable, optional
        ``objective(network, batch)`` returns a loss, in place of the method's own.
    stage_one : Predictor, optional
        A trained `baseline`, which `edge-aware` then does not train again.
    checkpoints : CheckpointStore, optional
        Where the training saves its state, and resumes from.
    """

    start: Predictor | None = None
    objective: Callable[..., Any] | None = None
    stage_one: Predictor | None = None
    checkpoints: CheckpointStore | None = None


NO_OPTIONS = TrainingOptions()
