"""Polarity and colour channel without labels, from a low-resolution prediction.

The pretrained networks respond to dark vessels alone. So the right polarity is the
one under which they find more vessel.
"""

from dataclasses import replace

import numpy as np

from vessellib.image.preprocessing import Preprocessing
from vessellib.inference.quality_control import (
    MIN_CONNECTED_FRACTION,
    MIN_VESSEL_FRACTION,
    ThresholdedPrediction,
)
from vessellib.predictor import Predictor
from vessellib.sequences import Arrays

RED, GREEN, BLUE = range(3)
# Set by hand.
PROBE_FIELD_PX = 256  # working pixels across the field of view
SPARSE_VESSEL_FRACTION = 0.03  # below it, the other polarity is tried
MIN_INVERSION_GAIN = 1.5  # in vessel fraction, for the other polarity to be chosen
CONFIDENT_PROBABILITY = 0.9
GREEN_PREFERENCE = 2  # another channel must show this many times as much vessel


def predict_probe(
    predictor: Predictor,
    preprocessing: Preprocessing,
    image: np.ndarray,
    outline: np.ndarray | None = None,
) -> np.ndarray:
    """Return one view's probability at the working scale, without augmentation."""
    return predictor.predict_probability(preprocessing(image, outline), quick=True)


def is_polarity_confirmed(prediction: ThresholdedPrediction) -> bool:
    """Return whether `prediction` is a vessel tree, which a wrong polarity lacks."""
    if prediction.vessel_fraction < SPARSE_VESSEL_FRACTION:
        return False
    return prediction.connected_fraction >= MIN_CONNECTED_FRACTION


def detect_polarity(
    predictor: Predictor, image: np.ndarray, outline: np.ndarray
) -> tuple[Preprocessing, np.ndarray]:
    """Keep the predictor's polarity, unless the inverted image shows far more vessel.

    Parameters
    ----------
    predictor : Predictor
    image : (H, W) or (H, W, 3) ndarray
    outline : (N, 2) ndarray
        The field of view's outline.

    Returns
    -------
    preprocessing : Preprocessing
        With that polarity, and a field of `PROBE_FIELD_PX`.
    probability : ndarray
        The prediction at that scale.
    """
    probe = replace(predictor.preprocessing, field=PROBE_FIELD_PX)
    probability = predict_probe(predictor, probe, image, outline)
    vessel_fraction = _measure_vessel_fraction(probability)
    if vessel_fraction >= SPARSE_VESSEL_FRACTION:
        return probe, probability

    inverted_probe = replace(probe, bright=not probe.bright)
    inverted_probability = predict_probe(predictor, inverted_probe, image, outline)
    required_fraction = max(MIN_INVERSION_GAIN * vessel_fraction, MIN_VESSEL_FRACTION)
    if _measure_vessel_fraction(inverted_probability) > required_fraction:
        return inverted_probe, inverted_probability
    return probe, probability


def select_channel_and_polarity(
    predictor: Predictor, images: Arrays, bright: bool | None = None
) -> Preprocessing:
    """Return the channel and the polarity that show the most vessel in a set.

    Parameters
    ----------
    predictor : Predictor
    images : sequence of (H, W) or (H, W, 3) ndarray
    bright : bool, optional
        The polarity, if it is known.

    Returns
    -------
    Preprocessing
        With a field of `PROBE_FIELD_PX`.
    """

    def score_candidate(candidate: Preprocessing) -> float:
        total = 0.0
        for image in images:
            probability = predict_probe(predictor, candidate, image)
            total += _measure_vessel_fraction(probability, CONFIDENT_PROBABILITY)
        return GREEN_PREFERENCE * total if candidate.channel == GREEN else total

    has_colour = any(image.ndim == 3 for image in images)
    channels = (GREEN, RED, BLUE) if has_colour else (GREEN,)
    polarities = (False, True) if bright is None else (bright,)
    candidates = [
        Preprocessing(PROBE_FIELD_PX, channel, is_bright)
        for channel in channels
        for is_bright in polarities
    ]
    return max(candidates, key=score_candidate)


def _measure_vessel_fraction(probability: np.ndarray, threshold: float = 0.5) -> float:
    """Return the fraction of the pixels whose probability exceeds `threshold`."""
    return float((probability > threshold).mean())
