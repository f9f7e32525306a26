"""The jobs of `segment_files`: one per image or frame, each with its output name."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path, PurePosixPath

from vessellib.batch.inputs import RelativePaths, resolve_parent
from vessellib.batch.status import get_status_kind
from vessellib.errors import InputError, print_note
from vessellib.io.files import normalise_name
from vessellib.io.images import count_frames
from vessellib.io.naming import get_stem
from vessellib.io.tables import Row

MASK_SUFFIX = "_mask.png"
CHECKSUM_LENGTH = 12  # hexadecimal digits; part of the stored format


@dataclass
class Job:
    """One image, or one frame of a multi-frame file.

    Attributes
    ----------
    path : Path
    relative_path : PurePosixPath
        Its name in the tables. Outputs go to the same subdirectory.
    frame : int or None
        Counted from 1. None for a file with one frame.
    source : str
        Its path from the results directory.
    checksum : str
        Of the file's content. Empty if the file cannot be read.
    row_index : int or None
        Index of its row from an earlier run, if it has one.
    mask_name : str
        Path of its mask from the results directory.
    fov_path : Path or None
        Its field of view, if one is given.
    saves_fov : bool
        Whether its field of view is written to the results directory.
    """

    path: Path
    relative_path: PurePosixPath
    frame: int | None
    source: str
    checksum: str
    row_index: int | None = None
    mask_name: str = ""
    fov_path: Path | None = None
    saves_fov: bool = False

    @property
    def frame_cell(self) -> str:
        """The frame as summary.csv stores it."""
        return str(self.frame or "")


def create_jobs(
    relative_paths: RelativePaths, frames: Sequence[int], output_directory: Path
) -> list[Job]:
    """Return a job for each file, or for each of the selected `frames` of a file."""
    jobs = []
    for path, relative_path in relative_paths.items():
        source = format_source(path, output_directory)
        checksum = compute_file_checksum(path)
        for frame in _select_frames(path, frames):
            jobs.append(Job(path, relative_path, frame, source, checksum))
    return jobs


def check_one_frame_per_scribble(
    jobs: Sequence[Job], scribble_paths: Mapping[Path, Path]
) -> None:
    """Raise an `InputError` if a scribble would apply to several frames of its file."""
    for path, job_count in Counter(job.path for job in jobs).items():
        if job_count > 1 and path in scribble_paths:
            raise InputError(
                f"{scribble_paths[path]}: can correct only one frame of {path}, but "
                f"{job_count} are selected; select the frame that it was drawn on"
            )


def compute_file_checksum(path: Path) -> str:
    """Return the start of a file's SHA-256, or "" if it cannot be read.

    The prefix keeps a spreadsheet from converting it to a number.
    """
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
    except OSError:
        return ""
    return f"sha256:{digest.hexdigest()[:CHECKSUM_LENGTH]}"


def get_mask_name(row: Row) -> str:
    """Return the `mask` cell, or "" unless it names a mask in the results directory."""
    name = row.get("mask", "")
    is_inside = not Path(name).anchor and ".." not in Path(name).parts
    return name if is_inside and name.endswith(MASK_SUFFIX) else ""


def match_earlier_rows(
    jobs: Sequence[Job], rows: Sequence[Row], directory: Path
) -> None:
    """Set the `row_index` of each job that one of the `rows` of `directory` describes.

    An input is identified by its path, or by its name and content if it has been
    moved. A copy is another input. Rows of early versions have only a name.
    """
    row_indices = defaultdict(list)
    for index, row in enumerate(rows):
        source_exists = os.path.lexists(directory.resolve() / row.get("source", ""))
        for key in _get_row_keys(row):
            if key[0] != "content" or not source_exists:
                row_indices[key].append(index)
    matched_indices = set()
    keys_by_priority = zip(*map(_get_job_keys, jobs), strict=True)
    for keys in keys_by_priority:
        for job, key in zip(jobs, keys, strict=True):
            while job.row_index is None and row_indices.get(key):
                index = row_indices[key].pop()
                if index not in matched_indices:
                    job.row_index = index
                    matched_indices.add(index)


def find_earlier_masks(
    jobs: Sequence[Job], rows: Sequence[Row], directory: Path
) -> list[str]:
    """Return the name of each job's mask in the results `directory`, or else ""."""
    mask_names = {key: get_mask_name(row) for row in rows for key in _get_row_keys(row)}
    earlier_names = []
    for job in jobs:
        keys = _get_job_keys(replace(job, source=format_source(job.path, directory)))
        names = [mask_names[key] for key in keys if key in mask_names]
        earlier_names.append(names[0] if names else "")
    return earlier_names


