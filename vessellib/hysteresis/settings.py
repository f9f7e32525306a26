"""The hyperparameters of the hysteresis classifier."""

from typing import Literal

from pydantic import Field

from vessellib.settings import Fraction, Settings

Rule = Literal[
    "auto", "dice", "distance", "max-fp", "equations", "budget", "fisher", "height"
]


class HysteresisSettings(Settings):
    """Settings of `hysteresis`.

    `alpha_p` and `alpha_m` have the paper's values. The others were set by hand.
    """

    search: Literal["full", "sequential"] = Field(
        default="full",
        description=(
            "Feature selection. full: try all 31 subsets of the vessel maps. "
            "sequential: add the best map until none raises the partial ROC area."
        ),
    )
    rule: Rule = Field(
        default="auto",
        description=(
            "How the two thresholds are set. "
            "auto: dice for masks, height for scribbles. "
            "dice: optimise them alternately for training Dice. "
            "distance: the same for sensitivity minus false-positive rate, as the "
            "paper proposes. "
            "max-fp: at the false-positive rates alpha_p and alpha_m, as in the "
            "paper's results. "
            "equations: at the false-positive rate alpha_p and the sensitivity "
            "alpha_o, the paper's equations 1 and 2. "
            "budget: the most sensitive pair whose false-positive rate is at most "
            "budget. "
            "fisher: one threshold, farthest from the ROC's diagonal, so without "
            "hysteresis. "
            "height: the pessimist at the median vessel score, and the optimist at "
            "the fraction height of it above the background; this needs no labelled "
            "boundaries."
        ),
    )
    alpha_p: Fraction = Field(
        default=0.005,
        description="Rules max-fp and equations: the pessimist's false-positive rate.",
    )
    alpha_o: Fraction = Field(
        default=0.95, description="Rule equations: the optimist's sensitivity."
    )
    alpha_m: Fraction = Field(
        default=0.15, description="Rule max-fp: the optimist's false-positive rate."
    )
    budget: Fraction = Field(
        default=0.075,
        description="Rule budget: the largest false-positive rate of the final mask.",
    )
    height: Fraction = Field(
        default=0.35,
        description=(
            "Rule height: the optimist's position between the median projections of "
            "background (0) and vessels (1)."
        ),
    )
    field: int = Field(
        default=0,
        ge=0,
        le=4096,
        description="Limit on working pixels across the field of view; 0 for none.",
    )
