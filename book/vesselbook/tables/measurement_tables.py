"""Tables of each measurement's repeatability, and its agreement with ground truth."""

import pandas as pd

from vesselbook import RESULTS_DIRECTORY
from vessellib.agreement import compute_agreement, compute_icc
from vessellib.batch.agreement_table import COMPARED_MEASUREMENTS
from vessellib.datasets.public import get_dataset

ORIGINAL = "original"
GROUND_TRUTH = "ground truth"
HEALTHY = "healthy"
# The largest relative change that is acceptable when an image is transformed.
TOLERANCES = {"calibre_px": 0.05, "density": 0.08}


def read_measurements() -> pd.DataFrame:
    """Return results/measurements.csv, indexed by condition, dataset, group, image."""
    rows = pd.read_csv(RESULTS_DIRECTORY / "measurements.csv", dtype={"image": str})
    rows["dataset"] = rows["dataset"].map(lambda name: get_dataset(name).title)
    rows["group"] = rows["group"].fillna("")
    indexed = rows.set_index(["condition", "dataset", "group", "image"])
    return indexed[list(COMPARED_MEASUREMENTS)]


def compute_relative_changes(measurements: pd.DataFrame) -> pd.DataFrame:
    """Return each transformed image's absolute change, relative to the original."""
    changes = {
        condition: (rows.loc[condition] / measurements.loc[ORIGINAL] - 1).abs()
        for condition, rows in measurements.groupby("condition", sort=False)
        if condition not in (ORIGINAL, GROUND_TRUTH)
    }
    return pd.concat(changes, names=["condition"])


def build_repeatability_table() -> pd.DataFrame:
    """Return each measurement's median and largest change in %, by transformation."""
    groups = compute_relative_changes(read_measurements()).groupby(level=0, sort=False)
    return groups.agg(lambda x: f"{100 * x.median():.1f} ({100 * x.max():.0f})").T


def build_tolerance_table() -> pd.DataFrame:
    """Return how many images of each dataset stay within both `TOLERANCES`."""
    changes = compute_relative_changes(read_measurements())[list(TOLERANCES)]
    is_within = (changes <= pd.Series(TOLERANCES)).all(axis="columns")
    groups = is_within.groupby(["dataset", "condition"], sort=False)
    return groups.agg(lambda x: f"{x.sum()} of {len(x)}").unstack(sort=False)


def build_repeatability_icc_table() -> pd.DataFrame:
    """Return the ICC of each measurement over an image's versions, by dataset."""
    measurements = read_measurements().drop(GROUND_TRUTH, level="condition")
    columns = {}
    for dataset, rows in measurements.groupby("dataset", sort=False):
        columns[dataset] = {
            name: compute_icc(rows[name].unstack("condition").dropna().to_numpy())
            for name in COMPARED_MEASUREMENTS
        }
    return pd.DataFrame(columns)


def build_agreement_table(by_group: bool = False) -> pd.DataFrame:
    """Return the bias, r and ICC against ground truth, by dataset or disease group."""
    measurements = read_measurements()
    predicted = measurements.loc[ORIGINAL]
    truth = measurements.loc[GROUND_TRUTH]
    if by_group:
        predicted = predicted.drop("", level="group", errors="ignore")
    columns = {}
    levels = ["dataset", "group"] if by_group else "dataset"
    for key, rows in predicted.groupby(levels, sort=False):
        cells = {}
        for name in COMPARED_MEASUREMENTS:
            agreement = compute_agreement(rows[name], truth.loc[rows.index, name])
            cells[name, "bias"] = f"{agreement.relative_bias:+z.0%}"
            cells[name, "r"] = f"{agreement.correlation:z.2f}"
            cells[name, "ICC"] = f"{agreement.icc:z.2f}"
        columns[key] = cells
    return pd.DataFrame(columns)


def build_group_difference_table() -> pd.DataFrame:
    """Return each disease group's difference in % from the healthy one.

    A cell holds the model's difference, and the ground truth's in parentheses.
    """
    measurements = read_measurements().drop("", level="group", errors="ignore")
    means = measurements.groupby(["condition", "dataset", "group"], sort=False).mean()
    columns = {}
    for dataset, group in means.loc[ORIGINAL].drop(HEALTHY, level="group").index:
        model, truth = (
            means.loc[source, dataset, group] / means.loc[source, dataset, HEALTHY] - 1
            for source in (ORIGINAL, GROUND_TRUTH)
        )
        columns[dataset, group] = {
            name: f"{100 * model[name]:+z.0f} ({100 * truth[name]:+z.0f})"
            for name in COMPARED_MEASUREMENTS
        }
    return pd.DataFrame(columns)
