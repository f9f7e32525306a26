import cv2
import numpy as np
import pytest
from PIL import Image

from vessellib import InputError, read_mask, read_scribble
from vessellib.io.labels import is_label_file, read_fov
from vessellib.metrics import dice

BLACK = (0, 0, 0)
WHITE = (255, 255, 255)
RED = (255, 0, 0)
GREEN = (0, 255, 0)
BLUE = (0, 0, 255)


@pytest.fixture
def save(tmp_path):
    def save_pixels(pixels, name="label.png"):
        Image.fromarray(pixels).save(tmp_path / name)
        return tmp_path / name

    return save_pixels


@pytest.fixture
def vessel_classes(held_out_sample):
    """Return 1 on the upper vessels, 2 on the lower ones, and 3 in between."""
    classes = np.ones(held_out_sample.mask.shape, np.uint8)
    classes[160:] = 2
    classes[160:162] = 3
    return classes * held_out_sample.mask


def draw_strokes(line_type):
    scribble = np.zeros((100, 120), np.uint8)
    cv2.line(scribble, (5, 10), (110, 40), 255, 3, line_type)
    cv2.line(scribble, (5, 90), (110, 60), 128, 3, line_type)
    return scribble


def draw_dense_mask(density):
    noise = np.random.default_rng(0).normal(size=(200, 200))
    ridges = np.abs(cv2.GaussianBlur(noise, (0, 0), 5))
    return ridges < np.quantile(ridges, density)


@pytest.mark.parametrize(
    ("name", "background", "vessel"),
    [
        ("a.png", 0, 1),
        ("a.tif", 0, 255),
        ("a.png", 255, 0),
        ("a.png", BLACK, RED),
        ("a.gif", WHITE, BLUE),
    ],
)
def test_mask_codings_give_the_same_mask(
    save, held_out_sample, name, background, vessel
):
    pixels = np.uint8([background, vessel])[held_out_sample.mask.astype(int)]
    np.testing.assert_array_equal(read_mask(save(pixels, name)), held_out_sample.mask)


def test_one_bit_and_palette_masks(save, tmp_path, held_out_sample):
    np.testing.assert_array_equal(
        read_mask(save(held_out_sample.mask)), held_out_sample.mask
    )
    palette_image = Image.fromarray(np.uint8(~held_out_sample.mask))
    palette_image.putpalette([*WHITE, *BLACK])
    palette_image.save(tmp_path / "a.gif")
    np.testing.assert_array_equal(read_mask(tmp_path / "a.gif"), held_out_sample.mask)


def test_black_vessels_on_a_transparent_background(save, held_out_sample):
    pixels = np.zeros((*held_out_sample.mask.shape, 4), np.uint8)
    pixels[held_out_sample.mask, 3] = 255
    np.testing.assert_array_equal(read_mask(save(pixels)), held_out_sample.mask)


@pytest.mark.parametrize("is_inverted", [False, True])
def test_jpeg_mask_is_thresholded(save, held_out_sample, is_inverted):
    pixels = np.uint8(255) * (held_out_sample.mask ^ is_inverted)
    assert dice(read_mask(save(pixels, "a.jpg")), held_out_sample.mask) > 0.999


def test_soft_edges_of_few_levels_are_not_classes(save, held_out_sample):
    coverage = held_out_sample.mask.reshape(160, 2, 160, 2).mean(axis=(1, 3))
    pixels = np.rint(255 * coverage).astype(np.uint8)
    np.testing.assert_array_equal(read_mask(save(pixels)), coverage >= 0.5)


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize(
    ("white_fraction", "density"), [(0.5, 0.5), (0.64, 0.64), (0.7, 0.7), (0.8, 0.2)]
)
def test_white_is_vessel_up_to_75_percent(save, name, white_fraction, density):
    pixels = np.uint8(255) * draw_dense_mask(white_fraction)
    assert read_mask(save(pixels, name)).mean() == pytest.approx(density, abs=0.002)


def test_dense_coloured_vessels_on_white(save):
    mask = draw_dense_mask(0.4)
    pixels = np.uint8([WHITE, RED])[mask.astype(int)]
    np.testing.assert_array_equal(read_mask(save(pixels)), mask)


@pytest.mark.parametrize("stray_value", [1, 100])
def test_faint_stray_pixels_are_background(save, held_out_sample, stray_value):
    pixels = np.uint8(255) * held_out_sample.mask
    pixels[5, 5:9] = stray_value
    np.testing.assert_array_equal(read_mask(save(pixels)), held_out_sample.mask)


def test_noise_on_the_whole_background_is_not_vessel(save, held_out_sample):
    noise = np.random.default_rng(0).integers(
        0, 3, held_out_sample.mask.shape, np.uint8
    )
    pixels = np.where(held_out_sample.mask, np.uint8(255), noise)
    np.testing.assert_array_equal(read_mask(save(pixels)), held_out_sample.mask)


def test_dense_mask_with_empty_corners_is_not_a_field_of_view(save):
    mask = draw_dense_mask(0.74)
    mask[[0, 0, -1, -1], [0, -1, 0, -1]] = False
    np.testing.assert_array_equal(read_mask(save(mask)), mask)


def test_bright_stray_pixel_does_not_hide_the_vessels(save, held_out_sample):
    pixels = np.uint8(held_out_sample.mask)
    pixels[*np.argwhere(held_out_sample.mask)[0]] = 255
    np.testing.assert_array_equal(read_mask(save(pixels)), held_out_sample.mask)


