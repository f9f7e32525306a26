"""From a scribble and a pretrained model's prediction to a label for every pixel."""

from dataclasses import dataclass, replace

import numpy as np
from skimage.morphology import skeletonize

from vessellib.image.filters import dilate_mask, resize_image
from vessellib.image.preprocessing import PreprocessedImage
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.model import Model
from vessellib.supervised.training import SoftLabelledImage
from vessellib.tube_fit.hard_negatives import (
    find_erased_vessels,
    find_vessel_trees,
    mine_hard_negatives,
)
from vessellib.tube_fit.settings import UNLABELLED_PIXEL_WEIGHT, TubeFitSettings
from vessellib.tube_fit.tubes import (
    FLANK_WIDTH_PX,
    STROKE_TOLERANCE_PX,
    CentreLines,
    compute_smooth_profile,
    find_missed_lines,
    fit_image_tubes,
    normalise_by_peak,
    select_vessels,
)
from vessellib.tube_fit.widths import (
    compute_boundary_level,
    compute_width_ratios,
    cut_at_level,
    narrow_vessels,
)


@dataclass(frozen=True)
class InitialPrediction:
    """A pretrained model's prediction for an image, which depends on no stroke.

    Attributes
    ----------
    preprocessed : PreprocessedImage
    probability : (H, W) ndarray of float32
        The pseudo-labels, at the working scale.
    vessel_fraction : (H, W) ndarray of float32
        The fraction of each pixel that is vessel, given that there is a vessel.
    mask : (H, W) ndarray of bool
        The vessels with a probability above 0.5, before any narrowing.
    is_vessel : (H, W) ndarray of bool
        Every predicted vessel, however improbable, before any narrowing.
    lines : CentreLines
        Their centre lines.
    """

    preprocessed: PreprocessedImage
    probability: np.ndarray
    vessel_fraction: np.ndarray
    mask: np.ndarray
    is_vessel: np.ndarray
    lines: CentreLines


@dataclass(frozen=True)
class ExpandedScribble:
    """What the strokes on an image say about its pixels.

    Attributes
    ----------
    preprocessed : PreprocessedImage
    probability : (H, W) ndarray of float32
        The pseudo-labels.
    tubes : (H, W) ndarray of float32
        The fraction of each pixel that lies in a scribbled vessel.
    is_labelled : (H, W) ndarray of bool
        The tubes, their flanks, the background strokes and the vessels they erase.
    is_crossed : (H, W) ndarray of bool
        The predicted branches that background strokes cross, with their flanks.
    is_supported : (H, W) ndarray of bool
        The other predicted vessels that belong to a vessel tree, with their flanks.
    coverage : float
        The fraction of the vessels' area that lies in tubes.
    distractor_fraction : float
        The fraction of the predicted vessels' area that is in no tree, and not erased.
    """

    preprocessed: PreprocessedImage
    probability: np.ndarray
    tubes: np.ndarray
    is_labelled: np.ndarray
    is_crossed: np.ndarray
    is_supported: np.ndarray
    coverage: float
    distractor_fraction: float


def predict_initial_probability(
    start: Model, image: np.ndarray, narrowing: bool = True
) -> InitialPrediction:
    """Predict the vessels of a training image, and their widths.

    Parameters
    ----------
    start : Model
    image : (H, W) or (H, W, 3) ndarray
    narrowing : bool
        Whether to limit each vessel to the width that the image shows.

    Returns
    -------
    InitialPrediction
    """
    preprocessed = start.select_preprocessing(image)(image)
    probability = start.predict_probability(preprocessed, quick=True)
    mask = probability > 0.5
    vessel_fraction = normalise_by_peak(probability)
    profile = compute_smooth_profile(probability)
    is_vessel = profile > 0.5
    lines = CentreLines.from_vessels(is_vessel)
    # A model of real images has learned an observer's widths.
    if narrowing and not start.is_trained_on_real_images:
        zoom = len(probability) / len(image)
        ratios = compute_width_ratios(preprocessed.contrast, probability, lines, zoom)
        vessel_fraction = narrow_vessels(vessel_fraction, lines, ratios)
        level = compute_boundary_level(image, probability.shape)
        vessel_fraction = np.minimum(vessel_fraction, cut_at_level(profile, level))
        probability = np.minimum(probability, vessel_fraction)
    return InitialPrediction(
        preprocessed, probability, vessel_fraction, mask, is_vessel, lines
    )


