"""The one reader of recorded results: scores, spreads and paired differences."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from vesselbook import RESULTS_DIRECTORY
from vesselbook.experiments.run import Run
from vessellib.bootstrap import Difference, bootstrap_difference
from vessellib.io.tables import Row, read_csv

MAX_SEED_COUNT = 3


def read_runs(directory: Path = RESULTS_DIRECTORY) -> dict[str, Row]:
    """Return the rows of a directory's runs.csv, by the run's name."""
    return {row["run"]: row for row in read_csv(directory / "runs.csv")}


def get_scores_path(name: str, directory: Path = RESULTS_DIRECTORY) -> Path:
    """Return the file with the per-image scores of the run called `name`."""
    return directory / "scores" / f"{name}.csv"


@cache
def read_image_scores(
    run: Run | str, directory: Path = RESULTS_DIRECTORY
) -> dict[str, np.ndarray]:
    """Return each per-image score of a run, or of the run of that name."""
    name = run.name if isinstance(run, Run) else run
    rows = read_csv(get_scores_path(name, directory))
    return {
        column: np.array([float(row[column] or "nan") for row in rows])
        for column in rows[0]
        if column != "picture"
    }


def list_recorded_seeds(run: Run) -> list[Run]:
    """Return the recorded runs that differ from `run` at most in their seed."""
    candidates = [replace(run, seed=seed) for seed in range(MAX_SEED_COUNT)]
    return [other for other in candidates if other.name in _read_recorded_runs()]


def get_scores_by_seed(run: Run, column: str = "dice") -> np.ndarray:
    """Return one score in % as (seeds, images), or NaN if no seed has recorded it."""
    tables = [read_image_scores(other) for other in list_recorded_seeds(run)]
    scores = [table[column] for table in tables if column in table]
    return 100 * np.array(scores or np.nan, ndmin=2)


def get_mean_score(run: Run, column: str = "dice", all_seeds: bool = True) -> float:
    """Return the mean in % over the images, and over all seeds or the first alone."""
    scores = get_scores_by_seed(run, column)
    return float(scores.mean() if all_seeds else scores[0].mean())


def format_mean_and_spread(run: Run, column: str = "dice") -> str:
    """Return the mean in %, with the standard deviation over any several seeds."""
    seed_means = get_scores_by_seed(run, column).mean(axis=1)
    if np.isnan(seed_means).any():
        return "–"
    if len(seed_means) == 1:
        return f"{seed_means[0]:.1f}"
    return f"{seed_means.mean():.1f} ± {seed_means.std(ddof=1):.1f}"


def get_paired_differences(run: Run, other: Run, column: str = "dice") -> np.ndarray:
    """Return `run` minus `other` as (seeds, images), for the seeds that both have."""
    scores = get_scores_by_seed(run, column)
    other_scores = get_scores_by_seed(other, column)
    if other.recipe == "observer":  # its one set of masks pairs with every seed
        return scores - other_scores
    seed_count = min(len(scores), len(other_scores))
    return scores[:seed_count] - other_scores[:seed_count]


def bootstrap_mean(values: np.ndarray) -> Difference:
    """Return the mean of (seeds, images) values, with its 95% bootstrap interval."""
    return bootstrap_difference(values, np.zeros_like(values))


def compare_runs(run: Run, other: Run, column: str = "dice") -> Difference:
    """Return `run` minus `other` in points, paired by image and by seed."""
    return bootstrap_mean(get_paired_differences(run, other, column))


def get_training_minutes(run: Run) -> float:
    """Return the training time of all stages, as the median over seeds."""
    rows = [_read_recorded_runs()[other.name] for other in list_recorded_seeds(run)]
    seconds = [float(row["seconds"]) for row in rows if row["seconds"]]
    return float(np.median(seconds or np.nan)) / 60


def get_recorded_settings(run: Run) -> dict[str, Any]:
    """Return the settings that the run's model stored."""
    return json.loads(_read_recorded_runs()[run.name]["settings"])


_read_recorded_runs = cache(read_runs)
