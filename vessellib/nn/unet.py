"""The U-Net of Ronneberger et al. (2015), built from a list of widths."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d


def make_conv_block(
    in_channels: int, out_channels: int, size: int = 3, stride: int = 1
) -> nn.Sequential:
    """Return a convolution, batch normalisation and ReLU in sequence."""
    padding = (size - stride) // 2
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, size, stride, padding, bias=False),
        nn.BatchNorm2d(out_channels),
        nn.ReLU(inplace=True),
    )


def make_double_conv(in_channels: int, out_channels: int) -> nn.Sequential:
    """Return the two convolution blocks of one U-Net level."""
    return nn.Sequential(
        make_conv_block(in_channels, out_channels),
        make_conv_block(out_channels, out_channels),
    )


class UNet(nn.Module):
    """A U-Net with one input channel and one output channel.

    Parameters
    ----------
    widths : sequence of int
        Channels at each level, the finest first.
    make_gate : callable
        ``make_gate(width, level)`` returns the module on a skip connection.
    """

    NAME = "unet"  # in model files, whose keys are the attribute names below

    def __init__(
        self, widths: Sequence[int], make_gate: Callable[..., nn.Module] = nn.Identity
    ) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            make_double_conv(fine, coarse) for fine, coarse in pairwise([1, *widths])
        )
        self.gates = nn.ModuleList(
            make_gate(width, level) for level, width in enumerate(widths[:-1])
        )
        self.enlarge = nn.ModuleList(
            nn.ConvTranspose2d(coarse, fine, kernel_size=2, stride=2)
            for fine, coarse in pairwise(widths)
        )
        self.up = nn.ModuleList(
            make_double_conv(2 * width, width) for width in widths[:-1]
        )
        self.head = nn.Conv2d(widths[0], 1, kernel_size=1)

    def forward(self, images: Tensor) -> Tensor:
        """Return the (B, 1, H, W) vessel logits of (B, 1, H, W) images."""
        return self.decode(self.encode(images))

    def encode(self, images: Tensor) -> list[Tensor]:
        """Return the features of each level, the finest first."""
        features = images
        skips = []
        for block, gate in zip(self.down, self.gates, strict=False):
            features = block(features)
            skips.append(gate(features))
            features = max_pool2d(features, 2)
        return [*skips, self.down[-1](features)]

    def decode(self, levels: list[Tensor]) -> Tensor:
        """Return the logits for the features of all levels."""
        *skips, features = levels
        for level in reversed(range(len(skips))):
            upsampled = self.enlarge[level](features)
            features = self.up[level](torch.cat([skips[level], upsampled], dim=1))
        return self.head(features).float()
