"""Segmenting image files: a mask, an overlay and measurements per image or frame."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tqdm import tqdm

from vessellib import __version__
from vessellib.batch.groups import find_groups
from vessellib.batch.inputs import (
    Inputs,
    convert_to_path,
    find_fov_paths,
    find_scribble_paths,
    list_input_files,
)
from vessellib.batch.jobs import (
    Job,
    check_one_frame_per_scribble,
    compute_file_checksum,
    create_jobs,
    find_earlier_masks,
    format_source,
)
from vessellib.batch.measure import (
    build_segment_rows,
    convert_to_spacing,
    measure_mask,
)
from vessellib.batch.parallel import lock_if_large, map_in_parallel
from vessellib.batch.result_images import get_image_paths, render_result_images
from vessellib.batch.results_directory import (
    SUMMARY_NAME,
    JobResult,
    ResultsDirectory,
    open_results_directory,
    read_table,
    warn_about_mixed_models,
)
from vessellib.batch.status import format_error_status
from vessellib.batch.thumbnails import encode_thumbnail
from vessellib.errors import InputError, print_note
from vessellib.io.files import OutputWriter
from vessellib.io.images import ImageFile, encode_png
from vessellib.io.labels import read_fov, read_scribble
from vessellib.io.listing import list_images
from vessellib.io.metadata import PixelSpacing
from vessellib.io.tables import Row
from vessellib.loading import PACKAGED_MODELS, load_model
from vessellib.model import Model, Segmentation, check_overrides
from vessellib.morphometry import PixelSize

# All set by hand.
MIN_JOBS_PER_COMMIT = 8
MAX_COMMITS = 20  # each rewrites the tables, so a limit keeps the time linear

SegmentImage = Callable[[Path, np.ndarray], tuple[Segmentation, Row]]


def segment_files(
    inputs: Inputs,
    model: Model | str | Path,
    output_directory: str | Path,
    *,
    recursive: bool = False,
    frames: Sequence[int] = (),
    channel: int | None = None,
    fov: str | Path | None = None,
    scribbles: str | Path | None = None,
    scribble_values: str | None = None,
    field: int | None = None,
    threshold: float | None = None,
    pixel_size_um: PixelSize | None = None,
    probability: bool = False,
    save_fov: bool = False,
    per_segment: bool = False,
    overwrite: bool = False,
    format_status: Callable[[str], str] = str,
    segment_image: SegmentImage | None = None,
) -> list[Row]:
    """Segment and measure image files, and write the results to a directory.

    The directory receives masks, overlays, summary.csv and report.html, and keeps
    the results of earlier runs. A mask depends only on its image, its scribble, the
    model and the options. A file that fails gets a row whose `status` starts with
    "error".

    Parameters
    ----------
    inputs : path, or iterable of paths
        Image files, or directories of them.
    model : Model, "fundus", "angiogram" or a file
    output_directory : str or Path
    recursive : bool
        Whether to include subdirectories, which the outputs then mirror. The column
        `group` names the top-level one, and the report's charts are split by it.
    frames : sequence of int, optional
        The frames to segment in a multi-frame file, counted from 1. By default, all.
    channel : int, optional
        The channel to segment, counted from 0.
    fov : str or Path, optional
        A directory of field-of-view masks, or one file for all. By default, the
        field of view is detected in each image.
    scribbles : str or Path, optional
        A directory of scribbles, named like the images. Each corrects its own image's
        mask, as in `Model.segment`. An image need not have one.
    scribble_values : str, optional
        Their values for vessel and background, such as "1,2", if not 255 and 128.
    field, threshold : optional
        As in `Model.segment`.
    pixel_size_um : float or (float, float), optional
        The pixel size, or its (x, y) pair. By default it is read from each file.
    probability : bool
        Whether to write 16-bit probability maps too.
    save_fov : bool
        Whether to write each field of view too. `fov` reads these files back.
    per_segment : bool
        Whether to write segments.csv, with one row per vessel segment.
    overwrite : bool
        Whether to replace files that vessellib did not write, and the results of
        another image at the same path. Inputs are never replaced.
    format_status : callable, optional
        Rewrites an error's status. The command line uses it to name its flags.
    segment_image : callable, optional
        ``segment_image(path, image)`` replaces `model.segment`. It returns a
        `Segmentation` and further cells of its row. The annotator exports with it.

    Returns
    -------
    list of dict
        One row per image or frame of this run, with the columns of summary.csv.
    """
    check_overrides(field, threshold)
    if scribble_values is not None and scribbles is None:
        raise InputError("scribble_values= has no effect without scribbles=")
    given_spacing = convert_to_spacing(pixel_size_um)
    model, model_paths, model_cells = _load_and_describe_model(model)
    output_directory = convert_to_path(output_directory)
    relative_paths = list_input_files(inputs, list_images, recursive)
    scribble_paths = find_scribble_paths(relative_paths, scribbles, scribble_values)
    jobs = create_jobs(relative_paths, frames, output_directory)
    if not jobs:
        raise InputError("none of the inputs contains an image")
    check_one_frame_per_scribble(jobs, scribble_paths)
    if fov is not None:
        _assign_fov_paths(jobs, convert_to_path(fov))
    segmenter = _Segmenter(
        model=model,
        model_cells=model_cells,
        image_files=_SharedImageFiles(jobs),
        groups=find_groups(relative_paths) if recursive else {},
        scribble_paths=scribble_paths,
        scribble_values=scribble_values,
        output_directory=output_directory,
        channel=channel,
        field=field,
        threshold=threshold,
        given_spacing=given_spacing,
        probability=probability,
        per_segment=per_segment,
        format_status=format_status,
        segment_image=segment_image,
    )
    input_paths = [*relative_paths, *scribble_paths.values(), *model_paths]
    input_paths += [job.fov_path for job in jobs if job.fov_path]
    writer = OutputWriter(input_paths, overwrite)
    with open_results_directory(output_directory, writer) as results:
        results.plan_outputs(jobs, per_segment, save_fov)
        _note_dropped_scribbles(jobs, results.rows, scribble_paths)
        rows = _run_jobs(jobs, segmenter, results)
        warn_about_mixed_models(output_directory, results.rows)
        results.check_tables_written()
    return rows


class _SharedImageFiles:
    """Open files, each shared by the jobs of its frames and closed after the last.

    Opening a file for each frame would take quadratic time.
    """

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._remaining_job_counts = Counter(job.path for job in jobs)
        self._files: dict[Path, ImageFile] = {}
        self._lock = threading.Lock()

    @contextmanager
    def open(self, path: Path) -> Iterator[ImageFile]:
        """Yield the open file at `path`, for one of its jobs."""
        with self._lock:
            if path not in self._files:
                self._files[path] = ImageFile(path)
        try:
            yield self._files[path]
        finally:
            with self._lock:
                self._remaining_job_counts[path] -= 1
                if self._remaining_job_counts[path] == 0:
                    self._files.pop(path).close()

    def close(self) -> None:
        """Close the files that an interruption left open."""
        for file in self._files.values():
            file.close()


@dataclass(frozen=True)
class _Segmenter:
    """The model and the options of `segment_files`, applied to one job at a time."""

    model: Model
    model_cells: Row
    image_files: _SharedImageFiles
    groups: Mapping[Path, str]
    scribble_paths: Mapping[Path, Path]
    scribble_values: str | None
    output_directory: Path
    channel: int | None
    field: int | None
    threshold: float | None
    given_spacing: PixelSpacing | None
    probability: bool
    per_segment: bool
    format_status: Callable[[str], str]
    segment_image: SegmentImage | None

    def run_job(self, job: Job) -> JobResult:
        """Return the outputs of `job`, or only an error row."""
        row = {
            "file": str(job.relative_path),
            "frame": job.frame or "",
            "mask": "",
            **self.model_cells,
            "version": __version__,
            "region": "given field of view" if job.fov_path else "field of view",
            "source": job.source,
            "source_checksum": job.checksum,
        }
        if self.groups:
            row["group"] = self.groups[job.path]
        try:
            with self.image_files.open(job.path) as file:
                image = file.read(job.frame, self.channel)
                spacing = self.given_spacing or file.read_pixel_spacing(job.frame)
            with lock_if_large(image.shape):
                return self._segment_image(job, row, image, spacing)
        except Exception as error:  # no file may stop the batch
            status = self.format_status(format_error_status(job.path, error))
            return JobResult(job, row | {"status": status})

    def _segment_image(
        self, job: Job, row: Row, image: np.ndarray, spacing: PixelSpacing | None
    ) -> JobResult:
        if self.segment_image:
            segmentation, cells = self.segment_image(job.path, image)
        else:
            fov = read_fov(job.fov_path) if job.fov_path else None
            scribble, cells = self._read_scribble(job, image)
            segmentation = self.model.segment(
                image,
                fov,
                field=self.field,
                threshold=self.threshold,
                scribble=scribble,
            )
        measurements, segments = measure_mask(
            segmentation.mask, segmentation.fov, spacing
        )
        row = {
            **row,
            **cells,
            **measurements,
            "mask": job.mask_name,
            "status": segmentation.status,
            "confidence": segmentation.confidence,
            "field_px": segmentation.preprocessing.field,
            "threshold": self.threshold or "",
            "vessels": "bright" if segmentation.preprocessing.bright else "dark",
        }
        if self.channel is not None:
            row["channel"] = self.channel

        images = render_result_images(
            image, segmentation, self.probability, job.saves_fov
        )
        png_files = {kind: encode_png(pixels) for kind, pixels in images.items()}
        segment_rows = build_segment_rows(row, segments) if self.per_segment else []
        thumbnail = encode_thumbnail(images["overlay"])
        return JobResult(job, row, segment_rows, png_files, thumbnail)

    def _read_scribble(
        self, job: Job, image: np.ndarray
    ) -> tuple[np.ndarray | None, Row]:
        """Return the scribble of `job` if it has one, and its cells of summary.csv."""
        path = self.scribble_paths.get(job.path)
        if path is None:
            return None, {}
        scribble = read_scribble(
            path, self.scribble_values, coding_name="scribble_values"
        )
        if scribble.shape != image.shape[:2]:
            raise InputError(
                f"{path}: has shape {scribble.shape}, but its image {image.shape[:2]}"
            )
        return scribble, {
            "scribble": format_source(path, self.output_directory),
            "scribble_checksum": compute_file_checksum(path),
        }


def _assign_fov_paths(jobs: Sequence[Job], fov: Path) -> None:
    """Set each job's `fov_path` to the file saved with its mask, or else pair by name.

    A name alone does not identify a frame, or one of two images with the same stem.
    """
    mask_names = find_earlier_masks(jobs, read_table(fov / SUMMARY_NAME), fov)
    unpaired_jobs = []
    for job, mask_name in zip(jobs, mask_names, strict=True):
        saved_path = get_image_paths(fov, mask_name)["fov"]
        if mask_name and saved_path.is_file():
            job.fov_path = saved_path
        else:
            unpaired_jobs.append(job)
    relative_paths = {job.path: job.relative_path for job in unpaired_jobs}
    fov_paths = find_fov_paths(relative_paths, fov)
    for job in unpaired_jobs:
        job.fov_path = fov_paths[job.path]


def _note_dropped_scribbles(
    jobs: Sequence[Job], rows: Sequence[Row], scribble_paths: Mapping[Path, Path]
) -> None:
    """Print a note for each corrected mask that an uncorrected one will replace."""
    for job in jobs:
        if job.row_index is None or job.path in scribble_paths:
            continue
        if rows[job.row_index].get("scribble"):
            print_note(
                f"{job.path}: had a scribble in an earlier run, but has none now"
            )


def _run_jobs(
    jobs: Sequence[Job], segmenter: _Segmenter, results: ResultsDirectory
) -> list[Row]:
    """Return the rows of `jobs`. An interruption still saves the finished ones."""
    jobs_per_commit = max(MIN_JOBS_PER_COMMIT, len(jobs) // MAX_COMMITS)
    job_results = map_in_parallel(segmenter.run_job, jobs)
    rows = []
    try:
        with closing(segmenter.image_files), closing(job_results):
            for result in tqdm(job_results, total=len(jobs), unit="image", leave=False):
                results.stage_result(result)
                rows.append(result.row)
                if len(rows) % jobs_per_commit == 0 and len(rows) < len(jobs):
                    results.commit_results()
    finally:
        results.commit_results()
        results.write_report()
    return rows


def _load_and_describe_model(
    model: Model | str | Path,
) -> tuple[Model, list[Path], Row]:
    """Return the model, its file if it has one, and its cells of summary.csv."""
    if isinstance(model, Model):
        checksum = _compute_model_checksum(model)
        return model, [], {"model": model.method, "model_checksum": checksum}
    path = convert_to_path(model)
    if isinstance(model, str):
        path = PACKAGED_MODELS.get(model, path)
    cells = {"model": Path(model).name, "model_checksum": compute_file_checksum(path)}
    return load_model(path), [path], cells


def _compute_model_checksum(model: Model) -> str:
    """Return the checksum of the file that `model` would be saved as."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "model")
        model.save(path)
        return compute_file_checksum(path)
