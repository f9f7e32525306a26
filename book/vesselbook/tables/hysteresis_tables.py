"""The tables of Condurache and Aach (2006), beside the published figures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from vesselbook.experiments.published import OPERATING_POINTS, PARTIAL_AREAS
from vesselbook.experiments.records import get_mean_score
from vesselbook.experiments.run import Run

RATE_HEADINGS = {
    "sensitivity": "sensitivity",
    "fp_rate_fov": "FPR in the field of view",
    "fp_rate_whole": "FPR in the whole image",
    "dice": "Dice",
}


def build_operating_point_table() -> pd.DataFrame:
    """Return the paper's four operating points on DRIVE, ours, and two more rules."""
    paper_run = Run("drive", "hysteresis-max-fp")
    runs = {
        "hysteresis, training set": Run("drive", "hysteresis-max-fp", split="training"),
        "hysteresis": paper_run,
        "one threshold at the same FPR": paper_run,
        "plain Fisher": Run("drive", "plain-fisher"),
        "ours: most sensitive within 7.5% FPR": Run("drive", "hysteresis-budget"),
        "ours: trained for Dice": Run("drive", "hysteresis"),
    }
    rows = {}
    for label, run in runs.items():
        rows[label] = {
            heading: get_mean_score(run, column)
            for column, heading in RATE_HEADINGS.items()
        }
    rows["one threshold at the same FPR"] |= {
        "sensitivity": get_mean_score(paper_run, "cc_one_threshold"),
        "Dice": np.nan,
    }
    for label, (sensitivity, fpr) in OPERATING_POINTS.items():
        rows[label] |= {"published sensitivity": sensitivity, "published FPR": fpr}
    return pd.DataFrame(rows).T


def build_partial_area_table(settings: Mapping[str, Any]) -> pd.DataFrame:
    """Return the paper's table 1, beside the areas in a hysteresis model's settings."""
    rows = [settings["partial_areas"], PARTIAL_AREAS]
    return pd.DataFrame(rows, index=["ours", "published, DRIVE"])
