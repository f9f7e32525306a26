import numpy as np
import pytest
from scipy import ndimage
from skimage.feature import hessian_matrix, hessian_matrix_eigvals

from vessellib.hysteresis import maps
from vessellib.image.filters import make_disc
from vessellib.image.preprocessing import Preprocessing
from vessellib.metrics import roc_area

INTERIOR = np.s_[24:-24, 24:-24]


def blur(image, sigma):
    return ndimage.gaussian_filter(image, sigma, mode="mirror")


@pytest.fixture
def texture():
    noise = np.random.default_rng(0).standard_normal((96, 96), np.float32)
    return 0.5 + 0.4 * blur(noise, 2)


def test_tophat_map_matches_scipy(texture):
    closed = ndimage.grey_closing(blur(texture, 1), footprint=make_disc(6))
    expected = closed - blur(texture, 0.6)
    actual = maps.compute_tophat_map(texture)
    np.testing.assert_allclose(actual[INTERIOR], expected[INTERIOR], atol=1e-5)


def test_hessian_map_matches_scikit_image():
    rows, columns = np.indices((96, 96), np.float32)
    ridges = np.sin((rows + 2 * columns) / 20)
    responses = []
    for sigma in (1, 1.6, 2.6):
        hessian = hessian_matrix(-ridges, sigma, use_gaussian_derivatives=False)
        responses.append(sigma**1.5 * hessian_matrix_eigvals(hessian)[0])
    expected = np.max(responses, axis=0)
    actual = maps.compute_hessian_map(ridges)
    np.testing.assert_allclose(actual[INTERIOR], expected[INTERIOR], atol=5e-4)


def test_hessian_map_of_parallel_ridges_is_the_scaled_second_difference():
    profile = np.random.default_rng(0).random(160, np.float32)
    responses = [np.zeros_like(profile)]  # the curvature along the ridges
    for sigma in (1, 1.6, 2.6):
        curvature = ndimage.correlate1d(blur(profile, sigma), [-1, 2, -1])
        responses.append(sigma**1.5 * curvature)
    expected = np.max(responses, axis=0)
    actual = maps.compute_hessian_map(np.tile(profile, (9, 1)))
    np.testing.assert_allclose(actual[4, 24:-24], expected[24:-24], atol=1e-3)


def test_homomorphic_map_matches_scipy(texture):
    log_image = np.log(texture + 0.02)
    expected = blur(log_image, 8) - blur(log_image, 0.6)
    actual = maps.compute_homomorphic_map(texture)
    np.testing.assert_allclose(actual[INTERIOR], expected[INTERIOR], atol=2e-3)


@pytest.mark.parametrize(("period", "expected_gain"), [(12, 0.95), (64, 0.18)])
def test_laplacian_map_is_a_negated_high_pass_filter(period, expected_gain):
    # Three reductions and expansions blur by a variance of 2 (1 + 4 + 16) = 42, so the
    # gain is exp(-0.6**2 f**2 / 2) - exp(-42 f**2 / 2), with f = 2 pi / period.
    wave = np.sin(2 * np.pi * np.indices((64, 192), np.float32)[1] / period)
    actual = maps.compute_laplacian_map(wave)
    np.testing.assert_allclose(
        actual[INTERIOR], -expected_gain * wave[INTERIOR], atol=0.02
    )


@pytest.mark.parametrize("transpose", [False, True])
def test_nonlinear_map_prefers_a_line_to_a_point(transpose):
    tophat = np.zeros((64, 64), np.float32)
    tophat[16, :] = 1
    tophat[48, 32] = 1
    if transpose:
        response = maps.compute_nonlinear_map(tophat.T.copy()).T
    else:
        response = maps.compute_nonlinear_map(tophat)
    local_mean = 1 / (4 * np.sqrt(2 * np.pi))
    assert response[16, 32] == pytest.approx(1 - local_mean, abs=1e-3)
    assert response[48, 32] < 0.1


def test_nonlinear_map_responds_equally_in_eight_directions():
    rows, columns = np.indices((41, 41)) - 20
    responses = []
    for angle in np.radians(np.arange(0, 180, 22.5)):
        distance = rows * np.cos(angle) - columns * np.sin(angle)
        ridge = np.exp(-(distance**2) / 4).astype(np.float32)
        responses.append(maps.compute_nonlinear_map(ridge)[20, 20])
    assert min(responses) > 0.9 * max(responses)


def test_vessel_maps_are_standardised_and_separate_the_classes(held_out_sample):
    features = maps.compute_vessel_maps(Preprocessing(307)(held_out_sample.image))
    for feature in np.moveaxis(features, 2, 0):
        assert np.median(feature[held_out_sample.fov]) == pytest.approx(0, abs=0.05)
        assert np.abs(feature[held_out_sample.fov]).mean() == pytest.approx(1, abs=0.05)
        assert (
            roc_area(
                feature[held_out_sample.mask],
                feature[~held_out_sample.mask & held_out_sample.fov],
            )
            > 0.75
        )


def test_each_name_selects_its_own_map(held_out_sample):
    preprocessed = Preprocessing()(held_out_sample.image)
    corrected = preprocessed.grey / np.sqrt(blur(preprocessed.grey, 16) + 0.04)
    tophat = maps.compute_tophat_map(corrected)
    expected = {
        "nonlinear": maps.compute_nonlinear_map(tophat),
        "laplacian": maps.compute_laplacian_map(corrected),
        "homomorphic": maps.compute_homomorphic_map(preprocessed.grey),
        "hessian": maps.compute_hessian_map(tophat),
        "tophat": tophat,
    }
    features = maps.compute_vessel_maps(preprocessed, list(expected))
    for index, expected_map in enumerate(expected.values()):
        correlation = np.corrcoef(features[..., index].ravel(), expected_map.ravel())
        assert correlation[0, 1] > 0.9999
