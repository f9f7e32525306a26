"""`ScribbleCorrector`, which applies the rules for vessel and background strokes."""

from functools import cached_property

import numpy as np

from vessellib.image.preprocessing import Preprocessing
from vessellib.image.validation import validate_image, validate_mask, validate_scribble
from vessellib.inference.constraints.background_strokes import VesselEraser
from vessellib.inference.constraints.geometry import Stroke, split_strokes
from vessellib.inference.constraints.vessel_strokes import VesselPainter
from vessellib.labels import BACKGROUND, VESSEL


class ScribbleCorrector:
    """Applies scribbles to one mask of one image, without any training.

    1. A background stroke along a vessel removes it at its full width. A short one
       across a vessel removes that branch up to its bifurcations. One along a
       vessel's rim trims it.
    2. A vessel stroke adds a vessel of the width that the image shows.
    3. Every stroke pixel gets its own label.

    Each rule overrides those before it. A stroke is a connected component of the
    scribble, so the order in which the strokes were drawn does not matter.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray
    mask : (H, W) ndarray of bool
        The uncorrected mask: a prediction, or an existing mask. It is not modified.
    fov : (H, W) ndarray of bool, optional
        The field of view. Outside it, a vessel stroke adds only its own pixels.
    preprocessing : Preprocessing, optional
        The colour channel, the polarity and the working scale.
    """

    def __init__(
        self,
        image: np.ndarray,
        mask: np.ndarray,
        fov: np.ndarray | None = None,
        preprocessing: Preprocessing | None = None,
    ) -> None:
        self._image = validate_image(image)
        shape = self._image.shape[:2]
        self._mask = validate_mask(mask, "mask", shape).copy()
        if fov is None:
            fov = np.ones(shape, bool)
        self._fov = validate_mask(fov, "fov", shape)
        self._preprocessing = preprocessing or Preprocessing()
        self._edits: dict[tuple[int, bytes], np.ndarray] = {}

    def prepare(self) -> None:
        """Analyse the image and the mask now, and not at the first stroke."""
        _ = self._painter, self._eraser

    def apply(self, scribble: np.ndarray) -> np.ndarray:
        """Correct the mask. Strokes that the previous call also had cost no time.

        Parameters
        ----------
        scribble : (H, W) ndarray
            All strokes: 0 unlabelled, 128 background, 255 vessel.

        Returns
        -------
        (H, W) ndarray of bool
        """
        scribble = validate_scribble(scribble, self._mask.shape)
        mask = self._mask.copy()
        cached_edits = self._edits
        edits = {}
        for label in (BACKGROUND, VESSEL):
            for stroke in split_strokes(scribble == label):
                key = (label, stroke.pixels.tobytes())
                if key in cached_edits:
                    edits[key] = cached_edits[key]
                else:
                    edits[key] = self._find_edited_indices(stroke, label)
                mask.put(edits[key], label == VESSEL)
        self._edits = edits
        return (mask | (scribble == VESSEL)) & (scribble != BACKGROUND)

    @cached_property
    def _painter(self) -> VesselPainter:
        return VesselPainter(self._image, self._mask, self._fov, self._preprocessing)

    @cached_property
    def _eraser(self) -> VesselEraser:
        return VesselEraser(self._mask)

    def _find_edited_indices(self, stroke: Stroke, label: int) -> np.ndarray:
        """Return the flat indices of the pixels to which `stroke` extends `label`."""
        if label == VESSEL:
            return np.flatnonzero(self._painter.find_added_region(stroke))
        if not self._mask[*stroke.pixels.T].any():
            return np.empty(0, int)
        return np.flatnonzero(self._eraser.find_removed_region(stroke))
