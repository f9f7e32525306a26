import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.graph import route_through_array

from vessellib import InputError
from vessellib.scribbles.paths import PathFinder, compute_path_cost

POINTS = st.tuples(st.integers(0, 24), st.integers(0, 29))


@given(st.integers(0, 10**6), POINTS, POINTS)
def test_path_cost_matches_scikit_image(seed, start, end):
    cost = np.random.default_rng(seed).uniform(0.01, 1, (25, 30))
    path = PathFinder(cost).find_path(start, end)
    assert tuple(path[0]) == start
    assert tuple(path[-1]) == end
    cell_costs = cost[*path.T]
    step_lengths = np.hypot(*np.diff(path, axis=0).T)
    total = ((cell_costs[1:] + cell_costs[:-1]) / 2 * step_lengths).sum()
    assert total == pytest.approx(route_through_array(cost, start, end)[1])


def test_path_on_coarser_grid_is_connected():
    path = PathFinder(np.ones((20, 30)), (70, 105)).find_path((3, 4), (66, 90))
    assert path[[0, -1]].tolist() == [[3, 4], [66, 90]]
    assert np.abs(np.diff(path, axis=0)).max() == 1


def test_path_follows_curved_vessel():
    radius = np.hypot(*np.indices((200, 200)) - 100)
    image = np.random.default_rng(0).normal(150, 2, radius.shape)
    image[np.abs(radius - 60) < 2] -= 50
    path = PathFinder(compute_path_cost(image)).find_path((100, 40), (40, 100))
    assert np.abs(radius[*path.T] - 60).max() < 2


@pytest.mark.parametrize("point", [(-1, 3), (20, 3), (3, 30)])
def test_point_outside_image_raises_error(point):
    with pytest.raises(InputError, match=f"x = {point[1]}, y = {point[0]}"):
        PathFinder(np.ones((20, 30))).find_path((0, 0), point)
