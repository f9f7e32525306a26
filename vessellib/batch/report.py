"""report.html: a study's results in one file, without scripts or requests."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import quote

import numpy as np

from vessellib import __version__
from vessellib.batch.charts import CHART_STYLE, Point, format_number, render_chart
from vessellib.batch.groups import NO_GROUP_LABEL, split_by_group
from vessellib.batch.parallel import map_in_parallel
from vessellib.batch.status import get_status_kind
from vessellib.batch.thumbnails import read_thumbnail
from vessellib.io.tables import DECIMAL_PLACES, Row

MAX_THUMBNAILS = 200  # set by hand, for a page of about 2 MB

# Each reported column with its label. "_px" stands for "_um" too.
MEASUREMENT_LABELS = {
    "density": "Density (fraction of area)",
    "calibre_px": "Calibre (px)",
    "mean_width_px": "Mean width (px)",
    "length_px": "Total length (px)",
    "branch_points": "Branch points (count)",
    "tortuosity": "Tortuosity (length / chord)",
    "fractal_dimension": "Fractal dimension (unitless)",
}

PAGE = Template("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Segmentation report</title>
<link rel="icon" href="data:,">
<style>
body { font: 15px/1.4 system-ui, sans-serif; max-width: 80rem; margin: auto }
body { padding: 1rem; overflow-wrap: break-word }
section { display: grid; gap: 1rem }
section { grid-template-columns: repeat(auto-fill, minmax(160px, 1fr)) }
section.charts { grid-template-columns: repeat(auto-fill, minmax(280px, 1fr)) }
figure { margin: 0; overflow-wrap: anywhere }
img { width: 100%; aspect-ratio: 1; object-fit: contain; background: #000 }
b { display: block; color: #a33d00 }
.table { overflow: auto; max-height: 80vh }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 0.25rem 0.6rem; border-bottom: 1px solid #ddd; text-align: right }
th { position: sticky; top: 0; background: #fff; vertical-align: bottom }
tr > :first-child { text-align: left; min-width: 8rem; overflow-wrap: anywhere }
@media print { .table { max-height: none; overflow: visible } }
$chart_style
</style>
<h1>Segmentation report</h1>
<p>Written on $date by vessellib $version.
All values are in <a href="summary.csv">summary.csv</a>.</p>
<ul>$models</ul>
<p>$counts.</p>
$group_table
$error_section
$check_section
$chart_section
$image_table
$ok_section
</html>
""")
CHART_SECTION = Template("""<h2>Measurements</h2>
<p>Each dot is an image. Those to check are orange, and are included in the median
(the line) and the quartiles (the box). Values in pixels are comparable only between
images of the same resolution.</p>
<section class="charts">$charts</section>""")


@dataclass(frozen=True)
class _Measurement:
    """A column of summary.csv, as the report shows it."""

    column: str
    label: str
    superseding_column: str = ""

    def get_value(self, row: Row) -> float:
        """Return the value of `row`, or NaN if it has one in `superseding_column`."""
        if math.isfinite(_parse_number(row, self.superseding_column)):
            return math.nan
        return _parse_number(row, self.column)


def render_report(
    rows: Sequence[Row],
    overlay_paths: Mapping[str, Path],
    cached_thumbnails: Mapping[str, str],
) -> bytes:
    """Return the page: failed images, those to check, measurements, then the others.

    Both mappings are keyed by the `mask` cell. A thumbnail that is not cached is made
    from its overlay file.
    """
    error_rows = [row for row in rows if get_status_kind(row) == "error"]
    check_rows = [row for row in rows if get_status_kind(row) == "check"]
    ok_rows = [row for row in rows if get_status_kind(row) == "ok"]
    check_rows.sort(key=lambda row: np.nan_to_num(_parse_number(row, "confidence")))
    measured_rows = [row for row in rows if get_status_kind(row) in ("ok", "check")]
    measurements = _select_measurements(measured_rows)

    def render_figure(row: Row) -> str:
        mask_name = row.get("mask", "")
        thumbnail = cached_thumbnails.get(mask_name, "")
        if mask_name in overlay_paths and not thumbnail:
            thumbnail = read_thumbnail(overlay_paths[mask_name])
        return _render_figure(row, thumbnail, overlay_paths)

    def render_section(title: str, section_rows: list[Row], max_count: int) -> str:
        figures = list(map_in_parallel(render_figure, section_rows[:max_count]))
        return _render_section(title, figures, len(section_rows))

    max_ok_count = max(0, MAX_THUMBNAILS - len(check_rows))
    page = PAGE.substitute(
        chart_style=CHART_STYLE,
        date=datetime.now().astimezone().date().isoformat(),
        version=__version__,
        models=_render_models(measured_rows),
        counts=(
            f"{len(ok_rows)} ok, {len(check_rows)} to check, {len(error_rows)} failed"
        ),
        group_table=_render_group_table(rows),
        error_section=render_section("Failed", error_rows, len(error_rows)),
        check_section=render_section("To check", check_rows, MAX_THUMBNAILS),
        chart_section=_render_charts(measured_rows, measurements),
        image_table=_render_image_table(measured_rows, measurements, overlay_paths),
        ok_section=render_section("Ok", ok_rows, max_ok_count),
    )
    return page.encode(errors="replace")


