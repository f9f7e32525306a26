"""The label coding of scribbles, which masks and pseudo-labels share in memory."""

import numpy as np

UNLABELLED = 0
BACKGROUND = 128
VESSEL = 255


def convert_mask_to_labels(mask: np.ndarray) -> np.ndarray:
    """Return `VESSEL` where `mask` is true and `BACKGROUND` elsewhere, as uint8."""
    return np.where(mask, np.uint8(VESSEL), np.uint8(BACKGROUND))