@pytest.mark.parametrize(
    "palette",
    [
        [0, 1, 2, 3],
        [0, 85, 170, 255],
        [BLACK, RED, BLUE, GREEN],
        [WHITE, (200, 0, 0), (150, 150, 255), GREEN],
    ],
)
def test_arteries_and_veins_are_merged(save, held_out_sample, vessel_classes, palette):
    pixels = np.uint8(palette)[vessel_classes]
    np.testing.assert_array_equal(read_mask(save(pixels)), held_out_sample.mask)


def test_optic_disc_is_not_merged_with_vessels(save, held_out_sample):
    pixels = cv2.circle(np.uint8(held_out_sample.mask), (100, 160), 20, 2, cv2.FILLED)
    with pytest.raises(InputError, match="2 classes .* optic disc"):
        read_mask(save(pixels))


def test_other_kinds_of_file_are_not_masks(save, held_out_sample):
    with pytest.raises(InputError, match="photograph"):
        read_mask(save(held_out_sample.image))
    with pytest.raises(InputError, match="field of view"):
        read_mask(save(held_out_sample.fov))
    with pytest.raises(InputError, match="of a scribble"):
        read_mask(save(draw_strokes(cv2.LINE_8)))


def test_field_of_view_is_solid(save, held_out_sample):
    np.testing.assert_array_equal(
        read_fov(save(held_out_sample.fov)), held_out_sample.fov
    )
    with pytest.raises(InputError, match="solid bright region"):
        read_fov(save(held_out_sample.mask))


@pytest.mark.parametrize(
    ("pixels", "listing", "coding"),
    [
        ([0, 1, 2], "1, 2", "1,2"),
        (
            [(9, 9, 9, 0), (*RED, 255), (*BLUE, 255)],
            "#0000ff, #ff0000",
            "#ff0000,#0000ff",
        ),
    ],
)
def test_scribble_coding_is_never_guessed(save, pixels, listing, coding):
    path = save(np.uint8([pixels]))
    with pytest.raises(InputError, match=f"found {listing}; .* coding="):
        read_scribble(path)
    assert read_scribble(path, coding).tolist() == [[0, 255, 128]]


def test_background_value_can_be_zero(save):
    pixels = np.pad(np.uint8([[0, 255]]), 9, constant_values=128)
    expected = np.pad(np.uint8([[128, 255]]), 9)
    np.testing.assert_array_equal(read_scribble(save(pixels), "255,0"), expected)


@pytest.mark.parametrize("coding", ["1", "1,1", "red,blue", "#ff,#00", "1,#010101"])
def test_invalid_coding_is_rejected(save, coding):
    with pytest.raises(InputError, match="^coding="):
        read_scribble(save(draw_strokes(cv2.LINE_8)), coding)


def test_antialiased_scribble_is_explained(save):
    with pytest.raises(InputError, match=r"mostly (255|128) and .* antialiased.* PNG"):
        read_scribble(save(draw_strokes(cv2.LINE_AA)))


@pytest.mark.parametrize("coding", [None, "#ff0000,#0000ff"])
def test_scribble_painted_over_the_image_is_explained(save, held_out_sample, coding):
    pixels = cv2.line(held_out_sample.image.copy(), (60, 60), (200, 200), RED, 3)
    with pytest.raises(InputError, match=r"painted over .* export the layer"):
        read_scribble(save(pixels), coding)


@pytest.mark.parametrize("read_label", [read_mask, read_scribble])
@pytest.mark.parametrize(
    ("name", "message"),
    [("a.npy", "NumPy.*np.load"), ("a.nii.gz", "NIfTI.*nibabel"), ("a.nrrd", "PNG")],
)
def test_unsupported_format_is_explained(tmp_path, read_label, name, message):
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=message):
        read_label(tmp_path / name)


def test_photograph_with_saturated_red_is_not_a_label(save, held_out_sample):
    pixels = held_out_sample.image.copy()
    pixels[held_out_sample.fov, 0] = 255
    assert not is_label_file(save(pixels))


def test_photon_counts_are_not_a_label(save, held_out_sample):
    counts = np.random.default_rng(0).poisson(0.4 + held_out_sample.mask).clip(0, 7)
    assert not is_label_file(save(np.uint8(counts)))


def test_scribble_of_one_colour_keeps_its_class(save):
    path = save(np.uint8([[BLACK, BLUE, BLACK]]))
    assert read_scribble(path, "#ff0000,#0000ff").tolist() == [[0, 128, 0]]


def test_mask_with_nan_is_rejected(save, held_out_sample):
    pixels = np.where(held_out_sample.mask, np.float32(1), np.float32("nan"))
    with pytest.raises(InputError, match="NaN"):
        read_mask(save(pixels, "a.tif"))


def test_file_too_large_to_inspect_is_not_a_label(save, held_out_sample, monkeypatch):
    def raise_memory_error(path):
        raise MemoryError

    monkeypatch.setattr("vessellib.io.labels.read_with_alpha", raise_memory_error)
    assert not is_label_file(save(held_out_sample.mask))


def test_small_class_with_a_low_value_is_vessel(save, held_out_sample):
    pixels = np.uint8(255) * held_out_sample.mask
    pixels[:80] = held_out_sample.mask[:80]
    assert 0.05 < np.mean(pixels[held_out_sample.mask] == 1) < 0.5
    np.testing.assert_array_equal(read_mask(save(pixels)), held_out_sample.mask)


@pytest.mark.parametrize("quality", [98, 99, 100])
def test_faint_jpeg_ringing_is_background(tmp_path, held_out_sample, quality):
    Image.fromarray(held_out_sample.mask).save(tmp_path / "a.jpg", quality=quality)
    np.testing.assert_array_equal(read_mask(tmp_path / "a.jpg"), held_out_sample.mask)
