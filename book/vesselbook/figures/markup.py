"""HTML for figures. Styles are inline, since JupyterLab does not load book.css."""

import base64
import io
import re
from html import escape

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from PIL import Image

from vesselbook.palette import Legend, to_hex

# A smaller image is a magnified crop: it is stored losslessly, and shows its pixels.
MIN_SMOOTH_IMAGE_PX = 240
WEBP_QUALITY = 88
RASTER_DPI = 190  # of the images inside a matplotlib figure
PAGE_PX_PER_INCH = 118  # a figure's width on the page, for each inch of its size


def render_figure_html(body: str, caption: str, legend: Legend | None = None) -> str:
    """Return a figure element with the HTML `body`, any `legend`, and `caption`."""
    legend_html = render_legend_html(legend) if legend else ""
    content = body + legend_html + render_caption_html(caption)
    return f'<figure style="margin:0.5em 0">{content}</figure>'


def render_caption_html(caption: str) -> str:
    """Return the paragraph under a figure or a table."""
    style = "font-size:0.85em; opacity:0.8; text-align:left; margin-top:0.5em"
    return f'<p class="caption-text" style="{style}">{escape(caption)}</p>'


def render_download_html(label: str, file_name: str, content: bytes) -> str:
    """Return a link that saves `content`, which it embeds in order to work offline."""
    encoded = base64.b64encode(content).decode()
    target = f"data:application/octet-stream;base64,{encoded}"
    return f'<a href="{target}" download="{escape(file_name)}">{escape(label)}</a>'


def render_folded_html(summary: str, body: str) -> str:
    """Return the HTML `body`, collapsed under the text `summary`."""
    return f"<details><summary>{escape(summary)}</summary>{body}</details>"


def render_legend_html(legend: Legend) -> str:
    """Return a row of colour swatches with their names."""
    entries = []
    for name, colour in legend.items():
        style = (
            "display:inline-block; width:0.85em; height:0.85em; margin-right:0.4em; "
            f"outline:1px solid #888; background:{to_hex(colour)}"
        )
        entries.append(f'<span><span style="{style}"></span>{escape(name)}</span>')
    style = (
        "display:flex; flex-wrap:wrap; justify-content:center; gap:0.1em 1.2em; "
        "font-size:0.85em; margin-top:0.5em"
    )
    return f'<div class="legend" style="{style}">{"".join(entries)}</div>'


def render_image_html(
    rgb: np.ndarray, alt_text: str, max_side_px: int, visible: bool = True
) -> str:
    """Return an img element that fills its container, from (H, W, 3) uint8 pixels."""
    is_small = max(rgb.shape) < MIN_SMOOTH_IMAGE_PX
    image = Image.fromarray(rgb)
    image.thumbnail((max_side_px, max_side_px))
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", lossless=is_small, quality=WEBP_QUALITY, method=2)
    styles = ["width:100%", "outline:1px solid #8884"]
    styles.append("display:block" if visible else "display:none")
    if is_small:
        styles.append("image-rendering:pixelated")
    return render_webp_html(buffer.getvalue(), alt_text, "; ".join(styles))


def render_webp_html(content: bytes, alt_text: str, style: str) -> str:
    """Return an img element that embeds the WebP file `content`."""
    source = f"data:image/webp;base64,{base64.b64encode(content).decode()}"
    return f'<img src="{source}" alt="{escape(alt_text)}" style="{style}">'


def render_svg_html(figure: Figure, alt_text: str) -> str:
    """Return `figure` as an inline SVG element, with black as the page's text colour.

    The background is transparent, so one figure suits both light and dark mode.
    """
    buffer = io.StringIO()
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    with rc_context({"svg.hashsalt": "vesselbook"}):  # the same ids in every build
        figure.savefig(
            buffer, format="svg", dpi=RASTER_DPI, transparent=True, metadata=no_metadata
        )
    svg = re.search(r'<svg [^>]*(viewBox="[^"]*")[^>]*>(.*)', buffer.getvalue(), re.S)
    assert svg
    content = svg[2].replace("#000000", "currentColor")
    width_px = round(PAGE_PX_PER_INCH * figure.get_figwidth())
    style = f"width:min(100%, {width_px}px); display:block; margin:auto"
    return (
        f'<svg {svg[1]} role="img" aria-label="{escape(alt_text)}" '
        f'fill="currentColor" style="{style}">{content}'
    )
