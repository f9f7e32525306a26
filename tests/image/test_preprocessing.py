import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vessellib.image.calibration import detect_bright_vessels
from vessellib.image.channels import extract_channel
from vessellib.image.hot_pixels import remove_hot_pixels
from vessellib.image.preprocessing import Preprocessing


@pytest.fixture(scope="module")
def fluorescence(held_out_sample):
    signal = cv2.GaussianBlur(held_out_sample.mask.astype(np.float32), (0, 0), 1.2)
    return np.random.default_rng(0).poisson(40 + 120 * signal).astype(np.uint16)


@pytest.fixture(scope="module")
def images(held_out_sample, fluorescence):
    return {
        "grey_8": fluorescence.astype(np.uint8),
        "grey_16": fluorescence,
        "colour_8": held_out_sample.image // 2,
        "colour_16": held_out_sample.image * np.uint16(4),
    }


@given(
    name=st.sampled_from(["grey_8", "grey_16", "colour_8", "colour_16"]),
    seed=st.integers(0, 10**6),
    count=st.integers(1, 300),
)
def test_hot_pixels_do_not_change_preprocessing(images, name, seed, count):
    clean = images[name]
    rows, columns = np.random.default_rng(seed).integers(0, len(clean), (2, count))
    damaged = clean.copy()
    damaged[rows, columns] = np.iinfo(clean.dtype).max
    damaged[0, 0] = np.iinfo(clean.dtype).max
    preprocessing = Preprocessing(len(clean), bright=clean.ndim == 2)
    expected = preprocessing(clean)
    result = preprocessing(damaged)
    assert (result.fov != expected.fov).mean() < 0.003
    error = np.abs(result.contrast - expected.contrast)[expected.fov]
    assert error.mean() < 0.03


def test_images_without_hot_pixels_are_unchanged(images, held_out_sample):
    speckle = np.random.default_rng(0).rayleigh(30, (200, 200)).astype(np.uint8)
    thin_line = 255 * np.eye(50, dtype=np.uint8)
    point = np.zeros((50, 50), np.float32)
    point[25, 25] = 1
    blurred_point = cv2.GaussianBlur(point, (0, 0), 1)
    for image in (
        *images.values(),
        held_out_sample.image,
        speckle,
        thin_line,
        blurred_point,
    ):
        np.testing.assert_array_equal(remove_hot_pixels(image), image)


@pytest.mark.parametrize(
    "window",
    [np.s_[:, 77], np.s_[5], np.s_[50:90, 77], np.s_[:3, :3], np.s_[30:34, 30:34]],
    ids=["column", "row", "partial_column", "corner_blob", "blob"],
)
def test_large_sensor_defect_is_removed(fluorescence, window):
    damaged = fluorescence.copy()
    damaged[window] = 4095
    result = remove_hot_pixels(damaged)
    assert 30 < result[window].min() <= result[window].max() < 170
    result[window] = fluorescence[window]
    np.testing.assert_array_equal(result, fluorescence)


def test_bright_bead_and_sharp_sparse_vessel_are_kept(fluorescence):
    point = np.zeros(fluorescence.shape, np.float32)
    point[25, 25] = 50_000
    image = fluorescence + cv2.GaussianBlur(point, (0, 0), 1).astype(np.uint16)
    image[100:102, 50:150] = 4095
    assert (remove_hot_pixels(image) > image / 2).all()


def test_hot_pixel_removal_does_not_modify_input():
    image = np.full((20, 20), 10, np.uint8)
    image[5:7, 5:7] = 255
    assert (remove_hot_pixels(image) == 10).all()
    assert (image[5:7, 5:7] == 255).all()


@pytest.mark.parametrize("channel", [0, 1, 2])
def test_only_channel_with_signal_is_used(fluorescence, channel):
    image = np.random.default_rng(0).integers(5, 7, (*fluorescence.shape, 3), np.uint16)
    image[..., channel] = fluorescence
    preprocessing = Preprocessing(len(image), bright=True)
    expected = preprocessing(fluorescence).contrast
    np.testing.assert_array_equal(preprocessing(image).contrast, expected)


@pytest.mark.parametrize("channel", [0, 2])
def test_noise_and_scale_bar_are_not_a_signal(fluorescence, channel):
    shape = (*fluorescence.shape, 3)
    image = np.random.default_rng(0).poisson(25, shape).astype(np.uint8)
    image[..., channel] = fluorescence
    image[300:306, 20:80] = 255
    np.testing.assert_array_equal(extract_channel(image, 1), image[..., channel])


def test_red_is_preferred_to_stronger_blue(fluorescence):
    image = np.dstack([fluorescence, 0 * fluorescence, 2 * fluorescence.T])
    np.testing.assert_array_equal(extract_channel(image, 1), fluorescence)


@pytest.mark.parametrize("percentile", [40, 75])
def test_red_is_added_to_clipped_green_but_not_to_a_stain(held_out_sample, percentile):
    gain = np.linspace(0.3, 1, len(held_out_sample.image))
    red = np.uint8(gain * held_out_sample.image[..., 0])
    clipped = np.uint8((red - np.percentile(red, percentile)).clip(0))
    image = np.dstack([red, clipped, 0 * red])
    expected = clipped + 0.2 * red
    np.testing.assert_allclose(extract_channel(image, 1), expected, atol=1e-4)
    image[..., 1] = cv2.GaussianBlur(np.uint8(255) * held_out_sample.mask, (0, 0), 1.5)
    np.testing.assert_array_equal(extract_channel(image, 1), image[..., 1])


def test_weak_green_channel_is_still_used(fluorescence):
    image = np.dstack([8 * fluorescence.T, fluorescence, 0 * fluorescence])
    expected = Preprocessing()(fluorescence).contrast
    np.testing.assert_array_equal(Preprocessing()(image).contrast, expected)


def test_gain_does_not_change_contrast(held_out_sample):
    expected = Preprocessing()(held_out_sample.image).contrast
    result = Preprocessing()(held_out_sample.image / 1024).contrast
    np.testing.assert_allclose(result, expected, atol=1e-3)


def test_standardise_gives_standardised_luminance(held_out_sample):
    grey = cv2.cvtColor(held_out_sample.image.astype(np.float32), cv2.COLOR_RGB2GRAY)
    expected = (grey - grey.mean()) / grey.std()
    preprocessing = Preprocessing(len(grey), square=True, standardise=True)
    result = preprocessing(held_out_sample.image).contrast
    np.testing.assert_allclose(result, expected, atol=1e-4)


def test_polarity_is_detected_from_mask(held_out_sample, fluorescence):
    assert detect_bright_vessels(fluorescence, held_out_sample.mask)
    assert detect_bright_vessels(255 - held_out_sample.image, held_out_sample.mask)
    assert not detect_bright_vessels(held_out_sample.image, held_out_sample.mask)
    assert not detect_bright_vessels(fluorescence, np.zeros_like(held_out_sample.mask))
