"""Benchmarks of networks against lower bounds: bare passes, and matrix products."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.timing import Call, Calls
from vessellib.edge_aware.objectives import edge_objective, scribble_objective
from vessellib.edge_aware.settings import EdgeAwareSettings
from vessellib.edge_aware.stages import augment_stage_two, build_gated_unet
from vessellib.image.preprocessing import CONTEXT_CHANNELS, PreprocessedImage
from vessellib.inference.light_network import LightNetwork
from vessellib.nn.batches import Batch, Example
from vessellib.nn.devices import enable_mixed_precision, has_bfloat16
from vessellib.nn.modules import extract_weights
from vessellib.nn.network import Network
from vessellib.nn.sampling import generate_batches
from vessellib.nn.settings import TrainingSettings
from vessellib.nn.trainer import Objective, create_state, fit
from vessellib.nn.unet import UNet
from vessellib.supervised.training import apply_jitter, dense_objective
from vessellib.tube_fit.settings import TubeFitSettings

CPU = torch.device("cpu")
STEP_COUNT = 20
# Random data with the dimensions of DRIVE's training split.
IMAGE_COUNT = 18
IMAGE_SHAPE = (584, 565)
ANCHOR_COUNT = 8000
SCRIBBLE_DENSITY = 0.01
LABEL_CHANNELS = ("vessel", "background")
PSEUDO_LABEL_CHANNELS = ("pseudo_vessel", "pseudo_background")
MATRIX_SIDE = 1024
MATRIX_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Training:
    """The parts of one method's training loop."""

    network: Network
    objective: Objective
    batches: Iterator[Batch]
    settings: TrainingSettings


def set_up_training(name: str) -> Calls:
    """Compare training steps with their forward and backward passes alone.

    `name` is "tube-fit", "stage I" or "stage II".
    """
    rng = np.random.default_rng(0)
    builders = {
        "tube-fit": _build_tube_fit,
        "stage I": _build_stage_one,
        "stage II": _build_stage_two,
    }
    training = builders[name](rng)
    module = training.network.build_module()
    inputs = next(training.batches).inputs.clone(memory_format=torch.channels_last)

    def run_steps() -> None:
        state = create_state(module, training.settings, IMAGE_COUNT, rng)
        fit(state, training.objective, training.batches)

    def run_bare_passes() -> None:
        module.train(not training.settings.frozen_norm)
        for _ in range(STEP_COUNT):
            module.zero_grad()
            with enable_mixed_precision(CPU):
                logits = module(inputs)
            logits.backward(torch.full_like(logits, 1e-3))

    return run_steps, run_bare_passes


def set_up_training_arithmetic() -> Calls:
    """Compare tube-fit's steps with matrix products of as many operations."""
    run_steps, _ = set_up_training("tube-fit")
    dtype = torch.bfloat16 if has_bfloat16(CPU) else torch.float32
    return run_steps, _build_matrix_products(_count_operations(run_steps), dtype)


def set_up_inference_arithmetic() -> Calls:
    """Compare the light U-Net in OpenCV with matrix products of as many operations."""
    grey, normalised = np.random.default_rng(0).random((2, *IMAGE_SHAPE), np.float32)
    preprocessed = PreprocessedImage(grey, normalised, np.ones(IMAGE_SHAPE, bool))
    # Stack the input channels in advance, so that only the network is timed.
    channels = preprocessed.stack_channels()
    vars(preprocessed)["stack_channels"] = lambda count: channels

    network = _build_light_network(TubeFitSettings.from_profile())
    module = network.build_module()
    operation_count = _count_operations(partial(network.predict, module, preprocessed))
    predict = partial(replace(network, weights=extract_weights(module)), preprocessed)
    return predict, _build_matrix_products(operation_count, torch.float32)


def _build_tube_fit(rng: np.random.Generator) -> Training:
    settings = TubeFitSettings.from_profile(steps=STEP_COUNT)
    examples = _generate_examples(rng, (*CONTEXT_CHANNELS, *LABEL_CHANNELS))
    batches = generate_batches(examples, settings, rng, CPU)
    batches = (apply_jitter(batch, rng) for batch in batches)
    return Training(_build_light_network(settings), dense_objective, batches, settings)


def _build_stage_one(rng: np.random.Generator) -> Training:
    settings = EdgeAwareSettings.from_profile(steps=STEP_COUNT)
    examples = _generate_examples(rng, ("image", *LABEL_CHANNELS), has_scribbles=True)
    batches = generate_batches(examples, settings, rng, CPU)
    network = Network(UNet, {"widths": settings.widths})
    return Training(network, scribble_objective, batches, settings)


def _build_stage_two(rng: np.random.Generator) -> Training:
    settings = EdgeAwareSettings.from_profile(steps=STEP_COUNT)
    channel_names = ("image", *LABEL_CHANNELS, *PSEUDO_LABEL_CHANNELS)
    examples = _generate_examples(rng, channel_names, has_scribbles=True)
    batches = generate_batches(examples, settings, rng, CPU)
    batches = (augment_stage_two(batch, settings) for batch in batches)
    objective = partial(edge_objective, settings=settings)
    return Training(build_gated_unet(settings), objective, batches, settings)


def _build_light_network(settings: TrainingSettings) -> LightNetwork:
    return LightNetwork({"widths": settings.widths, "inputs": len(CONTEXT_CHANNELS)})


def _generate_examples(
    rng: np.random.Generator,
    channel_names: tuple[str, ...],
    has_scribbles: bool = False,
) -> list[Example]:
    """Return examples of uniform noise, whose labels are sparse if `has_scribbles`."""
    examples = []
    for _ in range(IMAGE_COUNT):
        channels: dict[str, np.ndarray] = {
            name: rng.random(IMAGE_SHAPE, np.float32) for name in channel_names
        }
        if has_scribbles:
            for name in LABEL_CHANNELS:
                channels[name] = channels[name] < SCRIBBLE_DENSITY
        anchors = rng.integers(IMAGE_SHAPE, size=(ANCHOR_COUNT, 2))
        examples.append(Example(channels, anchors))
    return examples


def _count_operations(function: Call) -> int:
    """Return the number of floating-point operations that `function` runs in torch."""
    with FlopCounterMode(display=False) as counter:
        function()
    return counter.get_total_flops()


def _build_matrix_products(operation_count: int, dtype: torch.dtype) -> Call:
    """Return a function that spends `operation_count` operations on large matrices."""
    matrix = torch.rand(MATRIX_SIDE, MATRIX_SIDE, dtype=dtype)
    row_count = operation_count // (2 * MATRIX_SIDE**2)
    blocks = torch.rand(row_count, MATRIX_SIDE, dtype=dtype).split(MATRIX_BLOCK_ROWS)

    def multiply_blocks() -> None:
        for block in blocks:
            torch.mm(block, matrix)

    return multiply_blocks
