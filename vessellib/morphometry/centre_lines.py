"""Length and width along the centre lines, vectorised over all segments.

Points are (row, column) pairs. The points of all segments are concatenated, and
`bounds` holds the indices of a segment's first and last point.
"""

from dataclasses import dataclass
from itertools import chain, pairwise
from statistics import median

import cv2
import numpy as np

from vessellib.image.filters import sample_bilinear
from vessellib.morphometry.graph import Segment, SkeletonGraph

BLOCK_SIZE = 2048  # points processed at a time, to bound the memory

# The other constants were set by hand.
SMOOTHING_SIGMA_PX = 2
SMOOTHING_RADIUS_PX = 8
MAX_TRIMMED_FRACTION = 0.25  # of a segment, at each tip
BRANCH_MARGIN_RADII = 1.5  # widths closer than this to a branch point are ignored

# A width is integrated over RAY_RADII * radius + RAY_MARGIN_PX on each side.
RAY_RADII = 1.2
RAY_MARGIN_PX = 2
RAY_SAMPLE_COUNT = 24
MIN_INSIDE_VALUE = 0.05  # a ray ends where the interpolated mask is lower
GOLDEN_RATIO_STEP = 0.618

TIP_DIRECTION_MARGIN_PX = 4  # a tip's direction is taken over its width plus this
TIP_SEARCH_RADII = 4
TIP_SEARCH_MARGIN_PX = 3
TIP_SEARCH_STEP_PX = 0.25
CORNER_SETBACK_RADII = 0.2  # the probes for a square end lie this far behind the tip
CORNER_OFFSET_RADII = 0.8  # and this far to each side
SQUARE_CORNER_SUM = 1.5  # the end is square if the two probes sum to at least this


@dataclass(frozen=True)
class SegmentDimensions:
    """The dimensions of S segments, and the M width samples that they rest on.

    Attributes
    ----------
    end_points : (S, 2, 2) ndarray
        The first and last point of each segment, with tips extended to the outline.
    lengths, chords, mean_widths : (S,) ndarray
        The chord of a loop is 0.
    sample_widths : (M,) ndarray
    sample_segment_indices : (M,) ndarray of int
        The segment of each sample, in ascending order.
    """

    end_points: np.ndarray
    lengths: np.ndarray
    chords: np.ndarray
    mean_widths: np.ndarray
    sample_widths: np.ndarray
    sample_segment_indices: np.ndarray


