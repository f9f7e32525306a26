"""Writing scribble files, from a table of point pairs or simulated from masks."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
from imagecodecs import png_decode

from vessellib.batch.parallel import lock_if_large, map_with_progress
from vessellib.errors import InputError
from vessellib.inference.tracing import build_tracer
from vessellib.io.files import OutputWriter, normalise_name, write_atomically
from vessellib.io.images import encode_png, is_vessellib_png, read_image
from vessellib.io.labels import read_mask
from vessellib.io.naming import get_stem, index_by_name
from vessellib.io.pairing import find_labelled_images, pair_required_masks
from vessellib.io.point_tables import PointPair, draw_point_pairs, read_point_pairs
from vessellib.loading import load_model
from vessellib.model import Model
from vessellib.scribbles.simulate import simulate_annotation

SEED_STRIDE = 1000  # image i of a run is seeded with SEED_STRIDE * seed + i


def write_simulated_scribbles(
    image_directory: Path,
    mask_directory: Path,
    observer: str | None,
    pair_count: int,
    seed: int,
    output_directory: Path,
    overwrite: bool,
    channel: int | None = None,
) -> int:
    """Simulate a scribble from the mask of each image, as `NAME_scribble.png`.

    Nothing is written unless every input is valid.

    Parameters
    ----------
    image_directory, mask_directory : Path
    observer : str or None
        Part of a file name, which selects one of several masks of an image.
    pair_count : int
        Point pairs per image.
    seed : int
    output_directory : Path
    overwrite : bool
        Whether to replace files that vessellib did not write.
    channel : int, optional
        The channel of each image to read, counted from 0.

    Returns
    -------
    int
        The number of files written.
    """
    mask_paths = pair_required_masks(image_directory, mask_directory, observer)
    image_paths = list(index_by_name(list(mask_paths)).values())
    writer = OutputWriter([*image_paths, *mask_paths.values()], overwrite)
    output_paths = [_get_scribble_path(path, output_directory) for path in image_paths]
    for output_path in output_paths:
        writer.check(output_path)

    def encode_scribble(index: int) -> bytes:
        path = image_paths[index]
        image_seed = SEED_STRIDE * seed + index
        return encode_png(
            _simulate_scribble(path, channel, mask_paths[path], pair_count, image_seed)
        )

    contents = map_with_progress(encode_scribble, range(len(image_paths)))
    for output_path, content in zip(output_paths, contents, strict=True):
        writer.write(output_path, content)
    return len(output_paths)


def write_point_scribbles(
    image_directory: Path,
    table_path: Path,
    bright: bool,
    output_directory: Path,
    overwrite: bool,
    channel: int | None = None,
) -> int:
    """Draw a scribble for each image that a table of point pairs names.

    These scribbles are the user's work, so they stay out of the manifest of files that
    later commands may replace. Nothing is written unless every input is valid.

    Parameters
    ----------
    image_directory : Path
    table_path : Path
        A CSV file; see `read_point_pairs`.
    bright : bool
        Whether to trace bright vessels, whatever polarity is detected.
    output_directory : Path
    overwrite : bool
        Whether to replace existing files with other content.
    channel : int, optional
        The channel of each image to read, counted from 0.

    Returns
    -------
    int
        The number of files written.
    """
    image_paths = [entry.image for entry in find_labelled_images(image_directory)]
    pairs_by_image = _group_pairs_by_image(read_point_pairs(table_path), image_paths)
    model = load_model("synthetic")

    def encode_scribble(path: Path) -> bytes:
        pairs = pairs_by_image[path]
        return encode_png(_draw_scribble(model, path, channel, pairs, bright))

    output_paths = [
        _get_scribble_path(path, output_directory) for path in pairs_by_image
    ]
    encoded_scribbles = map_with_progress(encode_scribble, list(pairs_by_image))
    contents = dict(zip(output_paths, encoded_scribbles, strict=True))
    writer = OutputWriter([table_path, *image_paths], overwrite)

    def is_replaceable(path: Path) -> bool:
        return _has_same_pixels(path, contents[path]) or writer.is_unchanged(path)

    for output_path in output_paths:
        writer.check(output_path, is_replaceable)
    for output_path, content in contents.items():
        write_atomically(output_path, content)
    return len(output_paths)


def _get_scribble_path(image_path: Path, output_directory: Path) -> Path:
    return output_directory / f"{get_stem(image_path)}_scribble.png"


def _simulate_scribble(
    image_path: Path, channel: int | None, mask_path: Path, pair_count: int, seed: int
) -> np.ndarray:
    image = read_image(image_path, channel=channel)
    mask = read_mask(mask_path)
    if mask.shape != image.shape[:2]:
        raise InputError(
            f"{mask_path}: is {mask.shape} in size, but its image is {image.shape[:2]}"
        )
    with lock_if_large(mask.shape):
        return simulate_annotation(image, mask, pair_count, seed).scribble


def _group_pairs_by_image(
    pairs: list[PointPair], image_paths: list[Path]
) -> dict[Path, list[PointPair]]:
    """Group `pairs` by image. A table may give a path, a file name or a stem."""
    images_by_stem = index_by_name(image_paths)
    pairs_by_image = defaultdict(list)
    for pair in pairs:
        name = normalise_name(PureWindowsPath(pair.image).name)
        path = images_by_stem.get(name) or images_by_stem.get(get_stem(Path(name)))
        if path is None:
            raise InputError(
                f"{pair.location}: no image in {image_paths[0].parent} is named "
                f"{pair.image!r}"
            )
        pairs_by_image[path].append(pair)
    return pairs_by_image


def _draw_scribble(
    model: Model,
    image_path: Path,
    channel: int | None,
    pairs: list[PointPair],
    bright: bool,
) -> np.ndarray:
    """Return the scribble of `pairs`, traced on the prediction of `model`."""
    image = read_image(image_path, channel=channel)
    with lock_if_large(image.shape):
        preprocessing = model.select_preprocessing(image)
        if bright:
            preprocessing = replace(preprocessing, bright=True)
        return draw_point_pairs(build_tracer(model, preprocessing, image), pairs)


def _has_same_pixels(path: Path, content: bytes) -> bool:
    """Return whether vessellib wrote `path` with the pixels of the PNG `content`.

    The bytes are not compared, since they depend on the encoder's version.
    """
    return is_vessellib_png(path) and np.array_equal(
        read_image(path), png_decode(content)
    )