def check_same_image(job: Job, row: Row) -> None:
    """Raise an `InputError` if the earlier `row` is of another image at that path."""
    checksums = {job.checksum, row.get("source_checksum", "")} - {""}
    if len(checksums) > 1 and get_status_kind(row) != "error":
        raise InputError(
            f"{job.path}: differs from the image at this path that gave "
            f"{row.get('mask')}; rename it, choose another output directory, "
            "or pass overwrite=True to replace those results"
        )


def assign_mask_names(
    jobs: Sequence[Job], rows: Sequence[Row], replaces_input: Callable[[str], bool]
) -> None:
    """Set each job's `mask_name` to that of its earlier row, or to an unused one."""
    sources = {normalise_name(get_mask_name(row)): row.get("source") for row in rows}
    relative_paths = {job.path: job.relative_path for job in jobs}.values()
    stem_counts = Counter(normalise_name(_remove_extension(x)) for x in relative_paths)
    for job in jobs:
        if job.row_index is not None:
            job.mask_name = get_mask_name(rows[job.row_index])
        if job.mask_name:
            continue
        stem = _remove_extension(job.relative_path)
        is_stem_unique = stem_counts[normalise_name(stem)] == 1
        for name in _generate_mask_names(job, is_stem_unique, sources):
            if normalise_name(name) not in sources and not replaces_input(name):
                job.mask_name = name
                sources[normalise_name(name)] = job.source
                break


def _generate_mask_names(
    job: Job, is_stem_unique: bool, sources: dict[str, str | None]
) -> Iterator[str]:
    """Yield ever longer names. `sources` has the input of each name that is in use."""
    suffix = f"_frame{job.frame:03}{MASK_SUFFIX}" if job.frame else MASK_SUFFIX
    stem = _remove_extension(job.relative_path)
    if is_stem_unique:
        yield stem + suffix
        other_source = sources.get(normalise_name(stem + suffix))
        if other_source and Path(other_source).parent != Path(job.source).parent:
            longer_stem = f"{resolve_parent(job.path).parent.name}_{Path(stem).name}"
            yield f"{job.relative_path.with_name(longer_stem)}{suffix}"
    extension = str(job.relative_path).removeprefix(stem).replace(".", "_")
    yield stem + extension + suffix
    for number in count(2):
        yield f"{stem}{extension}_{number}{suffix}"


def _remove_extension(relative_path: PurePosixPath) -> str:
    return str(relative_path.parent / get_stem(Path(relative_path.name)))


def _get_job_keys(job: Job) -> list[tuple[str, ...]]:
    """Return the lookup keys of `job`, the most specific first."""
    return [
        ("source", job.source, job.frame_cell),
        ("content", job.path.name, job.frame_cell, job.checksum),
        ("name", str(job.relative_path), job.frame_cell),
    ]


def _get_row_keys(row: Row) -> list[tuple[str, ...]]:
    """Return the keys among `_get_job_keys` that `row` has the cells for."""
    file = row.get("file", "")
    frame = row.get("frame", "")
    if not row.get("source"):
        return [("name", file, frame)]
    keys: list[tuple[str, ...]] = [("source", row["source"], frame)]
    if row.get("source_checksum"):
        keys.append(("content", Path(file).name, frame, row["source_checksum"]))
    return keys


def format_source(path: Path, output_directory: Path) -> str:
    """Return `path` relative to `output_directory`, or absolute on another drive."""
    path = resolve_parent(path)
    try:
        return Path(os.path.relpath(path, output_directory.resolve())).as_posix()
    except ValueError:
        return path.as_posix()


def _select_frames(path: Path, frames: Sequence[int]) -> Sequence[int | None]:
    """Return the frames of `path` to segment: `frames`, or by default all."""
    try:
        frame_count = count_frames(path)
    except Exception:  # raised again, and reported, when the job reads the file
        return [None]
    if frame_count == 0:
        print_note(f"{path}: skipped, since it contains no image")
        return []
    if frame_count == 1:
        return [None]
    return list(dict.fromkeys(frames)) or range(1, frame_count + 1)
