"""The labels inside mixup boxes: placed uniformly, and centred on a scribble."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from vesselbook.experiments.data import load_scribbles
from vesselbook.experiments.run import Run
from vesselbook.figures.panels import Window
from vesselbook.figures.stages import PATCH_SIZE, generate_training_batches
from vessellib.edge_aware.mixup import BOX_SIDE_RATIO

PLACEMENTS = {"anywhere": False, "on a scribble": True}  # the value of `centred`
PAPER_BOX = 0.5
# Set by hand: a fraction of 4,000 boxes has a standard error below 1 point.
BOX_COUNT = 4000
BATCH_COUNT = 25


def generate_boxes(scribble: np.ndarray, centred: bool) -> Iterator[Window]:
    """Yield seeded random boxes of the paper's sizes, clipped to an (H, W) `scribble`.

    The distribution is that of the library's `sample_boxes`, which builds a mask for
    each box and is therefore too slow for thousands of whole images.
    """
    rng = np.random.default_rng(np.count_nonzero(scribble))
    shape = np.array(scribble.shape)
    labelled_pixels = np.argwhere(scribble)
    while True:
        centre = rng.choice(labelled_pixels) if centred else rng.integers(shape)
        sides = shape * rng.uniform(PAPER_BOX / BOX_SIDE_RATIO, PAPER_BOX, size=2)
        radii = (sides / 2).astype(int)
        top, left = np.maximum(centre - radii, 0)
        bottom, right = centre + radii + 1
        yield slice(top, bottom), slice(left, right)


def count_box_labels(scribbles: list[np.ndarray], centred: bool) -> np.ndarray:
    """Return the number of labelled pixels in each of about `BOX_COUNT` boxes."""
    scribbles = [scribble for scribble in scribbles if scribble.any()]
    boxes_per_scribble = 1 + BOX_COUNT // len(scribbles)
    counts = []
    for scribble in scribbles:
        for window in islice(generate_boxes(scribble, centred), boxes_per_scribble):
            counts.append(np.count_nonzero(scribble[window]))
    return np.array(counts)


def build_box_table(run: Run) -> pd.DataFrame:
    """Return the empty boxes and the labels per box, in whole images and in patches."""
    batches = generate_training_batches(run, np.random.default_rng(0))
    patches: list[np.ndarray] = []
    for batch in islice(batches, BATCH_COUNT):
        patches.extend((batch.vessel + batch.background)[:, 0].numpy() > 0)
    sources = {
        "whole images": load_scribbles(run),
        f"{PATCH_SIZE}×{PATCH_SIZE} patches": patches,
    }
    rows = {}
    for source, scribbles in sources.items():
        for placement, centred in PLACEMENTS.items():
            counts = count_box_labels(scribbles, centred)
            rows[source, placement] = {
                "empty boxes (%)": 100 * np.mean(counts == 0),
                "labelled pixels per box": counts.mean(),
            }
    return pd.DataFrame(rows).T
