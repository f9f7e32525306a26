"""The claims of Guo et al. (2024), judged for each dataset on the recorded runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from vesselbook.experiments.catalogue import PAPER_DATASETS
from vesselbook.experiments.published import GUO_SCORES
from vesselbook.experiments.records import (
    Difference,
    bootstrap_mean,
    compare_runs,
    get_mean_score,
    get_scores_by_seed,
)
from vesselbook.experiments.run import DATASET_TITLES, Run
from vesselbook.tables.claims import (
    NOT_CLAIMED,
    NOT_RECORDED,
    format_cell,
    judge_interval,
    name_verdict,
)
from vesselbook.tables.guo_tables import get_column
from vessellib.registry import COMPARATORS

# Set by hand: the paper states no tolerances.
DICE_TOLERANCE_POINTS = 2
AREA_TOLERANCE_PERCENT = 10
METHOD = "edge-aware"
OTHER_METHODS = ("baseline", *COMPARATORS)


@dataclass(frozen=True)
class Claim:
    """A claim, the function ``judge(dataset, tuned)`` of its cell, and its datasets."""

    text: str
    judge: Callable[[str, bool], str]
    datasets: tuple[str, ...] = PAPER_DATASETS


def build_guo_claims_table(tuned: bool = False) -> pd.DataFrame:
    """Return claims by datasets, at 0.5 or at the validation threshold.

    Each cell is a verdict with its evidence. A claim without any recorded run at that
    threshold is left out.
    """
    rows = {}
    for claim in list_claims():
        cells = [
            claim.judge(dataset, tuned) if dataset in claim.datasets else NOT_CLAIMED
            for dataset in PAPER_DATASETS
        ]
        if set(cells) - {NOT_CLAIMED, NOT_RECORDED}:
            rows[claim.text] = cells
    titles = [DATASET_TITLES[dataset] for dataset in PAPER_DATASETS]
    return pd.DataFrame.from_dict(rows, orient="index", columns=titles)


def list_claims() -> list[Claim]:
    """Return the claims of tables 1 and 2, and those on the masks' appearance."""
    claims = [Claim("The method reaches its published Dice", _judge_published_dice)]
    for name in OTHER_METHODS:
        claims.append(_build_lead_claim(f"The method beats {name}", METHOD, name))
    claims += [
        _build_lead_claim(
            "The method beats a baseline that trains as long", METHOD, "longer"
        ),
        _build_lead_claim("Full supervision beats the method", "full-sup", METHOD),
        _build_lead_claim("Stage II alone adds Dice", "S2", "baseline"),
        _build_lead_claim("Edge refinement adds Dice", "S2+ER", "S2"),
        _build_lead_claim(
            "Edge refinement raises the boundary score", "S2+ER", "S2", "boundary_f1"
        ),
        _build_lead_claim("The bilateral filter adds Dice", "S2+ER+BF", "S2+ER"),
        Claim(
            "The filter adds more on CHASE_DB1 than here",
            _judge_filter_lead,
            ("drive", "xcad"),
        ),
        _build_lead_claim("Mixup adds Dice", METHOD, "S2+ER+BF"),
        _build_lead_claim(
            "Stage II alone beats cyclemix",
            "S2",
            "cyclemix",
            datasets=("drive", "xcad"),
        ),
        Claim("The method's vessel area is close to the true one", _judge_true_area),
    ]
    for name in OTHER_METHODS:
        sign = -1 if name == "cyclemix" else 1
        text = f"{name} marks too {'large' if sign > 0 else 'small'} an area"
        claims.append(Claim(text, partial(_judge_area, name, sign), ("drive",)))
    for name in OTHER_METHODS:
        text = f"The method has a higher clDice than {name}"
        claims.append(_build_lead_claim(text, METHOD, name, "cl_dice", ("drive",)))
    return claims


def _build_lead_claim(
    text: str,
    recipe: str,
    other: str,
    score: str = "paper_dice",
    datasets: tuple[str, ...] = PAPER_DATASETS,
) -> Claim:
    """Build the claim that `recipe` has a higher `score` than `other`."""
    return Claim(text, partial(_judge_lead, recipe, other, score), datasets)


def _compare(recipe: str, other: str, column: str, dataset: str) -> Difference:
    return compare_runs(Run(dataset, recipe), Run(dataset, other), column)


def _judge_lead(recipe: str, other: str, score: str, dataset: str, tuned: bool) -> str:
    """Judge that `recipe` has a higher `score` than `other`."""
    return _judge_positive(_compare(recipe, other, get_column(score, tuned), dataset))


def _judge_filter_lead(dataset: str, tuned: bool) -> str:
    """Judge that the filter adds more on CHASE_DB1, by the widest possible interval."""
    column = get_column("paper_dice", tuned)
    chase = _compare("S2+ER+BF", "S2+ER", column, "chase_db1")
    other = _compare("S2+ER+BF", "S2+ER", column, dataset)
    return _judge_positive(
        Difference(
            chase.mean - other.mean, chase.low - other.high, chase.high - other.low
        )
    )


def _judge_area(recipe: str, sign: int, dataset: str, tuned: bool) -> str:
    """Judge that the marked area is above (`sign` 1) or below (-1) the true area."""
    areas = get_scores_by_seed(Run(dataset, recipe), get_column("area_ratio", tuned))
    return _judge_positive(bootstrap_mean(sign * (areas - 100)))


def _judge_published_dice(dataset: str, tuned: bool) -> str:
    dice = get_mean_score(Run(dataset), get_column("paper_dice", tuned))
    gap = dice - GUO_SCORES[dataset, METHOD]["dice"]
    return _judge_mean(gap, holds=gap >= -DICE_TOLERANCE_POINTS)


def _judge_true_area(dataset: str, tuned: bool) -> str:
    gap = get_mean_score(Run(dataset), get_column("area_ratio", tuned)) - 100
    return _judge_mean(gap, holds=abs(gap) <= AREA_TOLERANCE_PERCENT)


def _judge_positive(difference: Difference) -> str:
    if np.isnan(difference.mean):
        return NOT_RECORDED
    return format_cell(judge_interval(difference), str(difference))


def _judge_mean(gap: float, holds: bool) -> str:
    if np.isnan(gap):
        return NOT_RECORDED
    return format_cell(name_verdict(holds), f"{gap:+z.1f}")
