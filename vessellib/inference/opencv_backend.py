"""The light U-Net in OpenCV, so that segmenting does not wait for torch to import.

The ONNX graph exists in memory only. It runs in float32 on every processor.
"""

import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from vessellib.inference.light_unet_layers import Layer, connect_layers, describe_layers
from vessellib.predictor import Weights

ONNX_OPSET = 17
INPUT_NAME = "image"

# An OpenCV network holds its own working memory, so each thread needs its own.
_thread_cache = threading.local()


def build_onnx_graph(weights: Weights, widths: Sequence[int], inputs: int) -> bytes:
    """Return the serialised ONNX model of a light U-Net, followed by a sigmoid."""
    layers = describe_layers(widths, inputs)
    nodes: list[NodeProto] = []
    constants: list[TensorProto] = []

    def apply_layer(name: str, features: str) -> str:
        weight_names = list(layers[name].get_weight_shapes(name))
        for weight_name in weight_names:
            array = np.asarray(weights[weight_name], np.float32)
            constants.append(numpy_helper.from_array(array, weight_name))
        return _append_layer(nodes, layers[name], features, weight_names)

    add = partial(_append_node, nodes, "Add")
    logits = connect_layers(INPUT_NAME, len(widths), apply_layer, add)
    output_name = _append_node(nodes, "Sigmoid", logits)

    declare = helper.make_tensor_value_info
    graph_input = declare(INPUT_NAME, TensorProto.FLOAT, [1, inputs, "H", "W"])
    graph_output = declare(output_name, TensorProto.FLOAT, [1, 1, "H", "W"])
    graph = helper.make_graph(nodes, "unet", [graph_input], [graph_output], constants)
    opset = helper.make_opsetid("", ONNX_OPSET)
    return helper.make_model(graph, opset_imports=[opset]).SerializeToString()


def run_onnx_graph(graph: bytes, channels: np.ndarray) -> np.ndarray:
    """Return the (H, W) vessel probability of a (C, H, W) image."""
    if getattr(_thread_cache, "graph", None) is not graph:
        _thread_cache.network = cv2.dnn.readNetFromONNX(np.frombuffer(graph, np.uint8))
        _thread_cache.graph = graph
    _thread_cache.network.setInput(channels[None])
    return _thread_cache.network.forward()[0, 0]


def _append_layer(
    nodes: list[NodeProto], layer: Layer, features: str, weight_names: list[str]
) -> str:
    """Append the nodes of `layer`, and return the name of its output."""
    padding = (layer.kernel_size - layer.stride) // 2
    geometry = {
        "kernel_shape": [layer.kernel_size] * 2,
        "strides": [layer.stride] * 2,
        "pads": [padding] * 4,
    }
    if layer.kind != "block":
        operator = "ConvTranspose" if layer.kind == "transposed" else "Conv"
        return _append_node(nodes, operator, features, *weight_names, **geometry)
    kernel_name, *norm_names = weight_names
    features = _append_node(nodes, "Conv", features, kernel_name, **geometry)
    features = _append_node(nodes, "BatchNormalization", features, *norm_names)
    return _append_node(nodes, "Relu", features)


def _append_node(
    nodes: list[NodeProto], operator: str, *input_names: str, **attributes: Any
) -> str:
    """Append one node, and return the name of its output."""
    output_name = str(len(nodes))
    nodes.append(helper.make_node(operator, input_names, [output_name], **attributes))
    return output_name
