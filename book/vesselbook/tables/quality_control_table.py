"""The table of how often a bad mask, and a good one, gets the status `check`."""

import pandas as pd

from vesselbook import RESULTS_DIRECTORY
from vessellib.datasets.public import get_dataset

MAX_FAILURE_DICE = 0.5
MIN_SUCCESS_DICE = 0.65


def build_quality_control_table() -> pd.DataFrame:
    """Return how many masks are flagged, by a limit fitted on the other datasets."""
    cases = pd.read_csv(RESULTS_DIRECTORY / "quality_control.csv")
    cases["dataset"] = cases["dataset"].map(lambda name: get_dataset(name).title)
    groups = dict(iter(cases.groupby(["dataset", "model"], sort=False)))
    groups["all", "all"] = cases
    rows = {key: _summarise_flags(group) for key, group in groups.items()}
    return pd.DataFrame.from_dict(rows, orient="index")


def _summarise_flags(cases: pd.DataFrame) -> dict[str, str]:
    """Return the flagged count in each range of Dice, and two means."""
    is_failure = cases["dice"] < MAX_FAILURE_DICE
    is_success = cases["dice"] > MIN_SUCCESS_DICE
    ranges = {
        f"Dice under {100 * MAX_FAILURE_DICE:.0f}": is_failure,
        "between": ~is_failure & ~is_success,
        f"Dice over {100 * MIN_SUCCESS_DICE:.0f}": is_success,
    }
    cells = {}
    for heading, is_in_range in ranges.items():
        flags = cases["is_flagged"][is_in_range]
        cells[heading] = f"{flags.sum()} of {len(flags)}"
    cells["mean Dice"] = f"{100 * cases['dice'].mean():.0f}"
    cells["mean confidence"] = f"{cases['confidence'].mean():.2f}"
    return cells
