"""The training objectives of Guo et al. (2024): equations 1, 2 and 7."""

import torch
from torch import Tensor, nn

from vessellib.edge_aware.settings import EdgeAwareSettings
from vessellib.nn.batches import Batch
from vessellib.nn.losses import (
    balanced_cross_entropy,
    dense_loss,
    partial_cross_entropy,
)

FULL_SUP_DICE_WEIGHT = 0.5  # the paper gives no loss for that row; `full` uses this


def scribble_objective(network: nn.Module, batch: Batch) -> Tensor:
    """Return stage I's loss on the scribbled pixels: equation 1."""
    return balanced_cross_entropy(network(batch.image), batch.vessel, batch.background)


def edge_loss(
    logits: Tensor, batch: Batch, alpha: float, balanced: bool = True
) -> Tensor:
    """Add `alpha` times the pseudo-labels' loss to the scribbles': equation 2.

    Parameters
    ----------
    logits : (B, 1, H, W) Tensor
    batch : Batch
    alpha : float
    balanced : bool
        The paper averages each class by itself. False is a control experiment.

    Returns
    -------
    scalar Tensor
    """
    loss = balanced_cross_entropy if balanced else partial_cross_entropy
    scribble_loss = loss(logits, batch.vessel, batch.background)
    pseudo_label_loss = loss(logits, batch.pseudo_vessel, batch.pseudo_background)
    return scribble_loss + alpha * pseudo_label_loss


def edge_objective(
    network: nn.Module, batch: Batch, settings: EdgeAwareSettings
) -> Tensor:
    """Return stage II's loss: equation 2, or with mixup equation 7."""
    logits = network(batch.image)
    if not settings.mix:
        return edge_loss(logits, batch, settings.alpha, settings.balanced)
    # The batch holds the first images, the second images, and then their mixtures.
    boundaries = [settings.batch_size // 2, settings.batch_size]
    groups = zip(logits.tensor_split(boundaries), batch.split(boundaries), strict=True)
    losses = [edge_loss(*group, settings.alpha, settings.balanced) for group in groups]
    return torch.stack(losses).sum()


def mask_objective(network: nn.Module, batch: Batch) -> Tensor:
    """Return the fully supervised row's loss: cross-entropy and soft Dice."""
    logits = network(batch.image)
    return dense_loss(logits, batch.vessel, batch.background, FULL_SUP_DICE_WEIGHT)
