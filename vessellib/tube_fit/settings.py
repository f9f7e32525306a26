"""The hyperparameters of `tube-fit`."""

from typing import Any

from pydantic import Field

from vessellib.predictor import Predictor
from vessellib.settings import Weight
from vessellib.supervised.settings import FullSettings

# The unit of `alpha` and `unlabelled_weight`. About this fraction of the pixels are
# labelled, so labelled and unlabelled ones then contribute about equally.
UNLABELLED_PIXEL_WEIGHT = 1 / 32


class TubeFitSettings(FullSettings):
    """Settings of `tube-fit`.

    `alpha` and `unlabelled_weight` are in units of 1/32 of a labelled pixel's weight.
    """

    PROFILES = FullSettings.PROFILES | {
        "quick": {"patch_size": 64, "batch_size": 4, "steps": 240},
        "standard": {"patch_size": 64, "batch_size": 8, "steps": 1000},
    }
    DEFAULTS = FullSettings.DEFAULTS | {"vessel_width": 6.0}
    FINE_TUNING = {"alpha": 24.0, "learning_rate": 0.001}

    tubes: bool = Field(default=True, description="Widen vessel strokes into tubes.")
    narrowing: bool = Field(
        default=True,
        description="Limit the synthetic network's widths to those in the image.",
    )
    hard_negatives: bool = Field(
        default=True,
        description="Extend a background stroke to the vessels that it touches.",
    )
    alpha: Weight = Field(
        default=2.0,
        description="Least weight of a pseudo-label; 0 for no pseudo-labels.",
    )
    unlabelled_weight: Weight = Field(
        default=1.5,
        description="Weight of the background label on an unlabelled pixel.",
    )
    limit_steps: bool = Field(
        default=True,
        description="Take fewer steps on few images, unless steps is set.",
    )

    @classmethod
    def resolve_overrides(
        cls, overrides: dict[str, Any], start: Predictor | None
    ) -> dict[str, Any]:
        """Turn `limit_steps` off if `steps` is given."""
        resolved = super().resolve_overrides(overrides, start)
        if "steps" in overrides:
            return {"limit_steps": False} | resolved
        return resolved
