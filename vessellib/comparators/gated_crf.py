"""The gated CRF loss of Obukhov et al. (2019): similar neighbours should agree."""

import torch
from torch import Tensor, nn

from vessellib.comparators.intensity import scale_intensity
from vessellib.edge_aware.bilateral import iterate_neighbour_pairs
from vessellib.nn.batches import Batch
from vessellib.nn.losses import partial_cross_entropy

# The published kernel.
WINDOW_PX = 11
SPATIAL_SIGMA_PX = 6
INTENSITY_SIGMA = 0.1


def crf_loss(probability: Tensor, image: Tensor, gate: Tensor) -> Tensor:
    """Penalise nearby pixels of similar intensity whose predictions disagree.

    The loss is quadratic in `probability`, so two sums over each pixel's neighbours
    give both its value and its gradient, and autograd need not record the pairs.

    Parameters
    ----------
    probability : (B, 1, H, W) Tensor
        Vessel probability.
    image : (B, 1, H, W) Tensor
        Intensities from 0 to 1.
    gate : (B, 1, H, W) Tensor
        1 where a pixel counts as a neighbour, and 0 elsewhere.

    Returns
    -------
    Tensor
        The sum over pairs of gate x kernel x probability of disagreement, divided by
        the sum of `gate`.
    """
    kernel_sum = torch.zeros_like(probability)
    vessel_sum = torch.zeros_like(probability)
    with torch.no_grad():
        # Rescaled, the intensities share one standard deviation with the positions.
        rescaled = image * (SPATIAL_SIGMA_PX / INTENSITY_SIGMA)
        pairs = iterate_neighbour_pairs(rescaled, WINDOW_PX, SPATIAL_SIGMA_PX)
        for first, second, _, kernel in pairs:
            kernel *= gate[first] + gate[second]
            for pixels, neighbours in ((first, second), (second, first)):
                kernel_sum[pixels].add_(kernel)
                vessel_sum[pixels].addcmul_(kernel, probability[neighbours])
    gradient = kernel_sum - 2 * vessel_sum
    # The second term corrects the value, and leaves the gradient as it is.
    pixel_losses = probability * gradient + probability.detach() * vessel_sum
    return pixel_losses.sum() / gate.sum()


def gated_crf_objective(network: nn.Module, batch: Batch, weight: float) -> Tensor:
    """Return the partial cross-entropy plus `weight` times the CRF loss.

    `batch.gate` is 1 on the image, and 0 where a training patch extends beyond it.
    """
    logits = network(batch.image)
    image = scale_intensity(batch.image.contiguous())
    regulariser = crf_loss(logits.sigmoid(), image, batch.gate.contiguous())
    scribble_loss = partial_cross_entropy(logits, batch.vessel, batch.background)
    return scribble_loss + weight * regulariser
