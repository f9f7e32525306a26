"""A user's images and labels, from directories or arrays, validated before training."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from vessellib.errors import InputError, print_note
from vessellib.image.calibration import check_strokes
from vessellib.image.fov import find_views
from vessellib.image.validation import validate_image
from vessellib.io.images import ImageFile
from vessellib.io.labels import read_mask, read_scribble
from vessellib.io.masks import decode_mask
from vessellib.io.pairing import find_labelled_images, pair_required_masks
from vessellib.labels import BACKGROUND, UNLABELLED, VESSEL, convert_mask_to_labels
from vessellib.samples import TrainingSet
from vessellib.sequences import Arrays, map_lazily

# Limits beyond which an array is a mask and not a scribble, set by hand.
MAX_CLASS_FRACTION = 0.5
MIN_UNLABELLED_FRACTION = 0.1

# Images, their labels (None for an image without a scribble), and the labels' names.
LabelledArrays = tuple[Arrays, Sequence[np.ndarray | None], list[str]]
LabelledFiles = tuple[list[Path], Sequence[np.ndarray | None], list[str]]


def load_training_set(
    images: Any,
    labels: Any,
    kind: str,
    coding: str | None,
    observer: str | None,
    channel: int | None = None,
) -> TrainingSet:
    """Load and validate images with their labels.

    Parameters
    ----------
    images, labels : str, Path or sequence of ndarray
        Two directories, or two sequences of equal length.
    kind : {"scribbles", "masks"}
    coding : str or None
        The values of vessel and background in scribble files; see `read_scribble`.
    observer : str or None
        Part of a file name, which selects one of several labels of an image.
    channel : int, optional
        The one channel of each image file to train on; see `read_image`.

    Returns
    -------
    TrainingSet
        One item per view: each eye or panel of each image.
    """
    if isinstance(images, str | Path) != isinstance(labels, str | Path):
        raise InputError(
            f"images and {kind} must both be directories, or both be lists of arrays"
        )
    if not isinstance(images, str | Path):
        images, labels, names = _load_arrays(images, labels, kind, channel)
    else:
        if kind == "masks":
            paths, labels, names = _load_masks(images, labels, observer)
        else:
            paths, labels, names = _load_scribbles(images, labels, coding, observer)
        images = map_lazily(partial(_read_single_frame, channel), paths)

    image_indices = []
    windows = []
    shapes = []
    for index, name in enumerate(names):
        image = validate_image(images[index])
        _check_label(labels[index], image.shape[:2], kind, name)
        shapes.append(image.shape[:2])
        for view in find_views(image):
            image_indices.append(index)
            windows.append(view.window)

    def crop_image(index: int, window: tuple[slice, ...]) -> np.ndarray:
        return validate_image(images[index])[window]

    def crop_label(index: int, window: tuple[slice, ...]) -> np.ndarray:
        label = labels[index]
        if label is None:
            return np.zeros(shapes[index], np.uint8)[window]
        if kind == "masks":
            return convert_mask_to_labels(label)[window]
        return np.asarray(label, np.uint8)[window]

    return TrainingSet(
        map_lazily(crop_image, image_indices, windows),
        map_lazily(crop_label, image_indices, windows),
    )


def check_training_set(data: TrainingSet, are_corrections: bool = False) -> None:
    """Print the pixel count of each class, and reject labels that cannot be learned.

    Parameters
    ----------
    data : TrainingSet
    are_corrections : bool
        Whether the labels correct a trained model, for which one class is enough.
    """
    vessel_count = 0
    background_count = 0
    image_count = 0
    for labels in data.labels:
        vessel_count += int(np.count_nonzero(labels == VESSEL))
        background_count += int(np.count_nonzero(labels == BACKGROUND))
        image_count += int(labels.any())
    print_note(
        f"{vessel_count:,} vessel and {background_count:,} background pixels; "
        f"labelled images: {image_count}"
    )
    has_both_classes = vessel_count > 0 and background_count > 0
    if not has_both_classes and not (are_corrections and image_count > 0):
        missing_class = "background" if vessel_count else "vessel"
        raise InputError(
            f"no pixel is labelled as {missing_class}; a new model needs both classes, "
            f"so label some {missing_class} in at least one image"
        )
    if vessel_count:
        check_strokes(data.images, data.labels, are_corrections)


def _load_arrays(
    images: Arrays, labels: Arrays, kind: str, channel: int | None
) -> LabelledArrays:
    if channel is not None:
        raise InputError(f"channel={channel} applies only to files, not to arrays")
    if len(images) != len(labels) or len(images) == 0:
        raise InputError(f"there are {len(images)} images and {len(labels)} {kind}")
    noun = kind.removesuffix("s")
    names = [f"{noun} {index + 1}" for index in range(len(labels))]
    if kind == "masks":
        labels = map_lazily(decode_mask, labels, names)
    return images, labels, names


def _load_masks(
    image_directory: str | Path, mask_directory: str | Path, observer: str | None
) -> LabelledFiles:
    mask_paths = pair_required_masks(image_directory, mask_directory, observer)
    masks = map_lazily(read_mask, list(mask_paths.values()))
    return list(mask_paths), masks, [str(path) for path in mask_paths.values()]


def _load_scribbles(
    image_directory: str | Path,
    scribble_directory: str | Path,
    coding: str | None,
    observer: str | None,
) -> LabelledFiles:
    entries = find_labelled_images(
        image_directory,
        scribble_directory,
        observer=observer,
        scribble_values=coding,
        strict=True,
    )
    scribble_paths = [entry.scribble for entry in entries]
    if not any(scribble_paths):
        raise InputError(
            f"{entries[0].image}: has no scribble in {scribble_directory}, nor has any "
            "other image; beside images or masks, name a scribble NAME_scribble.png"
        )
    image_paths = [entry.image for entry in entries]
    scribbles = map_lazily(partial(_read_optional_scribble, coding), scribble_paths)
    return image_paths, scribbles, [str(path) for path in scribble_paths]


def _read_single_frame(channel: int | None, path: Path) -> np.ndarray:
    """Read an image file, which must not be a stack: a label names no frame."""
    with ImageFile(path) as image_file:
        if image_file.frame_count > 1:
            raise InputError(
                f"{path}: has {image_file.frame_count} frames, but a label belongs to "
                "one image; save each labelled frame as its own file"
            )
        return image_file.read(channel=channel)


def _read_optional_scribble(coding: str | None, path: Path | None) -> np.ndarray | None:
    if path is None:
        return None
    return read_scribble(path, coding, coding_name="scribble_values")


def _check_label(
    label: np.ndarray | None, image_shape: tuple[int, ...], kind: str, name: str
) -> None:
    """Reject a label of another shape than its image, or a miscoded scribble."""
    if label is None:
        return
    label = np.asarray(label)
    if label.shape != image_shape:
        raise InputError(
            f"{name}: is {label.shape} in size, but its image is {image_shape}"
        )
    if kind == "scribbles":
        _check_scribble_coding(label, name)


def _check_scribble_coding(scribble: np.ndarray, name: str) -> None:
    is_unlabelled = scribble == UNLABELLED
    is_background = scribble == BACKGROUND
    is_vessel = scribble == VESSEL
    if not (is_unlabelled | is_background | is_vessel).all():
        raise InputError(f"{name}: holds values other than 0, 128 and 255")
    is_fully_labelled = (
        is_background.mean() > MAX_CLASS_FRACTION
        and is_unlabelled.mean() < MIN_UNLABELLED_FRACTION
    )
    if is_fully_labelled or is_vessel.mean() > MAX_CLASS_FRACTION:
        raise InputError(
            f"{name}: is {is_vessel.mean():.0%} vessel and {is_background.mean():.0%} "
            "background, so it is not a scribble; if background strokes are 0, pass "
            "scribble_values=255,0; if it is a mask, pass it with masks="
        )
