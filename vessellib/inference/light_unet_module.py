"""The light U-Net as a torch module, for training."""

from collections.abc import Sequence

from torch import Tensor, nn

from vessellib.inference.light_unet_layers import Layer, connect_layers, describe_layers
from vessellib.nn.unet import make_conv_block


class LightUNet(nn.Module):
    """The network that `describe_layers` and `connect_layers` define.

    Parameters
    ----------
    widths : sequence of int
        Channels at each level, the finest first.
    inputs : int
        Number of input channels.
    """

    def __init__(self, widths: Sequence[int], inputs: int = 1) -> None:
        super().__init__()
        self.level_count = len(widths)
        for name, layer in describe_layers(widths, inputs).items():
            _add_nested_module(self, name, _make_module(layer))

    def forward(self, images: Tensor) -> Tensor:
        """Return the (B, 1, H, W) vessel logits of (B, inputs, H, W) images."""
        logits = connect_layers(
            images, self.level_count, self._apply_layer, Tensor.add_
        )
        return logits.float()

    def _apply_layer(self, name: str, features: Tensor) -> Tensor:
        return self.get_submodule(name)(features)


def _make_module(layer: Layer) -> nn.Module:
    """Return the module for `layer`, with random weights."""
    arguments = (layer.in_channels, layer.out_channels, layer.kernel_size, layer.stride)
    if layer.kind == "block":
        return make_conv_block(*arguments)
    if layer.kind == "transposed":
        return nn.ConvTranspose2d(*arguments)
    return nn.Conv2d(*arguments)


def _add_nested_module(parent: nn.Module, dotted_name: str, module: nn.Module) -> None:
    """Register `module` under `dotted_name`, creating any missing containers."""
    *container_names, own_name = dotted_name.split(".")
    for name in container_names:
        if not hasattr(parent, name):
            parent.add_module(name, nn.ModuleList())
        parent = parent.get_submodule(name)
    parent.add_module(own_name, module)
