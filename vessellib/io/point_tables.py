"""Reading point pairs from a CSV file, and drawing them as a scribble."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from skimage.draw import line as rasterise_line

from vessellib.errors import InputError
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.scribbles.paths import PathFinder, Point

COORDINATE_COLUMNS = ("x1", "y1", "x2", "y2")
REQUIRED_COLUMNS = ("image", *COORDINATE_COLUMNS)
COLUMN_ALIASES = {
    "file": "image",
    "filename": "image",
    "kind": "label",
    "class": "label",
    "type": "label",
    "category": "label",
}
LABELS_BY_NAME = {"vessel": VESSEL, "background": BACKGROUND}
DELIMITERS = ",;\t|"

Record = tuple[str, list[str]]  # the location of a row, and its cells


@dataclass(frozen=True)
class PointPair:
    """The two ends of a path along a vessel, or of a straight background stroke.

    Attributes
    ----------
    image : str
        The image's name, as the table gives it.
    start, end : (int, int)
        Row and column.
    label : int
        `VESSEL` or `BACKGROUND`.
    location : str
        The file and line, for error messages.
    """

    image: str
    start: Point
    end: Point
    label: int
    location: str


def read_point_pairs(path: Path) -> list[PointPair]:
    """Read a CSV file with the columns image, x1, y1, x2, y2 and, optionally, label.

    Title rows, empty rows, other columns, other `DELIMITERS` and decimal commas are
    accepted.

    Parameters
    ----------
    path : Path

    Returns
    -------
    list of PointPair
        One per row.
    """
    lines = io.StringIO(_decode_text(path.read_bytes()), newline=None).readlines()
    for delimiter in DELIMITERS:
        pairs = _parse_table(_read_records(path, lines, delimiter))
        if pairs:
            return pairs
    raise InputError(
        f"{path}: found no rows under a header with the columns "
        f"{', '.join(REQUIRED_COLUMNS)}"
    )


def draw_point_pairs(finder: PathFinder, pairs: list[PointPair]) -> np.ndarray:
    """Draw the point pairs of one image. At a crossing, the vessel label wins.

    Parameters
    ----------
    finder : PathFinder
        The shortest-path search on that image.
    pairs : list of PointPair

    Returns
    -------
    (H, W) ndarray of uint8
        0 unlabelled, 128 background, 255 vessel.
    """
    scribble = np.zeros(finder.shape, np.uint8)
    height, width = scribble.shape
    for pair in sorted(pairs, key=lambda pair: pair.label):
        for row, column in (pair.start, pair.end):
            if not (0 <= row < height and 0 <= column < width):
                raise InputError(
                    f"{pair.location}: x = {column}, y = {row} lies outside the "
                    f"image, which is {width} wide and {height} high"
                )
        if pair.label == VESSEL:
            scribble[*finder.find_path(pair.start, pair.end).T] = VESSEL
        else:
            scribble[rasterise_line(*pair.start, *pair.end)] = BACKGROUND
    return scribble


def _decode_text(content: bytes) -> str:
    """Decode the encodings in which spreadsheets save: UTF-16, UTF-8 or cp1252."""
    has_utf16_mark = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    try:
        return content.decode("utf-16" if has_utf16_mark else "utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def _read_records(path: Path, lines: list[str], delimiter: str) -> Iterator[Record]:
    """Yield the non-empty rows, and reject a quoted cell that contains later rows."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    while reader.line_num < len(lines):
        line_number = reader.line_num + 1
        location = f"{path}, line {line_number}"
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            raise InputError(f"{location}: {error}; is a quote not closed?") from None
        continuation_lines = lines[line_number : reader.line_num]
        if any(_has_coordinates(line, delimiter) for line in continuation_lines):
            raise InputError(
                f'{location}: a quote (") is not closed, so the rows up to line '
                f"{reader.line_num} would be part of one cell; close it or remove it"
            )
        if any(cells):
            yield location, cells


def _has_coordinates(line: str, delimiter: str) -> bool:
    """Return whether `line` has as many numeric cells as a point pair."""
    cells = line.split(delimiter)
    numbers = [cell for cell in cells if re.fullmatch(r'[\s"]*-?\d[\d.,\s"]*', cell)]
    return len(numbers) >= len(COORDINATE_COLUMNS)


def _parse_table(records: Iterator[Record]) -> list[PointPair]:
    """Return the pairs below the first header row, or none if there is no header."""
    for location, header_cells in records:
        columns = _parse_header(header_cells)
        if not set(REQUIRED_COLUMNS) <= set(columns):
            continue
        for column in (*REQUIRED_COLUMNS, "label"):
            if columns.count(column) > 1:
                raise InputError(f"{location}: the column {column} is named twice")
        return [
            _parse_row(columns, cells, row_location)
            for row_location, cells in records
            if cells != header_cells
        ]
    return []


def _parse_header(cells: list[str]) -> list[str]:
    """Return the column names in lower case, without units, punctuation or aliases."""
    names = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in cells]
    aliases = {
        alias: column for alias, column in COLUMN_ALIASES.items() if column not in names
    }
    return [aliases.get(name, name) for name in names]


def _parse_row(columns: list[str], cells: list[str], location: str) -> PointPair:
    if any(cells[len(columns) :]):
        raise InputError(f"{location}: has more cells than the header")
    row = dict(zip(columns, cells + [""] * len(columns), strict=False))
    x1, y1, x2, y2 = (
        _parse_coordinate(row[column], f"{location}, {column}")
        for column in COORDINATE_COLUMNS
    )
    label = _parse_label(row, location)
    return PointPair(row["image"], (y1, x1), (y2, x2), label, location)


def _parse_label(row: dict[str, str], location: str) -> int:
    """Return the label of a row, which is `VESSEL` if there is no label column."""
    if "label" in row:
        name = row["label"].lower()
        if name not in LABELS_BY_NAME:
            raise InputError(
                f"{location}: the label is {name!r}; write vessel or background"
            )
        return LABELS_BY_NAME[name]
    for column, cell in row.items():
        if column != "image" and re.fullmatch("back.*|bg|non.?vessel", cell.lower()):
            raise InputError(
                f"{location}: the column {column!r} says {cell}; name that column label"
            )
    return VESSEL


def _parse_coordinate(cell: str, location: str) -> int:
    if re.fullmatch(r"([1-9]\d?,|[1-9]\.)\d{3}", cell):
        raise InputError(
            f"{location}: {cell} could be thousands or decimals; write a whole number"
        )
    try:
        return round(float(cell.replace(",", ".")))
    except ValueError, OverflowError:
        raise InputError(f"{location}: {cell!r} is not a number of pixels") from None
