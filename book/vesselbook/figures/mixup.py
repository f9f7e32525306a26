"""Figures for Guo et al.'s mixup."""

from itertools import islice

import numpy as np
import torch
from torch import Tensor

from vesselbook import palette
from vesselbook.experiments.run import Run
from vesselbook.figures.rendering import (
    draw_outline,
    draw_scribble,
    render_normalised_image,
)
from vesselbook.figures.stages import generate_training_batches
from vesselbook.tables.box_statistics import PLACEMENTS, generate_boxes
from vessellib.image.filters import dilate_mask
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.nn.batches import Batch

# Set by hand.
MIN_STROKE_WEIGHT = 0.3  # rotating a patch blurs its strokes
EXAMPLE_BOX_COUNT = 5
IMAGE_PX_PER_OUTLINE_RADIUS = 400


def sample_training_batch(run: Run) -> Batch:
    """Return one batch of training patches, sorted by decreasing vessel labels."""
    batch = next(generate_training_batches(run, np.random.default_rng(run.seed)))
    order = batch.vessel.sum(dim=(1, 2, 3)).argsort(descending=True)
    return Batch(batch.pixels[order], batch.names)


def render_patch(pixels: Tensor) -> np.ndarray:
    """Return a (3, H, W) patch as RGB: the image, its vessel and background strokes."""
    is_vessel, is_background = pixels[1:].numpy() > MIN_STROKE_WEIGHT
    scribble = np.select([is_vessel, is_background], [VESSEL, BACKGROUND])
    rgb = render_normalised_image(pixels[0].numpy())
    return draw_scribble(rgb, scribble, thicken=False)


def render_box_placements(
    image: np.ndarray, scribble: np.ndarray
) -> dict[str, np.ndarray]:
    """Return a scribbled image with a few boxes of each placement, by panel title."""
    radius = max(scribble.shape) // IMAGE_PX_PER_OUTLINE_RADIUS
    panels = {}
    for placement, centred in PLACEMENTS.items():
        is_outline = np.zeros(scribble.shape, bool)
        for window in islice(generate_boxes(scribble, centred), EXAMPLE_BOX_COUNT):
            box = is_outline[window]  # a view
            box[[0, -1], :] = True
            box[:, [0, -1]] = True
        rgb = draw_scribble(image, scribble)
        rgb[dilate_mask(is_outline, radius)] = palette.HIGHLIGHT
        panels[f"centre {placement}"] = rgb
    return panels


def render_mixtures(
    batch: Batch, mixed_images: Tensor, mixed_labels: Tensor, pair_count: int = 2
) -> dict[str, np.ndarray]:
    """Return three panels for each pair: two patches, then their mixture.

    The mixtures are `mix_batch`'s result for `batch`. The box is outlined in the
    second patch and in the mixture.
    """
    mixtures = torch.cat([mixed_images, mixed_labels], dim=1)
    partners = batch.pixels.roll(len(mixtures) // 2, dims=0)
    panels = {}
    for index in range(pair_count):
        is_changed = (mixed_images != batch.image)[index, 0].numpy()
        is_in_box = np.outer(is_changed.any(axis=1), is_changed.any(axis=0))
        second = render_patch(partners[index])
        mixture = render_patch(mixtures[index])
        panels[f"pair {index + 1}: first"] = render_patch(batch.pixels[index])
        panels[f"pair {index + 1}: second"] = draw_outline(second, is_in_box)
        panels[f"pair {index + 1}: mixture"] = draw_outline(mixture, is_in_box)
    return panels
