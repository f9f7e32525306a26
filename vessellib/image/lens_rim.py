"""Detection of a lens's rim: a bright or dark ring inside a circular aperture."""

import cv2
import numpy as np

# Set by hand.
ANGLE_COUNT = 180
MIN_RADIUS = 0.55  # of the aperture's radius; the search starts here
STEP_WIDTH_PX = 4
OUTER_MARGIN_PX = 8  # a step nearer to the aperture's edge is that edge
MIN_STEP = 0.2  # of the intensity at MIN_RADIUS


def exclude_lens_rim(image: np.ndarray, hull: np.ndarray) -> np.ndarray:
    """Shrink an aperture to the inner edge of its lens rim, if it has one.

    The rim is a radial intensity step whose median over all angles exceeds
    `MIN_STEP` of the inner intensity. No anatomical structure has such a step.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray of float32
    hull : (N, 2) ndarray
        The x and y of the aperture's vertices.

    Returns
    -------
    (M, 2) ndarray
        A circle just inside the rim, or `hull`.
    """
    centre, radius = cv2.minEnclosingCircle(hull)
    angles = np.linspace(0, 2 * np.pi, ANGLE_COUNT, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    radii = np.arange(MIN_RADIUS * radius, radius - 1)
    circles = (centre + radii[:, None, None] * directions).astype(np.float32)
    polar = cv2.remap(
        image,
        circles[..., 0],
        circles[..., 1],
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    polar = np.atleast_3d(polar)  # (radius, angle, channel)

    differences = polar[STEP_WIDTH_PX:] - polar[:-STEP_WIDTH_PX]
    steps = np.abs(np.median(differences, axis=1)).sum(axis=1)[:-OUTER_MARGIN_PX]
    inner_intensity = np.abs(np.median(polar[0], axis=0)).sum()
    rim_indices = np.flatnonzero(steps > MIN_STEP * inner_intensity)
    if len(rim_indices) == 0:
        return hull
    first = rim_indices[0]
    steepest = first + steps[first : first + STEP_WIDTH_PX + 1].argmax()
    height, width = image.shape[:2]
    return circles[steepest + 1].clip(0, [width - 1, height - 1])
