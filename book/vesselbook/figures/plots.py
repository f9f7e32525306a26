"""General plots with axes: curves, dot plots and confidence intervals."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vesselbook import palette
from vesselbook.experiments.records import Difference
from vesselbook.figures.display import NO_SCORES_MESSAGE, show_figure, show_markdown

# Sizes in inches, set by hand. At this width, text is legible on a phone.
FIGURE_WIDTH = 4.4
FIGURE_HEIGHT = 3.3
LEGEND_ROW_HEIGHT = 0.2
MARGIN_HEIGHT = 1.5  # of the axis and legend of a plot that grows with its rows

MARKERS = "os^Dv"
MAX_MARKED_POINTS = 11  # a longer curve has no markers


def create_axes(height: float = FIGURE_HEIGHT, **properties: Any) -> Axes:
    """Return axes in the book's style, on a new figure. Finish with `show_axes`.

    Parameters
    ----------
    height : float
        Of the figure, in inches.
    **properties
        Of the axes, such as `xlabel` or `yscale`.
    """
    figure = Figure((FIGURE_WIDTH, height), layout="constrained")
    axes = figure.add_subplot()
    axes.set(**properties)
    axes.set_prop_cycle(color=palette.SERIES)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="grey", alpha=0.2)
    if "xticks" in properties:  # on a log axis, minor labels would overlap these
        axes.set_xticks([], minor=True)
    return axes


def create_image_axes(image: np.ndarray, window: tuple[slice, slice]) -> Axes:
    """Return axes that show a `window` of `image`, with x as column and y as row."""
    rows, columns = window
    axes = create_axes(FIGURE_WIDTH)
    axes.imshow(
        image[window],
        cmap="gray",
        interpolation="nearest",
        extent=(
            columns.start - 0.5,
            columns.stop - 0.5,
            rows.stop - 0.5,
            rows.start - 0.5,
        ),
    )
    axes.set_autoscale_on(False)
    axes.set_axis_off()
    return axes


def show_axes(axes: Axes, caption: str) -> None:
    """Show the figure of `axes`, with a legend below it for any labelled artists."""
    figure = axes.get_figure(root=True)
    assert figure
    handles, _ = axes.get_legend_handles_labels()
    if handles:
        figure.legend(frameon=False, loc="outside lower left")
    show_figure(figure, caption)


def plot_curves(
    curves: Mapping[str, Any],
    axis_labels: tuple[str, str],
    caption: str,
    points: Mapping[str, Sequence[float]] | None = None,
    **properties: Any,
) -> None:
    """Plot named curves, or show `NO_SCORES_MESSAGE` if there are none.

    Parameters
    ----------
    curves : mapping of str to (x values, y values)
    axis_labels : (str, str)
    caption : str
    points : mapping of str to (x, y), optional
        Single points to mark.
    **properties
        Of the axes, such as `xlim` or `yscale`.
    """
    if not curves:
        show_markdown(NO_SCORES_MESSAGE)
        return
    points = points or {}
    height = FIGURE_HEIGHT + LEGEND_ROW_HEIGHT * (len(curves) + len(points))
    x_label, y_label = axis_labels
    axes = create_axes(height, xlabel=x_label, ylabel=y_label, **properties)
    for name, (x, y) in curves.items():
        axes.plot(x, y, "o-" if len(x) <= MAX_MARKED_POINTS else "-", label=name)
    for (name, point), marker in zip(points.items(), cycle(MARKERS)):
        axes.plot(*point, marker, color="black", markerfacecolor="none", label=name)
    show_axes(axes, caption)


def plot_losses(losses: Mapping[str, Sequence[float]], caption: str) -> None:
    """Plot the loss of each named training against its progress."""
    curves = {
        name: (np.linspace(0, 100, len(values)), values)
        for name, values in losses.items()
    }
    plot_curves(curves, ("training progress (%)", "loss"), caption, yscale="log")


def plot_dots(table: pd.DataFrame, x_label: str, caption: str) -> None:
    """Plot a line for each row of `table`, with a marker for each column."""
    axes = create_axes(MARGIN_HEIGHT + 0.3 * len(table), xlabel=x_label)
    for (name, column), marker in zip(table.items(), cycle(MARKERS)):
        axes.plot(column.to_numpy(float), table.index, marker, label=name)
    axes.invert_yaxis()
    show_axes(axes, caption)


def plot_intervals(
    rows: Mapping[str, Mapping[str, Difference]], x_label: str, caption: str
) -> None:
    """Plot differences with their intervals, given as ``rows[row][series]``."""
    axes = create_axes(MARGIN_HEIGHT + 0.45 * len(rows), xlabel=x_label)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.axvline(0, color="black", linewidth=0.8)
    for row_index, row in enumerate(rows.values()):
        for index, (name, difference) in enumerate(row.items()):
            y = row_index + 0.22 * (index - (len(row) - 1) / 2)
            colour = palette.SERIES[index]
            label = name if row_index == 0 else None
            axes.plot([difference.low, difference.high], [y, y], color=colour)
            axes.plot(
                difference.mean, y, MARKERS[index], ms=5, color=colour, label=label
            )
    axes.invert_yaxis()
    show_axes(axes, caption)
