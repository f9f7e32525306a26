"""Figures with sliders. All frames are precomputed, so they work in a static page."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from itertools import product

import numpy as np
from IPython.display import HTML, display

from vesselbook.figures.markup import render_figure_html, render_image_html
from vesselbook.figures.rendering import render_image
from vesselbook.palette import Legend

FIGURE_WIDTH_PX = 440
# Writes each slider's value beside it, and shows the frame of that combination.
UPDATE_SCRIPT = """
let frameIndex = 0;
for (const slider of this.querySelectorAll('input')) {
  const labels = slider.dataset.labels.split(',');
  frameIndex = frameIndex * labels.length + slider.valueAsNumber;
  slider.nextElementSibling.textContent = labels[slider.value];
}
this.querySelectorAll('img').forEach((frame, index) => {
  frame.style.display = index === frameIndex ? 'block' : 'none';
});
"""


def show_sliders(
    render_frame: Callable[..., np.ndarray],
    parameters: Mapping[str, Sequence[float]],
    caption: str,
    *,
    legend: Legend | None = None,
) -> None:
    """Show an image that sliders control. Each slider starts at its middle value.

    Parameters
    ----------
    render_frame : callable
        Takes one value of each parameter, in order, and returns an image. It is
        called for every combination, and the page stores every frame.
    parameters : mapping of str to sequence of float
        The values of each slider, by its label.
    caption : str
    legend : mapping of str to colour, optional
    """
    counts = [len(values) for values in parameters.values()]
    initial_index = np.ravel_multi_index([count // 2 for count in counts], counts)
    frames = []
    for index, combination in enumerate(product(*parameters.values())):
        rgb = render_image(render_frame(*combination))
        is_visible = bool(index == initial_index)
        frames.append(render_image_html(rgb, caption, 2 * FIGURE_WIDTH_PX, is_visible))

    sliders = [_render_slider_html(name, values) for name, values in parameters.items()]
    grid_style = (
        "display:grid; grid-template-columns:auto minmax(0, 1fr) 4em; gap:0.3em 0.7em; "
        "align-items:center; text-align:left; margin-bottom:0.5em"
    )
    form = (
        f'<form class="sliders" autocomplete="off" oninput="{escape(UPDATE_SCRIPT)}" '
        f'style="max-width:{FIGURE_WIDTH_PX}px; margin:auto">'
        f'<div style="{grid_style}">{"".join(sliders)}</div>{"".join(frames)}</form>'
    )
    display(HTML(render_figure_html(form, caption, legend)))


def _render_slider_html(name: str, values: Sequence[float]) -> str:
    """Return the three grid cells of a slider: its name, its input and its value."""
    labels = [f"{value:.3g}" for value in values]
    middle = len(values) // 2
    return (
        f'<label style="display:contents"><span>{escape(name)}</span>'
        f'<input type="range" max="{len(values) - 1}" value="{middle}" '
        f'data-labels="{",".join(labels)}"><span>{labels[middle]}</span></label>'
    )
