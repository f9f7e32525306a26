"""Preprocessing: one channel with dark vessels, normalised locally, at one scale."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from vessellib.image.channels import compute_luminance, extract_channel
from vessellib.image.filters import (
    dilate_mask,
    distance_transform,
    gaussian_blur,
    masked_gaussian_blur,
    resize_image,
    scale_shape,
)
from vessellib.image.fov import (
    View,
    fill_outline,
    find_first_outline,
    find_views,
    measure_field_size,
)
from vessellib.image.validation import validate_image

CONTEXT_CHANNELS = ("image", "light", "inward", "row", "column")
MAX_FIELD_PX = 4096

# Set by hand. The packaged models were trained with these values.
MIN_ZOOM_CHANGE = 0.04  # resizing blurs, so a smaller change of scale is skipped
ILLUMINATION_SIGMAS_PER_FIELD = 40  # the illumination's sigma is field / 40
MIN_ILLUMINATION_SIGMA_PX = 13
ILLUMINATION_OFFSET = 0.04  # limits the amplification of noise in dark regions
MIN_SPREAD = 0.01  # keeps the noise of a blank image from being amplified
RIM_MARGINS_PER_FIELD = 180  # the rim's margin is field / 180
MIN_RIM_MARGIN_PX = 2
RIM_FILL_SIGMA_PX = 1.5
NOTCH_DEPTH_IN_MARGINS = 4  # how far from the rim a camera's notch leaves black
MAX_NOTCH_BRIGHTNESS = 0.3  # of the median brightness
CONTEXT_GAIN = 2  # brings the context channels to about the range of the contrast
MAX_COORDINATE = 1.5

# The standard deviation of a normal distribution over its mean absolute deviation.
MEAN_DEVIATION_TO_SIGMA = 1.25


@dataclass(frozen=True)
class PreprocessedImage:
    """An image at its working scale, with dark vessels.

    Attributes
    ----------
    grey : (H, W) ndarray of float32
        Brightness from 0 to 1, continued smoothly beyond the field of view.
    contrast : (H, W) ndarray of float32
        The locally normalised image: the relative difference from the local mean,
        scaled to a spread of 1.
    fov : (H, W) ndarray of bool
        The field of view.
    """

    grey: np.ndarray
    contrast: np.ndarray
    fov: np.ndarray

    def stack_channels(self, count: int = len(CONTEXT_CHANNELS)) -> np.ndarray:
        """Build a network's input, which is 0 outside the field of view.

        Parameters
        ----------
        count : {1, 5}
            With 1, the locally normalised image alone, which transfers best between
            cameras. With 5, all `CONTEXT_CHANNELS`: also the log illumination, the
            distance from the rim, the row and the column.

        Returns
        -------
        (count, H, W) ndarray of float32
        """
        if count == 1:
            return (self.contrast * self.fov)[None]
        sigma = max(self.fov.shape) / ILLUMINATION_SIGMAS_PER_FIELD
        illumination = np.log(gaussian_blur(self.grey, sigma) + ILLUMINATION_OFFSET)
        illumination -= _estimate_median(illumination, self.fov)
        rim_distance = distance_transform(~np.pad(self.fov, 1))[1:-1, 1:-1]
        channels = np.broadcast_arrays(
            self.contrast,
            CONTEXT_GAIN * illumination,
            CONTEXT_GAIN * np.sqrt(rim_distance / rim_distance.max()),
            _compute_coordinates(self.fov.any(axis=1))[:, None],
            _compute_coordinates(self.fov.any(axis=0))[None, :],
        )
        return np.stack(channels, dtype=np.float32) * self.fov


@dataclass(frozen=True)
class Preprocessing:
    """The preprocessing of a model, which is stored in the model's file.

    Attributes
    ----------
    field : int
        Pixels across the field of view after resizing.
    channel : int
        The channel of a colour image: 0 red, 1 green, 2 blue.
    bright : bool
        Whether vessels are brighter than their surroundings.
    square : bool
        Whether to resize the whole image to `field` x `field` instead.
    standardise : bool
        Whether `contrast` is the luminance, standardised over the whole image,
        instead of the locally normalised `channel`.
    """

    field: int = 512
    channel: int = 1
    bright: bool = False
    square: bool = False
    standardise: bool = False

    def __call__(
        self, image: np.ndarray, outline: np.ndarray | None = None
    ) -> PreprocessedImage:
        """Preprocess one view.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) ndarray
            Of any numeric type and range.
        outline : (N, 2) ndarray, optional
            The outline of the field of view. By default it is detected.

        Returns
        -------
        PreprocessedImage
        """
        image = validate_image(image)
        if outline is None:
            outline = find_first_outline(image)
        shape = self._compute_working_shape(image.shape, outline)
        fov = fill_outline(outline, shape)

        if self.standardise:
            grey = resize_image(compute_luminance(image), shape)
        else:
            grey = resize_image(extract_channel(image, self.channel), shape)
        grey -= min(grey.min(), 0)
        grey /= grey.max() or 1

        margin = max(MIN_RIM_MARGIN_PX, round(self.field / RIM_MARGINS_PER_FIELD))
        interior = _exclude_rim(grey, fov, margin)
        if self.bright:
            grey = 1 - grey
        if self.standardise:
            contrast = (grey - grey.mean()) / max(grey.std(), MIN_SPREAD)
            return PreprocessedImage(grey, contrast, fov)

        sigma = self.field / ILLUMINATION_SIGMAS_PER_FIELD
        sigma = max(MIN_ILLUMINATION_SIGMA_PX, sigma)
        return normalise_locally(grey, fov, interior, sigma)

    def apply(
        self,
        function: Callable[[PreprocessedImage], np.ndarray],
        image: np.ndarray,
        longest: float = np.inf,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Apply a function to each preprocessed view, and merge the results.

        Parameters
        ----------
        function : callable
            Maps a `PreprocessedImage` to a non-negative array of its shape.
        image : (H, W) or (H, W, 3) ndarray
        longest : float
            The results are shrunk so that neither side exceeds this many pixels.

        Returns
        -------
        values : (H, W) ndarray of float32
        fov : (H, W) ndarray of bool
        """
        image = validate_image(image)
        views = find_views(image)
        maps = [function(self(image[view.window], view.outline)) for view in views]
        return merge_view_predictions(maps, views, image.shape, longest=longest)

    def _compute_working_shape(
        self, shape: tuple[int, ...], outline: np.ndarray
    ) -> tuple[int, int]:
        """Return the height and width at which `outline` is `field` pixels across."""
        if self.square:
            return self.field, self.field
        zoom = self.field / measure_field_size(outline, shape)
        return scale_shape(shape, 1 if abs(zoom - 1) < MIN_ZOOM_CHANGE else zoom)


