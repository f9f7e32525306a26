"""Listing the images or the masks of a directory, with a note on every skipped file."""

from collections.abc import Callable, Sequence
from pathlib import Path

from vessellib.errors import InputError, print_note
from vessellib.io.dicom import is_dicom
from vessellib.io.images import is_vessellib_png
from vessellib.io.labels import is_label_file
from vessellib.io.masks import format_values
from vessellib.io.naming import (
    IMAGE_EXTENSION,
    KIND_WORDS,
    UNSUPPORTED_EXTENSION,
    ImageNameIndex,
    contains_word,
    get_label_affix,
    get_normalised_stem,
)

VISUALISATION_SUFFIXES = ("_overlay", "_probability")
RESULT_SUFFIXES = ("_mask", "_fov", *VISUALISATION_SUFFIXES)


def list_images(directory: Path, recursive: bool = False) -> list[Path]:
    """List the images of a directory, without the labels and results beside them.

    Parameters
    ----------
    directory : Path
    recursive : bool
        Whether to include the subdirectories, at any depth.

    Returns
    -------
    list of Path
        Sorted by directory and name. Skipped files are named in a note.
    """
    return _search_directory(directory, recursive, select_images, "images")


def list_masks(directory: Path, recursive: bool = False) -> list[Path]:
    """List the masks of a directory, without the other results beside them.

    Parameters
    ----------
    directory : Path
    recursive : bool
        Whether to include the subdirectories, at any depth.

    Returns
    -------
    list of Path
        Sorted by directory and name. A mask that exists only in an unsupported
        format is included, so that `read_mask` reports it.
    """
    return _search_directory(directory, recursive, _select_masks, "masks")


def list_files(directory: Path) -> list[Path]:
    """Return the sorted files of `directory` that have a supported image format."""
    return [
        path
        for path in _list_visible_entries(directory)
        if not path.is_dir() and _has_image_format(path)
    ]


def list_unsupported_files(directory: Path) -> list[Path]:
    """Return the sorted files of `directory` with an `UNSUPPORTED_EXTENSION`."""
    entries = _list_visible_entries(directory)
    return [path for path in entries if UNSUPPORTED_EXTENSION.search(path.name)]


def list_subdirectories(directory: Path) -> list[Path]:
    """Return the sorted subdirectories of `directory`, without hidden ones."""
    return [path for path in _list_visible_entries(directory) if path.is_dir()]


def select_images(directory: Path) -> list[Path]:
    """Return the files of one directory that are neither labels nor results."""
    files = list_files(directory)
    name_index = ImageNameIndex(files)
    images = []
    results = []
    labels = []
    for path in files:
        if _is_vessellib_result(path):
            results.append(path)
        elif _is_label_of(path, name_index.find_other_image(path)):
            labels.append(path)
        else:
            images.append(path)
    note_skipped_files(directory, results, "results of vessellib")
    note_skipped_files(directory, labels, "labels or overlays of other images")
    note_skipped_files(
        directory, list_unsupported_files(directory), "files of an unsupported format"
    )
    return images


def note_skipped_files(directory: Path, paths: Sequence[Path], reason: str) -> None:
    """Print a note that names `paths`, if there are any."""
    if paths:
        names = format_values([path.name for path in paths])
        print_note(f"{directory}: skipped {reason}: {names}")


def _search_directory(
    directory: Path, recursive: bool, select: Callable[[Path], list[Path]], noun: str
) -> list[Path]:
    """Apply `select` to `directory` or to its whole tree, and require a result."""
    directories = _list_directory_tree(directory) if recursive else [directory]
    paths = [path for searched in directories for path in select(searched)]
    unsearched = [] if recursive else list_subdirectories(directory)
    if paths:
        note_skipped_files(directory, unsearched, "subdirectories (not recursive)")
        return paths
    if unsearched:
        raise InputError(
            f"{directory}: holds no {noun}, but has subdirectories such as "
            f"{unsearched[0].name}; pass recursive=True to search them"
        )
    raise InputError(f"{directory}: holds no {noun}")


def _list_directory_tree(root: Path) -> list[Path]:
    """Return `root` and its descendants in sorted order, each link target once."""
    directories_by_target: dict[Path, Path] = {}
    stack = [root]
    while stack:
        directory = stack.pop()
        target = directory.resolve()
        if target not in directories_by_target:
            directories_by_target[target] = directory
            stack.extend(reversed(list_subdirectories(directory)))
    return list(directories_by_target.values())


def _list_visible_entries(directory: Path) -> list[Path]:
    if not directory.is_dir():
        raise InputError(f"{directory}: no such directory")
    return sorted(path for path in directory.iterdir() if not path.name.startswith("."))


def _has_image_format(path: Path) -> bool:
    if IMAGE_EXTENSION.search(path.name):
        return True
    return path.is_file() and is_dicom(path)


def _select_masks(directory: Path) -> list[Path]:
    """Return the files of one directory that may be vessel masks."""
    files = list_files(directory)
    stems = {get_normalised_stem(path) for path in files}
    masks = []
    skipped = []
    for path in sorted([*files, *list_unsupported_files(directory)]):
        stem = get_normalised_stem(path)
        is_copy = UNSUPPORTED_EXTENSION.search(path.name) and stem in stems
        is_fov = _is_saved_fov(path, stems)
        if not (is_copy or is_fov or stem.endswith(VISUALISATION_SUFFIXES)):
            masks.append(path)
        elif not _is_vessellib_result(path):
            skipped.append(path)
    reason = "overlays, probability maps, fields of view or unsupported formats"
    note_skipped_files(directory, skipped, reason)
    return masks


def _is_saved_fov(path: Path, stems: set[str]) -> bool:
    """Return whether `path` is a field of view of `segment`, even an edited one."""
    stem = get_normalised_stem(path)
    has_mask = f"{stem.removesuffix('_fov')}_mask" in stems
    return stem.endswith("_fov") and (has_mask or _is_vessellib_result(path))


def _is_vessellib_result(path: Path) -> bool:
    has_result_suffix = get_normalised_stem(path).endswith(RESULT_SUFFIXES)
    return has_result_suffix and path.is_file() and is_vessellib_png(path)


def _is_label_of(path: Path, image: Path | None) -> bool:
    """Return whether `path` is a label of the `image` that it is named after.

    A name alone decides only for scribbles and overlays. `mouse1_day3.tif` and
    `mouse1_vessels.tif` may be images, so their pixels decide.
    """
    if image is None:
        return False
    if get_normalised_stem(path).endswith(("_scribble", *VISUALISATION_SUFFIXES)):
        return True
    label_words = f"{KIND_WORDS['mask']}|{KIND_WORDS['fov']}"
    has_label_name = contains_word(get_label_affix(path, image), label_words)
    return is_label_file(path, allow_soft_edges=has_label_name)
