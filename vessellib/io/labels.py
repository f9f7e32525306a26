"""Reading label files: masks, scribbles and fields of view."""

from pathlib import Path

import cv2
import numpy as np

from vessellib.errors import InputError
from vessellib.io.images import read_with_alpha
from vessellib.io.masks import (
    MAX_LABEL_LEVELS,
    decode_mask,
    find_foreground,
    format_values,
)
from vessellib.io.naming import UNSUPPORTED_EXTENSION
from vessellib.labels import BACKGROUND, VESSEL

# These thresholds were set by hand.
MIN_FOV_SOLIDITY = 0.45  # fraction of its convex hull; two eyes side by side pass
MAX_TRANSITION_FRACTION = 0.25  # of adjacent pixels that differ; noise has more
SOFT_EDGE_TOLERANCE = 25  # grey levels from black or white
MIN_SOFT_BACKGROUND_FRACTION = 0.35  # of the image: exactly black or white
MIN_SATURATED_FRACTION = 1 / 3  # of a soft mask's foreground: nearly white
MIN_PAINTED_OVER_FRACTION = 0.3  # of the image: neither strokes nor canvas
MAX_REPORTED_PIXELS = 20_000  # sampled for an error message

FORMAT_DESCRIPTIONS = {
    "npy": ("a NumPy array", "np.load(path)"),
    "npz": ("a NumPy archive", "np.load(path)[key]"),
    "nii": ("a NIfTI volume", "nibabel.load(path).get_fdata().squeeze().T"),
}


def read_mask(path: str | Path) -> np.ndarray:
    """Read the vessels of a mask file.

    The brighter value is vessel, unless it covers over 75% of the image. Several
    vessel classes, such as arteries and veins, are merged.

    Parameters
    ----------
    path : str or Path
        Vessels of any colours, on a background of one colour. A photograph, a field of
        view and a scribble are rejected.

    Returns
    -------
    (H, W) ndarray of bool
    """
    pixels, alpha = _read_label_pixels(Path(path))
    if alpha is not None and not alpha.all() and not pixels.any():
        pixels = alpha  # black vessels on a transparent background
    return decode_mask(pixels, str(path))


def read_fov(path: Path) -> np.ndarray:
    """Read a field of view, which is the brighter part of its file.

    Parameters
    ----------
    path : Path

    Returns
    -------
    (H, W) ndarray of bool
    """
    pixels, _ = _read_label_pixels(path)
    find_foreground(pixels, str(path))  # rejects a photograph
    grey = pixels.max(axis=2)
    fov = grey > grey.max() / 2
    hull_area = 0.0
    if fov.any():
        hull_area = cv2.contourArea(cv2.convexHull(cv2.findNonZero(fov.view(np.uint8))))
    if not 0 < MIN_FOV_SOLIDITY * hull_area < fov.sum():
        raise InputError(
            f"{path}: a field of view is a solid bright region, and this has none"
        )
    return fov


def read_scribble(
    path: str | Path, coding: str | None = None, *, coding_name: str = "coding"
) -> np.ndarray:
    """Read the strokes of a scribble file.

    Parameters
    ----------
    path : str or Path
    coding : str, optional
        The file's values for vessel and background, if they are not 255 and 128: grey
        levels as in ``"1,2"`` or ``"255,0"``, or colours as in ``"#ff0000,#0000ff"``.
        The one other value that covers most of the file is then unlabelled.
    coding_name : str
        What error messages call `coding`. `train` calls it `scribble_values`.

    Returns
    -------
    (H, W) ndarray of uint8
        0 unlabelled, 128 background, 255 vessel.
    """
    codes = _parse_coding(coding or f"{VESSEL},{BACKGROUND}", coding_name)
    pixels, alpha = _read_label_pixels(Path(path))
    is_stroke = _find_strokes(pixels, alpha, codes) if coding else pixels.any(axis=2)
    colours = pixels[is_stroke]
    is_vessel = (colours == codes[0]).all(axis=1)
    is_background = (colours == codes[1]).all(axis=1)
    if not (is_vessel | is_background).all():
        problem = _describe_coding_problem(
            colours, codes, is_stroke.mean(), coding_name
        )
        raise InputError(f"{path}: {problem}")
    scribble = np.zeros(is_stroke.shape, np.uint8)
    scribble[is_stroke] = np.where(is_vessel, VESSEL, BACKGROUND)
    return scribble


def check_label_format(path: Path) -> None:
    """Reject a label file of an unsupported format, and say how to convert it."""
    match = UNSUPPORTED_EXTENSION.search(path.name)
    if not match:
        return
    extension = match[1].lower()
    if extension not in FORMAT_DESCRIPTIONS:
        raise InputError(
            f"{path}: .{extension} labels are not supported; export them as PNG or TIFF"
        )
    description, expression = FORMAT_DESCRIPTIONS[extension]
    raise InputError(
        f"{path}: is {description}, and labels must be image files; convert it with "
        f"PIL.Image.fromarray({expression}.astype('uint8')).save('NAME.png'), and "
        "check that the result is aligned with its image"
    )


