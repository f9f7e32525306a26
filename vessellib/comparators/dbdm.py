"""DBDM (Luo et al. 2022): dual branches with dynamically mixed pseudo-labels."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout2d

from vessellib.nn.batches import Batch
from vessellib.nn.losses import partial_cross_entropy
from vessellib.nn.unet import UNet

DROPOUT_RATE = 0.5  # as published
DICE_SMOOTHING = 1e-5  # avoids 0 / 0 for an absent class


class TwoDecoders(UNet):
    """A U-Net with an auxiliary decoder, which is used only in training.

    Parameters
    ----------
    widths : sequence of int
        Channels at each level, the finest first.
    """

    NAME = "two-decoders"

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__(widths)
        self.auxiliary = UNet(widths)
        del self.auxiliary.down  # the encoder is shared

    def compute_both_logits(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return the main logits, and the auxiliary logits under channel dropout."""
        levels = self.encode(images)
        main_logits = self.decode(levels)
        perturbed_levels = [dropout2d(features, DROPOUT_RATE) for features in levels]
        return main_logits, self.auxiliary.decode(perturbed_levels)


def dice_loss(probability: Tensor, target: Tensor) -> Tensor:
    """Return the mean over both classes of 1 - Dice, with sums over the whole batch."""
    probability = torch.stack([probability, 1 - probability]).flatten(1)
    target = torch.stack([target, 1 - target]).flatten(1)
    numerator = 2 * (probability * target).sum(dim=1) + DICE_SMOOTHING
    denominator = (probability**2 + target**2).sum(dim=1) + DICE_SMOOTHING
    return 1 - (numerator / denominator).mean()


def mixed_loss(
    main_logits: Tensor,
    auxiliary_logits: Tensor,
    batch: Batch,
    beta: float,
    weight: float,
) -> Tensor:
    """Supervise both decoders with the scribbles and with their mixed pseudo-label.

    Parameters
    ----------
    main_logits, auxiliary_logits : (B, 1, H, W) Tensor
    batch : Batch
        Supplies the scribbles.
    beta : float
        The main decoder's fraction of the mixture, from 0 to 1.
    weight : float
        Weight of the Dice loss against the pseudo-label.

    Returns
    -------
    Tensor
        The mean of the two decoders' losses.
    """
    mixture = beta * main_logits.sigmoid() + (1 - beta) * auxiliary_logits.sigmoid()
    pseudo_label = (mixture > 0.5).float()
    losses = []
    for logits in (main_logits, auxiliary_logits):
        scribble_loss = partial_cross_entropy(logits, batch.vessel, batch.background)
        pseudo_label_loss = dice_loss(logits.sigmoid(), pseudo_label)
        losses.append(scribble_loss + weight * pseudo_label_loss)
    return torch.stack(losses).mean()


def dbdm_objective(network: nn.Module, batch: Batch, weight: float) -> Tensor:
    """Return `mixed_loss`, with `beta` drawn uniformly at every step."""
    assert isinstance(network, TwoDecoders)
    main_logits, auxiliary_logits = network.compute_both_logits(batch.image)
    beta = float(torch.rand(()))
    return mixed_loss(main_logits, auxiliary_logits, batch, beta, weight)
