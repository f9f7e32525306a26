"""Measuring mask files: one table row per mask, and optionally one per segment."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from vessellib.batch.groups import find_groups
from vessellib.batch.inputs import (
    Inputs,
    convert_to_path,
    find_fov_paths,
    list_input_files,
)
from vessellib.batch.parallel import lock_if_large, map_with_progress
from vessellib.batch.status import format_error_status
from vessellib.errors import InputError
from vessellib.io.files import OutputWriter
from vessellib.io.images import read_pixel_spacing
from vessellib.io.labels import read_fov, read_mask
from vessellib.io.listing import list_masks
from vessellib.io.metadata import PixelSpacing
from vessellib.io.tables import Row, encode_csv
from vessellib.morphometry import PixelSize, measure_with_segments, validate_pixel_size

# The leading columns of each table, whichever of them its first row has.
MEASUREMENT_COLUMNS = (
    "file",
    "status",
    "area_px",
    "density",
    "length_px",
    "segments",
    "branch_points",
    "end_points",
    "mean_width_px",
    "tortuosity",
    "fractal_dimension",
    "fov_area_px",
    "region",
    "calibre_px",
)
SEGMENT_COLUMNS = ("file", "segment")
# The cells that a segment's row repeats from its image's row.
SEGMENT_KEY_COLUMNS = ("file", "frame", "mask", "model", "version", "group")


def measure_files(
    inputs: Inputs,
    output_path: str | Path,
    *,
    recursive: bool = False,
    fov: str | Path | None = None,
    pixel_size_um: PixelSize | None = None,
    segments_path: str | Path | None = None,
    overwrite: bool = False,
    format_status: Callable[[str], str] = str,
) -> list[Row]:
    """Measure the vessels in mask files, and write the results to a CSV file.

    A file that cannot be measured gets a row whose `status` starts with "error".

    Parameters
    ----------
    inputs : path, or iterable of paths
        Mask files, or directories of them.
    output_path : str or Path
        The CSV file to write, with one row per mask.
    recursive : bool
        Whether to include subdirectories. The column `group` names the top-level one.
    fov : str or Path, optional
        A directory of field-of-view masks, or one file for all. By default, density
        is relative to the whole image.
    pixel_size_um : float or (float, float), optional
        The pixel size, or its (x, y) pair. By default it is read from each file.
    segments_path : str or Path, optional
        A second CSV file, with one row per vessel segment.
    overwrite : bool
        Whether to replace files that vessellib did not write. Inputs never are.
    format_status : callable, optional
        Rewrites an error's status. The command line uses it to name its flags.

    Returns
    -------
    list of dict
        The rows of `output_path`.
    """
    given_spacing = convert_to_spacing(pixel_size_um)
    relative_paths = list_input_files(inputs, list_masks, recursive)
    fov_paths = find_fov_paths(relative_paths, fov)
    writer = OutputWriter([*relative_paths, *fov_paths.values()], overwrite)
    output_path = convert_to_path(output_path)
    writer.check_table(output_path)
    if segments_path:
        segments_path = convert_to_path(segments_path)
        if segments_path.resolve() == output_path.resolve():
            raise InputError(f"{output_path}: the two tables need different paths")
        writer.check_table(segments_path)

    region = "given field of view" if fov else "whole image"
    groups = find_groups(relative_paths) if recursive else {}

    def build_rows(path: Path) -> tuple[Row, list[Row]]:
        row: Row = {"file": str(relative_paths[path]), "status": "ok", "region": region}
        if groups:
            row["group"] = groups[path]
        try:
            cells, segments = _measure_file(path, fov_paths.get(path), given_spacing)
        except Exception as error:  # no file may stop the batch
            return row | {"status": format_status(format_error_status(path, error))}, []
        row |= cells
        return row, build_segment_rows(row, segments) if segments_path else []

    results = map_with_progress(build_rows, list(relative_paths))
    rows = [row for row, _ in results]
    segment_rows = [row for _, file_rows in results for row in file_rows]
    writer.write(output_path, encode_csv(rows, MEASUREMENT_COLUMNS))
    if segments_path:
        writer.write(Path(segments_path), encode_csv(segment_rows, SEGMENT_COLUMNS))
    return rows


def convert_to_spacing(pixel_size_um: PixelSize | None) -> PixelSpacing | None:
    """Validate the user's pixel size, and return it with the source "given"."""
    if pixel_size_um is None:
        return None
    return PixelSpacing(*validate_pixel_size(pixel_size_um), "given")


def measure_mask(
    mask: np.ndarray, fov: np.ndarray | None, spacing: PixelSpacing | None
) -> tuple[Row, list[Row]]:
    """Return the measurements and pixel spacing of `mask`, and those per segment."""
    if spacing is None:
        return measure_with_segments(mask, None, fov)
    cells, segments = measure_with_segments(mask, (spacing.x_um, spacing.y_um), fov)
    spacing_cells: Row = {
        "pixel_size_x_um": spacing.x_um,
        "pixel_size_y_um": spacing.y_um,
        "pixel_size_source": spacing.source,
    }
    return cells | spacing_cells, segments


def build_segment_rows(row: Row, segments: Sequence[Row]) -> list[Row]:
    """Return `segments` numbered from 1, with the cells that identify their `row`."""
    key_cells = {name: row[name] for name in SEGMENT_KEY_COLUMNS if name in row}
    return [
        key_cells | {"segment": number} | segment
        for number, segment in enumerate(segments, start=1)
    ]


def _measure_file(
    path: Path, fov_path: Path | None, given_spacing: PixelSpacing | None
) -> tuple[Row, list[Row]]:
    mask = read_mask(path)
    fov = read_fov(fov_path) if fov_path else None
    with lock_if_large(mask.shape):
        return measure_mask(mask, fov, given_spacing or read_pixel_spacing(path))
