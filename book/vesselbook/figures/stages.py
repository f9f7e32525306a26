"""Figures for Guo et al.'s two stages: the framework, the U-Net and its batches."""

from collections.abc import Iterator

import numpy as np
import torch

from vesselbook.experiments.data import describe_data, load_samples, load_scribbles
from vesselbook.experiments.run import Run
from vesselbook.experiments.training import get_settings, train_model
from vesselbook.figures.diagrams import Box, show_diagram
from vessellib.edge_aware.stages import build_training_example
from vessellib.nn.batches import Batch
from vessellib.nn.sampling import generate_batches
from vessellib.nn.settings import TrainingSettings

PATCH_SIZE = 64  # of the training patches that figures use, with any profile


def show_two_stage_diagram() -> None:
    """Show figure 2 of Guo et al."""
    stage_two = "stage II: a U-Net with bilateral gates (5)\nlosses (2) and (7)"
    boxes = {
        "input": Box(0.5, 0, "images and scribbles", "data"),
        "stage I": Box(0.24, 1, "stage I: a U-Net\nloss (1)", "learned"),
        "reliable": Box(0.24, 2, "reliable regions", "fixed rule"),
        "refinement": Box(0.24, 3, "edge refinement", "fixed rule"),
        "labels": Box(0.24, 4, "pseudo-labels", "data"),
        "mixup": Box(0.76, 4, "mixup (6)", "fixed rule"),
        "stage II": Box(0.5, 5, stage_two, "learned"),
        "mask": Box(0.5, 6, "vessel mask", "data"),
    }
    caption = "The two stages, after figure 2 of Guo et al., with its equation numbers."
    show_diagram(boxes, [list(boxes), ["input", "mixup"]], caption)


def show_unet_diagram(gated: bool = False) -> None:
    """Show the U-Net, with bilateral gates on its skip connections if `gated`."""
    boxes = {
        "input": Box(0.15, 0, "image", "data"),
        "output": Box(0.85, 0, "probability", "data"),
        "bottleneck": Box(0.5, 5, "bottleneck\n1/16 size", "learned"),
    }
    encoders = [f"encoder {level}" for level in range(4)]
    decoders = [f"decoder {level}" for level in range(4)]
    chains = [["input", *encoders, "bottleneck", *reversed(decoders), "output"]]
    for level in range(4):
        size = f"1/{2**level} size" if level else "full size"
        boxes[encoders[level]] = Box(0.15, level + 1, f"encoder\n{size}", "learned")
        boxes[decoders[level]] = Box(0.85, level + 1, f"decoder\n{size}", "learned")
        if gated:
            gate = f"gate {level}"
            boxes[gate] = Box(0.5, level + 1, f"gate\nm = {9 - 2 * level}", "learned")
            chains.append([encoders[level], gate, decoders[level]])
        else:
            chains.append([encoders[level], decoders[level]])
    caption = (
        f"The U-Net of stage {'II' if gated else 'I'}. Each encoder and decoder is two "
        "convolutions, and the horizontal arrows are skip connections."
    )
    show_diagram(boxes, chains, caption)


def describe_training_data(run: Run) -> str:
    """Return a caption's sentence on the images that training patches come from."""
    if run.dataset == "retina":
        return "Data: scikit-image's retina photograph and a phantom."
    return describe_data(run)


def generate_training_batches(run: Run, rng: np.random.Generator) -> Iterator[Batch]:
    """Yield batches of patches of the run's images and scribbles, on the CPU."""
    preprocessing = train_model(run, "baseline").preprocessing
    samples = load_samples(run, "training")
    examples = [
        build_training_example(preprocessing(sample.image), scribble)
        for sample, scribble in zip(samples, load_scribbles(run), strict=True)
    ]
    patch_run = run.with_overrides(whole_images=False, patch_size=PATCH_SIZE)
    settings = get_settings(patch_run)
    assert isinstance(settings, TrainingSettings)
    return generate_batches(examples, settings, rng, torch.device("cpu"))
