"""The hyperparameters of `full`."""

from typing import Any, ClassVar

from pydantic import Field

from vessellib.nn.settings import TrainingSettings
from vessellib.predictor import Predictor
from vessellib.settings import Fraction, Weight, refuse_overrides

PACKAGED_WIDTHS = (16, 32, 48, 64, 64)  # of the packaged networks
# A model that is fine-tuned keeps its own values of these.
INHERITED_SETTINGS = {"field", "vessel_scale", "vessel_width", "pessimist", "optimist"}


class FullSettings(TrainingSettings):
    """Settings of `full`.

    They were tuned by hand on the training images of DRIVE, CHASE_DB1 and XCAD.
    """

    PROFILES = {
        "quick": {"patch_size": 48, "batch_size": 8, "steps": 240},
        "standard": {"patch_size": 64, "batch_size": 16, "steps": 1600},
        "paper": {"patch_size": 128, "batch_size": 16, "steps": 12000},
    }
    DEFAULTS = {
        "widths": PACKAGED_WIDTHS,
        "optimiser": "muon",
        "learning_rate": 0.01,
        "zoom": 1.2,
        "frozen_norm": True,
    }
    # Defaults without pretrained weights, and for a start that has seen real images.
    RANDOM_INITIALISATION: ClassVar[dict[str, Any]] = {
        "frozen_norm": False,
        "learning_rate": 0.02,
    }
    FINE_TUNING: ClassVar[dict[str, Any]] = {"learning_rate": 0.002}

    pretrained: bool = Field(
        default=True, description="Begin with pretrained weights, if the widths match."
    )
    vessel_width: float = Field(
        default=8.0,
        ge=0,
        le=12,
        description="Working width of main vessels, in pixels; 0 to use vessel_scale.",
    )
    dice: Weight = Field(
        default=0.5, description="Weight of the soft Dice loss, beside cross-entropy."
    )
    pessimist: Fraction = Field(
        default=0.5, description="Probability that a vessel must reach somewhere."
    )
    optimist: Fraction = Field(
        default=0.5, description="Probability that all of its pixels must reach."
    )

    @classmethod
    def resolve_overrides(
        cls, overrides: dict[str, Any], start: Predictor | None
    ) -> dict[str, Any]:
        """Add the defaults of fine-tuning, or those of a random initialisation."""
        resolved = super().resolve_overrides(overrides, start)
        if "vessel_scale" in overrides:
            resolved = {"vessel_width": 0} | resolved
        if "pessimist" in overrides or "optimist" in overrides:
            resolved = {"tune_threshold": False} | resolved
        if start is not None:
            refuse_overrides(overrides, {"pretrained"})
            if not start.is_trained_on_real_images:
                return resolved
            refuse_overrides(overrides, INHERITED_SETTINGS)
            return cls.FINE_TUNING | resolved | _get_inherited_settings(start)
        pretrained = overrides.get("pretrained", True)
        widths = overrides.get("widths", PACKAGED_WIDTHS)
        if pretrained and widths in (PACKAGED_WIDTHS, list(PACKAGED_WIDTHS)):
            return resolved
        return cls.RANDOM_INITIALISATION | resolved | {"pretrained": False}


def _get_inherited_settings(start: Predictor) -> dict[str, Any]:
    """Return the values of `INHERITED_SETTINGS` that `start` works with."""
    pessimist, optimist = start.thresholds
    # A model that adapts its scale to each image holds its own target width.
    adaptive_width = getattr(start, "vessel_width", 0)
    return {
        "field": start.settings.get("field", 0),
        "vessel_scale": start.settings.get("vessel_scale", 0),
        "vessel_width": adaptive_width or start.settings.get("vessel_width", 0),
        "pessimist": pessimist,
        "optimist": optimist,
    }
