"""Mixup around scribbles: Guo et al. (2024), section 2.3."""

from dataclasses import replace

import torch
from torch import Tensor

from vessellib.errors import InputError
from vessellib.nn.batches import Batch

BOX_SIDE_RATIO = 4  # of the longest side to the shortest: the paper's H/2 to H/8


def mix_batch(
    images: Tensor,
    labels: Tensor,
    box: float = 0.5,
    generator: torch.Generator | None = None,
) -> tuple[Tensor, Tensor]:
    """Paste into each image a box of another: equation 6 of Guo et al. (2024).

    The partner of an image is the one at the same index in the other half of the
    batch. The box is centred on one of the partner's scribbled pixels. All work is
    done on the tensors' device, without synchronisation.

    Parameters
    ----------
    images : (B, C, H, W) Tensor
    labels : (B, K, H, W) Tensor
        Channels 0 and 1 are the vessel and the background scribbles. Any others,
        such as pseudo-labels, are mixed with the same box.
    box : float
        Longest side of a box, as a fraction of the image's side.
    generator : torch.Generator, optional
        On the tensors' device. By default, torch's global one.

    Returns
    -------
    mixed_images : (B, C, H, W) Tensor
    mixed_labels : (B, K, H, W) Tensor
    """
    _check_mixup_arguments(images, labels, box)
    partner_images = images.roll(len(images) // 2, dims=0)
    partner_labels = labels.roll(len(labels) // 2, dims=0)
    is_scribbled = partner_labels[:, :2].sum(dim=1) > 0
    is_in_box = sample_boxes(is_scribbled, box, generator)
    mixed_images = torch.where(is_in_box, partner_images, images)  # eq. (6)
    mixed_labels = torch.where(is_in_box, partner_labels, labels)
    return mixed_images, mixed_labels


def sample_boxes(
    is_scribbled: Tensor, box: float = 0.5, generator: torch.Generator | None = None
) -> Tensor:
    """Draw one box for each image, centred on a random scribbled pixel.

    Parameters
    ----------
    is_scribbled : (B, H, W) Tensor of bool
        In an image without scribbles, any pixel may be the centre.
    box : float
        Longest side of a box, as a fraction of the image's side.
    generator : torch.Generator, optional

    Returns
    -------
    (B, 1, H, W) Tensor of bool
        The mask M of equation 6.
    """
    batch_size, height, width = is_scribbled.shape
    device = is_scribbled.device
    # Adding 1 ranks every scribbled pixel above all others, in a random order.
    noise = torch.rand(is_scribbled.shape, generator=generator, device=device)
    centres = (noise + is_scribbled).flatten(1).argmax(dim=1, keepdim=True)

    shortest = box / BOX_SIDE_RATIO
    uniform = torch.rand((2, batch_size, 1), generator=generator, device=device)
    sides = shortest + (box - shortest) * uniform
    row_distances = (torch.arange(height, device=device) - centres // width).abs()
    column_distances = (torch.arange(width, device=device) - centres % width).abs()
    is_in_rows = row_distances < sides[0] * height / 2
    is_in_columns = column_distances < sides[1] * width / 2
    return is_in_rows[:, None, :, None] & is_in_columns[:, None, None, :]


def append_mixed_images(batch: Batch, box: float, count: int) -> Batch:
    """Return a batch of stage II, followed by `count` mixtures of its images."""
    images, labels = mix_batch(batch.image, batch.pixels[:, 1:], box)
    mixed = torch.cat([images, labels], dim=1)[:count]
    return replace(batch, pixels=torch.cat([batch.pixels, mixed]))


def _check_mixup_arguments(images: Tensor, labels: Tensor, box: float) -> None:
    for name, argument in (("images", images), ("labels", labels)):
        if not isinstance(argument, Tensor):
            raise InputError(f"{name} must be a Tensor, not {type(argument).__name__}")
    is_valid = (
        images.ndim == 4
        and labels.ndim == 4
        and len(images) == len(labels) >= 2
        and images.shape[2:] == labels.shape[2:]
        and labels.shape[1] >= 2
    )
    if not is_valid:
        raise InputError(
            "images and labels must have shapes (B, C, H, W) and (B, K, H, W) with B "
            f"and K at least 2, not {tuple(images.shape)} and {tuple(labels.shape)}"
        )
    if not 0 <= box <= 1:
        raise InputError(f"box={box} must lie between 0 and 1")
