"""Fit the limits of confidence: `python -m scripts.calibrate_confidence`.

The cases are real, unaltered images. Each dataset is scored with a limit that was
fitted on all the others, and written to results/quality_control.csv. The printed
constants are fitted on all of them. `fundus` has its own limit, since a good mask of a
retina has a higher confidence than one of an angiogram.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from scripts.evaluation_samples import load_evaluation_samples
from vesselbook import RESULTS_DIRECTORY
from vesselbook.experiments.provenance import get_provenance
from vesselbook.tables.quality_control_table import MIN_SUCCESS_DICE
from vessellib.inference.quality_control import LOW_CONFIDENCE_STATUS, OK_STATUS
from vessellib.io.tables import Row, encode_csv
from vessellib.loading import load_model
from vessellib.metrics import dice
from vessellib.sequences import sample_evenly

# No model is scored on an image that trained it. The packaged models seldom fail on
# their own modality, so `synthetic` adds real failures.
MODELS_BY_DATASET = {
    "drive": ("fundus",),
    "chase_db1": ("fundus",),
    "stare": ("fundus", "synthetic"),
    "aria": ("fundus", "synthetic"),
    "vevio": ("fundus", "synthetic"),
    "medscribble_octa": ("fundus", "synthetic"),
    "xcad": ("angiogram", "synthetic"),
    "dca1": ("angiogram", "synthetic"),
}
MAX_IMAGE_COUNT = 24  # of a dataset
MAX_FALSE_ALARM_RATE = 0.04  # below 1 in 20, to leave a margin for a new camera


def score_dataset(dataset: str) -> Iterator[Row]:
    """Yield each mask's Dice and confidence, and whether it passes the other checks."""
    samples = load_evaluation_samples(dataset)
    for model_name in MODELS_BY_DATASET[dataset]:
        model = load_model(model_name)
        for sample in sample_evenly(samples, MAX_IMAGE_COUNT):
            result = model.segment(sample.image)
            yield {
                "dataset": dataset,
                "model": model_name,
                "image": sample.name,
                "dice": round(dice(result.mask, sample.mask), 4),
                "confidence": round(result.confidence, 4),
                "is_tree": int(result.status in (OK_STATUS, LOW_CONFIDENCE_STATUS)),
            }


def fit_min_confidence(cases: pd.DataFrame) -> float:
    """Return the highest limit that flags at most `MAX_FALSE_ALARM_RATE` of successes.

    A mask that is no tree is flagged whatever its confidence, and counts towards that.
    """
    successes = cases[cases["dice"] > MIN_SUCCESS_DICE]
    confidences = (successes["confidence"] * successes["is_tree"]).to_numpy()
    limits = np.arange(100) / 100
    false_alarm_rates = (confidences[:, None] < limits).mean(axis=0)
    return float(limits[false_alarm_rates <= MAX_FALSE_ALARM_RATE].max())


def flag_held_out_datasets(cases: pd.DataFrame) -> pd.DataFrame:
    """Add each case's `limit`, fitted without its dataset, and `is_flagged` by it."""
    limits = {
        dataset: fit_min_confidence(cases[cases["dataset"] != dataset])
        for dataset in cases["dataset"].unique()
    }
    limit = cases["dataset"].map(limits)
    is_flagged = (cases["is_tree"] == 0) | (cases["confidence"] < limit)
    return cases.assign(limit=limit, is_flagged=is_flagged.astype(int))


def main() -> None:
    """Print the fitted constants, and record all cases."""
    provenance = get_provenance()
    rows = [row for dataset in MODELS_BY_DATASET for row in score_dataset(dataset)]
    cases = pd.DataFrame(rows)
    is_fundus = cases["model"] == "fundus"
    groups = {
        "MIN_FUNDUS_CONFIDENCE": cases[is_fundus],
        "MIN_CONFIDENCE": cases[~is_fundus],
    }
    rows = []
    for constant, group in groups.items():
        print(f"{constant} = {fit_min_confidence(group)}")
        rows += flag_held_out_datasets(group).to_dict("records")
    rows[0] |= provenance
    (RESULTS_DIRECTORY / "quality_control.csv").write_bytes(encode_csv(rows))


if __name__ == "__main__":
    main()
