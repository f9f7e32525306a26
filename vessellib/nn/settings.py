"""The hyperparameters that every training of a network has."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from vessellib.predictor import Predictor
from vessellib.settings import Count, Settings, Weight, refuse_overrides

Width = Annotated[int, Field(ge=2, le=4096)]


class TrainingSettings(Settings):
    """The size of a network, and how it is trained."""

    widths: tuple[Width, ...] = Field(
        min_length=2, description="Channels at each level of the U-Net."
    )
    patch_size: int = Field(
        ge=16, le=2048, description="Side of a training patch, in pixels."
    )
    whole_images: bool = Field(
        default=False, description="Resize each whole image to one training patch."
    )
    batch_size: int = Field(ge=2, le=4096, description="Training patches per step.")
    steps: int = Field(ge=1, le=10**8, description="Number of optimiser steps.")
    epochs: Count = Field(
        default=0, description="Passes over the images, if they take more than steps."
    )
    max_steps: int = Field(
        default=10**8, ge=1, le=10**9, description="Limit on the steps of epochs."
    )
    optimiser: Literal["adam", "muon"] = Field(
        default="adam", description="The optimiser: adam or muon."
    )
    learning_rate: float = Field(
        ge=0, le=10, description="Peak learning rate, reached after any warm-up."
    )
    anneal: bool = Field(
        default=True, description="Warm the learning rate up, then decay it linearly."
    )
    decay_power: float = Field(
        default=0.0,
        ge=0,
        le=10,
        description="Without anneal, the exponent of the decay (1 - epoch/epochs).",
    )
    weight_decay: Weight = Field(
        default=0.0, description="Adam's L2 penalty. Muon has a fixed decay of its own."
    )
    norm_batches: Count = Field(
        default=0, description="Batches for re-estimating batch-norm statistics."
    )
    frozen_norm: bool = Field(
        default=False, description="Keep the batch-norm statistics fixed."
    )
    zoom: float = Field(
        default=1.0, ge=1, le=4, description="Largest factor of scale augmentation."
    )
    field: int = Field(
        default=0,
        ge=0,
        le=4096,
        description="Limit on working pixels across the field of view; 0 for none.",
    )
    vessel_scale: float = Field(
        default=1.25,
        ge=0,
        le=12,
        description="Images shrink until thin vessels have this Gaussian scale.",
    )
    validate_every_epoch: bool = Field(
        default=False, description="Validate after each epoch, not each 500 steps."
    )
    tune_threshold: bool = Field(
        default=True,
        description="Use the threshold that is best on any validation set, not 0.5.",
    )
    compile: bool = Field(
        default=False, description="On CUDA, compile the step with torch.compile."
    )

    @classmethod
    def resolve_overrides(
        cls, overrides: dict[str, Any], start: Predictor | None
    ) -> dict[str, Any]:
        """Let explicit `steps` replace a profile's epochs, and `start` fix `widths`."""
        implied: dict[str, Any] = {}
        if "steps" in overrides:
            implied["epochs"] = 0
        if start is not None:
            refuse_overrides(overrides, {"widths"})
            implied["widths"] = start.classifier.architecture["widths"]
        return implied | overrides

    @model_validator(mode="after")
    def _check_patch_size(self) -> Self:
        stride = 2 ** (len(self.widths) - 1)
        if self.patch_size % stride:
            raise ValueError(
                f"patch_size={self.patch_size} must be divisible by "
                f"2**(len(widths) - 1) = {stride}"
            )
        return self

    def count_epoch_steps(self, image_count: int) -> int:
        """Return the number of steps in one epoch over `image_count` images."""
        return math.ceil(image_count / self.batch_size)

    def count_steps(self, image_count: int) -> int:
        """Return the number of steps of a training on `image_count` images."""
        epoch_steps = self.epochs * self.count_epoch_steps(image_count)
        return max(self.steps, min(self.max_steps, epoch_steps))
