"""A directory of masks and tables that stays consistent over many runs."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from filelock import FileLock, Timeout

from vessellib.batch.inputs import convert_to_path
from vessellib.batch.jobs import (
    Job,
    assign_mask_names,
    check_same_image,
    get_mask_name,
    match_earlier_rows,
)
from vessellib.batch.measure import MEASUREMENT_COLUMNS, SEGMENT_COLUMNS
from vessellib.batch.report import render_report
from vessellib.batch.result_images import get_image_paths
from vessellib.batch.status import format_error_status, get_status_kind
from vessellib.errors import InputError, print_note
from vessellib.io.files import OutputWriter, write_atomically
from vessellib.io.tables import Row, encode_csv, read_csv

SUMMARY_NAME = "summary.csv"
SEGMENTS_NAME = "segments.csv"
REPORT_NAME = "report.html"
LOCK_NAME = ".vessellib.lock"
# The columns of the summary that should be equal throughout a study.
SETTING_NAMES = {
    "model_checksum": "models",
    "threshold": "thresholds",
    "channel": "channels",
    "field_px": "working scales",
}
# Set by hand. The detected aperture varies slightly between one camera's photographs.
MAX_CAMERA_FIELD_RATIO = 1.05


@dataclass
class JobResult:
    """The outputs of one job.

    Attributes
    ----------
    job : Job
    row : dict
        Its row of summary.csv.
    segment_rows : list of dict
    png_files : dict of str to bytes
        The content of each file, by its entry in `IMAGE_KINDS`.
    thumbnail : str
        The overlay as the report embeds it.
    """

    job: Job
    row: Row
    segment_rows: list[Row] = field(default_factory=list)
    png_files: dict[str, bytes] = field(default_factory=dict)
    thumbnail: str = ""


class ResultsDirectory:
    """The tables and images of `segment_files`. Use `open_results_directory`.

    Results are staged in a temporary file and committed in blocks, since each commit
    rewrites the tables. Whenever the process is killed, every row describes its mask.
    """

    def __init__(
        self, directory: Path, writer: OutputWriter, staging_file: IO[bytes]
    ) -> None:
        self.directory = directory
        self.writer = writer
        self.rows = read_table(directory / SUMMARY_NAME)
        self.segment_rows: dict[Hashable, list[Row]] = defaultdict(list)
        for row in read_table(directory / SEGMENTS_NAME):
            if "segment" in row:  # otherwise, the file is the user's own
                self.segment_rows[_get_segment_key(row)].append(row)
        self.has_segments_table = bool(self.segment_rows)
        self._keeps_empty_segments_table = False
        self._thumbnails: dict[str, str] = {}
        self._staging_file = staging_file
        self._staged: list[tuple[JobResult, dict[str, int]]] = []

    def plan_outputs(
        self, jobs: Sequence[Job], per_segment: bool, save_fov: bool
    ) -> None:
        """Name the outputs of `jobs`, and raise if one of them may not be written."""
        self._keeps_empty_segments_table = per_segment
        self.has_segments_table |= per_segment
        self.writer.check(self.directory / REPORT_NAME)
        self.writer.check(self.directory / SUMMARY_NAME)
        if self.has_segments_table:
            self.writer.check(self.directory / SEGMENTS_NAME)
        self._drop_file_errors({job.source for job in jobs})
        match_earlier_rows(jobs, self.rows, self.directory)
        assign_mask_names(jobs, self.rows, self._replaces_input)
        for job in jobs:
            if job.row_index is not None and not self.writer.overwrite:
                check_same_image(job, self.rows[job.row_index])
            job.saves_fov = save_fov and not self._reads_saved_fov(job)
            self._check_images(job)

    def stage_result(self, result: JobResult) -> None:
        """Keep `result` until the next commit, with its files out of memory."""
        sizes = {}
        for kind, content in result.png_files.items():
            sizes[kind] = self._staging_file.write(content)
        result.png_files = {}
        self._staged.append((result, sizes))

    def commit_results(self) -> None:
        """Write the staged results' images, then the tables."""
        staged = self._staged
        self._staged = []
        with suppress(InputError, PermissionError):  # `write_report` reports these
            self.writer.remove(self.directory / REPORT_NAME)  # it becomes outdated
        replaced_indices = {
            result.job.row_index for result, sizes in staged if sizes
        } - {None}
        try:
            if replaced_indices:
                self._write_tables(excluded_indices=replaced_indices)
            self._staging_file.seek(0)
            for result, sizes in staged:
                contents = {k: self._staging_file.read(n) for k, n in sizes.items()}
                self._commit_result(result, contents)
        finally:
            self._staging_file.seek(0)
            self._write_tables()

    def write_report(self) -> Path:
        """Write the report of all rows, those of earlier runs too."""
        overlay_paths = {
            name: get_image_paths(self.directory, name)["overlay"]
            for name in map(get_mask_name, self.rows)
            if name
        }
        path = self.directory / REPORT_NAME
        page = render_report(self.rows, overlay_paths, self._thumbnails)
        self.writer.write(path, page)
        return path

    def check_tables_written(self) -> None:
        """Raise an `InputError` if a table could only be written as a pending copy."""
        for name in (SUMMARY_NAME, SEGMENTS_NAME):
            pending_path = _get_pending_path(self.directory / name)
            if pending_path.exists():
                raise InputError(
                    f"{self.directory / name}: is outdated, since another program has "
                    f"locked or changed it. All results are saved, with their rows in "
                    f"{pending_path.name}; close that program, and rename the file to "
                    f"{name} or segment again"
                )

    def _drop_file_errors(self, sources: set[str]) -> None:
        """Drop the frameless error rows of `sources`, which may now have frames."""
        self.rows = [
            row
            for row in self.rows
            if get_status_kind(row) != "error"
            or row.get("frame")
            or row.get("source") not in sources
        ]

    def _replaces_input(self, mask_name: str) -> bool:
        paths = get_image_paths(self.directory, mask_name)
        del paths["fov"]  # which may be the job's own field of view
        return any(map(self.writer.is_input, paths.values()))

    def _reads_saved_fov(self, job: Job) -> bool:
        """Return whether `job` reads its field of view from where it would be saved."""
        path = get_image_paths(self.directory, job.mask_name)["fov"]
        return job.fov_path is not None and job.fov_path.resolve() == path.resolve()

    def _get_replaced_paths(self, job: Job) -> dict[str, Path]:
        """Return the images that `job` writes or removes, by their kind.

        A field of view that the user gave, drew or edited is never removed.
        """
        paths = get_image_paths(self.directory, job.mask_name)
        fov_path = paths["fov"]
        is_own_output = fov_path.is_file() and self.writer.is_unchanged(fov_path)
        is_outdated = is_own_output and not self.writer.is_input(fov_path)
        if not job.saves_fov and not is_outdated:
            del paths["fov"]
        return paths

    def _check_images(self, job: Job) -> None:
        for path in self._get_replaced_paths(job).values():
            self.writer.check(path)

    def _commit_result(self, result: JobResult, contents: dict[str, bytes]) -> None:
        """Replace a job's images and row. A failed job keeps its earlier results."""
        job = result.job
        if contents:
            try:
                self._replace_images(result, contents)
            except (InputError, OSError) as error:
                _convert_to_error_row(result.row, format_error_status(job.path, error))
            else:
                self._set_row(job, result.row, result.segment_rows)
                self._thumbnails[job.mask_name] = result.thumbnail
                return
        if self._has_results(job):
            result.row["status"] += "; its earlier results are kept"
        else:
            self._set_row(job, result.row, [])

    def _replace_images(self, result: JobResult, contents: dict[str, bytes]) -> None:
        """Write the mask last: until then, an earlier row still describes its mask."""
        self._check_images(result.job)
        for kind, path in reversed(self._get_replaced_paths(result.job).items()):
            if kind in contents:
                self.writer.write(path, contents[kind])
            else:
                self.writer.remove(path)

    def _has_results(self, job: Job) -> bool:
        if job.row_index is None:
            return False
        return get_status_kind(self.rows[job.row_index]) != "error"

    def _set_row(self, job: Job, row: Row, segment_rows: list[Row]) -> None:
        if job.row_index is None:
            self.rows.append(row)
        else:
            earlier_row = self.rows[job.row_index]
            for key in _list_segment_keys(earlier_row):
                self.segment_rows.pop(key, None)
            if earlier_row.get("group") and earlier_row.get("source") == job.source:
                for new_row in [row, *segment_rows]:  # a rerun may not know the group
                    new_row["group"] = new_row.get("group") or earlier_row["group"]
            self.rows[job.row_index] = row
        self.segment_rows.pop(job.mask_name, None)
        if segment_rows:
            self.segment_rows[job.mask_name] = segment_rows

    def _write_tables(self, excluded_indices: set[int | None] | None = None) -> None:
        """Write both tables, without the rows whose masks are about to be replaced."""
        rows = []
        segment_rows = dict(self.segment_rows)
        for index, row in enumerate(self.rows):
            if excluded_indices and index in excluded_indices:
                for key in _list_segment_keys(row):
                    segment_rows.pop(key, None)
            else:
                rows.append(row)
        self._write_table(SUMMARY_NAME, encode_csv(rows, MEASUREMENT_COLUMNS))
        if self.has_segments_table:
            all_segment_rows = list(chain.from_iterable(segment_rows.values()))
            content = encode_csv(all_segment_rows, SEGMENT_COLUMNS)
            self._write_table(SEGMENTS_NAME, content)
            if not all_segment_rows and not self._keeps_empty_segments_table:
                with suppress(InputError, PermissionError):
                    self.writer.remove(self.directory / SEGMENTS_NAME)

    def _write_table(self, name: str, content: bytes) -> None:
        """Write a table, or its pending copy if a spreadsheet locked or changed it."""
        path = self.directory / name
        try:
            self.writer.write(path, content)
        except InputError, PermissionError:
            write_atomically(_get_pending_path(path), content)
        else:
            _get_pending_path(path).unlink(missing_ok=True)


