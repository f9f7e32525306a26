"""Figures of what strokes do to a mask."""

import cv2
import numpy as np

from vesselbook import palette
from vesselbook.figures.panels import show_panels
from vesselbook.figures.plots import create_axes, show_axes
from vesselbook.figures.rendering import draw_scribble
from vessellib.inference.constraints import ScribbleCorrector
from vessellib.labels import BACKGROUND

# Each line has two (x, y) ends and a thickness.
Line = tuple[tuple[int, int], tuple[int, int], int]
TREE_SHAPE = (150, 150)
TREE_LINES: list[Line] = [
    ((0, 28), (150, 20), 22),
    ((70, 25), (78, 90), 8),
    ((78, 90), (35, 138), 5),
    ((78, 90), (125, 135), 5),
]
BACKGROUND_STROKES: dict[str, Line] = {
    "along a vessel": ((73, 52), (76, 72), 2),
    "along a rim": ((85, 16), (140, 13), 1),
    "short, across": ((63, 60), (86, 57), 2),
    "long, across": ((15, 108), (140, 118), 2),
}


def show_background_rules(caption: str) -> None:
    """Show what four background strokes remove from a drawn vessel tree."""
    mask = _draw_lines(TREE_LINES)
    corrector = ScribbleCorrector(mask, mask)
    panels = {}
    for title, line in BACKGROUND_STROKES.items():
        scribble = _draw_lines([line]) * np.uint8(BACKGROUND)
        rgb = np.full((*TREE_SHAPE, 3), palette.TRUE_NEGATIVE, np.uint8)
        rgb[mask] = palette.BACKGROUND_REGION
        rgb[corrector.apply(scribble)] = palette.TRUE_POSITIVE
        panels[title] = draw_scribble(rgb, scribble, thicken=False)
    legend = {
        "background stroke": palette.BACKGROUND,
        "removed": palette.BACKGROUND_REGION,
        "kept": palette.TRUE_POSITIVE,
    }
    show_panels(panels, caption, legend=legend)


def plot_edge_pair(
    offsets: np.ndarray,
    brightness: np.ndarray,
    edges: tuple[float, float],
    caption: str,
) -> None:
    """Plot the brightness along a stroke's normal, and the vessel between `edges`."""
    axes = create_axes(xlabel="offset from the stroke (px)", ylabel="brightness")
    axes.plot(offsets, brightness, color="black")
    vessel_colour = palette.to_hex(palette.VESSEL)
    axes.axvspan(*edges, color=vessel_colour, alpha=0.4, label="added vessel")
    axes.axvline(0, color="black", linestyle=":", label="stroke")
    show_axes(axes, caption)


def _draw_lines(lines: list[Line]) -> np.ndarray:
    """Return the union of `lines` as a boolean mask."""
    canvas = np.zeros(TREE_SHAPE, np.uint8)
    for start, end, thickness in lines:
        cv2.line(canvas, start, end, 1, thickness)
    return canvas > 0
