"""Tables of the packaged models' measurements."""

import numpy as np
import pandas as pd

from vesselbook.experiments.catalogue import TABLES
from vesselbook.experiments.records import read_image_scores
from vesselbook.experiments.run import DATASET_TITLES, Run
from vesselbook.experiments.scoring import MEASUREMENT_NAMES

WIDTH_HEADINGS = {"calibre_px": "calibre", "mean_width_px": "mean width"}
RECIPE_TITLES = {"observer": "second observer"}


def build_measurement_table(dataset: str) -> pd.DataFrame:
    """Return mean measurements by each observer and by the `fundus` model.

    The last columns are correlations with the first observer, over the images.
    """
    names = list(MEASUREMENT_NAMES)
    model_scores = pd.DataFrame(read_image_scores(Run(dataset, "fundus")))
    observer_scores = pd.DataFrame(read_image_scores(Run(dataset, "observer")))
    reference = pd.DataFrame({x: model_scores[f"reference_{x}"] for x in names})
    sources = {
        "second observer": observer_scores[names],
        "fundus model": model_scores[names],
    }
    columns = {"first observer": reference.mean()}
    for label, measurements in sources.items():
        columns[label] = measurements.mean()
    for label, measurements in sources.items():
        columns[f"r, {label}"] = measurements.corrwith(reference).round(2)
    return pd.DataFrame(columns)


def build_calibre_table() -> pd.DataFrame:
    """Return the bias in % and the correlation of two widths with the ground truth."""
    rows = {}
    for run in TABLES["shipped"] + TABLES["observer"]:
        scores = read_image_scores(run)
        row = {}
        for column, heading in WIDTH_HEADINGS.items():
            measured = scores[column]
            reference = scores[f"reference_{column}"]
            bias = measured.mean() / reference.mean() - 1
            row[f"{heading}: bias"] = round(100 * bias)
            row[f"{heading}: r"] = np.corrcoef(measured, reference)[0, 1]
        recipe_title = RECIPE_TITLES.get(run.recipe, run.recipe)
        rows[DATASET_TITLES[run.dataset], recipe_title] = row
    table = pd.DataFrame.from_dict(rows, orient="index")
    return table.rename_axis(["dataset", "masks by"]).sort_index()
