"""The clicks of the simulated annotator: pairs of points on one vessel."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from vessellib.image.filters import find_pixels
from vessellib.scribbles.paths import Point

NEIGHBOUR_DISTANCE_PX = 1.5  # includes the diagonal neighbours, at sqrt(2)

# Set by hand. An image's side is the square root of its area.
PATH_LENGTH_RANGE = (0.2, 0.45)  # between two clicks, as fractions of the side
PATH_LENGTH_TOLERANCE = 0.1
MAX_NOVELTY_DISTANCE = 1 / 8  # of the side; clicks farther from any line are equal
MIN_NOVELTY = 1e-3


class ClickSampler:
    """Random pairs of clicks on a skeleton, at a set distance along it.

    Parameters
    ----------
    skeleton : (H, W) ndarray of bool
        The vessels' centre lines. It must not be empty.
    """

    def __init__(self, skeleton: np.ndarray) -> None:
        self.shape = skeleton.shape
        self.side = np.sqrt(skeleton.size)
        self.points = find_pixels(skeleton)
        tree = KDTree(self.points)
        step_lengths = tree.sparse_distance_matrix(
            tree, NEIGHBOUR_DISTANCE_PX, output_type="coo_array"
        )
        self.graph = csr_array(step_lengths)

    def sample_pair(
        self, traced_points: np.ndarray, rng: np.random.Generator
    ) -> tuple[Point, Point]:
        """Sample two clicks on one vessel, each with an error of up to one pixel.

        Parameters
        ----------
        traced_points : (N, 2) ndarray of int
            The pixels of the earlier lines. Clicks far from them are more probable.
        rng : numpy.random.Generator

        Returns
        -------
        start, end : (row, column)
        """
        novelty = self._compute_novelty(traced_points)
        start_index = rng.choice(len(self.points), p=novelty / novelty.sum())

        path_lengths = dijkstra(self.graph, indices=start_index)
        max_length = path_lengths[np.isfinite(path_lengths)].max()
        target_length = min(rng.uniform(*PATH_LENGTH_RANGE) * self.side, max_length)
        tolerance = PATH_LENGTH_TOLERANCE * target_length + 1
        is_candidate = np.abs(path_lengths - target_length) <= tolerance
        weights = np.where(is_candidate, novelty, 0)
        end_index = rng.choice(len(self.points), p=weights / weights.sum())

        clicks = self.points[[start_index, end_index]] + rng.integers(-1, 2, (2, 2))
        clicks = clicks.clip(0, np.array(self.shape) - 1)
        return tuple(clicks[0]), tuple(clicks[1])

    def _compute_novelty(self, traced_points: np.ndarray) -> np.ndarray:
        """Return each point's weight, which grows with its distance from any line."""
        max_distance = MAX_NOVELTY_DISTANCE * self.side
        tree = KDTree(traced_points)
        distances, _ = tree.query(self.points, distance_upper_bound=max_distance)
        return np.minimum(distances, max_distance) ** 2 + MIN_NOVELTY
