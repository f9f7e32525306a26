"""CSV files that a spreadsheet opens without running a cell as a formula."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Row = dict[str, Any]

DECIMAL_PLACES = 6
# Matches at the start of a text that a spreadsheet evaluates, but for a number.
FORMULA_PATTERN = r"(?= *[=+\-@\t\r])(?!-[\d.]+(e-\d+)?$)"
ESCAPED_FORMULA = re.compile(f"^'{FORMULA_PATTERN}")
# Python decodes each invalid byte of a file name to a surrogate, which UTF-8 excludes.
ESCAPED_SURROGATE = re.compile(r"\\u(dc[89a-f][0-9a-f])")


def encode_csv(rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = ()) -> bytes:
    """Return a CSV file with `columns`, then any other keys of `rows`.

    NaN becomes an empty cell, and a formula gets a leading apostrophe.
    """
    all_columns = dict.fromkeys(columns)
    for row in rows:
        all_columns.update(dict.fromkeys(row))
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(all_columns), lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({name: _format_cell(value) for name, value in row.items()})
    text = buffer.getvalue()
    # Excel decodes a file as UTF-8 only if it starts with a byte order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "backslashreplace")


def read_csv(path: Path) -> list[Row]:
    """Return the rows of a CSV file as strings, or no rows if it does not exist."""
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return [
            {name: _parse_cell(cell) for name, cell in row.items() if name}
            for row in csv.DictReader(file, restval="")
        ]


def _parse_cell(cell: str) -> str:
    """Undo the escapes of `encode_csv`."""
    cell = ESCAPED_FORMULA.sub("", cell)
    return ESCAPED_SURROGATE.sub(lambda match: chr(int(match[1], 16)), cell)


def _format_cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else round(value, DECIMAL_PLACES)
    if isinstance(value, str) and re.match(FORMULA_PATTERN, value):
        return f"'{value}"
    return value
