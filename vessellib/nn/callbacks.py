"""Work between training steps: divergence checks, validation and checkpoints."""

from collections.abc import Callable, Iterator

import numpy as np
from torch import nn
from torch.optim.swa_utils import update_bn

from vessellib.errors import InputError
from vessellib.image.filters import resize_image
from vessellib.metrics import dice
from vessellib.nn.batches import Batch
from vessellib.nn.devices import enable_mixed_precision
from vessellib.nn.network import Network
from vessellib.nn.state import TrainingState
from vessellib.predictor import Predictor
from vessellib.samples import CheckpointStore, ValidationSet

Callback = Callable[[TrainingState], None]
Scorer = Callable[[nn.Module], float]

DIVERGENCE_CHECK_INTERVAL = 50  # steps; reading a loss waits for the device


def check_divergence(state: TrainingState) -> None:
    """Raise an `InputError` if the latest loss is NaN or infinite."""
    if not state.is_due(DIVERGENCE_CHECK_INTERVAL):
        return
    loss = state.losses[state.step - 1].item()
    if not np.isfinite(loss):
        raise InputError(
            f"the loss is {loss} at step {state.step}; lower learning_rate"
        )


def estimate_batch_norm(
    state: TrainingState, batches: Iterator[Batch], batch_count: int, interval: int
) -> None:
    """Every `interval` steps, set batch-norm statistics to a mean over many batches.

    Running means follow only the last few batches, which is noisy on small patches.
    """
    if state.is_due(interval):
        inputs = (next(batches).inputs for _ in range(batch_count))
        with enable_mixed_precision(state.losses.device):
            update_bn(inputs, state.network)


def keep_best_weights(state: TrainingState, score: Scorer, interval: int) -> None:
    """Every `interval` steps, validate the network, and copy its weights if best."""
    if not state.is_due(interval):
        return
    was_training = state.network.training
    current_score = score(state.network.eval())
    state.network.train(was_training)
    if all(current_score > earlier for _, earlier in state.validation_scores):
        weights = state.network.state_dict()
        state.best_weights = {name: x.clone() for name, x in weights.items()}
    state.validation_scores.append((state.step, current_score))


def save_checkpoint(state: TrainingState, store: CheckpointStore, name: str) -> None:
    """Save the state under `name` when `store` is due, and after the last step."""
    if store.is_due() or state.step == state.step_count:
        store.save(name, *state.export_checkpoint())


def build_scorer(predictor: Predictor, validation: ValidationSet) -> Scorer:
    """Return a function that gives a module's mean validation Dice at threshold 0.5."""
    network = predictor.classifier
    assert isinstance(network, Network)
    pairs = []
    for image, mask in validation:
        preprocessed = predictor.preprocessing(image)
        pairs.append((preprocessed, resize_image(mask, preprocessed.fov.shape) > 0.5))

    def score(module: nn.Module) -> float:
        scores = []
        for preprocessed, truth in pairs:
            predicted = network.predict(module, preprocessed) >= 0.5
            scores.append(dice(predicted & preprocessed.fov, truth))
        return float(np.mean(scores))

    return score
