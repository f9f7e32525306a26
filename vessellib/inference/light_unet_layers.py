"""The light U-Net's layers and their wiring, for both the torch module and OpenCV.

It is a U-Net shaped for a CPU: one convolution each way at full resolution, strided
convolutions in place of pooling, and skip connections that are added.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

BATCH_NORM_PARAMETERS = ("weight", "bias", "running_mean", "running_var")


@dataclass(frozen=True)
class Layer:
    """The specification of one layer.

    Attributes
    ----------
    kind : {"block", "transposed", "linear"}
        A convolution with batch normalisation and ReLU; a transposed convolution; or
        a convolution alone.
    in_channels, out_channels, kernel_size, stride : int
    """

    kind: Literal["block", "transposed", "linear"]
    in_channels: int
    out_channels: int
    kernel_size: int = 3
    stride: int = 1

    def get_weight_shapes(self, name: str) -> dict[str, tuple[int, ...]]:
        """Return the shapes of the weights of layer `name`, in ONNX's input order."""
        kernel = (self.kernel_size, self.kernel_size)
        shape = (self.out_channels, self.in_channels, *kernel)
        vector = (self.out_channels,)
        if self.kind == "block":
            norm = {f"{name}.1.{key}": vector for key in BATCH_NORM_PARAMETERS}
            return {f"{name}.0.weight": shape, **norm}
        if self.kind == "transposed":
            shape = (self.in_channels, self.out_channels, *kernel)
        return {f"{name}.weight": shape, f"{name}.bias": vector}


def describe_layers(widths: Sequence[int], inputs: int) -> dict[str, Layer]:
    """Return each layer by its name in model files, in the order of initialisation.

    Parameters
    ----------
    widths : sequence of int
        Channels at each level, the finest first.
    inputs : int
        Number of input channels.
    """
    layers = {"stem": Layer("block", inputs, widths[0])}
    for level, (fine, coarse) in enumerate(pairwise(widths)):
        layers[f"down.{level}.0"] = Layer("block", fine, coarse, 2, stride=2)
        layers[f"down.{level}.1"] = Layer("block", coarse, coarse)
    for level, (fine, coarse) in enumerate(pairwise(widths)):
        layers[f"enlarge.{level}"] = Layer("transposed", coarse, fine, 2, stride=2)
    for level, width in enumerate(widths):
        layers[f"up.{level}"] = Layer("block", width, width)
    layers["head"] = Layer("linear", widths[0], 1, kernel_size=1)
    return layers


def connect_layers[Value](
    images: Value,
    level_count: int,
    apply_layer: Callable[[str, Value], Value],
    add: Callable[[Value, Value], Value],
) -> Value:
    """Pass `images` through the network, and return the logits.

    Parameters
    ----------
    images : Value
        A tensor in torch, or the name of a node in ONNX.
    level_count : int
    apply_layer : callable
        ``apply_layer(name, features)`` returns the output of the layer `name`.
    add : callable
        Returns the sum of two values. It may overwrite the first.
    """
    skips = [apply_layer("stem", images)]
    for level in range(level_count - 1):
        features = apply_layer(f"down.{level}.0", skips[-1])
        skips.append(apply_layer(f"down.{level}.1", features))
    features = apply_layer(f"up.{level_count - 1}", skips.pop())
    for level in reversed(range(level_count - 1)):
        features = apply_layer(f"enlarge.{level}", features)
        features = apply_layer(f"up.{level}", add(features, skips.pop()))
    return apply_layer("head", features)
