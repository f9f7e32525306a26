import numpy as np
from scipy.sparse.csgraph import dijkstra
from skimage.graph import MCP_Geometric
from skimage.morphology import skeletonize

import vessellib as vl
from vessellib.scribbles.clicks import ClickSampler

NO_POINTS = np.empty((0, 2), int)


def test_distances_along_the_skeleton_match_scikit_image():
    skeleton = skeletonize(vl.phantom(size=128).mask)
    sampler = ClickSampler(skeleton)
    graph = MCP_Geometric(np.where(skeleton, 1.0, -1.0))  # a negative cost is a wall
    expected = graph.find_costs([sampler.points[50]])[0][skeleton]
    np.testing.assert_allclose(dijkstra(sampler.graph, indices=50), expected)


def test_clicks_lie_on_one_line_at_the_set_distance():
    skeleton = np.zeros((200, 200), bool)
    skeleton[[50, 150]] = True
    sampler = ClickSampler(skeleton)
    rng = np.random.default_rng(0)
    for _ in range(50):
        start, end = sampler.sample_pair(NO_POINTS, rng)
        assert abs(start[0] - end[0]) <= 2
        # From 0.2 to 0.45 of the side, with a tolerance of 10% + 1 and two errors of 1.
        assert 40 - 7 <= abs(start[1] - end[1]) <= 90 + 12


def test_clicks_avoid_a_traced_line():
    skeleton = np.zeros((200, 200), bool)
    skeleton[50] = True
    traced_points = np.argwhere(skeleton)
    skeleton[150] = True
    sampler = ClickSampler(skeleton)
    rng = np.random.default_rng(0)
    rows = [sampler.sample_pair(traced_points, rng)[0][0] for _ in range(50)]
    assert min(rows) >= 149