@contextmanager
def open_results_directory(
    directory: Path, writer: OutputWriter
) -> Iterator[ResultsDirectory]:
    """Lock `directory` against other runs, and read its tables."""
    OutputWriter(overwrite=True).check(directory / LOCK_NAME)
    lock = FileLock(directory / LOCK_NAME)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{directory}: another run is writing to this directory; "
            "wait for it to finish, or choose another output directory"
        ) from None
    try:
        with TemporaryFile(dir=directory, prefix=".") as staging_file:
            yield ResultsDirectory(directory, writer, staging_file)
    finally:
        lock.release()


def write_report(results_directory: str | Path, *, overwrite: bool = False) -> Path:
    """Write report.html again from a directory's summary.csv and overlays.

    Parameters
    ----------
    results_directory : str or Path
        An output directory of `segment_files`.
    overwrite : bool
        Whether to replace a report.html that vessellib did not write.

    Returns
    -------
    Path
        The path of the report.
    """
    directory = convert_to_path(results_directory)
    if not read_table(directory / SUMMARY_NAME):
        raise InputError(f"{directory}: has no {SUMMARY_NAME} with any rows")
    with open_results_directory(directory, OutputWriter((), overwrite)) as results:
        return results.write_report()


def read_table(path: Path) -> list[Row]:
    """Return the rows of a table, from its pending copy if it has one."""
    pending_path = _get_pending_path(path)
    return read_csv(pending_path if pending_path.exists() else path)


