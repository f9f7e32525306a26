import numpy as np
import pytest

from vessellib.image.skeletons import (
    estimate_normals,
    find_neighbour_pairs,
    label_branches,
)


def test_crossing_has_four_branches_without_shared_neighbours(draw_bar):
    branches = label_branches(draw_bar(3, 0, 60)[0] | draw_bar(3, 90, 60)[0])
    points, owners, neighbours = find_neighbour_pairs(branches, 7)
    assert branches.max() == 4
    assert np.abs(points[owners] - points[neighbours]).max() == 7
    labels = branches[*points.T]
    np.testing.assert_array_equal(labels[owners], labels[neighbours])


@pytest.mark.parametrize("degrees", [0, 30, 90, 120])
def test_normals_are_perpendicular_to_straight_vessel(draw_bar, degrees):
    branches = label_branches(draw_bar(3, degrees, 120)[0])
    normals = estimate_normals(*find_neighbour_pairs(branches, 7))
    direction = [np.sin(np.radians(degrees)), np.cos(np.radians(degrees))]
    assert np.median(np.abs(normals @ direction)) < 0.05
    np.testing.assert_allclose(np.hypot(*normals.T), 1)
