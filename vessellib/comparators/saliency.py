"""Scribble-supervised saliency (Zhang et al. 2020): boundaries follow image edges."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, conv2d

from vessellib.comparators.intensity import scale_intensity
from vessellib.comparators.saliency_net import SaliencyNet
from vessellib.edge_aware.refinement import SOBEL_0, sobel_map
from vessellib.image.filters import gaussian_blur
from vessellib.nn.batches import Batch
from vessellib.nn.losses import partial_cross_entropy

LAPLACIAN = np.array([[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]], np.float32)

# The published constants of the structure-aware loss.
EDGE_SENSITIVITY = 10
FIRST_ORDER_WEIGHT = 10
CHARBONNIER_EPSILON = 1e-6

# The substitute for the pretrained edge detector, set by hand.
EDGE_BLUR_SIGMA_PX = 1
EDGE_PERCENTILES = (50, 98)  # of the Sobel map, which become 0 and 1
MIN_EDGE_RANGE = 1e-6  # a constant image then has no edges


def structure_loss(probability: Tensor, image: Tensor) -> Tensor:
    """Penalise derivatives of the prediction where the image has none.

    Parameters
    ----------
    probability : (B, 1, H, W) Tensor
        Vessel probability.
    image : (B, 1, H, W) Tensor
        Intensities from 0 to 1.

    Returns
    -------
    Tensor
        10 (R_x + R_y) + R_Laplacian, where R_D is the mean of
        ``|D * probability| exp(-10 |D * image|)``.
    """
    kernels = probability.new_tensor(np.stack([SOBEL_0, SOBEL_0.T, LAPLACIAN])[:, None])
    # bfloat16 is too coarse for differences between neighbours.
    with torch.autocast(probability.device.type, enabled=False):
        derivatives = conv2d(probability, kernels, padding=1)
        image_derivatives = conv2d(image, kernels, padding=1)
    weighted = derivatives * torch.exp(-EDGE_SENSITIVITY * image_derivatives.abs())
    penalty = (weighted**2 + CHARBONNIER_EPSILON).sqrt()  # a smooth absolute value
    horizontal, vertical, second_order = penalty.mean(dim=(0, 2, 3))
    return FIRST_ORDER_WEIGHT * (horizontal + vertical) + second_order


def compute_soft_edges(normalised: np.ndarray) -> np.ndarray:
    """Return the edge branch's (H, W) target: the Sobel map, rescaled to [0, 1]."""
    gradient = sobel_map(gaussian_blur(normalised, EDGE_BLUR_SIGMA_PX))
    low, high = np.percentile(gradient, EDGE_PERCENTILES)
    return ((gradient - low) / max(high - low, MIN_EDGE_RANGE)).clip(0, 1)


def saliency_objective(network: nn.Module, batch: Batch, weight: float) -> Tensor:
    """Supervise the edge branch with soft edges, and both predictions with scribbles.

    Parameters
    ----------
    network : SaliencyNet
    batch : Batch
        Has the further channel `edges`, from `compute_soft_edges`.
    weight : float
        Weight of `structure_loss`.

    Returns
    -------
    Tensor
    """
    assert isinstance(network, SaliencyNet)
    outputs = network.compute_all_logits(batch.image)
    edge_logits, coarse_logits, refined_logits = (output.float() for output in outputs)
    loss = binary_cross_entropy_with_logits(edge_logits, batch.edges)
    image = scale_intensity(batch.image)
    for logits in (coarse_logits, refined_logits):
        loss = loss + partial_cross_entropy(logits, batch.vessel, batch.background)
        loss = loss + weight * structure_loss(logits.sigmoid(), image)
    return loss