def expand_scribble(
    initial: InitialPrediction, scribble: np.ndarray, settings: TubeFitSettings
) -> ExpandedScribble:
    """Expand vessel strokes into tubes, and background strokes into hard negatives.

    Parameters
    ----------
    initial : InitialPrediction
    scribble : (H, W) ndarray of uint8
        At the image's native resolution.
    settings : TubeFitSettings

    Returns
    -------
    ExpandedScribble
    """
    shape = initial.probability.shape
    mask = initial.mask
    lines = initial.lines
    strokes = resize_image(scribble == VESSEL, shape) > 0
    vessel_lines = _find_stroke_lines(scribble == VESSEL, shape)
    background_lines = _find_stroke_lines(scribble == BACKGROUND, shape)

    tubes = vessel_lines.astype(np.float32)
    is_labelled = vessel_lines
    if settings.tubes:
        is_followed = strokes | dilate_mask(vessel_lines, STROKE_TOLERANCE_PX)
        is_labelled = select_vessels(initial.is_vessel, lines, is_followed)
        missed_lines = find_missed_lines(initial.is_vessel, strokes, vessel_lines)
        image_tubes = fit_image_tubes(initial.preprocessed, missed_lines)
        tubes = np.maximum(initial.vessel_fraction * is_labelled, image_tubes)
        flanks = dilate_mask(image_tubes, FLANK_WIDTH_PX) & ~initial.is_vessel
        is_labelled = is_labelled | image_tubes | flanks
    tubes[background_lines] = 0

    is_erased = np.zeros(shape, bool)
    is_crossed = np.zeros(shape, bool)
    if settings.hard_negatives:
        contrast = initial.preprocessed.contrast
        is_erased = find_erased_vessels(contrast, mask, background_lines)
        crossed_lines = mine_hard_negatives(
            mask, lines.mask, tubes > 0.5, background_lines
        )
        is_crossed = select_vessels(initial.is_vessel, lines, crossed_lines)

    trees = find_vessel_trees(mask & ~is_erased, tubes > 0.5)
    is_near_tree = dilate_mask(trees, FLANK_WIDTH_PX)
    is_distractor = mask & ~trees & ~is_erased

    vessel_area = np.maximum(initial.probability, tubes).sum()
    return ExpandedScribble(
        initial.preprocessed,
        initial.probability,
        tubes,
        is_labelled | background_lines | is_erased,
        is_crossed,
        is_supported=is_near_tree & ~(is_distractor | is_erased | is_crossed),
        coverage=float(tubes.sum() / (vessel_area + 1)),
        distractor_fraction=float(is_distractor.sum() / (mask.sum() + 1)),
    )


def add_pseudo_labels(scribble: ExpandedScribble, weight: float) -> SoftLabelledImage:
    """Give what strokes label the weight 1, and the other pixels their pseudo-labels.

    Parameters
    ----------
    scribble : ExpandedScribble
    weight : float
        Of a pseudo-label.

    Returns
    -------
    SoftLabelledImage
    """
    targets = np.where(scribble.is_labelled, scribble.tubes, scribble.probability)
    weights = np.where(scribble.is_labelled, 1, weight).astype(np.float32)
    vessel = weights * targets
    return SoftLabelledImage(scribble.preprocessed, vessel, weights - vessel)


def build_training_labels(
    scribble: ExpandedScribble,
    trust: float,
    suppression: float,
    settings: TubeFitSettings,
) -> SoftLabelledImage:
    """Give every pixel a weight in both classes.

    Where strokes give no label, the pseudo-label counts with `trust`. What they merely
    suggest counts with `suppression`: that a crossed branch is background, that so is
    a vessel apart from the trees, and, much more weakly, any other pixel.

    Parameters
    ----------
    scribble : ExpandedScribble
    trust : float
        From `compute_trust`.
    suppression : float
        From `compute_suppression`.
    settings : TubeFitSettings

    Returns
    -------
    SoftLabelledImage
    """
    is_unlabelled = ~scribble.is_labelled
    probability = scribble.probability.copy()
    probability[~scribble.is_supported] *= 1 - suppression
    min_weight = settings.alpha * UNLABELLED_PIXEL_WEIGHT
    weight = max(trust, min_weight) if min_weight else 0
    image = add_pseudo_labels(replace(scribble, probability=probability), weight)

    unlabelled_weight = settings.unlabelled_weight * UNLABELLED_PIXEL_WEIGHT
    suggested = np.where(scribble.is_crossed, 1, np.float32(unlabelled_weight))
    background = image.background + suppression * suggested * is_unlabelled
    is_overruled = (scribble.probability > 0.5) & (background > image.vessel)
    hard_negatives = is_overruled & ~scribble.is_supported
    # Patches are shared between the two kinds of evidence by their areas.
    area_ratio = float(hard_negatives.sum() / (scribble.tubes.sum() + 1))
    return replace(
        image,
        background=background,
        hard_negatives=hard_negatives,
        hard_negative_ratio=min(1, area_ratio),
    )


def _find_stroke_lines(strokes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the centre lines of native `strokes`, at the working scale `shape`."""
    return skeletonize(resize_image(skeletonize(strokes), shape) > 0)
