"""Figures for Condurache and Aach's hysteresis classifier."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vesselbook import palette
from vesselbook.figures.diagrams import Box, show_diagram
from vesselbook.figures.display import NO_SCORES_MESSAGE, show_markdown
from vesselbook.figures.plots import create_axes, plot_curves, show_axes
from vesselbook.tables.roc import MAX_FPR_PERCENT
from vessellib.hysteresis.fisher import ClassFeatures
from vessellib.hysteresis.thresholds import HysteresisROC

# Set by hand.
COLOUR_RANGE_POINTS = 10  # the colour map covers this range below the maximum
MARGIN_LEVEL_COUNT = 25  # thresholds that are plotted beyond the search's highest
HISTOGRAM_BIN_COUNT = 60
CLASS_COLOURS = {
    "vessel": palette.to_hex(palette.VESSEL),
    "background": palette.to_hex(palette.BACKGROUND),
}


def show_hysteresis_diagram() -> None:
    """Show the steps of the hysteresis classifier."""
    discriminant = "Fisher's linear discriminant: one score per pixel"
    connection = "keep the optimist's regions\nthat touch the pessimist's"
    boxes = {
        "image": Box(0.5, 0, "image", "data"),
        "maps": Box(0.5, 1, "five vessel maps", "fixed rule"),
        "score": Box(0.5, 2, discriminant, "learned"),
        "pessimist": Box(0.25, 3, "pessimist:\nhigh threshold (1)", "learned"),
        "optimist": Box(0.75, 3, "optimist:\nlow threshold (2)", "learned"),
        "connection": Box(0.5, 4.1, connection, "fixed rule"),
        "mask": Box(0.5, 5.1, "vessel mask", "data"),
    }
    chains = [
        ["image", "maps", "score", "pessimist", "connection", "mask"],
        ["score", "optimist", "connection"],
    ]
    caption = "The hysteresis classifier, with the paper's equation numbers."
    show_diagram(boxes, chains, caption)


def plot_discriminant(caption: str) -> None:
    """Plot two synthetic classes with correlated noise, and two linear boundaries."""
    rng = np.random.default_rng(0)
    noise = rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], size=(2, 250))
    vessel_mean = np.array([2, 0.3])
    classes = ClassFeatures(noise[0] + vessel_mean, noise[1])
    axes = create_axes(4.2, xlabel="feature 1", ylabel="feature 2", aspect="equal")
    for name, colour in CLASS_COLOURS.items():
        axes.plot(*getattr(classes, name).T, ".", color=colour, label=name)

    boundaries = {
        "boundary from the means alone": (classes.mean_difference, "--"),
        "Fisher's boundary": (classes.compute_direction((0, 1)), "-"),
    }
    midpoint = (vessel_mean[0] / 2, vessel_mean[1] / 2)
    for label, (weights, style) in boundaries.items():
        slope = -weights[0] / weights[1]
        axes.axline(midpoint, slope=slope, color="black", ls=style, label=label)
    show_axes(axes, caption)


def plot_score_histograms(
    vessel: np.ndarray,
    background: np.ndarray,
    thresholds: Sequence[float],
    caption: str,
) -> None:
    """Plot each class's scores, with the (pessimist, optimist) `thresholds`."""
    axes = create_axes(4.0, xlabel="score", ylabel="density within the class")
    edges = np.histogram_bin_edges(np.hstack([vessel, background]), HISTOGRAM_BIN_COUNT)
    for name, scores in {"background": background, "vessel": vessel}.items():
        density, _ = np.histogram(scores, edges, density=True)
        colour = CLASS_COLOURS[name]
        axes.stairs(density, edges, fill=True, color=colour, alpha=0.7, label=name)
    pessimist, optimist = thresholds
    axes.axvline(optimist, color="black", linestyle="--", label="optimist")
    axes.axvline(pessimist, color="black", label="pessimist")
    show_axes(axes, caption)


def plot_roc(roc_data: Mapping[str, Any], caption: str) -> None:
    """Plot the result of `compute_roc_data` or `read_recorded_roc_data`."""
    if not roc_data:
        show_markdown(NO_SCORES_MESSAGE)
        return
    gain = roc_data["gain"]
    plot_curves(
        roc_data["curves"],
        ("FPR in the field of view (%)", "sensitivity (%)"),
        f"{caption} On the test images, two thresholds gain {gain:+.2f} points of "
        "sensitivity over one.",
        roc_data["points"],
        xlim=(0, MAX_FPR_PERCENT),
        ylim=(30, 100),
    )


def plot_threshold_search(
    roc: HysteresisROC, steps: Sequence[tuple[int, int]], caption: str
) -> None:
    """Plot `roc.distance` for all threshold pairs, and the search's `steps`.

    Each step is a pair of indices into `roc.levels`: (pessimist, optimist). Dotted
    lines mark the pairs that were compared, so a search that never moves is visible.
    """
    is_valid_pair = np.tri(len(roc.levels), dtype=bool)
    distance = np.where(is_valid_pair, 100 * roc.distance, np.nan)
    best_pair = np.unravel_index(np.nanargmax(distance), distance.shape)
    level_count = int(np.max([*steps, best_pair])) + MARGIN_LEVEL_COUNT
    levels = roc.levels[:level_count]

    axes = create_axes(4.8, xlabel="optimist", ylabel="pessimist")
    axes.grid(False)
    mesh = axes.pcolormesh(
        levels,
        levels,
        distance[:level_count, :level_count],
        vmin=np.nanmax(distance) - COLOUR_RANGE_POINTS,
        cmap="cividis",
        rasterized=True,
    )
    axes.figure.colorbar(mesh, label="sensitivity − FPR (points)", extend="min")

    pessimists, optimists = levels[np.array(steps)].T
    colour = palette.SERIES[2]
    axes.vlines(optimists, optimists, levels[-1], colour, "dotted")
    label = "pairs compared"
    axes.hlines(pessimists, levels[0], pessimists, colour, "dotted", label=label)
    axes.plot(optimists, pessimists, "o-", color=colour, label="steps of the search")
    start = (optimists[0], pessimists[0])
    axes.plot(*start, "s", ms=9, color=colour, label="start: the best single threshold")
    pessimist, optimist = levels[list(best_pair)]
    colour = palette.SERIES[5]
    axes.plot(optimist, pessimist, "x", ms=10, mew=2, color=colour, label="best pair")
    show_axes(axes, caption)
