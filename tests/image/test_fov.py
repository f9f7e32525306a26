import cv2
import numpy as np
import pytest
from PIL import Image
from skimage.data import retina

import vessellib as vl
from vessellib.metrics import dice

EYE = cv2.resize(retina(), (600, 600), interpolation=cv2.INTER_AREA)
ROWS, COLUMNS = np.indices((360, 480))
RADIUS = np.hypot(ROWS - 180, COLUMNS - 240)
APERTURE = RADIUS < 230  # cut off at the top and the bottom
TISSUE = cv2.resize(EYE[150:450, 150:450], (480, 360))

TRANSFORMS = {
    "identity": lambda image: image,
    "half_gain": lambda image: image // 2,
    "offset": lambda image: image // 2 + 50,
    "gamma": lambda image: 255 * (image / 255) ** 0.5,
    "sixteen_bit": lambda image: image * np.uint16(257),
    "jpeg": lambda image: cv2.imdecode(
        cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], cv2.IMREAD_COLOR
    ),
    "corner_text": lambda image: cv2.putText(
        image.copy(), "OD", (1, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2
    ),
}


@pytest.fixture(scope="module")
def model():
    return vl.load_model("fundus")


@pytest.fixture(scope="module")
def expected(model):
    return model.segment(EYE)


def pad_image(image, row_count, column_count, value=0):
    widths = [(row_count, row_count), (column_count, column_count), (0, 0)]
    return np.pad(image, widths[: image.ndim], constant_values=value)


def render_photograph(illumination):
    return (TISSUE * (illumination * APERTURE)[..., None]).astype(np.uint8)


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize(
    "illumination",
    [0.04 + 0.96 / (1 + np.exp((COLUMNS - 240) / 30)), 1 - 0.95 * (RADIUS / 230) ** 2],
    ids=["dark_side", "dark_rim"],
)
def test_dim_tissue_is_inside_fov(illumination, transform):
    image = TRANSFORMS[transform](render_photograph(illumination))
    assert dice(vl.field_of_view(image), APERTURE) > 0.99


def test_surround_in_two_corners_is_excluded():
    image = render_photograph(1)[:, :300]
    assert dice(vl.field_of_view(image), APERTURE[:, :300]) > 0.99


def test_grey_surround_on_black_canvas_is_not_dim_tissue():
    is_tissue = RADIUS < 140
    is_slide = np.abs(ROWS - 180) + np.abs(COLUMNS - 240) < 300
    image = np.where(is_tissue[..., None], TISSUE, 6 * is_slide[..., None])
    assert dice(vl.field_of_view(image), is_tissue) > 0.99


@pytest.mark.parametrize(
    "border", [(5, 5, 255), (700, 700, 0), (0, 300, 0), (40, 40, 128), (200, 9, 255)]
)
def test_padding_changes_neither_mask_nor_density(model, expected, border):
    result = model.segment(pad_image(EYE, *border))
    assert dice(result.mask, pad_image(expected.mask, *border[:2])) > 0.95
    density = vl.measure(result.mask, fov=result.fov)["density"]
    expected_density = vl.measure(expected.mask, fov=expected.fov)["density"]
    assert density == pytest.approx(expected_density, rel=0.03)


@pytest.mark.parametrize("axis", [0, 1])
def test_both_eyes_are_segmented(model, expected, axis):
    mask = model.segment(np.concatenate([EYE, EYE], axis)).mask
    for half in np.split(mask, 2, axis):
        assert dice(half, expected.mask) > 0.9


def test_lens_rim_is_excluded(expected):
    image = pad_image(EYE, 60, 60)
    cv2.circle(image, (360, 360), 315, (200, 200, 200), 40)
    assert dice(vl.field_of_view(image), np.pad(expected.fov, 60)) > 0.98


def test_given_fov_is_used(model, expected):
    fov = np.hypot(*np.indices(EYE.shape[:2]) - 300) < 270
    result = model.segment(EYE, fov)
    assert not result.mask[~fov].any()
    assert dice(result.mask, expected.mask & fov) > 0.85
    with pytest.raises(vl.InputError, match="fov"):
        model.segment(EYE, fov[1:])


