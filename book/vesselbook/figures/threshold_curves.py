"""Recorded Dice against the decision threshold, beside the published figures."""

from collections.abc import Sequence

import numpy as np

from vesselbook.experiments.published import GUO_SCORES
from vesselbook.experiments.records import get_mean_score
from vesselbook.experiments.run import DATASET_TITLES, Run
from vesselbook.experiments.scoring import CURVE_THRESHOLDS
from vesselbook.figures.plots import create_axes, show_axes

FIGURE_HEIGHT = 5.0  # inches, with the legend
DICE_RANGE = (50, 82)
TICKS = (0.1, 0.5, 0.9, 0.99)


def plot_dice_by_threshold(dataset: str, recipes: Sequence[str]) -> None:
    """Plot each recipe's test Dice at seed 0, and its published Dice as a star."""
    axes = create_axes(
        FIGURE_HEIGHT,
        xlabel="threshold on the vessel probability",
        ylabel="Dice at 512 (%)",
        xscale="logit",
        ylim=DICE_RANGE,
    )
    axes.set_xticks(TICKS, [str(tick) for tick in TICKS])
    axes.minorticks_off()
    axes.axvline(0.5, color="black", linewidth=0.8)
    for recipe in recipes:
        dice = [
            get_mean_score(Run(dataset, recipe), f"paper_dice_at_{x}", all_seeds=False)
            for x in CURVE_THRESHOLDS
        ]
        [line] = axes.plot(CURVE_THRESHOLDS, dice, label=recipe)
        published = GUO_SCORES.get((dataset, recipe), {}).get("dice", np.nan)
        axes.plot(0.5, published, "*", color=line.get_color(), markersize=10)
    axes.plot([], [], "*", color="black", markersize=10, label="published")
    show_axes(
        axes,
        f"Recorded: {DATASET_TITLES[dataset]}'s test split, standard profile, seed 0, "
        "simulated scribbles. Nothing is chosen on these curves.",
    )
