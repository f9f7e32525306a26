"""The skeleton of a mask as a graph of segments, without the artefacts of thinning."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from vessellib.morphometry.thinning import find_skeleton_points
from vessellib.morphometry.tracing import trace_paths

# All constants in this module were set by hand.
MIN_SPUR_RADIUS_PX = 2  # a thinner vessel is pruned as if it had this radius
MAX_CROSSING_LENGTH_IN_WIDTHS = 7
MAX_CROSSING_BEND_DEGREES = 20
# An arm's direction is taken over DIRECTION_WIDTHS * width + DIRECTION_MARGIN_PX
# points, of which the first quarter is skipped.
DIRECTION_WIDTHS = 4
DIRECTION_MARGIN_PX = 4


@dataclass(eq=False)
class Segment:
    """A `path` of point indices from node `start` to node `end`, equal in a loop."""

    start: int
    end: int
    path: list[int]

    def orient_from(self, node: int) -> Segment:
        """Return this segment, reversed if necessary so that it starts at `node`."""
        if self.start == node:
            return self
        return Segment(self.end, self.start, self.path[::-1])


class SkeletonGraph:
    """The skeleton of a mask, split into segments at branch points and end points.

    Parameters
    ----------
    mask : (H, W) ndarray of bool
        Its border pixels must be background.
    distance : (H, W) ndarray of float
        The distance of each pixel from the background.

    Attributes
    ----------
    points : (N, 2) ndarray of int
        The (row, column) of each skeleton pixel. A node is an index into this array.
    radii : (N,) ndarray of float
        The vessel radius at each point.
    segments_at : dict of int to list of Segment
        The segments incident to each node. A loop is listed twice.
    """

    def __init__(self, mask: np.ndarray, distance: np.ndarray) -> None:
        self.points = find_skeleton_points(mask)
        rows, columns = self.points.T
        self.radii = distance[rows, columns] - 0.5
        self._coordinates = list(zip(rows.tolist(), columns.tolist(), strict=True))
        self.segments_at: dict[int, list[Segment]] = defaultdict(list)
        for path in trace_paths(self.points, mask.shape[1]):
            self._add_segment(Segment(path[0], path[-1], path))

        while self._prune_spurs():
            self._join_segments()
        self._merge_branch_points()
        self._join_segments()
        for link in self.segments:
            if link in self.segments_at[link.start]:  # unless a merge has removed it
                self._merge_shallow_crossing(link)

    @property
    def segments(self) -> list[Segment]:
        """Every segment, once."""
        incidences = self.segments_at.values()
        segments = (segment for incident in incidences for segment in incident)
        return list(dict.fromkeys(segments))

    def get_degree(self, node: int) -> int:
        """Return the number of segment ends at `node`."""
        return len(self.segments_at[node])

    def _prune_spurs(self) -> bool:
        """Remove dead ends that protrude by less than about their parent's radius.

        Return whether any was removed.
        """
        max_point_count = 2 * self.radii.max(initial=MIN_SPUR_RADIUS_PX) + 2
        spurs = []
        for tip, incident in self.segments_at.items():
            if len(incident) != 1 or len(incident[0].path) > max_point_count:
                continue
            segment = incident[0]
            base = segment.orient_from(tip).end
            if self.get_degree(base) <= 2:
                continue
            length = self._measure_length(segment)
            protrusion = length + self.radii[tip] - self.radii[base]
            min_protrusion = max(self.radii[base], MIN_SPUR_RADIUS_PX) + 1
            if protrusion < min_protrusion:
                spurs.append(segment)
        for segment in spurs:
            self._remove_segment(segment)
        return bool(spurs)

    def _merge_branch_points(self) -> None:
        """Merge branch points whose discs overlap, since thinning splits crossings."""
        max_point_count = 2 * self.radii.max(initial=0) + 3
        links = [link for link in self.segments if len(link.path) < max_point_count]
        for link in sorted(links, key=self._measure_length):
            if min(self.get_degree(link.start), self.get_degree(link.end)) <= 2:
                continue
            if self._measure_length(link) < self._get_width(link):
                self._remove_segment(link)
                if link.start != link.end:
                    self._move_segments(source=link.end, target=link.start)

    def _move_segments(self, source: int, target: int) -> None:
        """Reattach every segment at node `source` to node `target`."""
        for segment in self.segments_at.pop(source):
            if segment.start == source:
                segment.start = target
            if segment.end == source:
                segment.end = target
            self.segments_at[target].append(segment)

    def _merge_shallow_crossing(self, link: Segment) -> None:
        """Merge the two ends of `link` if it is the overlap of two crossing vessels."""
        start_arms = [arm for arm in self.segments_at[link.start] if arm is not link]
        end_arms = [arm for arm in self.segments_at[link.end] if arm is not link]
        if not self._is_shallow_crossing(link, start_arms, end_arms):
            return
        self._remove_segment(link)
        for arm in end_arms:
            self._remove_segment(arm)
            outward = arm.orient_from(link.end)
            path = link.path + outward.path[1:]
            self._add_segment(Segment(link.start, outward.end, path))

    def _is_shallow_crossing(
        self, link: Segment, start_arms: list[Segment], end_arms: list[Segment]
    ) -> bool:
        """Return whether two vessels overlap along `link` and continue straight."""
        if len(start_arms) != 2 or len(end_arms) != 2:
            return False
        if len({*start_arms, *end_arms}) != 4:
            return False
        width = self._get_width(link)
        if len(link.path) > MAX_CROSSING_LENGTH_IN_WIDTHS * width:
            return False

        a1, a2 = (self._compute_direction(arm, link.start, width) for arm in start_arms)
        b1, b2 = (self._compute_direction(arm, link.end, width) for arm in end_arms)
        # The cosine of the larger bend, in the better of the two pairings of the arms.
        straightness = max(
            min(_compute_bend_cosine(a1, b1), _compute_bend_cosine(a2, b2)),
            min(_compute_bend_cosine(a1, b2), _compute_bend_cosine(a2, b1)),
        )
        if straightness <= math.cos(math.radians(MAX_CROSSING_BEND_DEGREES)):
            return False
        # Vessels that cross at an angle overlap for width / sin(angle / 2).
        half_angle_sine = (math.dist(a1, a2) + math.dist(b1, b2)) / 4
        return self._measure_length(link) * half_angle_sine < width

    def _compute_direction(
        self, arm: Segment, node: int, width: float
    ) -> tuple[float, float]:
        """Return the unit vector along which `arm` leaves `node`."""
        point_count = round(DIRECTION_WIDTHS * width) + DIRECTION_MARGIN_PX
        path = arm.orient_from(node).path[:point_count]
        near = self._coordinates[path[len(path) // 4]]
        far = self._coordinates[path[-1]]
        distance = math.dist(near, far)
        if distance == 0:
            return 1.0, 0.0
        return (far[0] - near[0]) / distance, (far[1] - near[1]) / distance

    def _join_segments(self) -> None:
        """Join the two segments at every node of degree 2."""
        for node in list(self.segments_at):
            if self.get_degree(node) != 2:
                continue
            first, second = self.segments_at[node]
            if first is second:  # a loop
                continue
            self._remove_segment(first)
            self._remove_segment(second)
            first = first.orient_from(node)
            second = second.orient_from(node)
            path = first.path[::-1] + second.path[1:]
            self._add_segment(Segment(first.end, second.end, path))

    def _get_width(self, link: Segment) -> float:
        """Return the mean of the vessel's widths at the two nodes of `link`."""
        return self.radii[link.start] + self.radii[link.end] + 1

    def _measure_length(self, segment: Segment) -> float:
        """Return the length of the unsmoothed path of `segment`."""
        coordinates = [self._coordinates[point] for point in segment.path]
        return sum(map(math.dist, coordinates[:-1], coordinates[1:], strict=True))

    def _add_segment(self, segment: Segment) -> None:
        self.segments_at[segment.start].append(segment)
        self.segments_at[segment.end].append(segment)

    def _remove_segment(self, segment: Segment) -> None:
        self.segments_at[segment.start].remove(segment)
        self.segments_at[segment.end].remove(segment)


def _compute_bend_cosine(a: tuple[float, float], b: tuple[float, float]) -> float:
    """Return the cosine of the bend between two outward unit vectors: 1 if opposite."""
    return -(a[0] * b[0] + a[1] * b[1])
