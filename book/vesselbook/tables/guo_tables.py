"""The tables of Guo et al. (2024) from recorded runs, beside the published figures."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from vesselbook.experiments.catalogue import DEVELOPMENT_RUN, PAPER_DATASETS, SWEEPS
from vesselbook.experiments.published import GUO_SCORES
from vesselbook.experiments.records import (
    Difference,
    compare_runs,
    format_mean_and_spread,
    get_mean_score,
    get_recorded_settings,
    list_recorded_seeds,
    read_image_scores,
)
from vesselbook.experiments.run import DATASET_TITLES, Run
from vesselbook.tables.results import RECORDED_CAPTION, build_comparison_table
from vesselbook.tables.scores import SCORE_HEADINGS
from vessellib.registry import COMPARATORS

GUO_TABLE_CAPTION = (
    f"{RECORDED_CAPTION} Scores in % at 512×512, with published figures in brackets."
)
THRESHOLD_TABLE_CAPTION = (
    "Recorded: Dice at 512 and area in %, on the test split; simulated scribbles. "
    "Scores are means over the seeds, and the threshold is their median."
)


def build_guo_table(recipes: Sequence[str]) -> pd.DataFrame:
    """Return rows of the paper's tables by its protocol, with the published figures."""
    rows = {}
    for dataset, recipe in product(PAPER_DATASETS, recipes):
        run = Run(dataset, recipe)
        row = {}
        for score in ("dice", "accuracy", "auc"):
            text = format_mean_and_spread(run, f"paper_{score}")
            if (dataset, recipe) in GUO_SCORES:
                text += f" ({GUO_SCORES[dataset, recipe][score]:.1f})"
            row[SCORE_HEADINGS[score]] = text
        row["area"] = f"{get_mean_score(run, 'area_ratio'):.0f}"
        row["seeds"] = str(len(list_recorded_seeds(run)))
        rows[DATASET_TITLES[dataset], recipe] = row
    return pd.DataFrame(rows).T


def get_column(score: str, tuned: bool) -> str:
    """Return the column of `score`: at the validation threshold, or else at 0.5."""
    return f"tuned_{score}" if tuned else score


def build_threshold_table(recipes: Sequence[str]) -> pd.DataFrame:
    """Call `tabulate_thresholds` for `recipes` on each of the paper's datasets."""
    pairs = product(PAPER_DATASETS, recipes)
    return tabulate_thresholds([Run(dataset, recipe) for dataset, recipe in pairs])


def tabulate_thresholds(runs: Sequence[Run]) -> pd.DataFrame:
    """Return Dice at 512 and the area at both thresholds, over the seeds with both."""
    tuned = "at the validation threshold"
    rows = {}
    for run in runs:
        seed_runs = _list_tuned_seeds(run)
        scores = pd.concat(pd.DataFrame(read_image_scores(x)) for x in seed_runs)
        means = 100 * scores.mean()
        settings = [get_recorded_settings(seed_run) for seed_run in seed_runs]
        threshold = np.median([x["validation_threshold"] for x in settings])
        rows[DATASET_TITLES[run.dataset], run.recipe] = {
            ("", "seeds"): str(len(seed_runs)),
            ("at 0.5", "Dice"): f"{means['paper_dice']:.1f}",
            ("at 0.5", "area"): f"{means['area_ratio']:.0f}",
            (tuned, "threshold"): f"{threshold:.2f}",
            (tuned, "Dice"): f"{means['tuned_paper_dice']:.1f}",
            (tuned, "area"): f"{means['tuned_area_ratio']:.0f}",
        }
    return pd.DataFrame(rows).T


def _list_tuned_seeds(run: Run) -> list[Run]:
    """Return the recorded seeds of `run` that were also scored at a tuned threshold."""
    seed_runs = list_recorded_seeds(run)
    return [seed for seed in seed_runs if "tuned_dice" in read_image_scores(seed)]


def build_implied_area_table(recipes: Sequence[str]) -> pd.DataFrame:
    """Return the area in % that the published Dice and accuracy imply, beside ours."""
    columns = {}
    for dataset in PAPER_DATASETS:
        prevalence = estimate_prevalence(dataset)
        implied = {}
        for recipe in recipes:
            published = GUO_SCORES[dataset, recipe]
            error_ratio = (100 - published["accuracy"]) / (100 - published["dice"])
            implied[recipe] = 100 * (error_ratio / prevalence - 1)
        columns[DATASET_TITLES[dataset], "implied"] = implied
        columns[DATASET_TITLES[dataset], "ours"] = {
            recipe: get_mean_score(Run(dataset, recipe), "area_ratio")
            for recipe in recipes
        }
    return pd.DataFrame(columns)


