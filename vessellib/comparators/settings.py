"""The comparators' hyperparameters: stage I's, and the weight of each one's loss."""

from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from vessellib.edge_aware.settings import UNetSettings
from vessellib.errors import InputError
from vessellib.predictor import Predictor
from vessellib.settings import Weight


class ComparatorSettings(UNetSettings):
    """Settings that the four comparators share.

    Each default `weight` has the best mean Dice on the validation splits of DRIVE,
    CHASE_DB1 and XCAD, in the search that `vessellib reproduce comparators` runs.
    """

    # The published weight, followed by the others that the search tries.
    CANDIDATE_WEIGHTS: ClassVar[tuple[float, ...]]

    weight: Weight = Field(
        description="Weight of the method's own loss, beside the scribbles' loss."
    )

    @classmethod
    def resolve_overrides(
        cls, overrides: dict[str, Any], start: Predictor | None
    ) -> dict[str, Any]:
        """Switch `compile` off: these losses use NumPy, or a weight that changes."""
        if overrides.get("compile"):
            raise InputError("compile=True is not supported by the comparators")
        return super().resolve_overrides(overrides | {"compile": False}, start)


class GatedCrfSettings(ComparatorSettings):
    """Settings of `gated-crf`."""

    DEFAULTS = ComparatorSettings.DEFAULTS | {"weight": 0.01}
    CANDIDATE_WEIGHTS = (0.1, 0.01, 0.001)


class SaliencySettings(ComparatorSettings):
    """Settings of `saliency`."""

    DEFAULTS = ComparatorSettings.DEFAULTS | {"weight": 0.3}
    CANDIDATE_WEIGHTS = (0.3, 0.03, 1.0)

    @model_validator(mode="after")
    def _check_level_count(self) -> Self:
        if len(self.widths) != 5:
            raise ValueError(f"widths={self.widths} must have five values for saliency")
        return self


class CycleMixSettings(ComparatorSettings):
    """Settings of `cyclemix`."""

    DEFAULTS = ComparatorSettings.DEFAULTS | {"weight": 0.1}
    CANDIDATE_WEIGHTS = (0.1, 0.01, 0.3)


class DbdmSettings(ComparatorSettings):
    """Settings of `dbdm`."""

    DEFAULTS = ComparatorSettings.DEFAULTS | {"weight": 0.1}
    CANDIDATE_WEIGHTS = (0.5, 0.1, 2.0)
