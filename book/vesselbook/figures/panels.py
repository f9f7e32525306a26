"""Grids of titled images, and the windows that magnify them."""

from collections.abc import Mapping
from html import escape

import numpy as np
from IPython.display import HTML, display

from vesselbook.experiments.examples import get_reference_mask
from vesselbook.figures.markup import render_figure_html, render_image_html
from vesselbook.figures.rendering import render_image
from vesselbook.palette import Legend
from vessellib.image.filters import gaussian_blur
from vessellib.samples import Sample

Window = tuple[slice, slice]

# Layout, set by hand. On a phone, two panels fill a row even if they are narrower.
MIN_PANEL_PX = 175
MAX_PANEL_PX = 400
PANEL_GAP_PX = 6
ENCODED_ROW_PX = 1600  # the resolution of a row of panels
WINDOW_PX = 110
REFERENCE_IMAGE_PX = 700  # in a larger image, a window grows in proportion


def show_panels(
    images: Mapping[str, np.ndarray],
    caption: str,
    *,
    legend: Legend | None = None,
    window: Window | None = None,
    columns: int | None = None,
) -> None:
    """Show titled images in a grid, which has fewer columns on a narrow screen.

    Parameters
    ----------
    images : mapping of str to (H, W) or (H, W, 3) ndarray
        By title. `render_image` converts each one.
    caption : str
    legend : mapping of str to colour, optional
        Legends combine with ``|``.
    window : (slice, slice), optional
        The rows and columns to show of every image.
    columns : int, optional
        By default, `choose_column_count`. An incomplete last row is centred.
    """
    columns = columns or choose_column_count(len(images))
    width = f"calc({100 / columns:.2f}% - {PANEL_GAP_PX}px)"
    min_width = f"min({MIN_PANEL_PX}px, 50% - {PANEL_GAP_PX}px)"
    panel_style = (
        f"width:clamp({min_width}, {width}, {MAX_PANEL_PX}px); text-align:center"
    )
    panels = []
    for title, image in images.items():
        rgb = render_image(image)
        cropped = rgb[window] if window else rgb
        image_html = render_image_html(cropped, title, ENCODED_ROW_PX // columns)
        panels.append(f'<div style="{panel_style}">{escape(title)}{image_html}</div>')
    grid_style = (
        "display:flex; flex-wrap:wrap; justify-content:center; align-items:flex-end; "
        f"gap:{PANEL_GAP_PX}px; font-size:0.85em"
    )
    grid = f'<div style="{grid_style}">{"".join(panels)}</div>'
    display(HTML(render_figure_html(grid, caption, legend)))


def choose_column_count(panel_count: int) -> int:
    """Return the number of columns, at most 4, that leaves the last row fullest."""
    if panel_count <= 4:
        return max(panel_count, 1)
    return min((4, 3), key=lambda columns: -panel_count % columns)


def get_ground_truth_panel(
    sample: Sample, title: str = "ground truth"
) -> dict[str, np.ndarray]:
    """Return ``{title: sample.mask}``, or no panel if `sample` has no ground truth."""
    return {title: sample.mask} if sample.has_mask else {}


def find_vessel_window(sample: Sample, size: int = WINDOW_PX) -> Window:
    """Return the square of `sample` with most vessels. It grows with a large image."""
    scale = max(1, min(sample.mask.shape) / REFERENCE_IMAGE_PX)
    return find_densest_window(get_reference_mask(sample), round(size * scale))


def find_densest_window(region: np.ndarray, size: int = WINDOW_PX) -> Window:
    """Return the square of side `size` in which an (H, W) `region` is densest."""
    size = min(size, *region.shape)
    density = gaussian_blur(region.astype(np.float32), size / 3)
    centre = np.array(np.unravel_index(density.argmax(), region.shape))
    top, left = np.clip(centre - size // 2, 0, np.array(region.shape) - size)
    return slice(top, top + size), slice(left, left + size)
