"""Selection of the device and the floating-point precision."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cache

import torch
from torch import Tensor

from vessellib.errors import InputError, print_note
from vessellib.nn.precision import is_float32_forced
from vessellib.nn.unet import UNet

CPU = torch.device("cpu")
# Set by hand: far above the error of reduced precision, far below a wrong gradient's.
GRADIENT_TOLERANCE = 0.1


def choose_device(name: str = "auto") -> torch.device:
    """Return the device `name`, or for "auto" the first that passes a self-test."""
    available = list_devices()
    if name not in ("auto", *available):
        choices = ", ".join(available)
        raise InputError(f"device {name!r} is not available; choose from {choices}")
    candidates = available if name == "auto" else [name]
    for candidate in candidates:
        if candidate == "cpu" or passes_self_test(candidate):
            return torch.device(candidate)
    raise InputError(f"device {name!r} computes other gradients than the CPU")


def list_devices() -> list[str]:
    """Return the names of the available devices, in order of preference."""
    names = []
    if torch.cuda.is_available():
        names.append("cuda")
        names.extend(f"cuda:{index}" for index in range(torch.cuda.device_count()))
    if torch.backends.mps.is_available():
        names.append("mps")
    return [*names, "cpu"]


@cache
def passes_self_test(name: str) -> bool:
    """Return whether a small U-Net's gradients on device `name` match the CPU's."""
    with seed_torch(0, CPU):
        network = UNet((8, 8))
        images, upstream = torch.randn(2, 4, 1, 16, 16)
    try:
        expected = compute_gradients(deepcopy(network), images, upstream, "cpu")
        actual = compute_gradients(deepcopy(network), images, upstream, name)
        error = (expected - actual).norm() / expected.norm()
        agrees = bool(error < GRADIENT_TOLERANCE)
    except RuntimeError, AssertionError:
        agrees = False
    if not agrees:
        print_note(f"{name} fails a check against the CPU, and is not used")
    return agrees


def compute_gradients(
    network: UNet, images: Tensor, upstream: Tensor, device: str
) -> Tensor:
    """Return all parameter gradients as one vector, in training's memory format."""
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    loss = (network(images.to(device)) * upstream.to(device)).sum()
    gradients = torch.autograd.grad(loss, list(network.parameters()))
    return torch.cat([gradient.cpu().flatten() for gradient in gradients])


@contextmanager
def seed_torch(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the CPU and `device` inside this block, then restore the caller's state."""
    accelerators = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(accelerators, device_type=device.type):
        if accelerators:
            torch.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)
        yield


def has_bfloat16(device: torch.device) -> bool:
    """Return whether `device` has bfloat16 instructions. Emulation would be slower."""
    if is_float32_forced():
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def enable_mixed_precision(device: torch.device) -> torch.autocast:
    """Return a context that computes in bfloat16 where `device` has it."""
    device_type = "cuda" if device.type == "cuda" else "cpu"
    return torch.autocast(device_type, torch.bfloat16, enabled=has_bfloat16(device))


def describe_device(device: torch.device) -> str:
    """Return the name of `device` and its training precision, for recorded results."""
    name = device.type
    if device.type == "cpu":
        cpu_name = torch.cpu.get_capabilities().get("cpu_name", "")
        name = f"{cpu_name} {platform.machine()}".strip()
    elif device.type == "cuda":
        name = torch.cuda.get_device_name(device)
    precision = "bfloat16" if has_bfloat16(device) else "float32"
    return f"{name}, {precision}"
