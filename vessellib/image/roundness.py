"""Recognition of a fundus camera's aperture: a disc, perhaps cut at top and bottom."""

import cv2
import numpy as np

# Set by hand on DRIVE, CHASE_DB1, STARE, HRF, FIVES-train, ARIA, XCAD and DCA1.
MAX_AREA_DEVIATION = 0.03  # from the area of a cut disc, as a fraction
MAX_BOX_COVERAGE = 0.93  # an outline that fills more of its box is a rectangle


def is_round_aperture(outline: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Return whether an outline is a disc whose whole diameter is in the image.

    Two opposite segments may be cut off, in any direction. A rectangle, a collimator's
    polygon, the hull of a montage and a crop of a disc do not qualify.

    Parameters
    ----------
    outline : (N, 2) ndarray
        The x and y of its vertices, from 0 to 1.
    shape : tuple of int
        The shape of the image that it refers to.

    Returns
    -------
    bool
    """
    height, width = shape[:2]
    vertices = np.float32(outline * [width, height])
    area = cv2.contourArea(vertices)
    cut_height, diameter = sorted(cv2.minAreaRect(vertices)[1])
    if area >= MAX_BOX_COVERAGE * cut_height * diameter:
        return False
    # The cuts meet the circle at this angle from the diameter.
    angle = np.arcsin(cut_height / diameter)
    disc_area = diameter**2 / 2 * (angle + np.sin(angle) * np.cos(angle))
    return bool(abs(area / disc_area - 1) < MAX_AREA_DEVIATION)
