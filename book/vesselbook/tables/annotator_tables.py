"""The recorded simulation of a user who corrects the largest errors of each mask."""

import pandas as pd

from vesselbook import RESULTS_DIRECTORY

CORRECTION_HEADINGS = {
    "stroke_pixels_only_dice": "stroke pixels only",
    "dice": "corrected",
    "exact_dice": "exact",
    "retrained_alone_dice": "retrained",
    "retrained_dice": "retrained and corrected",
}
TABULATED_STROKE_COUNTS = [0, 3, 10]


def build_correction_table() -> pd.DataFrame:
    """Return Dice in % with and without retraining, by dataset and stroke count."""
    table = _read_corrections()
    table = table[table["strokes"].isin(TABULATED_STROKE_COUNTS)]
    table = table.set_index(["dataset", "strokes"])
    return 100 * table[list(CORRECTION_HEADINGS)].rename(columns=CORRECTION_HEADINGS)


def read_correction_curves() -> dict[str, tuple[pd.Series, pd.Series]]:
    """Return each dataset's stroke counts, and its Dice in % without retraining."""
    groups = _read_corrections().groupby("dataset", sort=False)
    return {str(name): (rows["strokes"], 100 * rows["dice"]) for name, rows in groups}


def _read_corrections() -> pd.DataFrame:
    table = pd.read_csv(RESULTS_DIRECTORY / "corrector.csv")
    return table.assign(dataset=table["dataset"].str.upper())
