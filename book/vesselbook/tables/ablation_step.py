"""The Dice that one part of Guo et al.'s method adds: published, and recorded."""

from collections.abc import Mapping

import pandas as pd

from vesselbook.experiments.catalogue import PAPER_DATASETS
from vesselbook.experiments.published import GUO_SCORES
from vesselbook.experiments.records import Difference, compare_runs
from vesselbook.experiments.run import DATASET_TITLES, Run
from vesselbook.tables.claims import (
    INCONCLUSIVE,
    NOT_REPRODUCED,
    REPRODUCED,
    judge_interval,
)
from vesselbook.tables.summary import join_phrases

# The effect on Dice, by the verdict on the claim that it is positive.
EFFECTS = {
    REPRODUCED: "raises Dice",
    NOT_REPRODUCED: "lowers Dice",
    INCONCLUSIVE: "has no clear effect",
}


def build_ablation_step_table(recipe: str, previous_recipe: str) -> pd.DataFrame:
    """Return the Dice at 512 of `recipe` minus that of `previous_recipe`, in points."""
    rows = {}
    for dataset in PAPER_DATASETS:
        published = GUO_SCORES[dataset, recipe]["dice"]
        previous_published = GUO_SCORES[dataset, previous_recipe]["dice"]
        previous_run = Run(dataset, previous_recipe)
        recorded = compare_runs(Run(dataset, recipe), previous_run, "paper_dice")
        rows[DATASET_TITLES[dataset]] = {
            "published": f"{published - previous_published:+z.1f}",
            "recorded (95% interval)": str(recorded),
        }
    return pd.DataFrame(rows).T


def describe_effects(steps: Mapping[str, Mapping[str, Difference]]) -> str:
    """Return a Markdown list of the effects ``steps[component][dataset]`` on Dice.

    An effect counts as clear if its interval excludes 0.
    """
    items = []
    for component, differences in steps.items():
        clauses = []
        for verdict, effect in EFFECTS.items():
            datasets = [
                f"{title} ({difference.mean:+z.1f})"
                for title, difference in differences.items()
                if judge_interval(difference) == verdict
            ]
            if datasets:
                clauses.append(f"{effect} on {join_phrases(datasets)}")
        items.append(f"- **{component}:** {'; '.join(clauses)}.")
    return "\n".join(items)
