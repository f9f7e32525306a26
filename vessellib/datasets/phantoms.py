"""Synthetic images of typical appearance, so that everything runs without a dataset."""

from dataclasses import replace

import numpy as np

from vessellib.datasets.synthetic.cameras import generate_sample
from vessellib.datasets.synthetic.sampler import SceneSampler
from vessellib.errors import InputError
from vessellib.samples import Sample

PHANTOM_VARIETY = 0.1  # set by hand; pretraining samples the whole of each range
MIN_SIZE = 16
MAX_SIZE = 4096  # a memory limit


def phantom(kind: str = "fundus", seed: int = 0, size: int = 320) -> Sample:
    """Generate a synthetic image of a vessel tree, with its exact mask.

    Parameters
    ----------
    kind : {"fundus", "angiogram"}
    seed : int
        At least 0. The same arguments always give the same image.
    size : int
        Side of the square image, from 16 to 4096 pixels. The vessels' widths and
        lengths in pixels do not depend on it.

    Returns
    -------
    Sample
        Its image is uint8: (size, size, 3) for "fundus", and (size, size) for
        "angiogram".
    """
    if kind not in ("fundus", "angiogram"):
        raise InputError(f"unknown phantom {kind!r}; choose fundus or angiogram")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed={seed!r} must be an integer of at least 0")
    if not isinstance(size, int | np.integer) or not MIN_SIZE <= size <= MAX_SIZE:
        raise InputError(
            f"size={size!r} must be one integer from {MIN_SIZE} to {MAX_SIZE}"
        )
    rng = np.random.default_rng([seed, kind == "fundus"])
    sample, _ = generate_sample(kind, SceneSampler(rng, int(size), PHANTOM_VARIETY))
    return replace(sample, name=f"{kind}_{seed:02}")
