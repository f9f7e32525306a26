"""A network as a `Classifier`. torch is imported on first use, since that is slow."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from vessellib.errors import InputError
from vessellib.image.preprocessing import PreprocessedImage
from vessellib.nn.tiling import Forward, Window, predict_in_tiles, predict_padded
from vessellib.predictor import Weights

if TYPE_CHECKING:
    from torch import nn


@dataclass(eq=False)
class Network:
    """A torch module's architecture and weights, held as plain values and arrays.

    Attributes
    ----------
    module_class : type
        A module with a `NAME`, under which model files store it.
    arguments : dict
        Its constructor's keyword arguments, `widths` among them.
    weights : dict of str to ndarray
        Empty before training.
    test_time_augmentation : bool
        Whether a prediction is the mean over four mirror images.
    """

    module_class: Any
    arguments: dict[str, Any]
    weights: Weights = field(default_factory=dict, repr=False)
    test_time_augmentation: bool = False

    def __post_init__(self) -> None:
        self.architecture = {"name": self.get_name()} | self.arguments

    def __call__(
        self, preprocessed: PreprocessedImage, quick: bool = False
    ) -> np.ndarray:
        """Return the (H, W) vessel probability. `quick` skips any augmentation."""
        mirrored = self.test_time_augmentation and not quick
        return self._predict_with(self._forward, preprocessed, mirrored)

    def get_name(self) -> str:
        """Return the architecture's name in model files."""
        return self.module_class.NAME

    def create_module(self) -> nn.Module:
        """Return a module with random weights."""
        return self.module_class(**self.arguments)

    def build_module(self, seed: int = 0, strict: bool = False) -> nn.Module:
        """Return the module on the CPU. `seed` draws any weights that are missing."""
        from vessellib.nn.modules import build_module

        return build_module(self.create_module, self.weights, seed, strict)

    def predict(
        self, module: nn.Module, preprocessed: PreprocessedImage, mirrored: bool = False
    ) -> np.ndarray:
        """Return the (H, W) probability by `module`, which may be in training."""
        from vessellib.nn.modules import run_module

        return self._predict_with(partial(run_module, module), preprocessed, mirrored)

    def select_input(
        self, preprocessed: PreprocessedImage
    ) -> tuple[np.ndarray, Window]:
        """Return the (C, H, W) input, and the window that needs a prediction."""
        height, width = preprocessed.contrast.shape
        return preprocessed.contrast[None], (slice(0, height), slice(0, width))

    def build_forward(self) -> Forward:
        """Return the fastest function that applies the trained weights."""
        from vessellib.nn.modules import fuse_batch_norm, run_module

        return partial(run_module, fuse_batch_norm(self.build_module(strict=True)))

    @cached_property
    def _forward(self) -> Forward:
        try:
            return self.build_forward()
        except KeyError, RuntimeError, TypeError:
            message = "the model is damaged: its weights do not fit its architecture"
            raise InputError(message) from None

    def _predict_with(
        self, forward: Forward, preprocessed: PreprocessedImage, mirrored: bool
    ) -> np.ndarray:
        level_count = len(self.arguments["widths"])
        predict_tile = partial(
            predict_padded, forward, level_count=level_count, mirrored=mirrored
        )
        return predict_in_tiles(predict_tile, *self.select_input(preprocessed))
