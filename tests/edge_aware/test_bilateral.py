import math

import numpy as np
import pytest
import torch

import vessellib as vl
from vessellib.edge_aware.bilateral import filter_all_windows


def evaluate_equations(image, window):
    """Evaluate equations 3 and 4 pixel by pixel."""
    sigma = 0.15 * window + 0.35
    result = np.zeros_like(image)
    for pixel in np.ndindex(image.shape):
        weighted_sum = 0
        weight_sum = 0
        for neighbour in np.ndindex(image.shape):
            if np.abs(np.subtract(pixel, neighbour)).max() <= window // 2:
                spatial_term = math.dist(pixel, neighbour) ** 2
                range_term = (image[pixel] - image[neighbour]) ** 2
                weight = math.exp(-(spatial_term + range_term) / (2 * sigma**2))
                weighted_sum += weight * image[neighbour]
                weight_sum += weight
        result[pixel] = weighted_sum / weight_sum
    return result


@pytest.mark.parametrize("shape", [(11, 10), (2, 3)])
@pytest.mark.parametrize("window", [9, 7, 5, 3])
def test_both_forms_match_equations_and_numerical_gradient(window, shape):
    image = torch.tensor(np.random.default_rng(window).normal(0, 2, shape))
    expected = evaluate_equations(image.numpy(), window)
    sigma = 0.15 * window + 0.35
    np.testing.assert_allclose(vl.bilateral_filter(image, window), expected)
    np.testing.assert_allclose(filter_all_windows(image, window, sigma), expected)
    arguments = (image.requires_grad_(), window)
    assert torch.autograd.gradcheck(vl.bilateral_filter, arguments, fast_mode=True)


def test_both_forms_agree_on_batches():
    images = torch.randn(2, 3, 12, 15, dtype=torch.float64)
    expected = vl.bilateral_filter(images, 5, 0.8)
    torch.testing.assert_close(filter_all_windows(images, 5, 0.8), expected)


def test_gate_matches_equation_5():
    gate = vl.BilateralGate(3, 5)
    features = torch.randn(1, 3, 6, 6)
    with torch.no_grad():
        filtered = evaluate_equations(gate.squeeze(features)[0, 0].numpy(), 5)
        expected = features.numpy() * (1 + 1 / (1 + np.exp(-filtered)))
        np.testing.assert_allclose(gate(features), expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("image", "window", "message"),
    [
        (np.zeros((5, 5)), 3, "Tensor, not ndarray"),
        (torch.zeros(5, 5, dtype=torch.uint8), 3, "torch.uint8"),
        (torch.zeros(5, 5), 4, "window=4"),
    ],
)
def test_filter_names_invalid_argument(image, window, message):
    with pytest.raises(vl.InputError, match=message):
        vl.bilateral_filter(image, window)
