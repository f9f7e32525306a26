import numpy as np
import pytest

import vessellib as vl
from vessellib.datasets.synthetic import geometry
from vessellib.datasets.synthetic.cameras import (
    CAMERAS,
    apply_blur_and_noise,
    generate_sample,
)
from vessellib.datasets.synthetic.sampler import SceneSampler
from vessellib.datasets.synthetic.trees import (
    BranchingParameters,
    generate_tree,
    sample_segments,
)
from vessellib.datasets.synthetic.tubes import Tube, render_tubes
from vessellib.metrics import roc_area

BRANCHING = BranchingParameters(min_radius=1, spacing=30, tortuosity=0.2)


def make_sampler(seed=0, size=200, variety=1.0):
    return SceneSampler(np.random.default_rng(seed), size, variety)


def make_straight_tube(start, angle, radius):
    centres = geometry.trace_path(np.array(start), np.full(100, angle))
    return Tube(centres, np.full(100, radius))


def test_points_are_x_then_y():
    path = geometry.trace_path(np.array([5, 2]), np.array([0, np.pi / 2]))
    np.testing.assert_allclose(path, [[6, 2], [6, 3]])
    distances = geometry.compute_distances(9, np.array([5, 2]))
    assert distances[2, 5] == 0
    assert distances[6, 8] == pytest.approx(5)


@pytest.mark.parametrize(("low", "high", "median"), [(1, 100, 10), (0, 100, 50)])
def test_a_positive_range_is_sampled_log_uniformly(low, high, median):
    sampler = make_sampler()
    values = [sampler.sample_value(low, high) for _ in range(2000)]
    assert np.median(values) == pytest.approx(median, rel=0.1)
    assert (min(values), max(values)) == pytest.approx((low, high), abs=1)
    assert make_sampler(variety=0).sample_value(low, high) == pytest.approx(median)


def test_booleans_are_true_with_the_given_probability():
    sampler = make_sampler()
    values = [sampler.sample_boolean(0.25) for _ in range(2000)]
    assert np.mean(values) == pytest.approx(0.25, abs=0.03)


def test_noise_has_a_standard_deviation_near_one():
    sampler = make_sampler()
    assert sampler.sample_texture(4).std() == pytest.approx(1, abs=0.15)
    assert sampler.sample_smooth_noise(9999, 10).std() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("radius", [0.7, 2, 6.5])
@pytest.mark.parametrize("angle", [0, 0.4, 0.785])
def test_a_straight_tube_has_the_area_and_centroid_of_a_capsule(radius, angle):
    tube = make_straight_tube([20.3, 30.1], angle, radius)
    _, coverage = render_tubes([tube], 160)
    expected_area = 2 * radius * 100 + np.pi * radius**2
    assert coverage.sum() == pytest.approx(expected_area, rel=0.03)
    rows, columns = np.indices(coverage.shape)
    centroid = [np.average(axis, weights=coverage) for axis in (columns, rows)]
    assert centroid == pytest.approx(tube.centres.mean(axis=0), abs=0.3)


def test_absorption_is_proportional_to_the_path_through_a_cylinder():
    tube = make_straight_tube([0, 40], angle=0, radius=12)
    absorption, _ = render_tubes([tube], 80)
    offsets = np.arange(-9, 10)
    expected = np.sqrt(12**2 - offsets**2) / 3
    np.testing.assert_allclose(absorption[40 + offsets, 40], expected, rtol=0.03)


@pytest.mark.parametrize(("radius", "expected"), [(1.5, 1), (6, 0.25)])
def test_only_wide_tubes_have_a_central_reflex(radius, expected):
    tube = make_straight_tube([0, 40], angle=0, radius=radius)
    absorption, _ = render_tubes([tube], 80, radius_exponent=0, reflex_strength=0.75)
    assert absorption[40, 40] == pytest.approx(expected)


def test_a_thin_tube_does_not_erase_a_wide_one_that_it_crosses():
    wide = make_straight_tube([0, 40], angle=0, radius=6)
    thin = make_straight_tube([40, 0], angle=np.pi / 2, radius=1)
    _, coverage = render_tubes([wide, thin], 80)
    assert (coverage[35:46, 10:70] == 1).all()


