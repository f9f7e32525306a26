from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from vessellib.morphometry.centre_lines import smooth_lines
from vessellib.morphometry.tracing import trace_paths


def list_adjacent_pairs(skeleton):
    points = np.argwhere(skeleton).tolist()
    pairs = []
    for (i, (y1, x1)), (j, (y2, x2)) in combinations(enumerate(points), 2):
        is_diagonal = y1 != y2 and x1 != x2
        has_corner = is_diagonal and (skeleton[y1, x2] or skeleton[y2, x1])
        if max(abs(y1 - y2), abs(x1 - x2)) == 1 and not has_corner:
            pairs.append((i, j))
    return pairs


@pytest.mark.parametrize("seed", range(20))
def test_paths_cover_each_edge_once_and_end_at_nodes(seed):
    skeleton = np.pad(np.random.default_rng(seed).random((12, 15)) < 0.35, 1)
    expected_edges = list_adjacent_pairs(skeleton)
    degrees = Counter(np.ravel(expected_edges).tolist())

    paths = trace_paths(np.argwhere(skeleton), skeleton.shape[1])

    edges = [tuple(sorted(edge)) for path in paths for edge in pairwise(path)]
    assert sorted(edges) == expected_edges
    for first, *inner, last in paths:
        assert all(degrees[point] == 2 for point in inner)
        assert first == last or 2 not in (degrees[first], degrees[last])


def test_isolated_loops_are_traced_once():
    ring = np.pad(np.pad([[False]], 1, constant_values=True), 1)
    skeleton = np.hstack([ring, ring])
    paths = trace_paths(np.argwhere(skeleton), skeleton.shape[1])
    assert [len(path) for path in paths] == [9, 9]
    assert all(path[0] == path[-1] for path in paths)


def test_smoothing_matches_scipy_on_point_reflected_lines():
    rng = np.random.default_rng(0)
    lines = [rng.integers(50, size=(count, 2)) for count in (2, 30, 3, 5, 9)]
    last = np.cumsum([len(line) for line in lines]) - 1
    bounds = np.column_stack([[0, *last[:-1] + 1], last])
    expected = []
    for line in lines:
        extended = np.pad(line * 1.0, [(8, 8), (0, 0)], "reflect", reflect_type="odd")
        expected.append(gaussian_filter1d(extended, 2, axis=0)[8:-8])
    smoothed = smooth_lines(np.concatenate(lines), bounds)
    np.testing.assert_allclose(smoothed, np.concatenate(expected), atol=1e-9)
