"""Tracing a vessel between two clicked points, on a network's prediction."""

from dataclasses import replace
from functools import partial

import numpy as np

from vessellib.image.filters import gaussian_blur
from vessellib.image.preprocessing import Preprocessing
from vessellib.predictor import Predictor
from vessellib.scribbles.paths import PathFinder

# Set by hand.
FIELD_ZOOM = 1.5  # over the working scale, so that the thinnest vessels are resolved
MAX_SIDE_PER_FIELD = 1.5  # limits the cost map's longer side, in fields of view
MAX_SIDE_PX = 1400
PROBABILITY_OFFSET = 0.03  # keeps the cost of crossing a gap finite


def build_tracer(
    model: Predictor, preprocessing: Preprocessing, image: np.ndarray
) -> PathFinder:
    """Return a path finder on which a pixel costs the inverse of its probability.

    With a cost from the image's intensity, a wide vessel is nearly free, so a path
    leaves a thin vessel for a detour along wide ones. Here all confidently predicted
    vessels cost the same, and the shortest path is the cheapest.

    Parameters
    ----------
    model : Predictor
    preprocessing : Preprocessing
        The working scale and polarity of `image`.
    image : (H, W) or (H, W, 3) ndarray

    Returns
    -------
    PathFinder
    """
    zoomed = replace(preprocessing, field=round(FIELD_ZOOM * preprocessing.field))
    max_side = min(MAX_SIDE_PX, MAX_SIDE_PER_FIELD * zoomed.field)
    predict = partial(model.predict_probability, quick=True)
    probability, _ = zoomed.apply(predict, image, max_side)
    cost = 1 / (gaussian_blur(probability, 1) + PROBABILITY_OFFSET)
    return PathFinder(cost, image.shape)