@pytest.mark.parametrize("seed", range(3))
def test_radii_follow_murrays_law(seed):
    radii, _, branches = sample_segments(np.random.default_rng(seed), 6, BRANCHING)
    assert len(branches) > 3
    for branch in branches[:-1]:
        before, after = radii[branch.index : branch.index + 2]
        assert before**3 == pytest.approx(after**3 + branch.radius**3)


def test_every_branch_starts_on_an_earlier_tube():
    start = np.array([20.0, 100])
    tubes = generate_tree(make_sampler(), start, 0, 5, BRANCHING)
    assert len(tubes) > 3
    points = start[None]
    for tube in tubes:
        assert np.linalg.norm(points - tube.centres[0], axis=1).min() < 1.001
        points = np.vstack([points, tube.centres])


def test_noise_is_relative_to_the_mean_intensity():
    sampler = make_sampler(variety=0)
    image = apply_blur_and_noise(sampler, np.full((99, 99), 0.5), 0.01, 0.04)
    assert image.std() == pytest.approx(0.02 * 0.5, rel=1e-3)


@pytest.mark.parametrize("kind", CAMERAS)
def test_the_seed_determines_the_image(kind):
    first, repeated, reseeded = (
        generate_sample(kind, make_sampler(seed, size=96))[0] for seed in (1, 1, 2)
    )
    assert np.array_equal(first.image, repeated.image)
    assert not np.array_equal(first.mask, reseeded.mask)


@pytest.mark.parametrize("kind", CAMERAS)
def test_the_mask_marks_the_visible_vessels(kind):
    sample, coverage = generate_sample(kind, make_sampler(seed=1, variety=0.3))
    assert np.array_equal(sample.mask, coverage > 0.5)
    assert not sample.mask[~sample.fov].any()
    grey = sample.image[..., 1] if kind == "fundus" else sample.image
    score = grey.astype(float) if kind == "flow" else -grey.astype(float)
    nearby_background = np.roll(sample.mask, 9, axis=0) & ~sample.mask & sample.fov
    assert roc_area(score[sample.mask], score[nearby_background]) > 0.65


# The mean, standard deviation and vessel fraction of eight images in version 0.6.1.
RELEASED_STATISTICS = {
    "fundus": (99.4387, 59.8073, 0.299588),
    "angiogram": (100.652, 15.9724, 0.132107),
    "flow": (79.48, 68.9904, 0.314087),
    "x-ray": (100.786, 14.8362, 0.132107),
}


@pytest.mark.parametrize("kind", CAMERAS)
def test_scenes_are_those_that_trained_the_packaged_models(kind):
    samples = [generate_sample(kind, make_sampler(seed, 96))[0] for seed in range(8)]
    images = np.stack([sample.image for sample in samples])
    masks = np.stack([sample.mask for sample in samples])
    statistics = (images.mean(), images.std(), masks.mean())
    assert statistics == pytest.approx(RELEASED_STATISTICS[kind], rel=1e-4)


@pytest.mark.parametrize("size", [16, np.int64(33)])
def test_phantoms_have_the_documented_shapes(size):
    fundus = vl.phantom("fundus", 3, size)
    angiogram = vl.phantom("angiogram", 3, size)
    assert fundus.name == "fundus_03"
    assert fundus.image.shape == (size, size, 3)
    assert angiogram.image.shape == angiogram.mask.shape == (size, size)
    assert fundus.image.dtype == angiogram.image.dtype == np.uint8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "flow"}, "unknown phantom 'flow'"),
        ({"seed": -1}, "seed=-1"),
        ({"seed": 0.5}, "seed=0.5"),
        ({"seed": None}, "seed=None"),
        ({"size": 0}, "size=0"),
        ({"size": 4097}, "size=4097"),
        ({"size": (64, 64)}, r"size=\(64, 64\)"),
    ],
)
def test_phantom_names_an_invalid_argument(arguments, message):
    with pytest.raises(vl.InputError, match=message):
        vl.phantom(**arguments)
