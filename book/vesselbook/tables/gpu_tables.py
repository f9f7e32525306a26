"""The tables of Guo et al. (2024) at the paper's network size, from results/gpu."""

import json
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from vesselbook import RESULTS_DIRECTORY
from vesselbook.experiments.catalogue import PAPER_DATASETS
from vesselbook.experiments.published import GUO_SCORES
from vesselbook.experiments.records import get_mean_score, read_image_scores, read_runs
from vesselbook.experiments.run import DATASET_TITLES, Run
from vessellib.bootstrap import Difference, bootstrap_difference
from vessellib.io.tables import Row

GPU_RESULTS_DIRECTORY = RESULTS_DIRECTORY / "gpu"
GPU_RECIPES = ("baseline", "S2", "S2+ER", "edge-aware")
# Each step of the ablation, and the rows with and without it.
GPU_ABLATION_STEPS = {
    "stage II": ("S2", "baseline"),
    "edge refinement": ("S2+ER", "S2"),
    "bilateral filter and mixup": ("edge-aware", "S2+ER"),
}
GPU_TABLE_CAPTION = (
    "Recorded on a GPU with the paper profile: Dice at 512 and area in %, on the test "
    "split; one seed, simulated scribbles."
)


def read_gpu_scores(dataset: str, recipe: str, column: str) -> np.ndarray:
    """Return one score of each test image, in %."""
    run_name = _find_record(dataset, recipe)["run"]
    return 100 * read_image_scores(run_name, GPU_RESULTS_DIRECTORY)[column]


def read_gpu_settings(dataset: str, recipe: str) -> dict[str, Any]:
    """Return the settings that a run's model stored, with its validation curve."""
    return json.loads(_find_record(dataset, recipe)["settings"])


def read_gpu_curves(dataset: str) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return the steps and the validation Dice in % of each recipe's last stage."""
    return {recipe: _read_curve(dataset, recipe) for recipe in GPU_RECIPES}


def build_gpu_table() -> pd.DataFrame:
    """Return each run's Dice and area at both thresholds, beside the published Dice."""
    tuned = "at the validation threshold"
    score_columns = {
        ("at 0.5", "Dice"): ("paper_dice", ".1f"),
        ("at 0.5", "area"): ("area_ratio", ".0f"),
        (tuned, "Dice"): ("tuned_paper_dice", ".1f"),
        (tuned, "area"): ("tuned_area_ratio", ".0f"),
    }
    rows = {}
    for dataset, recipe in product(PAPER_DATASETS, GPU_RECIPES):
        row = {("published", "Dice"): f"{GUO_SCORES[dataset, recipe]['dice']:.1f}"}
        for heading, (column, number_format) in score_columns.items():
            mean = read_gpu_scores(dataset, recipe, column).mean()
            row[heading] = format(mean, number_format)
        steps, dice = _read_curve(dataset, recipe)
        row["kept weights", "step"] = f"{steps[dice.argmax()]:.0f}"
        rows[DATASET_TITLES[dataset], recipe] = row
    return pd.DataFrame(rows).T


def compare_gpu_steps(column: str = "paper_dice") -> dict[str, dict[str, Difference]]:
    """Return what each step of the ablation adds to `column`, by dataset title."""
    differences: dict[str, dict[str, Difference]] = {}
    for step, (recipe, other_recipe) in GPU_ABLATION_STEPS.items():
        differences[step] = {}
        for dataset in PAPER_DATASETS:
            scores = read_gpu_scores(dataset, recipe, column)
            other_scores = read_gpu_scores(dataset, other_recipe, column)
            difference = bootstrap_difference(scores, other_scores)
            differences[step][DATASET_TITLES[dataset]] = difference
    return differences


def build_method_table() -> pd.DataFrame:
    """Return the whole method's Dice at 512: published, and in each of our settings."""
    thresholds = {
        "threshold 0.5": "paper_dice",
        "validation threshold": "tuned_paper_dice",
    }
    columns = {}
    for dataset in PAPER_DATASETS:
        scores = {"published": GUO_SCORES[dataset, "edge-aware"]["dice"]}
        for threshold, column in thresholds.items():
            image_scores = read_gpu_scores(dataset, "edge-aware", column)
            scores[f"ours, paper size, {threshold}"] = float(image_scores.mean())
        for threshold, column in thresholds.items():
            mean = get_mean_score(Run(dataset, "edge-aware"), column)
            scores[f"ours, small, {threshold}"] = mean
        columns[DATASET_TITLES[dataset]] = scores
    return pd.DataFrame(columns)


def _read_curve(dataset: str, recipe: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the steps and the validation Dice in % of a run's last stage."""
    steps, dice = np.transpose(read_gpu_settings(dataset, recipe)["validation"])
    return steps, 100 * dice


@cache
def _find_record(dataset: str, recipe: str) -> Row:
    """Return the one row of results/gpu/runs.csv with this dataset and recipe."""
    (record,) = (
        row
        for row in read_runs(GPU_RESULTS_DIRECTORY).values()
        if (row["dataset"], row["recipe"]) == (dataset, recipe)
    )
    return record
