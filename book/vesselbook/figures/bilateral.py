"""The gains of a trained network's bilateral gates, as images."""

import numpy as np
import torch

from vessellib.edge_aware.bilateral import BilateralGate
from vessellib.image.filters import resize_image
from vessellib.model import Model
from vessellib.nn.network import Network
from vessellib.nn.tiling import PADDING_PX


def compute_gate_gains(model: Model, image: np.ndarray) -> dict[str, np.ndarray]:
    """Return the gain of each bilateral gate at the working scale, by panel title."""
    network = model.classifier
    assert isinstance(network, Network)
    preprocessed = model.preprocessing(image)
    height, width = preprocessed.fov.shape
    gains: dict[str, np.ndarray] = {}

    def record_gain(gate: BilateralGate, inputs: tuple[torch.Tensor]) -> None:
        level = len(gains)
        gain = gate.compute_gain(inputs[0])[0, 0].numpy()
        padded_shape = tuple(side * 2**level for side in gain.shape)
        enlarged = resize_image(gain, padded_shape)[PADDING_PX:, PADDING_PX:]
        gains[f"level {level + 1}, m = {gate.window}"] = enlarged[:height, :width]

    module = network.build_module()
    for layer in module.modules():
        if isinstance(layer, BilateralGate):
            layer.register_forward_pre_hook(record_gain)
    network.predict(module, preprocessed)
    return gains
