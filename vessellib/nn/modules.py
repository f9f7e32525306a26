"""Conversion between a torch module and the arrays that a model stores and sees."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from vessellib.nn.devices import CPU, enable_mixed_precision, has_bfloat16, seed_torch
from vessellib.predictor import Weights


def build_module(
    create_module: Callable[[], nn.Module], weights: Weights, seed: int, strict: bool
) -> nn.Module:
    """Return a CPU module in evaluation mode. `seed` draws any missing weights."""
    with seed_torch(seed, CPU):
        module = create_module()
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    module.load_state_dict(tensors, strict)
    module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return module.eval()


def extract_weights(module: nn.Module) -> Weights:
    """Return a copy of the module's parameters and buffers as arrays."""
    state = module.state_dict()
    return {name: tensor.cpu().numpy().copy() for name, tensor in state.items()}


@torch.inference_mode()
def run_module(module: nn.Module, channels: np.ndarray) -> np.ndarray:
    """Return the (H, W) vessel probability of a (C, H, W) image."""
    device = next(module.parameters()).device
    images = torch.from_numpy(channels)[None].to(device)
    if has_bfloat16(device):
        images = images.bfloat16()
    with enable_mixed_precision(device):
        logits = module(images.contiguous(memory_format=torch.channels_last))
    return logits[0, 0].sigmoid().cpu().numpy()


def fuse_batch_norm(module: nn.Module) -> nn.Module:
    """Fold each batch normalisation into the convolution before it, in place."""
    for child in module.children():
        fuse_batch_norm(child)
    if isinstance(module, nn.Sequential) and isinstance(module[1], nn.BatchNorm2d):
        assert isinstance(module[0], nn.Conv2d)
        module[0] = fuse_conv_bn_eval(module[0], module[1])
        module[1] = nn.Identity()
    return module
