"""Tables that a chapter computes on its own data."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from vesselbook.experiments.scoring import score_samples
from vessellib.image.filters import resize_image
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.model import Model
from vessellib.samples import Sample

SCORE_HEADINGS = {
    "dice": "Dice",
    "paper_dice": "Dice at 512",
    "accuracy": "accuracy",
    "auc": "AUC",
    "sensitivity": "sensitivity",
    "precision": "precision",
    "cl_dice": "clDice",
    "boundary_f1": "boundary",
    "area_ratio": "area",
}


def score_models(
    models: Mapping[str, Model],
    samples: Sequence[Sample],
    headings: Mapping[str, str] = SCORE_HEADINGS,
) -> pd.DataFrame:
    """Return each model's mean scores in %, over the samples that have a mask.

    Parameters
    ----------
    models : mapping of str to Model
        By row label.
    samples : sequence of Sample
    headings : mapping of str to str
        The scores to include, with their column labels.

    Returns
    -------
    DataFrame
        Empty if no sample has a mask.
    """
    samples = [sample for sample in samples if sample.has_mask]
    if not samples:
        return pd.DataFrame()
    rows = {}
    for name, model in models.items():
        image_scores = pd.DataFrame(score_samples(model, samples))
        rows[name] = 100 * image_scores[list(headings)].mean()
    return pd.DataFrame(rows).T.rename(columns=headings)


def describe_change(table: pd.DataFrame, cause: str, *columns: str) -> str:
    """Return a sentence on Dice and `columns` in the last two rows of a score table."""
    if table.empty:
        return ""
    before = table.iloc[-2]
    after = table.iloc[-1]
    changes = [
        f"{column} from {before[column]:.1f} to {after[column]:.1f}"
        for column in ("Dice", *columns)
    ]
    return (
        f"Here {cause} changes {' and '.join(changes)}. "
        "That is one seed, and another may give a different result."
    )


def score_labels(labels: Mapping[str, np.ndarray], mask: np.ndarray) -> pd.DataFrame:
    """Return the coverage and precision of named (H, W) labels against `mask`, in %.

    The table is empty if `mask` is.
    """
    if not mask.any():
        return pd.DataFrame()
    rows = {}
    for name, label_image in labels.items():
        is_vessel = resize_image(mask, label_image.shape) > 0.5
        vessel_labels = label_image == VESSEL
        background_labels = label_image == BACKGROUND
        rows[name] = {
            "vessel coverage": _compute_percentage(vessel_labels[is_vessel]),
            "vessel precision": _compute_percentage(is_vessel[vessel_labels]),
            "background coverage": _compute_percentage(background_labels[~is_vessel]),
            "background precision": _compute_percentage(~is_vessel[background_labels]),
        }
    return pd.DataFrame(rows).T


def summarise_scribbles(scribbles: Sequence[np.ndarray]) -> pd.DataFrame:
    """Return the minimum, mean and maximum number of labelled pixels per scribble."""
    counts = pd.DataFrame(
        {
            "vessel pixels": (scribble == VESSEL).sum(),
            "background pixels": (scribble == BACKGROUND).sum(),
            "fraction of the image (%)": 100 * (scribble > 0).mean(),
        }
        for scribble in scribbles
    )
    return counts.agg(["min", "mean", "max"]).T


def _compute_percentage(flags: np.ndarray) -> float:
    """Return the percentage of `flags` that are true, or NaN if there are none."""
    return 100 * float(flags.mean()) if flags.size else np.nan
