"""A box plot of one measurement by group, with a dot per image, as HTML and SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

# In the units of the SVG's viewBox, which are about one CSS pixel. All set by hand.
CHART_WIDTH = 320
MARGIN = 32  # beside the axis, for half of a tick label
BOX_HEIGHT = 24
AXIS_HEIGHT = 22
TICK_LENGTH = 5
MAX_TICK_INTERVALS = 4  # so that labels of seven digits do not overlap
DOT_OFFSETS = (0, -4, 4, -8, 8, -2, 2, -6, 6)  # vertical, to separate equal values

CHART_STYLE = """
svg { display: block; font-size: 12px }
svg path { fill: none; stroke: #222 }
svg .box { fill: #e6eef4; stroke: #667 }
svg .grid { stroke: #ddd }
svg .median { stroke-width: 2 }
svg .ok, svg .check { stroke-width: 5; stroke-linecap: round; opacity: 0.75 }
svg .ok { stroke: #0072b2 }
svg .check { stroke: #d55e00 }
.chart { max-width: 28rem; margin-bottom: 1rem }
.chart p { margin: 0.4rem 0 0; font-size: 13px }
.chart figcaption { text-align: center; font-weight: 600 }
"""


@dataclass(frozen=True)
class Point:
    """One image's value, and the kind of its status: "ok" or "check"."""

    value: float
    status_kind: str


def render_chart(axis_label: str, groups: Mapping[str, Sequence[Point]]) -> str:
    """Return a box for each group above their common axis, or "" without points."""
    values = [point.value for points in groups.values() for point in points]
    if not values:
        return ""
    ticks = choose_ticks(min(values), max(values))
    boxes = [_render_group(name, points, ticks) for name, points in groups.items()]
    return (
        f'<figure class="chart">{"".join(boxes)}{_render_axis(ticks)}'
        f"<figcaption>{escape(axis_label)}</figcaption></figure>"
    )


def choose_ticks(minimum: float, maximum: float) -> list[float]:
    """Return ticks that span the range, 1, 2 or 5 times a power of ten apart."""
    if math.isclose(minimum, maximum, rel_tol=1e-4):
        padding = abs(maximum) / 10 or 1
        minimum = max(0, minimum - padding)  # no measurement is negative
        maximum += padding
    min_step = (maximum - minimum) / MAX_TICK_INTERVALS
    magnitude = 10.0 ** math.floor(math.log10(min_step))
    for factor in (1, 2, 5, 10, 20):
        step = factor * magnitude
        first_index = math.floor(minimum / step)
        last_index = math.ceil(maximum / step)
        if last_index - first_index <= MAX_TICK_INTERVALS:
            break
    return [index * step for index in range(first_index, last_index + 1)]


def format_number(value: float) -> str:
    """Return four significant digits or a whole number, or "" for NaN."""
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _render_group(name: str, points: Sequence[Point], ticks: Sequence[float]) -> str:
    """Return the label of a group, and its quartiles and dots."""
    if not points:
        return f"<p>{escape(name)}: n = 0</p>"
    quartiles = np.percentile([point.value for point in points], [25, 50, 75])
    left, median, right = (_convert_to_x(value, ticks) for value in quartiles)
    grid = "".join(f"M{_convert_to_x(tick, ticks)} 0v{BOX_HEIGHT}" for tick in ticks)
    dots = {"ok": "", "check": ""}
    for index, point in enumerate(points):
        y = BOX_HEIGHT // 2 + DOT_OFFSETS[index % len(DOT_OFFSETS)]
        dots[point.status_kind] += f"M{_convert_to_x(point.value, ticks)} {y}h0"
    paths = {
        "grid": grid,
        "box": f"M{left} 1H{right}V{BOX_HEIGHT - 1}H{left}Z",
        **dots,
        "median": f"M{median} 0v{BOX_HEIGHT}",
    }
    shapes = [f'<path class="{kind}" d="{data}"/>' for kind, data in paths.items()]
    label = f"{name}: n = {len(points)}, median {format_number(quartiles[1])}"
    return f"<p>{escape(label)}</p>{_render_svg(shapes, BOX_HEIGHT)}"


def _render_axis(ticks: Sequence[float]) -> str:
    shapes = [f'<path d="M{MARGIN} 1H{CHART_WIDTH - MARGIN}"/>']
    for tick in ticks:
        x = _convert_to_x(tick, ticks)
        shapes.append(f'<path d="M{x} 1v{TICK_LENGTH}"/>')
        shapes.append(
            f'<text x="{x}" y="{AXIS_HEIGHT - 3}" text-anchor="middle">'
            f"{tick:,.10g}</text>"
        )
    return _render_svg(shapes, AXIS_HEIGHT)


def _render_svg(shapes: Sequence[str], height: int) -> str:
    return f'<svg viewBox="0 0 {CHART_WIDTH} {height}">{"".join(shapes)}</svg>'


def _convert_to_x(value: float, ticks: Sequence[float]) -> float:
    fraction = (value - ticks[0]) / (ticks[-1] - ticks[0])
    return round(MARGIN + fraction * (CHART_WIDTH - 2 * MARGIN), 1)
