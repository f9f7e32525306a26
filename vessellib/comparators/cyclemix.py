"""CycleMix (Zhang and Zhuang 2022): prediction should commute with mixing."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vessellib.comparators.intensity import scale_intensity
from vessellib.comparators.puzzle import optimise_block_mask
from vessellib.nn.batches import Batch
from vessellib.nn.losses import cross_entropy

# As in Puzzle Mix: 2, 4, 8 or 16 blocks a side, with seams measured at 1/4 resolution.
MAX_GRID_EXPONENT = 4
SEAM_DOWNSAMPLING = 4

OCCLUSION_DIVISOR = 8  # the patch's side over the occluded square's; set by hand
QUANTILE_RANGE = (0.001, 0.999)  # keeps the logarithm of the mixing prior finite
MIN_SALIENCY = 1e-20  # a patch without a gradient then has uniform saliency


def cyclemix_objective(network: nn.Module, batch: Batch, weight: float) -> Tensor:
    """Supervise each training patch, and its mixture with the previous patch.

    Parameters
    ----------
    network : Module
    batch : Batch
        Square patches in random order.
    weight : float
        Weight of the two consistency losses.

    Returns
    -------
    Tensor
    """
    images = batch.image.clone().requires_grad_()
    logits = network(images)
    unmixed_loss = cross_entropy(logits, batch.vessel, batch.background).mean()
    probability = logits.sigmoid()

    gradient = torch.autograd.grad(unmixed_loss, images, retain_graph=True)[0]
    mask = sample_mixing_mask(images.detach(), gradient)
    visible = sample_occlusion_mask(mask)
    mixed = Batch(mix_with_previous(batch.pixels, mask), batch.names)
    expected = mix_with_previous(probability, mask)

    mixed_logits, inside = predict_rotated(network, mixed.image * visible)
    valid = visible * inside
    pixel_losses = cross_entropy(mixed_logits, mixed.vessel, mixed.background)
    scribble_loss = unmixed_loss + (valid * pixel_losses).mean()

    # Global consistency: the mixture's prediction is the mixture of the predictions.
    similarity = cosine_similarity(mixed_logits.sigmoid(), expected)
    global_loss = 1 - (valid * similarity).mean()
    # Local consistency: each prediction is one connected component.
    component = find_largest_component(probability)
    local_loss = 1 - cosine_similarity(probability, component).mean()
    return scribble_loss + weight * (global_loss + local_loss)


def mix_with_previous(patches: Tensor, mask: Tensor) -> Tensor:
    """Return each patch where `mask` is 1, and the previous patch where it is 0."""
    return mask * patches + (1 - mask) * patches.roll(1, dims=0)


def sample_mixing_mask(images: Tensor, gradient: Tensor) -> Tensor:
    """Return a (B, 1, H, W) block mask that preserves the largest loss `gradient`."""
    exponent = int(torch.randint(1, MAX_GRID_EXPONENT + 1, ()))
    # The number of blocks must divide the side of the downsampled patch.
    grid_size = math.gcd(2**exponent, images.shape[-1] // SEAM_DOWNSAMPLING)
    quantile = float(torch.rand(()).clamp(*QUANTILE_RANGE))
    fraction = math.sin(math.pi / 2 * quantile) ** 2  # distributed as Beta(1/2, 1/2)

    saliency = functional.adaptive_avg_pool2d(gradient.abs(), grid_size) + MIN_SALIENCY
    saliency = saliency / saliency.sum(dim=(2, 3), keepdim=True)
    downsampled = functional.avg_pool2d(scale_intensity(images), SEAM_DOWNSAMPLING)
    blocks = optimise_block_mask(
        _pair_with_previous(saliency), _pair_with_previous(downsampled), fraction
    )
    return functional.interpolate(images.new_tensor(blocks)[:, None], images.shape[2:])


def sample_occlusion_mask(patches: Tensor) -> Tensor:
    """Return ones in the shape of `patches`, with a random square of zeros in each."""
    visible = torch.ones_like(patches)
    patch_side = patches.shape[-1]
    side = patch_side // OCCLUSION_DIVISOR
    corners = torch.randint(patch_side, (len(patches), 2)) - side // 2
    for patch, (top, left) in zip(visible, corners.tolist(), strict=True):
        patch[:, max(top, 0) : top + side, max(left, 0) : left + side] = 0
    return visible


def predict_rotated(network: nn.Module, images: Tensor) -> tuple[Tensor, Tensor]:
    """Predict at a random rotation, and rotate back.

    Return the logits, and a mask that is 0 in the corners that the rotation lost.
    """
    angle = 2 * math.pi * float(torch.rand(()))
    logits = network(rotate_batch(images, angle))
    logits_and_mask = torch.cat([logits, torch.ones_like(logits)], dim=1)
    logits, inside = rotate_batch(logits_and_mask, -angle).split(1, dim=1)
    return logits, inside


def rotate_batch(images: Tensor, angle: float) -> Tensor:
    """Rotate square images by `angle` radians: nearest neighbours, zero fill."""
    cos = math.cos(angle)
    sin = math.sin(angle)
    matrix = images.new_tensor([[[cos, -sin, 0], [sin, cos, 0]]])
    size = [1, *images.shape[1:]]
    # bfloat16 is too coarse for pixel coordinates.
    with torch.autocast(images.device.type, enabled=False):
        grid = functional.affine_grid(matrix, size, align_corners=False)
    grid = grid.expand(len(images), -1, -1, -1)
    return functional.grid_sample(images, grid, mode="nearest", align_corners=False)


def cosine_similarity(p: Tensor, q: Tensor) -> Tensor:
    """Return each pixel's cosine between the vectors (p, 1 - p) and (q, 1 - q)."""
    dot_product = p * q + (1 - p) * (1 - q)
    return dot_product / (torch.hypot(p, 1 - p) * torch.hypot(q, 1 - q))


def find_largest_component(probability: Tensor) -> Tensor:
    """Return 1 on each patch's largest 4-connected component above 0.5, else 0."""
    components = []
    for mask in (probability[:, 0] > 0.5).byte().cpu().numpy():
        _, labels = cv2.connectedComponents(mask, connectivity=4)
        areas = np.bincount(labels[labels > 0], minlength=1)
        components.append(mask * (labels == areas.argmax()))
    return probability.new_tensor(np.stack(components)[:, None])


def _pair_with_previous(patches: Tensor) -> np.ndarray:
    """Stack (B, 1, H, W) patches with their predecessors, as a (2, B, H, W) array."""
    pairs = torch.stack([patches, patches.roll(1, dims=0)])
    return pairs[:, :, 0].float().cpu().numpy()
