import cv2
import numpy as np
import pytest

from vessellib.image.fov import extract_outline
from vessellib.image.roundness import is_round_aperture

SHAPE = (500, 700)


def compute_coordinates(degrees):
    rows, columns = np.indices(SHAPE) - np.array([250, 350])[:, None, None]
    cosine = np.cos(np.radians(degrees))
    sine = np.sin(np.radians(degrees))
    return columns * cosine - rows * sine, columns * sine + rows * cosine


def is_round_mask(mask):
    return is_round_aperture(extract_outline(mask), SHAPE)


@pytest.mark.parametrize("degrees", [0, 30, 90])
@pytest.mark.parametrize("cut_height", [400, 340, 270])
def test_disc_is_round_with_or_without_cuts(cut_height, degrees):
    x, y = compute_coordinates(degrees)
    assert is_round_mask((np.hypot(x, y) < 200) & (np.abs(y) < cut_height / 2))


@pytest.mark.parametrize("degrees", [0, 30])
def test_rectangle_collimator_and_half_disc_are_not_round(degrees):
    x, y = compute_coordinates(degrees)
    is_in_square = np.maximum(np.abs(x), np.abs(y)) < 170
    assert not is_round_mask(is_in_square)
    assert not is_round_mask(is_in_square & (np.abs(y) < 50))
    assert not is_round_mask(is_in_square & (np.abs(x) + np.abs(y) < 240))
    assert not is_round_mask((np.hypot(x, y) < 200) & (y > 0))


def test_montage_of_seven_fields_is_not_round():
    canvas = cv2.circle(np.zeros(SHAPE, np.uint8), (350, 250), 100, 1, -1)
    for angle in np.radians(range(0, 360, 60)):
        centre = (round(350 + 130 * np.cos(angle)), round(250 + 130 * np.sin(angle)))
        cv2.circle(canvas, centre, 100, 1, -1)
    assert not is_round_mask(canvas > 0)
