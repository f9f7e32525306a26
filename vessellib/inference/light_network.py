"""The light U-Net as a `Classifier`. It predicts in OpenCV, without importing torch."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from vessellib.image.preprocessing import PreprocessedImage
from vessellib.inference.light_unet_layers import describe_layers
from vessellib.nn.network import Network
from vessellib.nn.tiling import Forward, Window

if TYPE_CHECKING:
    from torch import nn

LIGHT_UNET = "light-unet"


@dataclass(eq=False)
class LightNetwork(Network):
    """A `Network` whose module is a `LightUNet`.

    Attributes
    ----------
    arguments : dict
        "widths", and "inputs", the number of input channels.
    weights : dict of str to ndarray
    test_time_augmentation : bool
    """

    # Not an argument: `create_module` imports the class, and torch, on first use.
    module_class: Any = field(default=None, init=False, repr=False)

    def get_name(self) -> str:
        """Return the architecture's name in model files."""
        return LIGHT_UNET

    def get_weight_shapes(self) -> dict[str, tuple[int, ...]]:
        """Return the shape of each weight that a prediction needs, by its name."""
        shapes = {}
        for name, layer in describe_layers(**self.arguments).items():
            shapes.update(layer.get_weight_shapes(name))
        return shapes

    def create_module(self) -> nn.Module:
        """Return a `LightUNet` with random weights."""
        from vessellib.inference.light_unet_module import LightUNet

        return LightUNet(**self.arguments)

    def select_input(
        self, preprocessed: PreprocessedImage
    ) -> tuple[np.ndarray, Window]:
        """Return the (C, H, W) input, and the bounding box of the field of view."""
        left, top, width, height = cv2.boundingRect(preprocessed.fov.astype(np.uint8))
        channels = preprocessed.stack_channels(self.arguments["inputs"])
        return channels, (slice(top, top + height), slice(left, left + width))

    def build_forward(self) -> Forward:
        """Return a function that runs the weights as an ONNX graph in OpenCV."""
        from vessellib.inference.opencv_backend import build_onnx_graph, run_onnx_graph

        graph = build_onnx_graph(self.weights, **self.arguments)
        return partial(run_onnx_graph, graph)
