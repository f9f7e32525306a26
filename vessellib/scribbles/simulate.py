"""A simulated annotator.

The mask decides only where the annotator clicks and which lines it accepts. The
lines themselves are Dijkstra paths on the image.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from skimage.morphology import skeletonize

from vessellib.errors import InputError
from vessellib.image.calibration import detect_bright_vessels
from vessellib.image.filters import distance_transform, resize_image
from vessellib.image.fov import field_of_view
from vessellib.image.preprocessing import Preprocessing
from vessellib.image.validation import validate_image, validate_mask
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.samples import Sample
from vessellib.scribbles.background import (
    LARGE_IMAGE_PX,
    MIN_VESSEL_DISTANCE_PX,
    draw_background_strokes,
    find_distractor_strokes,
)
from vessellib.scribbles.clicks import ClickSampler
from vessellib.scribbles.paths import PathFinder, compute_path_cost

# Set by hand. An image's side is the square root of its area.
MIN_FRACTION_ON_VESSEL = 0.95
REFERENCE_SIDE_PX = 512  # the side to which the next two lengths apply
BACKGROUND_PX_PER_PAIR = 125
MAX_BACKGROUND_PX = 950


@dataclass(frozen=True)
class Annotation:
    """The result of a simulated annotation.

    Attributes
    ----------
    lines : list of (N, 2) ndarray
        The rows and columns of the path between each pair of clicks.
    kept : list of bool
        Whether each line was accepted.
    scribble : (H, W) ndarray of uint8
        The accepted lines and the background strokes.
    """

    lines: list[np.ndarray]
    kept: list[bool]
    scribble: np.ndarray


def simulate_annotation(
    image: np.ndarray,
    mask: np.ndarray,
    pairs: int = 12,
    seed: int = 0,
    preprocessing: Preprocessing | None = None,
    look_alikes: bool = False,
) -> Annotation:
    """Click pairs of points, accept the paths on vessels, and add background strokes.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray
    mask : (H, W) ndarray of bool
        The ground truth.
    pairs : int
        The number of point pairs, rejected ones included.
    seed : int
    preprocessing : Preprocessing, optional
        For the path cost. By default, the vessels' polarity is detected from `mask`.
    look_alikes : bool
        Whether half of the background strokes run along distractors.

    Returns
    -------
    Annotation
    """
    if pairs < 1:
        raise InputError(f"pairs must be at least 1, not {pairs}")
    image = validate_image(image)
    mask = validate_mask(mask, shape=image.shape[:2])
    if preprocessing is None:
        preprocessing = Preprocessing(bright=detect_bright_vessels(image, mask))
    rng = np.random.default_rng(seed)
    cost = compute_path_cost(image, preprocessing)
    vessel_distance = distance_transform(mask)
    scribble = np.zeros(mask.shape, np.uint8)

    lines = _propose_lines(PathFinder(cost, mask.shape), mask, pairs, rng)
    kept = [is_on_vessel(line, vessel_distance) for line in lines]
    for line, is_kept in zip(lines, kept, strict=True):
        if is_kept:
            scribble[*line.T] = VESSEL

    side = np.sqrt(mask.size)
    min_distance = MIN_VESSEL_DISTANCE_PX * max(1, side / REFERENCE_SIDE_PX)
    allowed = (vessel_distance >= min_distance) & field_of_view(image)
    length = _compute_background_length(pairs, side)
    if look_alikes:
        full_size_cost = resize_image(cost, mask.shape)
        distractors = find_distractor_strokes(full_size_cost, allowed, length // 2)
        scribble[distractors] = BACKGROUND
        length -= int(distractors.sum())
    scribble[draw_background_strokes(allowed, length, rng)] = BACKGROUND
    return Annotation(lines, kept, scribble)


def is_on_vessel(line: np.ndarray, vessel_distance: np.ndarray) -> bool:
    """Return whether 95% of a line lies within one pixel of a vessel.

    Parameters
    ----------
    line : (N, 2) ndarray of int
        Rows and columns.
    vessel_distance : (H, W) ndarray
        Each pixel's distance from the nearest vessel.
    """
    is_near = vessel_distance[*line.T] <= 1
    return bool(is_near.mean() >= MIN_FRACTION_ON_VESSEL)


def simulated_scribbles(
    samples: Sequence[Sample], pairs: int = 12, look_alikes: bool = False
) -> list[np.ndarray]:
    """Simulate a scribble for each sample, with the sample's index as the seed.

    Every method and training seed therefore gets the same scribbles of a dataset.

    Parameters
    ----------
    samples : sequence of Sample
        Images with masks. Vessels may be dark or bright.
    pairs : int
        Point pairs per image. Guo et al. use 12 on a retina and 6 on an angiogram.
    look_alikes : bool
        Whether half of the background strokes run along distractors, such as
        catheters.

    Returns
    -------
    list of (H, W) ndarray of uint8
        0 is unlabelled, 128 is background and 255 is vessel.
    """
    if isinstance(samples, Sample):
        raise InputError("samples is one Sample, not a sequence; pass [sample]")
    scribbles = []
    for index, sample in enumerate(samples):
        if not isinstance(sample, Sample):
            raise InputError(
                f"samples[{index}] must be a Sample, not {type(sample).__name__}"
            )
        annotation = simulate_annotation(
            sample.image, sample.mask, pairs, seed=index, look_alikes=look_alikes
        )
        scribbles.append(annotation.scribble)
    return scribbles


def _propose_lines(
    finder: PathFinder, mask: np.ndarray, pair_count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return the paths between `pair_count` pairs of clicks; none for an empty mask."""
    skeleton = skeletonize(mask)
    if not skeleton.any():
        return []
    sampler = ClickSampler(skeleton)
    traced_points = np.empty((0, 2), int)
    lines = []
    for _ in range(pair_count):
        start, end = sampler.sample_pair(traced_points, rng)
        line = finder.find_path(start, end)
        traced_points = np.vstack([traced_points, line])
        lines.append(line)
    return lines


def _compute_background_length(pair_count: int, side: float) -> int:
    """Return the total length of the background strokes in pixels."""
    length = min(MAX_BACKGROUND_PX, BACKGROUND_PX_PER_PAIR * pair_count)
    # The length is constant between the two sides, and proportional outside them.
    scale = min(side / REFERENCE_SIDE_PX, max(1, side / LARGE_IMAGE_PX))
    return round(length * scale)
