"""Selection of a network's decision threshold on validation masks."""

from collections.abc import Iterable

import numpy as np

from vessellib.metrics import dice

# Evenly spaced logits, from a probability of 0.05 to 0.9999. A class-balanced loss
# overestimates the vessel probability, so the best threshold is often near 1.
CANDIDATE_LOGITS = np.arange(-3, 9.25, 0.25)
CANDIDATE_THRESHOLDS = np.round(1 / (1 + np.exp(-CANDIDATE_LOGITS)), 5)


def select_threshold(predictions: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
    """Find the threshold with the highest mean Dice.

    Parameters
    ----------
    predictions : iterable of ((H, W) ndarray, (H, W) ndarray of bool)
        Each validation image's vessel probability, and its ground truth.

    Returns
    -------
    float
        One of `CANDIDATE_THRESHOLDS`. Of equally good ones, the nearest to 0.5.
    """
    thresholds = CANDIDATE_THRESHOLDS[np.argsort(np.abs(CANDIDATE_LOGITS))].tolist()
    scores = [
        [dice(probability >= threshold, truth) for threshold in thresholds]
        for probability, truth in predictions
    ]
    return thresholds[np.mean(scores, axis=0).argmax()]
