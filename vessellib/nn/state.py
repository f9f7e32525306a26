"""The state of a running training, and its conversion to and from a checkpoint."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

LOSS_CURVE_POINTS = 50


@dataclass
class TrainingState:
    """Everything that changes while a network trains.

    Attributes
    ----------
    network : Module
    optimiser : Optimizer
    scheduler : LambdaLR
    rng : Generator
        The source of the batches' random numbers.
    losses : (step_count,) Tensor
        The loss of each step. It is on the device, so recording one does not wait.
    step : int
        The number of completed steps.
    validation_scores : list of (step, score)
    best_weights : dict of str to Tensor
        The weights with the best validation score so far.
    """

    network: nn.Module
    optimiser: Optimizer
    scheduler: LambdaLR
    rng: np.random.Generator
    losses: Tensor
    step: int = 0
    validation_scores: list[tuple[int, float]] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    @property
    def step_count(self) -> int:
        """The number of steps in the whole training."""
        return len(self.losses)

    def record_loss(self, loss: Tensor) -> None:
        """Store the loss of the current step, and count that step as completed."""
        self.losses[self.step] = loss.detach()
        self.step += 1

    def is_due(self, interval: int) -> bool:
        """Return true every `interval` steps, counted so that the last is included."""
        return (self.step_count - self.step) % interval == 0

    def summarise_curves(self) -> dict[str, list]:
        """Return the smoothed loss curve and the validation curve, for a model file."""
        parts = self.losses.tensor_split(min(LOSS_CURVE_POINTS, self.step_count))
        return {
            "losses": [round(float(part.mean()), 4) for part in parts],
            "validation": [(step, round(x, 4)) for step, x in self.validation_scores],
        }

    def export_checkpoint(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """Return the state as tensors named "group/key", and values for JSON."""
        optimiser_state = self.optimiser.state_dict()
        groups = {
            "network": self.network.state_dict(),
            "best": self.best_weights,
            "loop": {"losses": self.losses, "cpu_rng": torch.get_rng_state()},
            **optimiser_state["state"],  # one group for each parameter's index
        }
        if self.losses.is_cuda:
            groups["loop"]["cuda_rng"] = torch.cuda.get_rng_state(self.losses.device)
        tensors = {
            f"{group}/{key}": tensor
            for group, members in groups.items()
            for key, tensor in members.items()
        }
        values = {
            "step": self.step,
            "validation_scores": self.validation_scores,
            "rng": self.rng.bit_generator.state,
            "scheduler": self.scheduler.state_dict(),
            "param_groups": optimiser_state["param_groups"],
        }
        return tensors, values

    def import_checkpoint(
        self, tensors: dict[str, Tensor], values: dict[str, Any]
    ) -> None:
        """Restore the state from the result of `export_checkpoint`."""
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for name, tensor in tensors.items():
            group, key = name.split("/")
            groups[group][key] = tensor
        self.network.load_state_dict(groups["network"])
        self.best_weights = groups["best"]
        self.losses.copy_(groups["loop"]["losses"])
        torch.set_rng_state(groups["loop"]["cpu_rng"])
        if self.losses.is_cuda and "cuda_rng" in groups["loop"]:
            torch.cuda.set_rng_state(groups["loop"]["cuda_rng"], self.losses.device)

        parameter_states = {
            index: _match_memory_format(groups[str(index)], parameter)
            for index, parameter in enumerate(self.network.parameters())
        }
        self.optimiser.load_state_dict(
            {"state": parameter_states, "param_groups": values["param_groups"]}
        )
        self.scheduler.load_state_dict(values["scheduler"])
        self.rng.bit_generator.state = values["rng"]
        self.step = values["step"]
        self.validation_scores = [tuple(pair) for pair in values["validation_scores"]]


def _match_memory_format(
    tensors: dict[str, Tensor], parameter: Tensor
) -> dict[str, Tensor]:
    """Return Adam's moments with the strides of `parameter`, as fused Adam requires."""
    return {
        key: torch.empty_like(parameter).copy_(tensor)
        if tensor.shape == parameter.shape
        else tensor
        for key, tensor in tensors.items()
    }