def normalise_locally(
    grey: np.ndarray, fov: np.ndarray, interior: np.ndarray, sigma: float
) -> PreprocessedImage:
    """Divide out the illumination, and scale the remainder to a spread of 1.

    Parameters
    ----------
    grey : (H, W) ndarray of float32
        Brightness from 0 to 1.
    fov : (H, W) ndarray of bool
    interior : (H, W) ndarray of bool
        The field of view without its rim. Values outside it are extrapolated, so
        that the rim does not resemble a vessel.
    sigma : float
        The Gaussian blur that estimates the illumination, in pixels.

    Returns
    -------
    PreprocessedImage
    """
    illumination = masked_gaussian_blur(grey, interior, sigma)
    divisor = illumination + ILLUMINATION_OFFSET
    relative = (grey - illumination) / divisor
    extrapolated = masked_gaussian_blur(relative, interior, RIM_FILL_SIGMA_PX)
    relative = np.where(interior, relative, extrapolated)

    spread = MEAN_DEVIATION_TO_SIGMA * np.abs(relative[fov]).mean()
    contrast = relative / max(spread, MIN_SPREAD)
    extended_grey = (illumination + relative * divisor).clip(0)
    return PreprocessedImage(extended_grey, contrast, fov)


def merge_view_predictions(
    maps: list[np.ndarray],
    views: list[View],
    shape: tuple[int, ...],
    fov: np.ndarray | None = None,
    longest: float = np.inf,
) -> tuple[np.ndarray, np.ndarray]:
    """Resize each view's map to its window, and merge them by their maximum.

    Parameters
    ----------
    maps : list of 2-D ndarray
        One non-negative map of any size for each view.
    views : list of View
    shape : tuple of int
        The image's shape.
    fov : (H, W) ndarray of bool, optional
        A known field of view, outside which the result is 0.
    longest : float
        The results are shrunk so that neither side exceeds this many pixels.

    Returns
    -------
    merged : (H, W) ndarray of float32
    fov : (H, W) ndarray of bool
        The given field of view, or the union of the views.
    """
    zoom = min(1, longest / max(shape))
    merged = np.zeros(scale_shape(shape, zoom), np.float32)
    view_union = np.zeros(merged.shape, bool)
    for values, view in zip(maps, views, strict=True):
        window = tuple(
            slice(round(span.start * zoom), round(span.stop * zoom))
            for span in view.window
        )
        target = merged[window]
        np.maximum(target, resize_image(values, target.shape), out=target)
        view_union[window] |= fill_outline(view.outline, target.shape)
    if fov is None:
        return merged, view_union
    return merged * fov, fov


def _exclude_rim(grey: np.ndarray, fov: np.ndarray, margin: int) -> np.ndarray:
    """Return `fov` without its rim and the black beside a camera's notch."""
    kernel_size = 2 * NOTCH_DEPTH_IN_MARGINS * margin + 1
    kernel = np.ones((kernel_size, kernel_size), np.uint8)
    is_near_rim = cv2.dilate((~fov).view(np.uint8), kernel) > 0
    is_black = grey < MAX_NOTCH_BRIGHTNESS * _estimate_median(grey, fov)
    return ~dilate_mask(~fov | (is_near_rim & is_black), margin)


def _estimate_median(values: np.ndarray, fov: np.ndarray) -> np.floating:
    """Return the median inside `fov` of every fourth row and column."""
    return np.median(values[::4, ::4][fov[::4, ::4]])


def _compute_coordinates(is_inside: np.ndarray) -> np.ndarray:
    """Return a ramp from -MAX_COORDINATE to MAX_COORDINATE across `is_inside`."""
    ends = np.flatnonzero(is_inside)[[0, -1]]
    return np.interp(np.arange(len(is_inside)), ends, [-MAX_COORDINATE, MAX_COORDINATE])