def is_label_file(path: Path, allow_soft_edges: bool = False) -> bool:
    """Return whether a file has flat regions of at most `MAX_LABEL_LEVELS` values.

    With `allow_soft_edges`, an antialiased or JPEG-compressed binary file also counts.
    """
    try:
        pixels, _ = _read_label_pixels(path)
    except InputError, MemoryError:  # reported when the file is read as an image
        return False
    grey = pixels[::3].mean(axis=2, dtype=np.float32)
    if len(np.unique(grey[:, ::3])) <= MAX_LABEL_LEVELS:
        transition_count = np.count_nonzero(np.diff(grey, axis=1))
        return bool(transition_count < MAX_TRANSITION_FRACTION * grey.size)
    if not allow_soft_edges or pixels.dtype != np.uint8:
        return False
    grey = pixels[::3, ::3].max(axis=2)
    if np.mean(grey == 255) > np.mean(grey == 0):
        grey = 255 - grey
    foreground = grey[grey > SOFT_EDGE_TOLERANCE]
    saturated_count = np.count_nonzero(foreground >= 255 - SOFT_EDGE_TOLERANCE)
    has_flat_background = np.mean(grey == 0) > MIN_SOFT_BACKGROUND_FRACTION
    return bool(
        has_flat_background
        and saturated_count > MIN_SATURATED_FRACTION * foreground.size
    )


def has_background_strokes(path: Path, coding: str | None) -> bool:
    """Return whether a file is a valid scribble with a stroke on the background."""
    try:
        return bool((read_scribble(path, coding) == BACKGROUND).any())
    except InputError:
        return False


def measure_binary_coverage(path: Path) -> float | None:
    """Return the fraction of a binary file's rarer value, or None for other files."""
    try:
        pixels, _ = _read_label_pixels(path)
    except InputError:
        return None
    differs = (pixels != pixels[0, 0]).any(axis=2)
    other_colours = pixels[differs]
    if (other_colours != other_colours[:1]).any():
        return None
    return float(min(differs.mean(), 1 - differs.mean()))


def _read_label_pixels(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the (H, W, C) pixels of a label file, and its alpha channel or None."""
    check_label_format(path)
    pixels, alpha = read_with_alpha(path)
    return np.atleast_3d(pixels), alpha


def _parse_coding(coding: str, coding_name: str) -> list[np.ndarray]:
    """Return the colours of vessel and of background, each with 1 or 3 components."""
    try:
        vessel, background = map(_parse_colour, coding.replace(" ", "").split(","))
    except ValueError:
        raise InputError(
            f"{coding_name}={coding!r} must be two grey levels or colours, as in "
            "1,2 or #ff0000,#0000ff"
        ) from None
    if (vessel == background).all():
        raise InputError(f"{coding_name}={coding!r} must be two different values")
    return [vessel, background]


def _parse_colour(text: str) -> np.ndarray:
    if not text.startswith("#"):
        return np.array([int(text)])
    red, green, blue = bytes.fromhex(text[1:])
    return np.array([red, green, blue])


def _find_strokes(
    pixels: np.ndarray, alpha: np.ndarray | None, codes: list[np.ndarray]
) -> np.ndarray:
    """Return where `pixels` differ from the canvas: their median colour, or black."""
    canvas = np.median(pixels[::4, ::4], axis=(0, 1)).astype(pixels.dtype)
    if any((canvas == code).all() for code in codes):
        canvas = np.zeros_like(canvas)
    has_black_strokes = not all(code.any() for code in codes)
    if canvas.any() or not has_black_strokes:
        return (pixels != canvas).any(axis=2)
    # Black strokes on a black canvas differ from it only in their opacity.
    return np.ones(pixels.shape[:2], bool) if alpha is None else alpha > 0


def _describe_coding_problem(
    colours: np.ndarray,
    codes: list[np.ndarray],
    stroke_fraction: float,
    coding_name: str,
) -> str:
    """Return what the (N, C) stroke `colours` are, and how to make them a scribble."""
    vessel, background = map(_format_colour, codes)
    expected = f"expected {vessel} for vessel and {background} for background"
    stride = 1 + len(colours) // MAX_REPORTED_PIXELS
    values, counts = np.unique(colours[::stride], axis=0, return_counts=True)
    if len(values) <= len(codes) + 1:
        listing = format_values([_format_colour(value) for value in values])
        return (
            f"{expected}, but found {listing}; say which is which with "
            f"{coding_name}=VESSEL,BACKGROUND, and erase any other stroke"
        )
    if stroke_fraction > MIN_PAINTED_OVER_FRACTION and len(values) > MAX_LABEL_LEVELS:
        return (
            f"{expected}, but found at least {len(values)} values in "
            f"{stroke_fraction:.0%} of the image, as when strokes are painted over "
            "the photograph; export the layer of strokes alone, as a PNG"
        )
    first, second = map(_format_colour, values[np.argsort(-counts)[:2]])
    return (
        f"{expected}, but found {len(values)} values, mostly {first} and {second}, as "
        "when strokes are antialiased, resized or saved as JPEG; draw with a "
        "hard-edged pencil in two values, and save as a PNG"
    )


def _format_colour(colour: np.ndarray) -> str:
    """Return a grey as its level, and any other colour as #rrggbb."""
    if (colour == colour[0]).all():
        return f"{float(colour[0]):g}"
    return "#" + "".join(f"{int(component):02x}" for component in colour)
