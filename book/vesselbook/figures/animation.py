"""An animation of the annotator's loop: each stroke corrects the mask at once."""

import io
from collections.abc import Sequence

import cv2
import numpy as np
from IPython.display import HTML, display
from PIL import Image

from vesselbook import palette
from vesselbook.experiments.corrections import Correction
from vesselbook.figures.markup import render_figure_html, render_webp_html
from vesselbook.figures.rendering import draw_scribble, render_image
from vessellib.metrics import dice
from vessellib.samples import Sample

# Set by hand.
FRAME_DURATION_MS = 1200
LAST_FRAME_DURATION_MS = 3500
MASK_OPACITY = 0.6
FRAME_SIDE_PX = 640
TITLE_HEIGHT_PX = 44


def show_annotator_animation(
    sample: Sample, corrections: Sequence[Correction], caption: str
) -> None:
    """Show the strokes and the mask of each of `corrections` in turn, with its Dice."""
    frames = []
    for stroke_count, correction in enumerate(corrections):
        score = 100 * dice(correction.mask, sample.mask)
        title = f"Strokes: {stroke_count}    Dice: {score:.1f}%"
        rgb = _render_correction(sample.image, correction)
        frames.append(Image.fromarray(_append_title(rgb, title)))
    durations = [FRAME_DURATION_MS] * (len(frames) - 1) + [LAST_FRAME_DURATION_MS]
    buffer = io.BytesIO()
    frames[0].save(
        buffer, "WEBP", save_all=True, append_images=frames[1:], duration=durations
    )
    style = "width:min(100%, 440px); display:block; margin:auto"
    image_html = render_webp_html(buffer.getvalue(), caption, style)
    legend = palette.SCRIBBLE_LEGEND | {"mask": palette.PREDICTION}
    display(HTML(render_figure_html(image_html, caption, legend)))


def _render_correction(image: np.ndarray, correction: Correction) -> np.ndarray:
    """Return `image` with the mask and the strokes on it, `FRAME_SIDE_PX` across."""
    opacity = MASK_OPACITY * correction.mask[..., None]
    tinted = (1 - opacity) * render_image(image) + opacity * palette.PREDICTION
    rgb = draw_scribble(tinted.astype(np.uint8), correction.scribble, thicken=False)
    zoom = FRAME_SIDE_PX / max(rgb.shape)
    return cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)


def _append_title(rgb: np.ndarray, title: str) -> np.ndarray:
    """Return `rgb` with a black strip below it that shows `title`."""
    frame = np.pad(rgb, [(0, TITLE_HEIGHT_PX), (0, 0), (0, 0)])
    origin = (10, len(frame) - 14)
    font = cv2.FONT_HERSHEY_SIMPLEX
    return cv2.putText(frame, title, origin, font, 0.95, palette.HIGHLIGHT, 2)
