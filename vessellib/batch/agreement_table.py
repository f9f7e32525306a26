"""The agreement of each measurement between predicted and ground-truth masks."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from vessellib.agreement import compute_agreement
from vessellib.batch.groups import NO_GROUP_LABEL, split_by_group
from vessellib.io.tables import Row
from vessellib.morphometry import measure

COMPARED_MEASUREMENTS = (
    "area_px",
    "density",
    "length_px",
    "segments",
    "branch_points",
    "end_points",
    "mean_width_px",
    "calibre_px",
    "tortuosity",
    "fractal_dimension",
)
LINE_FORMAT = "{:<18} {:>6} {:>10} {:>10} {:>10}"


def measure_pair(
    prediction: np.ndarray, truth: np.ndarray, fov: np.ndarray | None
) -> Row:
    """Return the cells `predicted_NAME` and `truth_NAME` of each measurement."""
    predicted_values = measure(prediction, fov=fov)
    truth_values = measure(truth, fov=fov)
    cells = {}
    for name in COMPARED_MEASUREMENTS:
        cells[f"predicted_{name}"] = predicted_values[name]
        cells[f"truth_{name}"] = truth_values[name]
    return cells


def build_agreement_rows(image_rows: Sequence[Row]) -> list[Row]:
    """Return a row per measurement for all images (group None), then for each group."""
    rows = []
    groups = [(None, image_rows), *split_by_group(image_rows).items()]
    for group, group_rows in groups:
        for name in COMPARED_MEASUREMENTS:
            agreement = compute_agreement(
                [row[f"predicted_{name}"] for row in group_rows],
                [row[f"truth_{name}"] for row in group_rows],
            )
            rows.append({"group": group, "measurement": name, **vars(agreement)})
    return rows


def format_agreement_rows(rows: Sequence[Row]) -> str:
    """Return the rows of `build_agreement_rows` as text, with a table per group."""
    header = LINE_FORMAT.format("measurement", "images", "bias", "r", "ICC(2,1)")
    tables = []
    for group, group_rows in groupby(rows, key=lambda row: row["group"]):
        title = "all images" if group is None else f"group {group or NO_GROUP_LABEL}"
        lines = [f"agreement in {title}", header, *map(_format_line, group_rows)]
        tables.append("\n".join(lines))
    return "\n\n".join(tables)


def _format_line(row: Row) -> str:
    return LINE_FORMAT.format(
        row["measurement"],
        row["count"],
        _format_statistic(row["relative_bias"], "+z.1%"),
        _format_statistic(row["correlation"], "z.3f"),
        _format_statistic(row["icc"], "z.3f"),
    )


def _format_statistic(value: float, specification: str) -> str:
    return "undefined" if math.isnan(value) else format(value, specification)
