"""Checks of the shapes and types of the arrays that public functions receive."""

import numpy as np
from numpy.typing import ArrayLike

from vessellib.errors import InputError
from vessellib.image.frames import MIN_SIDE_PX
from vessellib.labels import BACKGROUND, UNLABELLED, VESSEL

NUMERIC_KINDS = "buif"  # bool, unsigned, signed and floating point
MAX_VESSEL_CLASSES = 4  # in a mask: artery, vein, crossing and uncertain


def validate_image(image: ArrayLike) -> np.ndarray:
    """Return `image` as a grey or RGB array.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like
        `C` is 1, 3 or 4. An alpha channel is dropped.

    Returns
    -------
    (H, W) or (H, W, 3) ndarray

    Raises
    ------
    InputError
        If the shape or the type is wrong, or a value is not finite.
    """
    array = _convert_to_array(image, "image")
    if array.ndim == 3 and array.shape[2] in (1, 3, 4):
        array = array[..., 0] if array.shape[2] == 1 else array[..., :3]
    elif array.ndim != 2:
        raise InputError(
            f"image must have shape (H, W) or (H, W, 3), not {array.shape}; "
            "to select one channel of an (H, W, C) array, pass channel=INDEX"
        )
    if min(array.shape[:2]) < MIN_SIDE_PX:
        raise InputError(
            f"image must have at least {MIN_SIDE_PX} pixels a side, "
            f"not {array.shape[:2]}"
        )
    _check_finite(array, "image")
    return array


def validate_map(
    values: ArrayLike, name: str, shape: tuple[int, ...] | None = None
) -> np.ndarray:
    """Return `values` as a finite (H, W) array, of `shape` if that is given.

    An `InputError` refers to the array as `name`.
    """
    array = _convert_to_array(values, name)
    if array.ndim != 2 or array.size == 0:
        raise InputError(f"{name} must have shape (H, W), not {array.shape}")
    if shape is not None and array.shape != shape:
        raise InputError(
            f"the sizes differ: {name} has shape {array.shape}, expected {shape}"
        )
    _check_finite(array, name)
    return array


def validate_mask(
    mask: ArrayLike, name: str = "mask", shape: tuple[int, ...] | None = None
) -> np.ndarray:
    """Return a binary mask as a boolean array.

    Parameters
    ----------
    mask : (H, W) array_like
        Boolean, or holding only 0 and one whole positive number, such as 1 or 255.
    name : str
        The parameter's name, for the error message.
    shape : tuple of int, optional
        The required height and width.

    Returns
    -------
    (H, W) ndarray of bool

    Raises
    ------
    InputError
        If the shape is wrong, or `mask` has other values, as a probability map does.
    """
    array = validate_map(mask, name, shape)
    if array.dtype == bool:
        return array
    foreground = array != 0
    maximum = array.max()
    if maximum < 0 or maximum % 1 != 0 or (array[foreground] != maximum).any():
        raise InputError(
            f"{name} must be binary, but it is a {array.dtype} array with "
            f"{len(np.unique(array))} distinct values from {array.min():g} to "
            f"{maximum:g}; threshold it first, as in `probability > 0.5`"
        )
    return foreground


def validate_scribble(scribble: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """Return `scribble` as a uint8 array of `shape`, or raise an `InputError`."""
    scribble = validate_map(scribble, "scribble", shape)
    is_coded = scribble == UNLABELLED
    is_coded |= scribble == BACKGROUND
    is_coded |= scribble == VESSEL
    if not is_coded.all():
        raise InputError(
            "scribble must hold only 0 (unlabelled), 128 (background) and 255 "
            f"(vessel), but holds {scribble[~is_coded][0]} ({scribble.dtype})"
        )
    return scribble.astype(np.uint8, copy=False)


def _convert_to_array(values: ArrayLike, name: str) -> np.ndarray:
    """Return `values` as an array of real numbers, or raise `InputError`."""
    array = np.asarray(values)
    if array.dtype.kind not in NUMERIC_KINDS:
        raise InputError(
            f"{name} must be an array of real numbers, "
            f"not {type(values).__name__} with dtype {array.dtype}"
        )
    return array


def _check_finite(array: np.ndarray, name: str) -> None:
    """Raise `InputError` if `array` holds NaN or an infinity."""
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinite values")
