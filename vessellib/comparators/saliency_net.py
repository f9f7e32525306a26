"""The network of Zhang et al. (2020), on the U-Net's encoder in place of VGG-16."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from vessellib.comparators.intensity import scale_intensity
from vessellib.nn.unet import UNet

# The published architecture.
EDGE_LEVELS = (0, 2, 3)  # the encoder levels that feed the edge branch
PYRAMID_DILATIONS = (6, 12, 18)
ATTENTION_REDUCTION = 16
CANNY_THRESHOLDS = (10, 100)  # on intensities from 0 to 255


class ChannelAttention(nn.Module):
    """A residual channel attention block (RCAB) on `width` channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _make_conv_relu(width, width), _make_conv(width, width)
        )
        bottleneck_width = max(2, width // ATTENTION_REDUCTION)
        self.excite = nn.Sequential(
            _make_conv_relu(width, bottleneck_width, size=1),
            _make_conv(bottleneck_width, width, size=1),
        )

    def forward(self, features: Tensor) -> Tensor:
        """Return `features` plus a residual that is reweighted channel by channel."""
        residual = self.body(features)
        channel_weights = self.excite(residual.mean(dim=(2, 3), keepdim=True)).sigmoid()
        return features + residual * channel_weights


class SaliencyNet(UNet):
    """An edge branch, a coarse prediction, and a refinement that combines the two.

    Parameters
    ----------
    widths : sequence of five int
        Channels at each level of the encoder, the finest first. The branches are as
        wide as the first level.
    """

    NAME = "saliency"  # in model files, whose keys are the attribute names below

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__(widths)
        del self.enlarge, self.up, self.head  # the U-Net's decoder
        width = widths[0]
        deepest_width = widths[4]

        # The edge branch.
        self.taps = nn.ModuleList(
            nn.Sequential(
                _make_conv_relu(widths[level], width, size=1),
                _make_conv_relu(width, width),
            )
            for level in EDGE_LEVELS
        )
        self.edge = nn.Sequential(ChannelAttention(3 * width), _make_conv(3 * width, 1))

        # Atrous spatial pyramid pooling, with the edges as a sixth branch.
        self.cue = _make_conv(2, 1, size=1)
        self.lift_cue = _make_conv_relu(1, width, size=1)
        self.pooled = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), _make_conv_relu(deepest_width, width, size=1)
        )
        self.pyramid = nn.ModuleList([_make_conv_relu(deepest_width, width, size=1)])
        for dilation in PYRAMID_DILATIONS:
            self.pyramid.append(_make_conv_relu(deepest_width, width, 3, dilation))
        self.reduce = _make_conv(6 * width, width, size=1)

        # The coarse prediction.
        self.detail = _make_conv(widths[1], width, size=1)
        self.coarse = nn.Sequential(
            _make_conv_relu(2 * width, width),
            _make_conv_relu(width, width),
            _make_conv(width, 1, size=1),
        )

        # The refinement.
        self.lift = nn.Conv2d(2, 2 * width, kernel_size=3, padding=1, groups=2)
        self.refine = nn.Sequential(
            nn.ReLU(), ChannelAttention(2 * width), _make_conv(2 * width, 1)
        )

    def forward(self, images: Tensor) -> Tensor:
        """Return the (B, 1, H, W) refined logits of (B, 1, H, W) images."""
        _, _, refined_logits = self.compute_all_logits(images)
        return refined_logits.float()

    def compute_all_logits(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the edge, the coarse and the refined logits, each (B, 1, H, W)."""
        size = images.shape[2:]
        levels = self.encode(images)
        edge_features = [
            tap(levels[level])
            for tap, level in zip(self.taps, EDGE_LEVELS, strict=True)
        ]
        edge_logits = self.edge(_resize_and_concatenate(edge_features, size))

        edge_maps = [edge_logits.sigmoid(), detect_canny_edges(images)]
        edge_cue = self.cue(_resize_and_concatenate(edge_maps, size)).sigmoid()
        context = self._pool_context(levels[4], edge_cue)
        detail = self.detail(levels[1])
        features = _resize_and_concatenate([context, detail], detail.shape[2:])
        coarse_logits = _resize_and_concatenate([self.coarse(features)], size)

        both_logits = _resize_and_concatenate([coarse_logits, edge_logits], size)
        return edge_logits, coarse_logits, self.refine(self.lift(both_logits))

    def _pool_context(self, features: Tensor, edge_cue: Tensor) -> Tensor:
        """Return the pyramid pooling of the deepest `features` and of `edge_cue`."""
        size = features.shape[2:]
        branches = [
            self.lift_cue(_resize_and_concatenate([edge_cue], size)),
            self.pooled(features),
            *(branch(features) for branch in self.pyramid),
        ]
        return self.reduce(_resize_and_concatenate(branches, size))


def detect_canny_edges(normalised: Tensor) -> Tensor:
    """Return the Canny edges of (B, 1, H, W) normalised images, as 0 and 1."""
    images = (255 * scale_intensity(normalised[:, 0])).byte().cpu().numpy()
    edges = np.stack([cv2.Canny(image, *CANNY_THRESHOLDS) for image in images])
    return normalised.new_tensor(edges[:, None] / 255)


def _resize_and_concatenate(feature_maps: list[Tensor], size: torch.Size) -> Tensor:
    """Resize `feature_maps` to `size`, and concatenate their channels."""
    resized = []
    for features in feature_maps:
        if features.shape[2:] != size:
            features = interpolate(features, size, mode="bilinear")
        resized.append(features)
    return torch.cat(resized, dim=1).contiguous(memory_format=torch.channels_last)


def _make_conv(
    in_channels: int, out_channels: int, size: int = 3, dilation: int = 1
) -> nn.Module:
    """Return a convolution that preserves height and width."""
    padding = dilation * (size // 2)
    return nn.Conv2d(
        in_channels, out_channels, size, padding=padding, dilation=dilation
    )


def _make_conv_relu(
    in_channels: int, out_channels: int, size: int = 3, dilation: int = 1
) -> nn.Module:
    """Return a convolution followed by a leaky ReLU."""
    convolution = _make_conv(in_channels, out_channels, size, dilation)
    return nn.Sequential(convolution, nn.LeakyReLU(inplace=True))
