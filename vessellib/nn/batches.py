"""Training examples and batches, whose channels have names."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from vessellib.image.filters import resize_image
from vessellib.labels import BACKGROUND, VESSEL


@dataclass(frozen=True)
class Example:
    """One training image at the working scale.

    Attributes
    ----------
    channels : dict of str to (H, W) ndarray
        The network's inputs, then "vessel", "background" and any other labels.
    anchors : (N, 2) ndarray
        The (row, column) points near which training patches are sampled.
    """

    channels: dict[str, np.ndarray]
    anchors: np.ndarray

    def to_tensor(self, device: torch.device) -> Tensor:
        """Return the channels as a (C, H, W) float32 tensor, channels-last."""
        pixels = np.stack(list(self.channels.values()), axis=-1, dtype=np.float32)
        return torch.from_numpy(pixels).to(device).movedim(2, 0)


@dataclass(frozen=True)
class Batch:
    """The input of an objective. Each channel is an attribute of shape (B, 1, H, W).

    Attributes
    ----------
    image : Tensor
        The normalised image: vessels are dark, and the spread is about 1.
    vessel, background : Tensor
        How much each pixel counts as that class. An unlabelled pixel is 0 in both.
    pseudo_vessel, pseudo_background : Tensor
        The same for the pseudo-labels, in stage II of `edge-aware`.
    pixels : (B, C, H, W) Tensor
        All channels.
    names : tuple of str
        The name of each channel.
    progress : float
        The completed fraction of the training, for ramping up a loss weight.
    """

    pixels: Tensor
    names: tuple[str, ...]
    progress: float = 1.0

    def __getattr__(self, name: str) -> Tensor:
        if name == "names":  # not yet set while an instance is copied or unpickled
            raise AttributeError(name)
        if name not in self.names:
            raise AttributeError(f"no channel {name!r} among {self.names}")
        return self.pixels.narrow(1, self.names.index(name), 1)

    @property
    def inputs(self) -> Tensor:
        """The network's input: the image, and any context channels."""
        input_count = self.names.index("vessel")
        if input_count == 1:
            return self.image
        inputs = self.pixels[:, :input_count]
        return inputs.contiguous(memory_format=torch.channels_last)

    def split(self, boundaries: list[int]) -> list[Batch]:
        """Split the batch before each index in `boundaries`."""
        parts = self.pixels.tensor_split(boundaries)
        return [replace(self, pixels=part) for part in parts]


def resize_labels(
    labels: np.ndarray, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the vessel fraction and the background fraction of each resized pixel."""
    vessel = resize_image(labels == VESSEL, shape)
    background = resize_image(labels == BACKGROUND, shape)
    return vessel, background
