"""Estimation of the preprocessing from labelled images: channel, polarity and scale."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from skimage.morphology import skeletonize

from vessellib.errors import InputError
from vessellib.image.filters import dilate_mask, resize_image, vesselness
from vessellib.image.fov import find_first_outline, measure_field_size
from vessellib.image.preprocessing import PreprocessedImage, Preprocessing
from vessellib.image.validation import validate_image, validate_mask
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.sequences import Arrays, sample_evenly

Examples = list[tuple[np.ndarray, np.ndarray]]  # (image, labels) pairs

# Set by hand.
MAX_EXAMPLE_COUNT = 8
SIGNAL_FIELD_PX = 512  # the largest field at which channel and polarity are estimated
SCALE_FIELD_PX = 1024  # the largest field at which the vessel scale is estimated
SCALE_SIGMAS = np.geomspace(0.8, 12.8, 13)
MAX_SHRINK_FACTOR = 0.85  # an image that would shrink less keeps its size
RIDGE_SIGMA_PX = 2
RIM_MARGIN_PX = 6

# Set by hand. Contrasts are in units of the locally normalised image.
MIN_MEDIAN_CONTRAST = 0.7  # below this, vessel strokes may be swapped with background
MIN_CORRECTION_CONTRAST = 0.1  # the same, for corrections
MIN_MEAN_CONTRAST = 0.1  # below this, vessel strokes may belong to another image
SWAPPED_RIDGE_RATIO = 1.25  # vesselness under background over that under vessel labels
MIN_RIDGE_RATIO = 1.5  # vesselness under vessel over that under background labels


def estimate_preprocessing(
    images: Arrays, labels: Arrays, field: int = 0, scale: float = 1.25
) -> Preprocessing:
    """Estimate the channel, the polarity and the working scale of labelled images.

    Images shrink until their thin vessels have a fixed width. A network's receptive
    field then spans the same number of vessel widths in any dataset.

    Parameters
    ----------
    images : sequence of (H, W) or (H, W, 3) ndarray
    labels : sequence of (H, W) ndarray of uint8
        Scribbles or masks, in the coding of `vessellib.labels`.
    field : int
        The largest allowed size of the field of view in pixels; 0 sets no limit.
    scale : float
        The target of `estimate_vessel_scale`. With the default, thin vessels become
        about three pixels wide; with 0, images do not shrink.

    Returns
    -------
    Preprocessing
    """
    examples = _sample_examples(images, labels)
    field_sizes = [
        measure_field_size(find_first_outline(image), image.shape)
        for image, _ in examples
    ]
    native_field = float(np.median(field_sizes))
    channel, is_bright = _select_channel_and_polarity(examples, native_field)
    trial_field = round(min(native_field, SCALE_FIELD_PX))
    trial = Preprocessing(trial_field, channel, is_bright)

    working_field = native_field
    if scale:
        scaled_field = trial.field * scale / estimate_vessel_scale(examples, trial)
        if scaled_field <= MAX_SHRINK_FACTOR * native_field:
            working_field = scaled_field
    if field:
        working_field = min(working_field, field)
    return replace(trial, field=round(working_field))


def detect_bright_vessels(image: np.ndarray, mask: np.ndarray) -> bool:
    """Return whether the marked vessels are brighter than their surroundings.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray
    mask : (H, W) ndarray of bool
        Vessel pixels: a whole mask, or a scribble's vessel strokes.

    Returns
    -------
    bool
        False if `mask` is empty.
    """
    image = validate_image(image)
    mask = validate_mask(mask, shape=image.shape[:2])
    if not mask.any():
        return False
    labels = mask * np.uint8(VESSEL)
    preprocessing = Preprocessing(min(max(mask.shape), SIGNAL_FIELD_PX))
    return measure_vessel_signal([(image, labels)], preprocessing) > 0


def check_strokes(
    images: Arrays, labels: Arrays, are_corrections: bool = False
) -> None:
    """Check that the vessel labels lie on vessels.

    Parameters
    ----------
    images : sequence of (H, W) or (H, W, 3) ndarray
    labels : sequence of (H, W) ndarray of uint8
    are_corrections : bool
        Whether the labels correct a model's prediction. Corrections often mark faint
        vessels and reject distinct ridges, so they get a lower contrast threshold.

    Raises
    ------
    InputError
        If the two classes seem swapped, or the labels seem to be of other images.
    """
    examples = _sample_examples(images, labels)
    preprocessing = estimate_preprocessing(images, labels, SIGNAL_FIELD_PX, scale=0)
    contrast, _ = _collect_labelled_values(examples, preprocessing, _get_contrast)
    vessel_ridge, background_ridge = (
        np.median(values) if len(values) else 0
        for values in _collect_labelled_values(examples, preprocessing, _compute_ridges)
    )

    min_contrast = MIN_CORRECTION_CONTRAST if are_corrections else MIN_MEDIAN_CONTRAST
    is_faint = abs(np.median(contrast)) < min_contrast
    is_swapped = background_ridge > SWAPPED_RIDGE_RATIO * vessel_ridge
    if is_faint and is_swapped and background_ridge != 0:
        raise InputError(
            "the background strokes lie on vessels, and the vessel strokes do not; "
            "if the two are swapped, pass scribble_values=128,255"
        )
    # A wide brush averages a thin vessel's contrast away, but still covers its ridge.
    covers_ridges = vessel_ridge > MIN_RIDGE_RATIO * background_ridge > 0
    if abs(contrast.mean()) < MIN_MEAN_CONTRAST and not covers_ridges:
        raise InputError(
            "the vessel labels do not lie on vessels; "
            "check that they belong to these images"
        )


def measure_vessel_signal(examples: Examples, preprocessing: Preprocessing) -> float:
    """Return the vessel labels' signal-to-noise ratio, negative for dark vessels."""
    vessel, background = _collect_labelled_values(
        examples, preprocessing, _get_contrast
    )
    # The two extra values make the noise 1 if there are no background labels.
    noise = np.r_[-1, 1, background].std()
    return float(vessel.mean() / noise)


