"""The annotator's directories: images, scribbles, and any masks to correct."""

import json
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal

import numpy as np

from vessellib.annotator.annotation_file import read_document, read_matching_scribble
from vessellib.errors import InputError
from vessellib.image.validation import validate_image
from vessellib.io.files import write_atomically
from vessellib.io.images import read_image
from vessellib.io.labels import read_mask
from vessellib.io.naming import get_stem, index_by_name
from vessellib.io.pairing import find_labelled_images
from vessellib.sequences import MAX_CACHED_IMAGES, sample_evenly

PREFERENCES_NAME = ".annotator.json"
DEFAULT_OUTPUT_NAME = "corrected"  # a subdirectory of the scribble directory
SAMPLE_IMAGE_COUNT = 3  # images that determine polarity and scale; set by hand
Progress = Literal["new", "started", "done", "error"]


class Workspace:
    """The files of one annotator, by the index of their image.

    Parameters
    ----------
    image_directory, scribble_directory : str or Path
        The second is created if it is missing.
    mask_directory : str or Path, optional
        Existing masks, which are only read.
    output_directory : str or Path, optional
        Where masks are exported.
    channel : int, optional
        As for `read_image`.
    """

    def __init__(
        self,
        image_directory: str | Path,
        scribble_directory: str | Path,
        mask_directory: str | Path | None = None,
        output_directory: str | Path | None = None,
        channel: int | None = None,
    ) -> None:
        self.session_id = time.time_ns()
        self.channel = channel
        self.scribble_directory = _make_absolute(scribble_directory)
        default_output = self.scribble_directory / DEFAULT_OUTPUT_NAME
        self.output_directory = _make_absolute(output_directory or default_output)

        has_scribbles = self.scribble_directory.is_dir()
        entries = find_labelled_images(
            _make_absolute(image_directory),
            self.scribble_directory if has_scribbles else None,
            None if mask_directory is None else _make_absolute(mask_directory),
        )
        self.image_paths = [entry.image for entry in entries]
        index_by_name(self.image_paths)  # two images must not share a scribble's name
        self.mask_paths = [entry.mask for entry in entries]
        self.scribble_paths = [
            entry.scribble
            or self.scribble_directory / f"{get_stem(entry.image)}_scribble.png"
            for entry in entries
        ]
        if mask_directory is not None:
            self._check_masks(mask_directory)
        self.scribble_directory.mkdir(parents=True, exist_ok=True)
        self._image_shapes: dict[int, tuple[int, ...]] = {}

    def read_image(self, index: int) -> np.ndarray:
        """Return an (H, W) or (H, W, 3) image."""
        image = validate_image(read_image(self.image_paths[index], None, self.channel))
        self._image_shapes[index] = image.shape[:2]
        return image

    def read_sample_images(self) -> list[np.ndarray]:
        """Return a few evenly spaced images, skipping unreadable ones."""
        indices = range(len(self.image_paths))
        stride = max(1, len(indices) // SAMPLE_IMAGE_COUNT)
        images = []
        for index in sorted(indices, key=lambda index: index % stride):
            with suppress(InputError):  # it is reported when it is opened
                images.append(self.read_image(index))
            if len(images) == SAMPLE_IMAGE_COUNT:
                break
        return images or [self.read_image(0)]  # which raises that image's error

    def read_mask(self, index: int, shape: tuple[int, ...]) -> np.ndarray | None:
        """Return an image's existing mask, if it has one."""
        path = self.mask_paths[index]
        if path is None:
            return None
        mask = read_mask(path)
        if mask.shape != shape[:2]:
            raise InputError(
                f"{path}: has the shape {mask.shape}, but its image has {shape[:2]}"
            )
        return mask

    def list_scribbled_indices(self) -> list[int]:
        """Return the indices of the images that have a scribble file."""
        return [index for index, x in enumerate(self.scribble_paths) if x.exists()]

    def find_latest_index(self) -> int:
        """Return the index of the most recently scribbled image, or else 0."""
        return max(
            self.list_scribbled_indices(),
            key=lambda index: self.scribble_paths[index].stat().st_mtime_ns,
            default=0,
        )

    def read_training_scribbles(self) -> tuple[dict[int, np.ndarray], list[str]]:
        """Return the usable scribbles by index, and an error for each other one."""
        scribbles = {}
        errors = []
        for index in sample_evenly(self.list_scribbled_indices(), MAX_CACHED_IMAGES):
            try:
                shape = self._image_shapes.get(index) or self.read_image(index).shape
                path = self.scribble_paths[index]
                scribbles[index] = read_matching_scribble(path, shape)
            except (InputError, OSError) as error:
                errors.append(str(error))
        return scribbles, errors

    def read_progress(self, index: int) -> Progress:
        """Return how far the work on an image is, without reading the image."""
        path = self.scribble_paths[index]
        try:
            if read_document(path).get("done"):
                return "done"
        except InputError, OSError:
            return "error"
        return "started" if path.exists() else "new"

    def read_polarity(self) -> bool | None:
        """Return whether the user chose bright vessels, or None without a choice."""
        path = self.scribble_directory / PREFERENCES_NAME
        try:
            return bool(json.loads(path.read_bytes())["bright"])
        except FileNotFoundError, LookupError, TypeError, ValueError:
            return None

    def write_polarity(self, bright: bool) -> None:
        """Save the user's choice of polarity."""
        content = json.dumps({"bright": bright}).encode()
        write_atomically(self.scribble_directory / PREFERENCES_NAME, content)

    def find_unused_model_path(self) -> Path:
        """Return a path for a model beside the scribbles that no file has."""
        path = self.scribble_directory / "model.safetensors"
        numbers = count(2)
        while path.exists():
            path = path.with_name(f"model-{next(numbers)}.safetensors")
        return path

    def _check_masks(self, mask_directory: str | Path) -> None:
        """Raise an `InputError` if no mask was paired, or if one could be replaced."""
        mask_paths = [path for path in self.mask_paths if path]
        if not mask_paths:
            raise InputError(f"{mask_directory}: holds no mask of any of the images")
        output_directory = self.output_directory.resolve()
        if any(path.resolve().parent == output_directory for path in mask_paths):
            raise InputError(
                f"{self.output_directory}: holds the masks to correct, which are never "
                "replaced; choose another output directory"
            )


def _make_absolute(path: str | Path) -> Path:
    """Return a path that stays valid if a notebook changes its working directory."""
    return Path(path).expanduser().absolute()
