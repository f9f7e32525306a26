"""The scale of an image whose size differs from that of a model's training images.

Such an image may show the same region at another resolution. The model's own field
then suits it. Or it may be a crop or a mosaic at the same pixel size, and the field
must change with its size. A prediction at each field tells the two apart.
"""

from dataclasses import replace

import numpy as np

from vessellib.image.fov import FULL_FRAME_OUTLINE, find_views, measure_field_size
from vessellib.image.preprocessing import MAX_FIELD_PX
from vessellib.inference.polarity import predict_probe
from vessellib.inference.quality_control import compute_confidence
from vessellib.inference.scale import MIN_FIELD_PX, estimate_main_width
from vessellib.predictor import Predictor
from vessellib.sequences import Arrays, sample_evenly

# The keys in a model's settings.
NATIVE_FIELD_KEY = "native_field"
MAIN_WIDTH_KEY = "main_width"

# Set by hand, on crops, mosaics and resized copies of XCAD, ROSSA and drawn meshes.
SAMPLE_IMAGE_COUNT = 3
SAME_SIZE_RATIO = 1.1  # within it, an image has the size of the training images
CONFIDENCE_WEIGHT = 4  # against the logarithm of the width's error
AMBIGUOUS_RANGE = (-0.05, 0.05)  # of the difference between two fields' scores
MIN_WIDTH_PX = 0.5  # stands for a prediction without vessels


def measure_training_scale(predictor: Predictor, images: Arrays) -> dict[str, float]:
    """Return the settings that `estimate_frame_field` needs.

    They are the median size of the `images` in their own pixels, and the median width
    of their predicted main vessels in working pixels.
    """
    preprocessing = predictor.preprocessing
    sizes = []
    widths = []
    for image in sample_evenly(images, SAMPLE_IMAGE_COUNT):
        view = find_views(image)[0]
        crop = image[view.window]
        sizes.append(measure_field_size(view.outline, crop.shape))
        probability = predict_probe(predictor, preprocessing, crop, view.outline)
        widths.append(estimate_main_width(probability))
    return {
        NATIVE_FIELD_KEY: round(np.median(sizes)),
        MAIN_WIDTH_KEY: round(float(np.median(widths)), 2),
    }


def estimate_frame_field(
    predictor: Predictor, image: np.ndarray, outline: np.ndarray
) -> int:
    """Return the field at which an image's vessels are as wide as in the training.

    Parameters
    ----------
    predictor : Predictor
        Its settings hold the result of `measure_training_scale`.
    image : (H, W) or (H, W, 3) ndarray
    outline : (N, 2) ndarray
        The field of view's outline.

    Returns
    -------
    int
        The predictor's field, or the one for the same pixel size. Where the predictions
        are ambiguous it lies between them, so it has no jump.
    """
    field = predictor.preprocessing.field
    native_field = predictor.settings[NATIVE_FIELD_KEY]
    size_ratio = measure_field_size(outline, image.shape) / native_field
    if 1 / SAME_SIZE_RATIO < size_ratio < SAME_SIZE_RATIO:
        return field

    # Of a large image, a window of the training size is enough, and bounds the time.
    window = _crop_centre(image, native_field)
    window_field = max(MIN_FIELD_PX, field * max(window.shape) // native_field)
    same_field_score = _score_field(predictor, field, image, outline)
    same_pixel_score = _score_field(predictor, window_field, window, FULL_FRAME_OUTLINE)
    exponent = np.interp(same_pixel_score - same_field_score, AMBIGUOUS_RANGE, (0, 1))
    return round(np.clip(field * size_ratio**exponent, MIN_FIELD_PX, MAX_FIELD_PX))


def _score_field(
    predictor: Predictor, field: int, image: np.ndarray, outline: np.ndarray
) -> float:
    """Return a score that is high for a confident prediction of the training width."""
    preprocessing = replace(predictor.preprocessing, field=field)
    probability = predict_probe(predictor, preprocessing, image, outline)
    width = max(MIN_WIDTH_PX, estimate_main_width(probability))
    training_width = max(MIN_WIDTH_PX, predictor.settings[MAIN_WIDTH_KEY])
    confidence = compute_confidence(probability, probability > 0.5)
    return CONFIDENCE_WEIGHT * confidence - abs(np.log(width / training_width))


def _crop_centre(image: np.ndarray, side: int) -> np.ndarray:
    """Return the central part of `image` that is at most `side` pixels each way."""
    top = max(0, image.shape[0] - side) // 2
    left = max(0, image.shape[1] - side) // 2
    return image[top : top + side, left : left + side]