def estimate_vessel_scale(examples: Examples, preprocessing: Preprocessing) -> float:
    """Return the sigma of greatest vesselness for thin vessels, in working pixels."""
    best_sigmas = []
    for image, labels in examples:
        contrast = preprocessing(image).contrast
        skeleton = skeletonize(resize_image(labels == VESSEL, contrast.shape) > 0)
        responses = [
            vesselness(contrast, sigma)[skeleton] / sigma**0.5 for sigma in SCALE_SIGMAS
        ]
        best_sigmas.append(SCALE_SIGMAS[np.argmax(responses, axis=0)])

    # Thin vessels are those from the 5th to the 25th percentile.
    sorted_sigmas = np.sort(np.concatenate(best_sigmas))
    count = len(sorted_sigmas)
    thin_sigmas = sorted_sigmas[count // 20 : count // 4 + 1]
    return float(np.exp(np.log(thin_sigmas).mean()))


def _sample_examples(images: Arrays, labels: Arrays) -> Examples:
    """Return up to `MAX_EXAMPLE_COUNT` (image, labels) pairs with vessel labels."""
    indices = [index for index, values in enumerate(labels) if (values == VESSEL).any()]
    selected = sample_evenly(indices, MAX_EXAMPLE_COUNT)
    return [(images[index], labels[index]) for index in selected]


def _select_channel_and_polarity(
    examples: Examples, native_field: float
) -> tuple[int, bool]:
    """Return the channel with the strongest signal, and whether vessels are bright."""
    has_colour = any(image.ndim == 3 for image, _ in examples)
    channels = (1, 0, 2) if has_colour else (1,)  # green wins a tie
    field = int(min(native_field, SIGNAL_FIELD_PX))
    signals = [
        measure_vessel_signal(examples, Preprocessing(field, channel))
        for channel in channels
    ]
    best = int(np.argmax(np.abs(signals)))
    return channels[best], signals[best] > 0


def _collect_labelled_values(
    examples: Examples,
    preprocessing: Preprocessing,
    compute_map: Callable[[PreprocessedImage], np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """Return a map's values under the vessel labels and the background labels."""
    vessel_values = []
    background_values = []
    for image, labels in examples:
        preprocessed = preprocessing(image)
        values = compute_map(preprocessed)
        is_vessel = resize_image(labels == VESSEL, values.shape) > 0
        is_background = resize_image(labels == BACKGROUND, values.shape) > 0
        vessel_values.append(values[is_vessel])
        background_values.append(values[is_background & preprocessed.fov])
    return np.concatenate(vessel_values), np.concatenate(background_values)


def _get_contrast(image: PreprocessedImage) -> np.ndarray:
    """Return the locally normalised image."""
    return image.contrast


def _compute_ridges(image: PreprocessedImage) -> np.ndarray:
    """Return the vesselness of either polarity, with 0 at the field of view's rim."""
    dark = vesselness(image.contrast, RIDGE_SIGMA_PX)
    bright = vesselness(-image.contrast, RIDGE_SIGMA_PX)
    return np.maximum(dark, bright) * ~dilate_mask(~image.fov, RIM_MARGIN_PX)
