import numpy as np
import pytest

import vessellib as vl
from vessellib.edge_aware.refinement import find_edges
from vessellib.image.skeletons import (
    estimate_tangents,
    find_neighbour_pairs,
    label_branches,
)
from vessellib.labels import BACKGROUND, VESSEL

INTERIOR = (slice(30, -30), slice(30, -30))


@pytest.mark.parametrize("degrees", [0, 20, 45, 70, 90, 125])
@pytest.mark.parametrize("width", [4, 7, 10])
def test_refinement_finds_boundaries_of_known_tube(
    render_dark_tube, draw_bar, width, degrees
):
    tube, axis_distance = draw_bar(width, degrees)
    image = render_dark_tube(axis_distance, width)
    core = axis_distance < 1

    measured_widths = find_edges(image, core).distances.sum(axis=1)
    assert np.median(measured_widths) == pytest.approx(width, abs=0.6)

    labels = vl.refine_edges(image, core * np.uint8(VESSEL))[INTERIOR]
    is_vessel = labels == VESSEL
    is_background = labels == BACKGROUND
    assert tube[INTERIOR][is_vessel].mean() > 0.95
    assert is_vessel[tube[INTERIOR]].mean() > 0.6  # rays leave gaps on a diagonal
    assert is_background.sum() > 200
    assert axis_distance[INTERIOR][is_background].min() > width / 2 - 0.8


def test_speck_beside_vessel_is_not_its_boundary(render_dark_tube, draw_bar):
    _, axis_distance = draw_bar(3, 0)
    image = render_dark_tube(axis_distance, 3)
    image[85, 80] += 2 * np.ptp(image)  # on one ray, steeper than the vessel's edge
    assert find_edges(image, axis_distance < 1).distances.max() < 3


def test_edge_label_overrides_too_wide_reliable_region(render_dark_tube, draw_bar):
    wide_region, axis_distance = draw_bar(11, 0)
    labels = vl.refine_edges(
        render_dark_tube(axis_distance, 5), wide_region * np.uint8(VESSEL)
    )
    assert (labels[INTERIOR] == VESSEL).sum(axis=0).max() in (4, 5)


def test_refinement_ignores_polarity_and_dtype(render_dark_tube, draw_bar):
    _, axis_distance = draw_bar(7, 20)
    image = np.rint(150 + 30 * render_dark_tube(axis_distance, 7))
    reliable = (axis_distance < 1) * VESSEL
    expected = vl.refine_edges(image, reliable)
    actual = vl.refine_edges((255 - image).astype(np.uint8), reliable)
    np.testing.assert_array_equal(actual, expected)


def test_reliable_regions_exclude_both_thresholds():
    reliable = vl.find_reliable_regions(np.array([0.01, 0.05, 0.995, 0.999]))
    assert reliable.tolist() == [BACKGROUND, 0, 0, VESSEL]


def test_refinement_without_reliable_vessels_labels_nothing():
    assert not vl.refine_edges(np.zeros((30, 30)), np.zeros((30, 30), np.uint8)).any()


@pytest.mark.parametrize(
    ("reliable", "patch", "message"),
    [
        (np.zeros((30, 31)), 15, r"\(30, 30\) and \(30, 31\)"),
        (np.ones((30, 30), bool), 15, "only 0, 128 and 255"),
        (np.zeros((30, 30)), 8, "patch=8"),
    ],
)
def test_refinement_names_invalid_argument(reliable, patch, message):
    with pytest.raises(vl.InputError, match=message):
        vl.refine_edges(np.zeros((30, 30)), reliable, patch)


def test_reliable_regions_refuse_logits():
    with pytest.raises(vl.InputError, match="from -3 to 8"):
        vl.find_reliable_regions(np.array([-3.0, 8.0]))


def test_cross_has_four_branches(draw_bar):
    cross = draw_bar(3, 0, 100)[0] | draw_bar(3, 90, 100)[0]
    assert label_branches(cross).max() == 4


def test_tangents_of_circle_are_perpendicular_to_radius():
    ring = np.abs(np.hypot(*(np.indices((81, 81)) - 40)) - 25) < 1.5
    points, owners, neighbours = find_neighbour_pairs(label_branches(ring), 7)
    radial_directions = (points - 40) / 25
    tangents = estimate_tangents(points, owners, neighbours)
    assert np.abs((tangents * radial_directions).sum(axis=1)).max() < 0.15