def estimate_prevalence(dataset: str) -> float:
    """Return the fraction of the test pixels that is vessel, from recorded scores.

    For each image, 1 - accuracy = (1 - Dice) (1 + area ratio) prevalence.
    """
    scores = read_image_scores(Run(dataset, "baseline"))
    error_ratios = (1 - scores["paper_accuracy"]) / (1 - scores["paper_dice"])
    return float(np.mean(error_ratios / (1 + scores["area_ratio"])))


def describe_refinement_gain() -> str:
    """Return a sentence on edge refinement's mean gain at both thresholds."""
    gains = compare_recipes("S2+ER", "S2")
    tuned_gains = compare_recipes("S2+ER", "S2", "tuned_paper_dice")
    phrases = [
        f"On {title}, edge refinement changes Dice by {gain.mean:+z.1f} at 0.5, and by "
        f"{tuned_gains[title].mean:+z.1f} at the validation threshold."
        for title, gain in gains.items()
    ]
    return " ".join(phrases)


def describe_reliable_coverage() -> str:
    """Return a sentence on the vessel area that stage I labels as reliable."""
    phrases = []
    for dataset in PAPER_DATASETS:
        settings = get_recorded_settings(Run(dataset, "baseline"))
        phrases.append(
            f"{settings['reliable_coverage']:.0%} on {DATASET_TITLES[dataset]}"
        )
    return (
        "Stage I's reliable regions cover this fraction of the training images' true "
        f"vessel area: {', '.join(phrases)}."
    )


def build_published_table() -> pd.DataFrame:
    """Return the published Dice of the paper's method and of its upper bound."""
    columns = {}
    for dataset in PAPER_DATASETS:
        columns[DATASET_TITLES[dataset]] = {
            "their method": GUO_SCORES[dataset, "edge-aware"]["dice"],
            "their full supervision": GUO_SCORES[dataset, "full-sup"]["dice"],
        }
    return pd.DataFrame(columns)


def build_reproduction_table() -> pd.DataFrame:
    """Return the published and the recorded Dice at 512 of all rows of both tables."""
    recipes = dict.fromkeys(recipe for _, recipe in GUO_SCORES)
    columns = {}
    for dataset in PAPER_DATASETS:
        columns[DATASET_TITLES[dataset], "published"] = {
            recipe: GUO_SCORES[dataset, recipe]["dice"] for recipe in recipes
        }
        columns[DATASET_TITLES[dataset], "recorded"] = {
            recipe: get_mean_score(Run(dataset, recipe), "paper_dice")
            for recipe in recipes
        }
    return pd.DataFrame(columns)


def compare_recipes(
    recipe: str, other_recipe: str, column: str = "paper_dice"
) -> dict[str, Difference]:
    """Return the score of `recipe` minus that of `other_recipe`, by dataset title."""
    differences = {}
    for dataset in PAPER_DATASETS:
        run = Run(dataset, recipe)
        other_run = Run(dataset, other_recipe)
        differences[DATASET_TITLES[dataset]] = compare_runs(run, other_run, column)
    return differences


def compare_ablation_steps(tuned: bool = False) -> dict[str, dict[str, Difference]]:
    """Return the Dice at 512 that each row of table 2 adds to the preceding one."""
    compare = partial(compare_recipes, column=get_column("paper_dice", tuned))
    return {
        "training twice as long": compare("longer", "baseline"),
        "stage II": compare("S2", "baseline"),
        "edge refinement": compare("S2+ER", "S2"),
        "bilateral filter": compare("S2+ER+BF", "S2+ER"),
        "mixup": compare("edge-aware", "S2+ER+BF"),
    }


def build_sweep_table() -> pd.DataFrame:
    """Return the scores of the paper's method, with one setting changed at a time."""
    runs = {"the paper's values": DEVELOPMENT_RUN}
    for name, values in SWEEPS.items():
        for value in values:
            runs[f"{name} = {value}"] = DEVELOPMENT_RUN.with_overrides(**{name: value})
    return build_comparison_table(runs)


def build_weight_table() -> pd.DataFrame:
    """Return each comparator's validation Dice at every loss weight that was tried."""
    columns = {}
    for dataset in PAPER_DATASETS:
        column = {}
        for recipe in COMPARATORS:
            trials = get_recorded_settings(Run(dataset, recipe))["tried"]
            for weight, dice in trials.items():
                column[recipe, weight] = 100 * dice
        columns[DATASET_TITLES[dataset]] = column
    return pd.DataFrame(columns)
