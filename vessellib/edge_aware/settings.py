"""The hyperparameters of Guo et al. (2024), at three sizes."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from vessellib.errors import InputError
from vessellib.nn.settings import TrainingSettings
from vessellib.predictor import Predictor
from vessellib.settings import AcceptScalar, Fraction, Weight

WindowSide = Annotated[int, Field(ge=1, le=31)]

# The CPU profiles were tuned by hand on the training and validation images of DRIVE,
# CHASE_DB1 and XCAD.
CPU_SETTINGS = {
    "batch_size": 8,
    "optimiser": "muon",
    "learning_rate": 0.01,
    "vessel_scale": 1.1,
}
QUICK_PROFILE = CPU_SETTINGS | {
    "widths": (8, 16, 16, 24, 32),
    "patch_size": 48,
    "steps": 300,
    "norm_batches": 25,
}
STANDARD_PROFILE = CPU_SETTINGS | {
    "widths": (8, 16, 32, 48, 64),
    "patch_size": 64,
    "steps": 1200,
    "epochs": 250,
    "max_steps": 2400,
    "norm_batches": 100,
}
# From the paper, and where it is silent from its authors' code.
PAPER_PROFILE = {
    "widths": (32, 64, 128, 256, 512),
    "patch_size": 512,
    "whole_images": True,
    "batch_size": 4,
    "steps": 1,
    "epochs": 6000,
    "learning_rate": 0.001,
    "anneal": False,
    "decay_power": 0.9,
    "weight_decay": 1e-4,
    "standardise": True,
    "validate_every_epoch": True,
    "compile": True,
}


class UNetSettings(TrainingSettings):
    """Settings of `baseline`, which is stage I. All other rows share them."""

    DEFAULTS = {"field": 512}
    PROFILES = {
        "quick": QUICK_PROFILE,
        "standard": STANDARD_PROFILE,
        "paper": PAPER_PROFILE,
    }

    standardise: bool = Field(
        default=False,
        description="Standardise each grey image as a whole, and not locally.",
    )


class FullSupSettings(UNetSettings):
    """Settings of `full-sup`: those of a U-Net with bilateral gates."""

    bf: bool = Field(
        default=True, description="Apply the bilateral filter to skip connections."
    )
    windows: Annotated[tuple[WindowSide, ...], AcceptScalar] = Field(
        default=(9, 7, 5, 3), description="Side of that filter's window, by level."
    )
    sigma: Weight = Field(
        default=0.0, description="That filter's sigma; 0 for 0.15 window + 0.35."
    )

    @classmethod
    def resolve_overrides(
        cls, overrides: dict[str, Any], start: Predictor | None
    ) -> dict[str, Any]:
        """Switch `bf` off with a `start`, whose network has no bilateral gates."""
        if start is not None:
            if overrides.get("bf"):
                raise InputError("bf=True is invalid with start, which has no gates")
            overrides = overrides | {"bf": False}
        return super().resolve_overrides(overrides, start)

    @model_validator(mode="after")
    def _check_windows(self) -> Self:
        if any(side % 2 == 0 for side in self.windows):
            raise ValueError(f"windows={self.windows} must all be odd")
        return self


class EdgeAwareSettings(FullSupSettings):
    """Settings of `edge-aware`. The defaults of its own fields are the paper's."""

    PROFILES = UNetSettings.PROFILES | {
        "paper": PAPER_PROFILE | {"mix_both_ways": True}
    }

    er: bool = Field(
        default=True, description="Apply edge refinement to the pseudo-labels."
    )
    mix: bool = Field(default=True, description="Add mixed images to each batch.")
    mix_both_ways: bool = Field(
        default=False, description="Each pair of images gives two mixtures, not one."
    )
    balanced: bool = Field(
        default=True, description="Average stage II's loss by class, not by pixel."
    )
    alpha: Weight = Field(default=0.25, description="Weight of the pseudo-label loss.")
    alpha1: Fraction = Field(
        default=0.995, description="Probability above which a pixel is reliable vessel."
    )
    alpha2: Fraction = Field(
        default=0.05, description="Probability below which it is reliable background."
    )
    patch: int = Field(
        default=15, ge=5, le=41, description="Side of edge refinement's search window."
    )
    box: Fraction = Field(
        default=0.5, description="Longest side of a mixup box, relative to patch_size."
    )

    @model_validator(mode="after")
    def _check_stage_two(self) -> Self:
        if not 0 < self.alpha2 < self.alpha1 < 1:
            raise ValueError(
                f"alpha1={self.alpha1} and alpha2={self.alpha2} must satisfy "
                "0 < alpha2 < alpha1 < 1"
            )
        if self.patch % 2 == 0:
            raise ValueError(f"patch={self.patch} must be odd")
        if self.batch_size % 2:
            raise ValueError(f"batch_size={self.batch_size} must be even")
        return self
