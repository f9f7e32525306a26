"""Figures for the four scribble-supervised comparators."""

import numpy as np
import torch

from vesselbook.figures.diagrams import Box, show_diagram
from vesselbook.figures.mixup import render_patch
from vesselbook.figures.plots import plot_curves
from vesselbook.figures.rendering import draw_outline
from vessellib.comparators.cyclemix import mix_with_previous, sample_occlusion_mask
from vessellib.comparators.gated_crf import crf_loss
from vessellib.comparators.intensity import scale_intensity
from vessellib.comparators.puzzle import optimise_block_mask
from vessellib.nn.batches import Batch
from vessellib.nn.losses import cross_entropy
from vessellib.nn.network import Network

# Set by hand, for legible figures.
BAR_IMAGE_PX = 40
BAR_WIDTH_PX = 4
BAR_CONTRASTS = {"clear vessel": 0.3, "faint vessel": 0.1}
PREDICTED_WIDTHS_PX = range(0, 13, 2)
GRID_SIZE = 4  # blocks along a side of a CycleMix mask


def plot_crf_loss_by_width(caption: str) -> None:
    """Plot the CRF loss against the predicted width of a straight synthetic vessel."""
    gate = torch.ones(BAR_IMAGE_PX, BAR_IMAGE_PX)
    curves = {}
    for name, contrast in BAR_CONTRASTS.items():
        image = 0.5 - contrast * _make_bar(BAR_WIDTH_PX)
        losses = [
            crf_loss(_make_bar(width), image, gate).item()
            for width in PREDICTED_WIDTHS_PX
        ]
        curves[f"{name}: contrast {contrast}"] = (PREDICTED_WIDTHS_PX, losses)
    x_label = f"predicted width (pixels); the true width is {BAR_WIDTH_PX}"
    plot_curves(curves, (x_label, "CRF loss"), caption)


def render_cyclemix_steps(network: Network, batch: Batch) -> dict[str, np.ndarray]:
    """Return the steps that mix the first two patches of `batch`, by panel title."""
    pair = Batch(batch.pixels[:2], batch.names)
    images = pair.image.clone().requires_grad_()
    logits = network.build_module().eval()(images)
    cross_entropy(logits, pair.vessel, pair.background).mean().backward()
    assert images.grad is not None
    saliency = torch.nn.functional.adaptive_avg_pool2d(images.grad.abs(), GRID_SIZE)
    saliency = saliency / saliency.sum(dim=(2, 3), keepdim=True)

    intensities = scale_intensity(pair.image).numpy()
    [blocks] = optimise_block_mask(saliency.numpy(), intensities, fraction=0.5)
    block = np.ones(np.array(images.shape[2:]) // GRID_SIZE, np.float32)
    mask = np.kron(blocks, block)
    mixture = mix_with_previous(pair.pixels, torch.from_numpy(mask))[0]
    visible = sample_occlusion_mask(pair.image)[0]
    occluded = render_patch(mixture * visible)
    scaled_saliency = (saliency / saliency.max())[:, 0].numpy()
    return {
        "first patch": render_patch(pair.pixels[0]),
        "second patch": render_patch(pair.pixels[1]),
        "mixed and occluded": draw_outline(occluded, visible[0].numpy() == 0),
        "saliency of the first": np.kron(scaled_saliency[0], block),
        "saliency of the second": np.kron(scaled_saliency[1], block),
        "mask: 1 takes the first": mask,
    }


def show_dbdm_diagram() -> None:
    """Show DBDM's two decoders, and the pseudo-label that they share."""
    boxes = {
        "image": Box(0.5, 0, "image", "data"),
        "encoder": Box(0.5, 1, "encoder", "learned"),
        "dropout": Box(0.75, 2, "channel dropout", "fixed rule"),
        "main": Box(0.25, 3, "main decoder: $p^1$", "learned"),
        "auxiliary": Box(0.75, 3, "auxiliary decoder: $p^2$", "learned"),
        "mixture": Box(0.5, 4, "random mixture, thresholded", "fixed rule"),
        "label": Box(0.5, 5, "pseudo-label $z$ for both decoders", "data"),
    }
    chains = [
        ["image", "encoder", "main", "mixture", "label"],
        ["encoder", "dropout", "auxiliary", "mixture"],
    ]
    caption = "DBDM in training. Only the main decoder is used to segment an image."
    show_diagram(boxes, chains, caption)


def _make_bar(width: int) -> torch.Tensor:
    """Return a square image that is 1 on a central horizontal bar, and else 0."""
    bar = torch.zeros(BAR_IMAGE_PX, BAR_IMAGE_PX)
    top = (BAR_IMAGE_PX - width) // 2
    bar[top : top + width] = 1
    return bar