class CentreLines:
    """The smoothed centre lines of `graph`, which is the skeleton of `mask`."""

    def __init__(self, graph: SkeletonGraph, mask: np.ndarray) -> None:
        self._mask = mask.astype(np.float32)  # the fastest type to interpolate
        segments = graph.segments
        self._is_tip = np.array(
            [
                [
                    graph.get_degree(segment.start) == 1,
                    graph.get_degree(segment.end) == 1,
                ]
                for segment in segments
            ]
        )
        self._is_loop = np.array([segment.start == segment.end for segment in segments])

        paths = _trim_tips(segments, self._is_tip, graph.radii)
        point_counts = np.array([len(path) for path in paths])
        point_indices = np.fromiter(chain.from_iterable(paths), int)
        last = point_counts.cumsum() - 1
        self._bounds = np.column_stack([last - point_counts + 1, last])
        self._segment_indices = np.repeat(np.arange(len(paths)), point_counts)

        point_bounds = self._bounds.take(self._segment_indices, axis=0)
        radii = graph.radii[point_indices]
        self._points = smooth_lines(
            graph.points.take(point_indices, axis=0), self._bounds
        )
        self._tangents = compute_tangents(self._points, point_bounds)
        self._widths = measure_widths(
            self._mask, self._points, self._tangents, radii, point_bounds
        )
        self._trimmed_ends = self._points.take(self._bounds, axis=0)

        # Near a branch point, a normal runs into the other vessel.
        margins = np.where(self._is_tip, 0, BRANCH_MARGIN_RADII * radii[self._bounds])
        point_ends = self._trimmed_ends.take(self._segment_indices, axis=0)
        end_distances = _compute_norms(self._points[:, None] - point_ends)
        is_clear = end_distances > margins.take(self._segment_indices, axis=0)
        self._is_reliable = is_clear[:, 0] & is_clear[:, 1]

    def measure_segments(self, scale: np.ndarray) -> SegmentDimensions:
        """Measure every segment, where `scale` is the (height, width) of a pixel."""
        sample_widths, segment_indices = self._select_samples(self._scale_widths(scale))
        width_sums = np.bincount(segment_indices, sample_widths)
        mean_widths = width_sums / np.bincount(segment_indices)
        end_points = self._extend_tips(mean_widths, scale)

        steps = _compute_norms(np.diff(self._points, axis=0) * scale)
        steps[np.diff(self._segment_indices) != 0] = 0
        lengths = np.bincount(self._segment_indices[1:], steps)
        lengths += _compute_norms(end_points - self._trimmed_ends * scale).sum(axis=1)
        chords = _compute_norms(end_points[:, 1] - end_points[:, 0])
        chords[self._is_loop] = 0
        return SegmentDimensions(
            end_points, lengths, chords, mean_widths, sample_widths, segment_indices
        )

    def _scale_widths(self, scale: np.ndarray) -> np.ndarray:
        """Return the width at each point after scaling the axes by `scale`."""
        # Scaling multiplies the area of a strip by `scale.prod()` and its length by
        # `elongation`, so it multiplies its width by their ratio.
        tangent_norms = _compute_norms(self._tangents)
        elongation = np.divide(
            _compute_norms(self._tangents * scale),
            tangent_norms,
            out=np.ones_like(tangent_norms),
            where=tangent_norms > 0,
        )
        return self._widths * (scale.prod() / elongation)

    def _select_samples(self, widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the reliable `widths` and their segment indices.

        A segment without a reliable width is represented by its minimum width.
        """
        first = self._bounds[:, 0]
        is_unreliable = ~np.logical_or.reduceat(self._is_reliable, first)
        widths = widths.copy()
        widths[first[is_unreliable]] = np.minimum.reduceat(widths, first)[is_unreliable]
        is_selected = self._is_reliable.copy()
        is_selected[first[is_unreliable]] = True
        return widths[is_selected], self._segment_indices[is_selected]

    def _extend_tips(self, mean_widths: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """Return the scaled (S, 2, 2) end points, with each tip extended linearly."""
        first, last = self._bounds.T
        max_widths_px = mean_widths / scale.min()
        baseline = TIP_DIRECTION_MARGIN_PX + max_widths_px.round().astype(int)
        baseline = np.minimum(baseline, last - first)
        inner_indices = self._bounds + np.outer(baseline, [1, -1])
        end_points = self._trimmed_ends * scale
        directions = end_points - self._points.take(inner_indices, axis=0) * scale
        radii = np.column_stack([mean_widths, mean_widths]) / 2
        is_tip = self._is_tip
        end_points[is_tip] = locate_tips(
            self._mask, scale, end_points[is_tip], directions[is_tip], radii[is_tip]
        )
        return end_points


def _trim_tips(
    segments: list[Segment], is_tip: np.ndarray, radii: np.ndarray
) -> list[list[int]]:
    """Return each path without its tips, which thinning bends towards a corner."""
    radius_list = radii.tolist()
    paths = []
    for segment, (starts_at_tip, ends_at_tip) in zip(
        segments, is_tip.tolist(), strict=True
    ):
        if not (starts_at_tip or ends_at_tip):
            paths.append(segment.path)
            continue
        point_count = len(segment.path)
        radius = median(radius_list[point] for point in segment.path)
        trimmed_count = min(round(radius), int(MAX_TRIMMED_FRACTION * point_count))
        start = trimmed_count if starts_at_tip else 0
        stop = point_count - trimmed_count if ends_at_tip else point_count
        paths.append(segment.path[start:stop])
    return paths


def smooth_lines(points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Smooth (N, 2) `points` along the S lines whose (S, 2) `bounds` are given.

    This removes the pixel staircase, which adds up to 8% to a length. Each line is
    extended by point reflection in its ends, so that the ends do not move.
    """
    extended_counts = bounds[:, 1] - bounds[:, 0] + 1 + 2 * SMOOTHING_RADIUS_PX
    first, last = np.repeat(bounds, extended_counts, axis=0).T
    line_starts = np.repeat(extended_counts.cumsum() - extended_counts, extended_counts)
    position = np.arange(len(first)) - line_starts - SMOOTHING_RADIUS_PX

    # The extended line repeats every `period` points, displaced by `period_shift`.
    period = 2 * (last - first)
    last_points = points.take(last, axis=0)
    period_shift = 2 * (last_points - points.take(first, axis=0))
    period_count, phase = np.divmod(position, period)
    is_reflected = 2 * phase > period
    extended = points.take(first + np.minimum(phase, period - phase), axis=0)
    extended = np.where(is_reflected[:, None], 2 * last_points - extended, extended)
    extended += period_count[:, None] * period_shift

    kernel = cv2.getGaussianKernel(2 * SMOOTHING_RADIUS_PX + 1, SMOOTHING_SIGMA_PX)
    smoothed = [np.convolve(values, kernel.ravel(), "same") for values in extended.T]
    is_original = (position >= 0) & (position <= last - first)
    return np.column_stack(smoothed).compress(is_original, axis=0)


def compute_tangents(points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Return the central difference at each point, or a one-sided one at an end."""
    first, last = bounds.T
    indices = np.arange(len(points))
    previous = np.maximum(indices - 1, first)
    following = np.minimum(indices + 1, last)
    differences = points.take(following, axis=0) - points.take(previous, axis=0)
    return differences / (following - previous)[:, None]


def measure_widths(
    mask: np.ndarray,
    points: np.ndarray,
    tangents: np.ndarray,
    radii: np.ndarray,
    bounds: np.ndarray,
) -> np.ndarray:
    """Integrate `mask` along each point's normal, up to the outline on each side."""
    # Without jitter, all normals of a diagonal vessel would cross the staircase of
    # its outline at the same phase.
    position = np.arange(len(points)) - bounds[:, 0]
    jitter = GOLDEN_RATIO_STEP * position % 1 - 0.5
    origins = points + tangents * jitter[:, None]

    step_lengths = (RAY_RADII * radii + RAY_MARGIN_PX) / RAY_SAMPLE_COUNT
    steps = _normalise_vectors(tangents[:, ::-1] * [1, -1]) * step_lengths[:, None]
    sample_positions = np.outer(np.arange(RAY_SAMPLE_COUNT) + 0.5, [1, -1])
    # The axes of the rays are (coordinate, sample, side, point).
    step_counts = sample_positions.astype(np.float32)[:, :, None]
    origins = origins.T.astype(np.float32, order="C")[:, None, None]
    steps = steps.T.astype(np.float32, order="C")[:, None, None]
    sums = []
    for block in _split_into_blocks(len(points)):
        rays = origins[..., block] + step_counts * steps[..., block]
        values = sample_bilinear(mask, np.moveaxis(rays, 0, -1))
        is_inside = values >= MIN_INSIDE_VALUE
        for inner, outer in pairwise(is_inside):  # faster than `accumulate`
            outer &= inner
        sums.append((values * is_inside).sum(axis=(0, 1)))
    return np.concatenate(sums) * step_lengths


def locate_tips(
    mask: np.ndarray,
    scale: np.ndarray,
    origins: np.ndarray,
    directions: np.ndarray,
    radii: np.ndarray,
) -> np.ndarray:
    """Advance `origins` to the edge of a square end, or the centre of a round one.

    All coordinates and `radii` are in the units of `scale`, the size of a pixel.
    """
    directions = _normalise_vectors(directions)
    distances = np.zeros(len(origins))
    for block in _split_into_blocks(len(origins)):
        max_radii_px = np.minimum(radii[block] / scale.min(), max(mask.shape))
        limits = TIP_SEARCH_RADII * max_radii_px + TIP_SEARCH_MARGIN_PX
        steps = np.arange(TIP_SEARCH_STEP_PX / 2, limits.max(), TIP_SEARCH_STEP_PX)
        rays = origins[block] + steps[:, None, None] * directions[block]
        values = sample_bilinear(mask, rays / scale)
        values[steps[:, None] >= limits] = 0
        inside_counts = np.minimum.accumulate(values).sum(axis=0)
        distances[block] = inside_counts * TIP_SEARCH_STEP_PX

    # A round end lacks the two corners that a square end has.
    probe_distances = distances - CORNER_SETBACK_RADII * radii
    centres = origins + probe_distances[:, None] * directions
    offsets = directions[:, ::-1] * [1, -1] * (CORNER_OFFSET_RADII * radii[:, None])
    corner_sums = sample_bilinear(mask, (centres + offsets) / scale)
    corner_sums += sample_bilinear(mask, (centres - offsets) / scale)
    roundness = (SQUARE_CORNER_SUM - corner_sums).clip(0, 1)
    distances -= roundness * radii
    return origins + distances.clip(0)[:, None] * directions


def _compute_norms(vectors: np.ndarray) -> np.ndarray:
    """Return the Euclidean norms of (..., 2) `vectors`."""
    return np.hypot(vectors[..., 0], vectors[..., 1])


def _normalise_vectors(vectors: np.ndarray) -> np.ndarray:
    """Scale (N, 2) `vectors` to unit length. A zero vector stays zero."""
    return vectors / _compute_norms(vectors).clip(1e-9)[:, None]


def _split_into_blocks(count: int) -> list[slice]:
    """Return the slices that cover `count` items, `BLOCK_SIZE` at a time."""
    return [slice(start, start + BLOCK_SIZE) for start in range(0, count, BLOCK_SIZE)]
