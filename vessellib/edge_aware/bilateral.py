"""The bilateral-filter module of Guo et al. (2024), section 2.2."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import unfold

from vessellib.errors import InputError
from vessellib.nn.unet import UNet

Index = tuple[Any, slice, slice]  # [..., rows, columns]


class GatedUNet(UNet):
    """A U-Net with a `BilateralGate` on each skip connection that has a window.

    Parameters
    ----------
    widths : sequence of int
        Channels at each level, the finest first.
    windows : sequence of int
        Side of the filter's window at each level.
    sigma : float
        See `bilateral_filter`.
    """

    def __init__(
        self, widths: Sequence[int], windows: Sequence[int] = (), sigma: float = 0
    ) -> None:
        def make_gate(width: int, level: int) -> nn.Module:
            if level < len(windows):
                return BilateralGate(width, windows[level], sigma)
            return nn.Identity()

        super().__init__(widths, make_gate)


class BilateralGate(nn.Module):
    """Scale (B, C, H, W) features by an edge-preserving summary of themselves.

    Parameters
    ----------
    channels : int
        The number C of feature channels.
    window : int
        Side of the filter's window, in pixels. It must be odd.
    sigma : float
        See `bilateral_filter`.
    """

    def __init__(self, channels: int, window: int, sigma: float = 0) -> None:
        super().__init__()
        self.squeeze = nn.Conv2d(channels, 1, kernel_size=1)
        self.window = window
        self.sigma = sigma

    def forward(self, features: Tensor) -> Tensor:
        """Return the gated features, in the shape of `features`."""
        return features * self.compute_gain(features).to(features.dtype)  # eq. (5)

    def compute_gain(self, features: Tensor) -> Tensor:
        """Return the (B, 1, H, W) factor of equation 5, which lies between 1 and 2."""
        summary = self.squeeze(features).float()
        return 1 + bilateral_filter(summary, self.window, self.sigma).sigmoid()


def bilateral_filter(image: Tensor, window: int, sigma: float = 0) -> Tensor:
    """Smooth an image but preserve its edges: equations 3 and 4 of Guo et al. (2024).

    The filter is differentiable, and windows are truncated at the border.

    Parameters
    ----------
    image : (..., H, W) Tensor of float
    window : int
        Side m of the square window, in pixels. It must be odd.
    sigma : float
        Standard deviation of both the spatial and the range kernel. 0 selects the
        paper's 0.15 m + 0.35.

    Returns
    -------
    (..., H, W) Tensor
    """
    if not isinstance(image, Tensor):
        raise InputError(f"image must be a Tensor, not {type(image).__name__}")
    if image.ndim < 2 or not image.is_floating_point():
        raise InputError(
            "image must be floating-point with shape (..., H, W), not "
            f"{image.dtype} with shape {tuple(image.shape)}"
        )
    if window < 1 or window % 2 == 0 or sigma < 0:
        raise InputError(f"window={window} must be odd, and sigma={sigma} at least 0")
    sigma = sigma or 0.15 * window + 0.35
    if image.is_cuda or torch.compiler.is_compiling():
        return filter_all_windows(image, window, sigma)
    return BilateralFilterFunction.apply(image, window, sigma)


def filter_all_windows(image: Tensor, window: int, sigma: float) -> Tensor:
    """Evaluate equations 3 and 4 on all windows at once.

    This form suits a GPU, since it launches few kernels. On a CPU it is several
    times slower than `BilateralFilterFunction`, and needs window² times the memory.

    Parameters
    ----------
    image : (..., H, W) Tensor
    window : int
    sigma : float

    Returns
    -------
    (..., H, W) Tensor
    """
    neighbours = stack_windows(image, window)
    is_inside = stack_windows(image.new_ones(image.shape[-2:]), window)
    offsets = torch.arange(window, device=image.device, dtype=image.dtype) - window // 2
    spatial_term = (offsets[:, None] ** 2 + offsets**2).reshape(-1, 1, 1)
    range_term = (neighbours - image.unsqueeze(-3)) ** 2
    weights = is_inside * torch.exp(-(spatial_term + range_term) / (2 * sigma**2))
    return (weights * neighbours).sum(dim=-3) / weights.sum(dim=-3)


def stack_windows(image: Tensor, window: int) -> Tensor:
    """Return each pixel's zero-padded window as (..., window², H, W)."""
    height, width = image.shape[-2:]
    planes = image.reshape(-1, 1, height, width)
    windows = unfold(planes, window, padding=window // 2)
    return windows.reshape(*image.shape[:-2], window**2, height, width)


def iterate_neighbour_pairs(
    image: Tensor, window: int, sigma: float
) -> Iterator[tuple[Index, Index, Tensor, Tensor]]:
    """Yield the weights of equation 4, for each offset in half of the window.

    A weight is symmetric in its two pixels, so it serves the opposite offset too.

    Parameters
    ----------
    image : (..., H, W) Tensor
    window : int
    sigma : float

    Yields
    ------
    pixels, neighbours : index
        All pixels that have a neighbour at this offset, and those neighbours.
    difference, weight : Tensor
        ``image[neighbours] - image[pixels]``, and each pair's weight.
    """
    height, width = image.shape[-2:]
    row_radius = min(window // 2, height - 1)
    column_radius = min(window // 2, width - 1)
    for down in range(row_radius + 1):
        first_column = -column_radius if down else 1
        for across in range(first_column, column_radius + 1):
            left = max(-across, 0)
            right = max(across, 0)
            pixels = (..., slice(0, height - down), slice(left, width - right))
            neighbours = (..., slice(down, height), slice(right, width - left))
            difference = image[neighbours] - image[pixels]
            spatial_weight = math.exp(-(down**2 + across**2) / (2 * sigma**2))
            range_weight = difference.square().mul_(-0.5 / sigma**2).exp_()
            yield pixels, neighbours, difference, range_weight.mul_(spatial_weight)


class BilateralFilterFunction(torch.autograd.Function):
    """The filter with a backward pass that recomputes the weights to save memory."""

    @staticmethod
    def forward(ctx: Any, image: Tensor, window: int, sigma: float) -> Tensor:
        """Return equation 3, with the neighbour's value in the numerator."""
        weighted_sum = image.clone()  # a pixel's own weight is 1
        weight_sum = torch.ones_like(image)
        for first, second, _, weight in iterate_neighbour_pairs(image, window, sigma):
            for pixels, neighbours in ((first, second), (second, first)):
                weighted_sum[pixels].addcmul_(weight, image[neighbours])
                weight_sum[pixels].add_(weight)
        filtered = weighted_sum / weight_sum
        ctx.save_for_backward(image, filtered, weight_sum)
        ctx.window = window
        ctx.sigma = sigma
        return filtered

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        """Return the gradient with respect to the image."""
        image, filtered, weight_sum = ctx.saved_tensors
        scaled = upstream / weight_sum
        residual = scaled * (image - filtered)
        gradient = scaled.clone()
        pairs = iterate_neighbour_pairs(image, ctx.window, ctx.sigma)
        for first, second, difference, weight in pairs:
            # The term through the pair's weight, of opposite sign for its two pixels.
            weight_term = (scaled[first] - scaled[second]).mul_(difference)
            weight_term.add_(residual[first]).add_(residual[second])
            weight_term.mul_(difference).div_(ctx.sigma**2)
            gradient[first].addcmul_(weight, scaled[second] + weight_term)
            gradient[second].addcmul_(weight, scaled[first] - weight_term)
        return gradient, None, None
