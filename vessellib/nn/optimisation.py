"""The optimiser and the learning-rate schedule that the settings describe."""

import torch
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

from vessellib.nn.muon import Muon
from vessellib.nn.settings import TrainingSettings

WARM_UP_DIVISOR = 20  # the warm-up takes 1/20 of the steps; a customary value


def build_optimiser(network: nn.Module, settings: TrainingSettings) -> Optimizer:
    """Return Muon or Adam for the parameters of `network`."""
    if settings.optimiser == "muon":
        return Muon(network, settings.learning_rate)
    return torch.optim.Adam(
        network.parameters(),
        settings.learning_rate,
        weight_decay=settings.weight_decay,
        fused=True,
    )


def build_scheduler(
    optimiser: Optimizer, settings: TrainingSettings, image_count: int
) -> LambdaLR:
    """Return the learning-rate schedule of a training on `image_count` images."""
    step_count = settings.count_steps(image_count)

    def compute_factor(step: int) -> float:
        if not settings.anneal:
            epoch_start = step - step % settings.count_epoch_steps(image_count)
            return (1 - epoch_start / step_count) ** settings.decay_power
        warm_up = WARM_UP_DIVISOR * (step + 1) / step_count
        decay = 1 - step / step_count
        return min(warm_up, decay)

    return LambdaLR(optimiser, compute_factor)
