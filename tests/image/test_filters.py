from functools import partial

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.filters import apply_hysteresis_threshold

from vessellib.image.filters import (
    distance_transform,
    hysteresis_threshold,
    sample_bilinear,
    vesselness,
)


def test_distance_transform_is_bit_exact(request):
    request.addfinalizer(partial(cv2.setNumThreads, cv2.getNumThreads()))
    cv2.setNumThreads(1)  # where OpenCV approximates the square root
    for seed in range(8):
        mask = np.random.default_rng(seed).random((200 + seed, 301)) < 0.0005
        expected = ndimage.distance_transform_edt(~mask).astype(np.float32)
        np.testing.assert_array_equal(distance_transform(mask), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(40, 50), (3, 33_000)])
@pytest.mark.parametrize("point_count", [0, 40_000])
def test_bilinear_samples_match_scipy(dtype, shape, point_count):
    rng = np.random.default_rng(0)
    image = rng.random(shape, dtype)
    points = rng.uniform(-3, np.add(shape, 3), (2, point_count, 2)).astype(dtype)
    coordinates = np.moveaxis(points, -1, 0)
    expected = ndimage.map_coordinates(image, coordinates, order=1, mode="nearest")
    np.testing.assert_allclose(sample_bilinear(image, points), expected, atol=1e-6)


def test_vesselness_of_parabolic_valley_is_its_scaled_curvature():
    rows, columns = np.indices((61, 61), np.float32) - 30
    across = 0.6 * rows + 0.8 * columns
    assert vesselness(across**2 / 2, 3)[30, 30] == pytest.approx(3**2, rel=1e-3)


@pytest.mark.parametrize(("high", "low"), [(0.9, 0.5), (0.6, 0.6), (0.4, 0.7)])
def test_hysteresis_matches_scikit_image(high, low):
    # In one row, 4-connectivity and 8-connectivity agree.
    score = np.random.default_rng(0).random((1, 500))
    expected = apply_hysteresis_threshold(score, low, max(high, low))
    np.testing.assert_array_equal(hysteresis_threshold(score, high, low), expected)