def _select_measurements(rows: Sequence[Row]) -> list[_Measurement]:
    """Return the measurements that have a value, in µm where the spacing is known."""
    measurements = []
    for column, label in MEASUREMENT_LABELS.items():
        um_column = ""
        if column.endswith("_px"):
            um_column = column.replace("_px", "_um")
            measurements.append(_Measurement(um_column, label.replace("(px)", "(µm)")))
        measurements.append(_Measurement(column, label, um_column))
    return [
        measurement
        for measurement in measurements
        if any(math.isfinite(measurement.get_value(row)) for row in rows)
    ]


def _render_models(rows: Sequence[Row]) -> str:
    """Return a list item for each combination of model and version."""
    columns = ("model", "model_checksum", "version")
    counts = Counter(
        tuple(row.get(column) or "not recorded" for column in columns) for row in rows
    )
    items = []
    for (model, checksum, version), count in counts.items():
        text = f"Model {model} ({checksum}), vessellib {version}: {count} mask(s)"
        items.append(f"<li>{escape(text)}</li>")
    return "".join(items)


def _render_group_table(rows: Sequence[Row]) -> str:
    """Return the number of images of each status in each group."""
    table_rows = []
    for group, group_rows in split_by_group(rows).items():
        counts = Counter(map(get_status_kind, group_rows))
        cells = [str(counts[kind]) for kind in ("ok", "check", "error")]
        table_rows.append([escape(group or NO_GROUP_LABEL), *cells])
    return _render_table(["Group", "Ok", "To check", "Failed"], table_rows)


def _render_charts(rows: Sequence[Row], measurements: Sequence[_Measurement]) -> str:
    rows_by_group = split_by_group(rows) or {"All images": list(rows)}
    charts = []
    for measurement in measurements:
        points = {
            group or NO_GROUP_LABEL: _collect_points(group_rows, measurement)
            for group, group_rows in rows_by_group.items()
        }
        charts.append(render_chart(measurement.label, points))
    return CHART_SECTION.substitute(charts="\n".join(charts)) if charts else ""


def _collect_points(rows: Sequence[Row], measurement: _Measurement) -> list[Point]:
    points = [Point(measurement.get_value(row), get_status_kind(row)) for row in rows]
    return [point for point in points if math.isfinite(point.value)]


def _render_image_table(
    rows: Sequence[Row],
    measurements: Sequence[_Measurement],
    overlay_paths: Mapping[str, Path],
) -> str:
    """Return a table with the status and the measurements of every image."""
    if not rows:
        return ""
    table_rows = []
    for row in rows:
        status = "ok" if get_status_kind(row) == "ok" else "<b>check</b>"
        cells = [format_number(column.get_value(row)) for column in measurements]
        table_rows.append([_render_name(row, overlay_paths), status, *cells])
    headers = ["Image", "Status", *(column.label for column in measurements)]
    caption = f"<p>The table has {len(rows)} row(s), and scrolls.</p>"
    return f"<h2>Each image</h2>\n{caption}{_render_table(headers, table_rows)}"


def _render_table(headers: Sequence[str], rows: Sequence[Iterable[str]]) -> str:
    """Return a scrollable table of HTML cells, or "" if there are no `rows`."""
    if not rows:
        return ""
    lines = ["".join(f"<th>{header}</th>" for header in headers)]
    lines += ["".join(f"<td>{cell}</td>" for cell in row) for row in rows]
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="table" tabindex="0"><table>{body}</table></div>'


def _render_section(title: str, figures: Sequence[str], row_count: int) -> str:
    if row_count == 0:
        return ""
    html = f"<h2>{title}</h2>\n<section>{'\n'.join(figures)}</section>"
    if row_count > len(figures):
        html += f"<p>And {row_count - len(figures)} more, in summary.csv.</p>"
    return html


def _render_figure(row: Row, thumbnail: str, overlay_paths: Mapping[str, Path]) -> str:
    caption = _render_name(row, overlay_paths)
    if row["status"] != "ok":
        caption += f"<b>{escape(row['status'])}</b>"
    image = ""
    if thumbnail:
        image = f'<img alt="" src="data:image/jpeg;base64,{thumbnail}">'
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"


def _render_name(row: Row, overlay_paths: Mapping[str, Path]) -> str:
    """Return the file name and frame of `row`, linked to its overlay if it has one."""
    name = escape(str(row.get("file")))
    if row.get("frame"):
        name += escape(f", frame {row['frame']}")
    mask_name = row.get("mask", "")
    if mask_name not in overlay_paths:
        return name
    link = Path(mask_name).with_name(overlay_paths[mask_name].name).as_posix()
    return f'<a href="./{quote(link, errors="replace")}">{name}</a>'


def _parse_number(row: Row, column: str) -> float:
    """Return a cell as summary.csv stores it, or NaN if it holds no number."""
    try:
        return round(float(row.get(column, "")), DECIMAL_PLACES)
    except ValueError:
        return math.nan
