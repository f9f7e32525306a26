"""Draw the image of the README and the first page: `python -m scripts.draw_cover`."""

import numpy as np
from PIL import Image

import vesselbook as vb
import vessellib as vl

COVER_PATH = vb.PROJECT_DIRECTORY / "book" / "static" / "cover.jpg"


def render_cover() -> np.ndarray:
    """Return the retina with a simulated scribble, and the mask tube-fit learns."""
    sample = vb.load_retina()
    scribble = vb.simulate_sample_annotation(sample).scribble
    model = vl.train([sample.image], [scribble], profile="quick")
    mask = model.segment(sample.image).mask
    panels = [
        vb.draw_scribble(sample.image, scribble),
        vb.render_overlay(sample.image, mask),
        vb.render_image(mask),
    ]
    return np.hstack(panels)


if __name__ == "__main__":
    Image.fromarray(render_cover()).save(COVER_PATH, quality=85)
