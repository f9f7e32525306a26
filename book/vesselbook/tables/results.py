"""Tables of recorded runs of any method, and the first page's headline table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from vesselbook.experiments.catalogue import PAPER_DATASETS
from vesselbook.experiments.records import (
    compare_runs,
    format_mean_and_spread,
    get_mean_score,
    get_scores_path,
    get_training_minutes,
    read_image_scores,
)
from vesselbook.experiments.run import DATASET_TITLES, Run
from vesselbook.tables.scores import SCORE_HEADINGS
from vesselbook.tables.summary import join_phrases
from vessellib.registry import COMPARATORS

RECORDED_CAPTION = "Recorded: test split, standard profile, simulated scribbles."
HEADLINE_CAPTION = (
    "Recorded: Dice in % on the test splits, at each image's own size. "
    "The middle three rows are trained on simulated scribbles."
)


def build_headline_table() -> pd.DataFrame:
    """Return the native Dice of every kind of method, under one protocol."""
    columns = {}
    for dataset in PAPER_DATASETS:
        recipes = {
            "top-hat, untrained": "top-hat",
            "hysteresis, from masks": "hysteresis",
            "Guo's method, rebuilt": "edge-aware",
            "best comparator": find_best_comparator(dataset),
            "tube-fit, ours": "tube-fit",
            "full, from masks": "full",
            "second observer": "observer",
        }
        columns[DATASET_TITLES[dataset]] = {
            label: get_mean_score(Run(dataset, recipe))
            for label, recipe in recipes.items()
        }
    return pd.DataFrame(columns).rename_axis("method")


def find_best_comparator(dataset: str) -> str:
    """Return the name of the comparator with the highest recorded Dice."""
    return max(COMPARATORS, key=lambda recipe: get_mean_score(Run(dataset, recipe)))


def describe_best_comparators() -> str:
    """Return a sentence that names each dataset's best comparator."""
    phrases = [
        f"{find_best_comparator(dataset)} on {DATASET_TITLES[dataset]}"
        for dataset in PAPER_DATASETS
    ]
    return f"The best comparator is {join_phrases(phrases)}."


def build_dice_table(recipes: Mapping[str, str]) -> pd.DataFrame:
    """Return the native Dice of `recipes`, given by row label, on each dataset."""
    columns = {}
    for dataset in PAPER_DATASETS:
        columns[DATASET_TITLES[dataset]] = {
            label: format_mean_and_spread(Run(dataset, recipe))
            for label, recipe in recipes.items()
        }
    return pd.DataFrame(columns)


def build_score_table(runs: Sequence[Run]) -> pd.DataFrame:
    """Return all native scores of `runs` and their training time, over all seeds."""
    rows = {}
    for run in runs:
        row = {
            heading: get_mean_score(run, column)
            for column, heading in SCORE_HEADINGS.items()
            if column != "paper_dice"
        }
        row["minutes"] = get_training_minutes(run)
        rows[DATASET_TITLES[run.dataset], run.recipe] = row
    return pd.DataFrame(rows).T.rename_axis(["dataset", "method"])


def build_run_table(runs: Sequence[Run]) -> pd.DataFrame:
    """Return the mean scores in % of each of `runs` that is recorded, by its name."""
    rows = {}
    for run in runs:
        if get_scores_path(run.name).exists():
            scores = read_image_scores(run)
            rows[run.name] = {
                heading: 100 * np.mean(scores.get(column, np.nan))
                for column, heading in SCORE_HEADINGS.items()
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("run")


def build_comparison_table(runs: Mapping[str, Run]) -> pd.DataFrame:
    """Return scores of labelled runs at seed 0, and their Dice minus the first's."""
    reference = next(iter(runs.values()))
    rows = {}
    for label, run in runs.items():
        row: dict[str, Any] = {
            SCORE_HEADINGS[column]: get_mean_score(run, column, all_seeds=False)
            for column in ("dice", "cl_dice", "area_ratio")
        }
        change = "–" if run == reference else str(compare_runs(run, reference))
        rows[label] = row | {"change in Dice (95% interval)": change}
    return pd.DataFrame.from_dict(rows, orient="index")
