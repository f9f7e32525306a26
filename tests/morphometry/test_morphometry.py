"""Measurements of shapes whose dimensions are known analytically."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage.morphology import remove_small_holes, thin

from vessellib import InputError, measure
from vessellib.morphometry import measure_with_segments
from vessellib.morphometry.measurements import _fill_pinholes
from vessellib.morphometry.thinning import find_skeleton_points


def count_topology(mask):
    row = measure(mask)
    return row["segments"], row["branch_points"], row["end_points"]


def project_onto_axis(x, y, degrees):
    """Return the coordinates along and across an axis at an angle."""
    angle = np.radians(degrees)
    along = x * np.cos(angle) + y * np.sin(angle)
    across = y * np.cos(angle) - x * np.sin(angle)
    return along, across


def draw_star(arm_degrees, width, length=60):
    """Draw arms with round ends that start at the image centre."""
    rows, columns = np.indices((161, 161))
    mask = np.zeros((161, 161), bool)
    for degrees in arm_degrees:
        along, across = project_onto_axis(columns - 80.4, rows - 80.2, degrees)
        mask |= np.hypot(along - along.clip(0, length), across) < width / 2
    return mask


def make_physical_grid(spacing, side_um=700):
    """Return the x and y of each pixel in micrometres, relative to the centre."""
    x_um, y_um = spacing
    rows, columns = np.indices((round(side_um / y_um), round(side_um / x_um)))
    return columns * x_um - side_um / 2 - 0.3, rows * y_um - side_um / 2 - 0.2


@pytest.mark.parametrize("degrees", [0, 7, 22, 38, 45, 60, 90, 113])
@pytest.mark.parametrize("width", [2, 3, 6, 11])
def test_bar_dimensions_at_any_angle(draw_bar, width, degrees):
    mask = draw_bar(width, degrees, length=120)[0]
    row = measure(mask)
    assert count_topology(mask) == (1, 0, 2)
    assert row["length_px"] == pytest.approx(120, rel=0.03)
    assert row["mean_width_px"] == pytest.approx(width, abs=0.5)
    assert row["tortuosity"] == pytest.approx(1, abs=0.01)
    assert row["fractal_dimension"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("rotation", [0, 13, 30, 45, 77])
@pytest.mark.parametrize("width", [3, 5, 9])
@pytest.mark.parametrize("arms", [(0, 120, 240), (0, 90, 180), (0, 90, 180, 270)])
def test_star_has_one_branch_point(arms, width, rotation):
    mask = draw_star(np.add(arms, rotation), width)
    row = measure(mask)
    assert count_topology(mask) == (len(arms), 1, len(arms))
    assert row["length_px"] == pytest.approx(60 * len(arms), rel=0.03)
    assert row["mean_width_px"] == pytest.approx(width, abs=0.5)


def test_circle_length_and_semicircle_tortuosity():
    ring = np.abs(np.hypot(*(np.indices((141, 141)) - 70.3)) - 50) < 2.5
    assert count_topology(ring) == (1, 0, 0)
    assert measure(ring)["length_px"] == pytest.approx(100 * np.pi, rel=0.02)
    assert measure(ring[:71])["tortuosity"] == pytest.approx(np.pi / 2, rel=0.04)


def test_bumps_and_pinholes_are_not_branches(draw_bar):
    mask = draw_bar(9, 0, length=120)[0]
    mask[74:76, 50:53] = True
    mask[85:87, 100:102] = True
    mask[80, 70] = False
    assert count_topology(mask) == (1, 0, 2)


@pytest.mark.parametrize("seed", range(8))
def test_random_mask_gives_finite_measurements(seed):
    mask = np.random.default_rng(seed).random((40, 40)) < (seed + 1) / 8
    tree, segments = measure_with_segments(mask, (1, 3))
    assert tree["area_px"] == mask.sum()
    assert all(np.isfinite(segment["length_um"]) for segment in segments)
    assert all(np.isfinite(segment["mean_width_um"]) for segment in segments)


def test_empty_mask_has_no_length_and_undefined_width():
    row = measure(np.zeros((9, 9)), (1, 2))
    assert row["segments"] == row["length_um"] == row["area_um2"] == 0
    assert np.isnan(row["mean_width_um"])


def test_dense_mesh_has_fractal_dimension_near_two():
    mesh = (np.indices((256, 256)) % 4 == 0).any(axis=0)
    assert measure(mesh)["fractal_dimension"] > 1.75  # the border lowers it


def test_fov_restricts_area_and_density():
    mask = np.zeros((20, 40), bool)
    mask[8:12] = True
    fov = np.zeros_like(mask)
    fov[:16, :10] = True
    row = measure(mask, (2, 3), fov)
    assert row["density"] == 0.25
    assert row["area_um2"] == 240
    assert row["fov_area_um2"] == 960


def test_square_pixels_scale_the_pixel_measurements(draw_bar):
    mask = draw_bar(5, 0, 100)[0]
    row = measure(mask, pixel_size_um=3)
    assert row["area_um2"] == 4500
    assert row["length_um"] == pytest.approx(300, rel=0.02)
    assert row == measure(mask, pixel_size_um=(3, 3))


def test_unequal_spacing_measures_perpendicular_bars_alike():
    mask = np.zeros((300, 600), bool)
    mask[20:28, 100:500] = True
    mask[70:270, 292:308] = True
    tree, segments = measure_with_segments(mask, (1, 2))
    assert tree["area_um2"] == 12_800
    assert tree["length_um"] == pytest.approx(800)
    assert tree["calibre_um"] == pytest.approx(16, abs=0.02)
    assert [segment["length_um"] for segment in segments] == pytest.approx([400, 400])
    widths = [segment["mean_width_um"] for segment in segments]
    assert widths == pytest.approx([16, 16], abs=0.02)
    for key, value in measure(mask).items():
        if key.endswith("_px"):
            assert tree[key] == value


@pytest.mark.parametrize("spacing", [(1, 1.3), (1, 2), (3, 1)])
@pytest.mark.parametrize("degrees", [0, 20, 45, 70, 90, 150])
def test_unequal_spacing_at_any_angle(spacing, degrees):
    along, across = project_onto_axis(*make_physical_grid(spacing), degrees)
    row = measure((np.abs(along) < 300) & (np.abs(across) < 12), spacing)
    assert row["length_um"] == pytest.approx(600, rel=0.025)
    assert row["mean_width_um"] == pytest.approx(24, rel=0.04)


@pytest.mark.parametrize("spacing", [(1, 3), (3, 1)])
def test_unequal_spacing_gives_physical_tortuosity(spacing):
    x, y = make_physical_grid(spacing)
    semicircle = (np.abs(np.hypot(x, y) - 300) < 9) & (y < 0)
    tree, (segment,) = measure_with_segments(semicircle, spacing)
    assert tree["length_um"] == pytest.approx(300 * np.pi, rel=0.02)
    assert tree["mean_width_um"] == pytest.approx(18, rel=0.03)
    assert tree["tortuosity"] == pytest.approx(np.pi / 2, rel=0.03)
    assert segment["tortuosity"] == pytest.approx(np.pi / 2, rel=0.03)


@pytest.mark.parametrize("pixel_size", [0, np.nan, (1, -1), (1, 2, 3), "wide"])
def test_invalid_pixel_size_is_rejected(pixel_size):
    with pytest.raises(InputError, match="pixel_size_um="):
        measure(np.eye(9), pixel_size_um=pixel_size)


@pytest.mark.parametrize(
    ("mask", "fov", "message"),
    [
        (np.zeros((9, 9, 3)), None, r"\(9, 9, 3\)"),
        (np.full((9, 9), 0.2), None, "threshold it first"),
        (np.eye(9), np.ones((8, 9)), r"\(8, 9\).*\(9, 9\)"),
        (np.eye(9), np.zeros((9, 9)), "fov is empty"),
    ],
)
def test_invalid_array_is_rejected(mask, fov, message):
    with pytest.raises(InputError, match=message):
        measure(mask, fov=fov)


@pytest.mark.parametrize("seed", range(5))
def test_thinning_matches_scikit_image(seed):
    noise = np.random.default_rng(seed).normal(size=(70, 90))
    mask = np.pad(gaussian_filter(noise, 1 + seed) > 0, 1)
    np.testing.assert_array_equal(find_skeleton_points(mask), np.argwhere(thin(mask)))


@pytest.mark.parametrize("angle", [20, 30, 45, 60])
@pytest.mark.parametrize(("width", "rotation"), [(3, 0), (7, 10), (11, 52)])
def test_shallow_crossing_is_one_branch_point(draw_bar, angle, width, rotation):
    mask = (
        draw_bar(width, rotation, 360, 401)[0]
        | draw_bar(width, rotation + angle, 360, 401)[0]
    )
    assert count_topology(mask) == (4, 1, 4)
    assert measure(mask)["length_px"] == pytest.approx(720, rel=0.04)


def test_nearby_bifurcations_are_not_merged():
    mask = draw_star((0, 180), 5)
    mask |= np.roll(draw_star([60], 5), 12, axis=1)
    mask |= np.roll(draw_star([240], 5), -12, axis=1)
    assert count_topology(mask) == (5, 2, 4)


def test_one_nearly_closed_arc_does_not_dominate_tortuosity():
    mask = np.zeros((400, 400), np.uint8)
    mask[10:260:25, 20:380] = 1
    cv2.ellipse(mask, (200, 330), (40, 40), 0, 0, 350, 1)
    assert 1.03 < measure(mask)["tortuosity"] < 1.1


def test_fractal_dimension_is_independent_of_resolution(samples):
    mask = cv2.resize(samples[0].mask.astype(np.float32), (640, 640))
    dimensions = []
    for scale in (0.5, 1, 3):
        resized = cv2.resize(mask, None, fx=scale, fy=scale) > 0.5
        dimensions.append(measure(resized)["fractal_dimension"])
    assert np.ptp(dimensions) < 0.04


@pytest.mark.parametrize("scale", [0.5, 1, 2, 3])
def test_calibre_is_independent_of_thin_vessels(scale):
    side = round(400 * scale)
    rows, columns = np.indices((side, side)) / scale
    along, across = project_onto_axis(columns, rows, np.degrees(0.3))
    wide_vessels = across % 110 < 12
    thin_vessels = (along % 45 < 4) & (across % 110 < 80)
    wide_only = measure(wide_vessels)
    combined = measure(wide_vessels | thin_vessels)
    assert wide_only["calibre_px"] == pytest.approx(12 * scale, rel=0.05)
    assert combined["calibre_px"] == pytest.approx(12 * scale, rel=0.05)
    assert combined["mean_width_px"] < 0.7 * wide_only["mean_width_px"]


def test_grey_levels_are_neither_a_mask_nor_a_field_of_view(held_out_sample):
    levels = (
        np.uint8(200) * held_out_sample.mask
        + np.arange(len(held_out_sample.mask), dtype=int) % 9
    )
    with pytest.raises(InputError, match="mask must be binary"):
        measure(levels)
    with pytest.raises(InputError, match="fov must be binary"):
        measure(held_out_sample.mask, fov=levels)


def test_vessel_classes_are_merged(held_out_sample):
    classes = held_out_sample.mask * (1 + np.arange(len(held_out_sample.mask)) // 200)
    assert measure(classes)["area_px"] == held_out_sample.mask.sum()


@pytest.mark.parametrize("density", [0, 0.1, 0.5, 0.7, 1])
def test_pinholes_match_scikit_image(density):
    mask = np.pad(np.random.default_rng(0).random((60, 70)) < density, 1)
    expected = remove_small_holes(mask, max_size=4)
    np.testing.assert_array_equal(_fill_pinholes(mask), expected)
