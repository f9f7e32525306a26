"""The input files of a batch, and the relative path that names each in the outputs."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from vessellib.errors import InputError, print_note
from vessellib.io.files import normalise_name
from vessellib.io.naming import get_stem
from vessellib.io.ome import find_first_part
from vessellib.io.pairing import find_labelled_images, pair_fields_of_view

Inputs = str | Path | Iterable[str | Path]
RelativePaths = Mapping[Path, PurePosixPath]


def convert_to_path(path: str | Path) -> Path:
    """Return `path` as a `Path`, with a leading "~" expanded."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (the method raises for "~a.png")


def list_input_files(
    inputs: Inputs, list_directory: Callable[[Path, bool], list[Path]], recursive: bool
) -> RelativePaths:
    """Return each input file once, with its relative path.

    That is its path below the directory that was given, or else its name. If two
    files from different directories would then share a stem, all paths are relative
    to the inputs' common parent directory instead.
    """
    if isinstance(inputs, str | Path):
        inputs = [inputs]
    relative_paths = {}
    for given_path in map(convert_to_path, inputs):
        if given_path.is_dir():
            for path in list_directory(given_path, recursive):
                relative_paths[path] = PurePosixPath(path.relative_to(given_path))
        else:
            relative_paths[given_path] = PurePosixPath(given_path.name)
    if not relative_paths:
        raise InputError("inputs is empty")
    relative_paths = _remove_duplicates(relative_paths)
    if _has_stem_collision(relative_paths):
        return relate_to_common_parent(list(relative_paths))
    return relative_paths


def group_by_mirrored_directory(
    relative_paths: RelativePaths, root: Path
) -> dict[Path, list[Path]]:
    """Group files by the subdirectory of `root` that mirrors theirs, or else `root`."""
    groups = defaultdict(list)
    for path, relative_path in relative_paths.items():
        directory = root / relative_path.parent
        groups[directory if directory.is_dir() else root].append(path)
    return groups


def find_fov_paths(
    relative_paths: RelativePaths, fov: str | Path | None
) -> dict[Path, Path]:
    """Return each file's field-of-view file. `fov` is a directory, or one for all."""
    if fov is None:
        return {}
    groups = group_by_mirrored_directory(relative_paths, convert_to_path(fov))
    fov_paths = {}
    for source, paths in groups.items():
        fov_paths.update(pair_fields_of_view(paths, source))
    return fov_paths


def find_scribble_paths(
    relative_paths: RelativePaths,
    scribbles: str | Path | None,
    scribble_values: str | None = None,
) -> dict[Path, Path]:
    """Return the scribble of each file that has one in the directory `scribbles`."""
    if scribbles is None:
        return {}
    root = convert_to_path(scribbles)
    if not root.is_dir():
        raise InputError(f"scribbles={root} must be a directory")
    image_paths: dict[Path, Path] = {}  # by scribble
    for directory, paths in group_by_mirrored_directory(relative_paths, root).items():
        for path, scribble in _pair_scribbles(paths, directory, scribble_values):
            if scribble in image_paths:
                raise InputError(
                    f"{scribble}: matches both {image_paths[scribble]} and {path}; "
                    f"move it to the subdirectory of {root} that mirrors its image's, "
                    f"such as {root / relative_paths[path].parent}"
                )
            image_paths[scribble] = path
    count = f"{len(image_paths)} of {len(relative_paths)}"
    print_note(f"{root}: holds a scribble for {count} input file(s)")
    return {path: scribble for scribble, path in image_paths.items()}


def _pair_scribbles(
    paths: Sequence[Path], directory: Path, scribble_values: str | None
) -> Iterator[tuple[Path, Path]]:
    """Yield `(path, scribble)` for each of `paths` that has a scribble in `directory`.

    All images beside them take part, so that none is given another image's scribble.
    """
    selected_paths = set(paths)
    for parent in dict.fromkeys(path.parent for path in paths):
        entries = find_labelled_images(
            parent, directory, scribble_values=scribble_values
        )
        for entry in entries:
            if entry.scribble and entry.image in selected_paths:
                yield entry.image, entry.scribble


def resolve_parent(path: Path) -> Path:
    """Return `path` made absolute. A link to a file keeps its own name."""
    return path.parent.resolve() / path.name


def _remove_duplicates(relative_paths: RelativePaths) -> dict[Path, PurePosixPath]:
    """Keep one path per file, and only the first part of a multi-file OME-TIFF."""
    unique_paths: dict[Path, tuple[Path, PurePosixPath]] = {}
    further_part_counts = Counter[Path]()
    for path, relative_path in relative_paths.items():
        first_part = find_first_part(path)
        if first_part != path:
            further_part_counts[first_part] += 1
            relative_path = relative_path.with_name(first_part.name)
        unique_paths.setdefault(resolve_parent(first_part), (first_part, relative_path))
    for first_part, count in further_part_counts.items():
        print_note(f"{first_part}: read as one OME-TIFF with {count} further file(s)")
    return dict(unique_paths.values())


def _has_stem_collision(relative_paths: RelativePaths) -> bool:
    """Return whether files from different directories would share an output name."""
    directories: dict[str, Path] = {}
    for path, relative_path in relative_paths.items():
        key = normalise_name(f"{relative_path.parent}/{get_stem(path)}")
        directory = path.parent.resolve()
        if directories.setdefault(key, directory) != directory:
            return True
    return False


def relate_to_common_parent(paths: list[Path]) -> RelativePaths:
    """Return each path relative to the deepest directory that contains them all."""
    # `resolve` would replace the name of a linked directory with that of its target.
    parents = [Path(os.path.normpath(path.absolute())).parent.parts for path in paths]
    common_depth = len(os.path.commonprefix(parents))
    relative_paths = {}
    for path, parts in zip(paths, parents, strict=True):
        names = [part.strip(":\\/") for part in parts[common_depth:]]  # "D:\" is "D"
        relative_paths[path] = PurePosixPath(*names, path.name)
    return relative_paths
