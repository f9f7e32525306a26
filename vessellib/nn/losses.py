"""Losses on logits. A label map says how much each pixel counts as its class."""

from torch import Tensor
from torch.nn.functional import softplus

from vessellib.errors import InputError

MIN_PIXEL_COUNT = 1e-6  # a class without labelled pixels then has a loss of 0


def check_label_shapes(logits: Tensor, vessel: Tensor, background: Tensor) -> None:
    """Raise an `InputError` unless all three are tensors of one shape."""
    arguments = {"logits": logits, "vessel": vessel, "background": background}
    for name, argument in arguments.items():
        if not isinstance(argument, Tensor):
            raise InputError(f"{name} must be a Tensor, not {type(argument).__name__}")
        if argument.shape != logits.shape:
            raise InputError(
                f"{name} has shape {tuple(argument.shape)}, but logits has shape "
                f"{tuple(logits.shape)}; they must be equal, as in (B, 1, H, W)"
            )


def cross_entropy(logits: Tensor, vessel: Tensor, background: Tensor) -> Tensor:
    """Return each pixel's cross-entropy, which is 0 where it is unlabelled."""
    check_label_shapes(logits, vessel, background)
    # softplus(-logit) is -log p, and softplus(logit) is -log(1 - p).
    return vessel * softplus(-logits) + background * softplus(logits)


def partial_cross_entropy(logits: Tensor, vessel: Tensor, background: Tensor) -> Tensor:
    """Average the cross-entropy over the labelled pixels (Tang et al. 2018).

    Parameters
    ----------
    logits : (B, 1, H, W) Tensor
    vessel, background : (B, 1, H, W) Tensor
        How much each pixel counts as that class. An unlabelled pixel is 0 in both.

    Returns
    -------
    scalar Tensor
    """
    total = cross_entropy(logits, vessel, background).sum()
    labelled_count = (vessel + background).sum()
    return total / labelled_count.clamp(min=MIN_PIXEL_COUNT)


def balanced_cross_entropy(
    logits: Tensor, vessel: Tensor, background: Tensor
) -> Tensor:
    """Add the two classes' mean cross-entropies: equation 1 of Guo et al. (2024).

    Parameters
    ----------
    logits : (B, 1, H, W) Tensor
    vessel, background : (B, 1, H, W) Tensor
        How much each pixel counts as that class. An unlabelled pixel is 0 in both.

    Returns
    -------
    scalar Tensor
    """
    check_label_shapes(logits, vessel, background)
    vessel_loss = weighted_mean(softplus(-logits), vessel)  # -log p
    background_loss = weighted_mean(softplus(logits), background)  # -log(1 - p)
    return vessel_loss + background_loss


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """Return the mean of `values` under `weights`, or 0 if all weights are 0."""
    return (values * weights).sum() / weights.sum().clamp(min=MIN_PIXEL_COUNT)


def dense_loss(
    logits: Tensor, vessel: Tensor, background: Tensor, dice: float = 0.0
) -> Tensor:
    """Combine cross-entropy and the soft Dice loss, for labels on most pixels.

    Parameters
    ----------
    logits, vessel, background : (B, 1, H, W) Tensor
    dice : float
        Weight of the soft Dice loss.

    Returns
    -------
    scalar Tensor
    """
    check_label_shapes(logits, vessel, background)
    weight = vessel + background
    # The cross-entropy with one softplus, since softplus(-x) = softplus(x) - x.
    loss = (weight * softplus(logits) - vessel * logits).sum() / (weight.sum() + 1)
    if not dice:
        return loss
    probability = logits.sigmoid()
    overlap = (probability * vessel).sum()
    total_area = (probability * weight + vessel).sum()
    return loss + dice * (1 - 2 * overlap / (total_area + 1))