def test_fov_of_red_dark_white_and_scanned_images(held_out_sample):
    is_tissue = held_out_sample.fov[..., None]
    ramp = np.linspace(12, 28, len(held_out_sample.image))[:, None, None]
    scanned = np.where(is_tissue, held_out_sample.image, ramp)
    scanned[:5] = 0
    scanned[-5:] = 0
    red = held_out_sample.image * [1, 0.1, 0]
    white_surround = np.where(is_tissue, held_out_sample.image, 255)
    for image in (red, held_out_sample.image // 6, white_surround, scanned):
        assert (
            dice(vl.field_of_view(image.astype(np.uint8)), held_out_sample.fov) > 0.98
        )


def test_image_without_surround_has_full_fov(held_out_sample, draw_bar):
    assert vl.field_of_view(held_out_sample.image[80:240, 80:240]).all()
    assert vl.field_of_view(255 * held_out_sample.mask.astype(np.uint8)).all()
    assert vl.field_of_view(200 - 80 * draw_bar(15, 30)[0]).all()
    assert vl.field_of_view(200 - RADIUS**2 / 900).all()  # vignetting
    assert vl.field_of_view(np.zeros((40, 40))).all()


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.zeros((2, 40, 40)), r"not \(2, 40, 40\)"),
        (np.zeros((8, 40)), r"at least 16 pixels a side, not \(8, 40\)"),
        (np.full((40, 40), np.nan), "NaN"),
        (np.zeros((40, 40), complex), "complex128"),
        ("eye.png", "not str"),
    ],
)
def test_invalid_image_is_described(image, message):
    with pytest.raises(vl.InputError, match=message):
        vl.field_of_view(image)


@pytest.mark.parametrize("channels", [np.s_[:], 1], ids=["colour", "grey"])
def test_surround_in_one_corner_is_excluded(channels):
    window = np.s_[:180, :240]
    fov = vl.field_of_view(render_photograph(1)[window][..., channels])
    assert dice(~fov, ~APERTURE[window]) > 0.95


def test_shading_in_one_corner_is_not_a_surround():
    illumination = ((np.hypot(ROWS, COLUMNS) - 40) / 200).clip(0, 1)
    assert vl.field_of_view(TISSUE * illumination[..., None]).all()
    assert vl.field_of_view(TISSUE[..., 1] * illumination).all()


def test_vignetted_corners_of_a_crop_are_not_a_surround():
    illumination = 0.45 + 0.55 * np.exp(-((RADIUS / 170) ** 2)) + COLUMNS / 9000
    noise = np.random.default_rng(0).normal(0, 3, RADIUS.shape)
    assert vl.field_of_view(100 * illumination + noise).all()


@pytest.mark.parametrize("degrees", [20, 65])
def test_bright_grey_surround_of_a_rotated_scan_is_excluded(degrees):
    scan = render_photograph(1) // 3 + 60
    image = Image.fromarray(scan).rotate(degrees, expand=True)
    expected = Image.fromarray(APERTURE).rotate(degrees, expand=True)
    assert dice(vl.field_of_view(np.array(image)), np.array(expected)) > 0.98


@pytest.mark.parametrize("canvas_level", [0, 255])
@pytest.mark.parametrize(("degrees", "expand"), [(10, False), (45, True)])
def test_surround_of_rotated_scan_is_excluded(degrees, expand, canvas_level):
    is_tissue = RADIUS < 200
    scan = np.where(is_tissue[..., None], TISSUE, np.uint8(28))
    fill = (canvas_level,) * 3
    image = Image.fromarray(scan).rotate(degrees, expand=expand, fillcolor=fill)
    expected = Image.fromarray(is_tissue).rotate(degrees, expand=expand)
    assert dice(vl.field_of_view(np.array(image)), np.array(expected)) > 0.98
