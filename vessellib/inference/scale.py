"""An image's working scale: from its aperture, or from predicted vessel widths."""

from dataclasses import replace

import cv2
import numpy as np

from vessellib.image.filters import gaussian_blur
from vessellib.image.fov import measure_field_size
from vessellib.image.preprocessing import MAX_FIELD_PX, Preprocessing
from vessellib.image.roundness import is_round_aperture
from vessellib.inference.polarity import detect_polarity, predict_probe
from vessellib.predictor import Predictor

# All set by hand. For the width of the main vessels:
NOISE_PROBABILITY = 0.2  # lower probabilities count as 0
MIN_VESSEL_PIXELS = 50
MIN_WINDOW_SIGMA_PX = 4
MAIN_WIDTH_QUANTILE = 0.75
# For the working scale, on images of DRIVE, CHASE_DB1, HRF, ARIA, XCAD and DCA1:
RESOLUTION_EXPONENT = 0.39  # 6 times the diameter gives 2 times the field
MIN_FIELD_PX = 64
MAX_FALLBACK_FIELD_PX = 512  # for an image without vessels, if there is no default
MAX_PROBE_COUNT = 4
MIN_RELIABLE_WIDTH_PX = 2.2  # outside these two, a measured width is only a bound
MAX_RELIABLE_WIDTH_PX = 14
MAX_UPSAMPLING = 3
MAX_UPSAMPLING_WITH_DEFAULT = 1.25  # a crop that shows only thin vessels asks for more
PRIOR_ONLY_RATIO = 1.3  # see `blend_fields`
ESTIMATE_ONLY_RATIO = 2


def compute_camera_field(
    predictor: Predictor, outline: np.ndarray, shape: tuple[int, ...]
) -> int | None:
    """Return the working field of a whole photograph, from its aperture alone.

    It is the predictor's default. If its settings hold a "max_field", the field grows
    towards that with the aperture's diameter, so that a large photograph keeps its
    thin vessels. It grows slowly, so that resizing changes the mask little.

    Parameters
    ----------
    predictor : Predictor
    outline : (N, 2) ndarray
        The field of view's outline.
    shape : tuple of int
        The image's shape.

    Returns
    -------
    int or None
        None if the aperture is not round, or the predictor has no default field.
    """
    default_field = predictor.preprocessing.field
    if not default_field or not is_round_aperture(outline, shape):
        return None
    max_field = predictor.settings.get("max_field", default_field)
    relative_diameter = measure_field_size(outline, shape) / default_field
    field = default_field * relative_diameter**RESOLUTION_EXPONENT
    return round(np.clip(field, default_field, max_field))


def estimate_main_width(probability: np.ndarray) -> float:
    """Estimate the width of the main vessels in a prediction.

    A section of vessel has area = width × length and perimeter = 2 × length. So the
    local width is 2 × area / perimeter, both summed over a Gaussian window.

    Parameters
    ----------
    probability : (H, W) ndarray of float32

    Returns
    -------
    float
        The width in pixels that a quarter of the vessel area exceeds, or 0 if there
        are hardly any vessels.
    """
    denoised = probability * (probability > NOISE_PROBABILITY)
    area = denoised[1:, 1:]
    is_vessel = area > 0.5
    if is_vessel.sum() < MIN_VESSEL_PIXELS:
        return 0

    # The gradient magnitude, by Roberts' cross, sums to the perimeter.
    diagonal = denoised[1:, 1:] - denoised[:-1, :-1]
    antidiagonal = denoised[1:, :-1] - denoised[:-1, 1:]
    perimeter = cv2.magnitude(diagonal, antidiagonal) / 2**0.5

    mean_width = 2 * area.sum() / perimeter.sum().clip(1e-3)
    sigma = max(MIN_WINDOW_SIGMA_PX, mean_width)  # the window spans a vessel
    local_area = gaussian_blur(area, sigma)[is_vessel]
    local_perimeter = gaussian_blur(perimeter, sigma)[is_vessel]
    widths = 2 * local_area / local_perimeter.clip(1e-3)
    return float(np.quantile(widths, MAIN_WIDTH_QUANTILE))


def estimate_scale(
    predictor: Predictor, image: np.ndarray, outline: np.ndarray, target_width: float
) -> Preprocessing:
    """Find the polarity, and the scale at which main vessels have `target_width`.

    Parameters
    ----------
    predictor : Predictor
        The estimate is blended with its default field, or else with the image's size.
    image : (H, W) or (H, W, 3) ndarray
    outline : (N, 2) ndarray
        The field of view's outline.
    target_width : float
        In working pixels.

    Returns
    -------
    Preprocessing
    """
    default_field = predictor.preprocessing.field
    native_field = measure_field_size(outline, image.shape)
    upsampling = MAX_UPSAMPLING_WITH_DEFAULT if default_field else MAX_UPSAMPLING
    max_field = np.clip(upsampling * native_field, MIN_FIELD_PX, MAX_FIELD_PX)

    probe, probability = detect_polarity(predictor, image, outline)
    field = default_field or min(native_field, MAX_FALLBACK_FIELD_PX)
    for probe_count in range(1, MAX_PROBE_COUNT + 1):
        width = estimate_main_width(probability)
        if width:
            field = max(MIN_FIELD_PX, probe.field * target_width / width)
        # Vessels that are too thin to measure, or to see, may show at twice the scale.
        if width > MAX_RELIABLE_WIDTH_PX:
            next_field = round(field)
        elif width < MIN_RELIABLE_WIDTH_PX and (width or probe_count == 1):
            next_field = 2 * probe.field
        else:
            break
        if next_field == probe.field or next_field > max(max_field, probe.field):
            break
        probe = replace(probe, field=next_field)
        probability = predict_probe(predictor, probe, image, outline)

    # A rotated rectangle spans more than its longer side, which the default refers to.
    vertices = np.float32(outline * [image.shape[1], image.shape[0]])
    default_zoom = default_field / max(cv2.minAreaRect(vertices)[1])
    field = blend_fields((default_zoom or 1) * native_field, field)
    return replace(probe, field=round(min(field, max_field)))


def blend_fields(prior: float, estimate: float) -> float:
    """Return a field between `prior` and `estimate`, as a continuous function of both.

    An estimate within `PRIOR_ONLY_RATIO` of the prior differs by no more than vessel
    widths do between patients, so the result is the prior. From `ESTIMATE_ONLY_RATIO`
    on it is the estimate, and between the two it is linear on a logarithmic scale.
    """
    log_ratio = np.log(estimate / prior)
    start = np.log(PRIOR_ONLY_RATIO)
    end = np.log(ESTIMATE_ONLY_RATIO)
    if abs(log_ratio) >= end:
        return estimate
    log_zoom = np.interp(log_ratio, [-end, -start, start, end], [-end, 0, 0, end])
    return float(prior * np.exp(log_zoom))