def warn_about_mixed_models(directory: Path, rows: Sequence[Row]) -> None:
    """Print a note if the masks differ in a setting that affects their measurements."""
    mask_rows = [row for row in rows if row.get("mask")]
    for column, setting_name in SETTING_NAMES.items():
        if _has_mixed_values(mask_rows, column):
            print_note(
                f"{directory}: its masks come from several {setting_name}; "
                f"see the column {column} of {SUMMARY_NAME}"
            )
            return


def _has_mixed_values(rows: Sequence[Row], column: str) -> bool:
    """Return whether `rows` differ in `column`; in `field_px`, beyond a tolerance."""
    cells = {str(row.get(column, "")) for row in rows}
    if column != "field_px":
        return len(cells) > 1
    fields = [int(cell) for cell in cells if cell.isdecimal()]
    return bool(fields) and max(fields) > MAX_CAMERA_FIELD_RATIO * min(fields)


def _convert_to_error_row(row: Row, status: str) -> None:
    """Remove from `row` the cells that describe a mask which was not written."""
    for name in row.keys() - {"file", "frame", "group", "source", "source_checksum"}:
        del row[name]
    row["status"] = status


def _get_pending_path(path: Path) -> Path:
    return path.with_suffix(".pending.csv")


def _list_segment_keys(row: Row) -> list[Hashable]:
    """Return the keys of a row's segments. Early versions stored no `mask` in them."""
    return [row.get("mask"), (row.get("file"), str(row.get("frame", "")))]


def _get_segment_key(segment_row: Row) -> Hashable:
    mask_name, file_and_frame = _list_segment_keys(segment_row)
    return mask_name or file_and_frame
