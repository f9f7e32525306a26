"""The one trainer. A method supplies the examples, the objective and the settings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from vessellib.nn import callbacks
from vessellib.nn.batches import Batch, Example
from vessellib.nn.compilation import CompiledObjective
from vessellib.nn.devices import choose_device, enable_mixed_precision, seed_torch
from vessellib.nn.modules import extract_weights
from vessellib.nn.network import Network
from vessellib.nn.optimisation import build_optimiser, build_scheduler
from vessellib.nn.sampling import generate_batches
from vessellib.nn.settings import TrainingSettings
from vessellib.nn.state import TrainingState
from vessellib.predictor import Predictor
from vessellib.samples import CheckpointStore, ValidationSet

Objective = Callable[[nn.Module, Batch], Tensor]  # returns the loss to minimise

# Set by hand, so that validation takes a small fraction of a training on a CPU.
MAX_VALIDATION_INTERVAL = 500
MIN_VALIDATION_COUNT = 4


def fit(
    state: TrainingState,
    objective: Objective,
    batches: Iterator[Batch],
    after_step: Sequence[callbacks.Callback] = (),
) -> None:
    """Minimise `objective` by gradient descent, for the steps that remain.

    Parameters
    ----------
    state : TrainingState
        The network and its optimiser, which are updated in place.
    objective : callable
        ``objective(network, batch)`` returns the loss.
    batches : iterator of Batch
    after_step : sequence of callable
        Each is called with `state` after every step, to validate it or save it.
    """
    for step in trange(state.step, state.step_count, desc="training", leave=False):
        batch = replace(next(batches), progress=step / state.step_count)
        with enable_mixed_precision(batch.pixels.device):
            loss = objective(state.network, batch)
        state.optimiser.zero_grad()
        loss.backward()
        state.optimiser.step()
        state.scheduler.step()
        state.record_loss(loss)
        for callback in after_step:
            callback(state)


def train_network[Trained: Predictor](
    predictor: Trained,
    examples: Sequence[Example],
    objective: Objective,
    settings: TrainingSettings,
    rng: np.random.Generator,
    augment: Callable[[Batch], Batch] = lambda batch: batch,
    validation: ValidationSet = (),
    checkpoints: CheckpointStore | None = None,
) -> Trained:
    """Train a predictor's network, from the weights that it has or from random ones.

    Parameters
    ----------
    predictor : Predictor
        Its classifier is a `Network`, which is not modified.
    examples : sequence of Example
    objective : callable
        ``objective(network, batch)`` returns the loss.
    settings : TrainingSettings
    rng : Generator
        Draws the training patches.
    augment : callable, optional
        Transforms each batch, after rotation and flipping.
    validation : sequence of (image, mask)
        If given, the weights with the best Dice on them are kept, and not the last.
    checkpoints : CheckpointStore, optional
        Holds the state under the name of `predictor.method`.

    Returns
    -------
    Predictor
        A copy with the trained weights, the settings, and the training's curves.
    """
    network = predictor.classifier
    assert isinstance(network, Network)
    device = choose_device(settings.device)
    module = network.build_module(settings.seed).to(device)
    state = create_state(module, settings, len(examples), rng)
    batches = generate_batches(examples, settings, rng, device)
    scorer = callbacks.build_scorer(predictor, validation) if validation else None
    interval = get_validation_interval(settings, len(examples), bool(validation))
    after_step = list_callbacks(settings, map(augment, batches), scorer, interval)

    def compute_loss(module: nn.Module, batch: Batch) -> Tensor:
        return objective(module, augment(batch))

    is_compiled = settings.compile and device.type == "cuda"
    step_objective = CompiledObjective(compute_loss) if is_compiled else compute_loss
    with seed_torch(settings.seed, device):  # for objectives that draw random numbers
        if checkpoints:
            after_step.append(_resume(state, checkpoints, predictor.method))
        fit(state, step_objective, batches, after_step)
    if state.best_weights:
        module.load_state_dict(state.best_weights)
    return replace(
        predictor,
        classifier=replace(network, weights=extract_weights(module)),
        settings=settings.model_dump() | state.summarise_curves(),
    )


def create_state(
    module: nn.Module,
    settings: TrainingSettings,
    image_count: int,
    rng: np.random.Generator,
) -> TrainingState:
    """Return the state of `module` before its first step, in training mode."""
    module.train(not settings.frozen_norm)
    optimiser = build_optimiser(module, settings)
    scheduler = build_scheduler(optimiser, settings, image_count)
    device = next(module.parameters()).device
    losses = torch.zeros(settings.count_steps(image_count), device=device)
    return TrainingState(module, optimiser, scheduler, rng, losses)


def get_validation_interval(
    settings: TrainingSettings, image_count: int, has_validation: bool
) -> int:
    """Return the steps between validations, or all steps without a validation set."""
    step_count = settings.count_steps(image_count)
    if not has_validation:
        return step_count
    if settings.validate_every_epoch:
        return settings.count_epoch_steps(image_count)
    return min(MAX_VALIDATION_INTERVAL, 1 + step_count // MIN_VALIDATION_COUNT)


def list_callbacks(
    settings: TrainingSettings,
    batches: Iterator[Batch],
    scorer: callbacks.Scorer | None,
    interval: int,
) -> list[callbacks.Callback]:
    """Return the divergence check, any batch-norm estimation, and any validation."""
    after_step: list[callbacks.Callback] = [callbacks.check_divergence]
    if settings.norm_batches:
        estimate = partial(
            callbacks.estimate_batch_norm,
            batches=batches,
            batch_count=settings.norm_batches,
            interval=interval,
        )
        after_step.append(estimate)
    if scorer:
        validate = partial(callbacks.keep_best_weights, score=scorer, interval=interval)
        after_step.append(validate)
    return after_step


def _resume(
    state: TrainingState, store: CheckpointStore, name: str
) -> callbacks.Callback:
    """Restore any saved state, and return the callback that saves later ones."""
    checkpoint = store.load(name)
    if checkpoint:
        state.import_checkpoint(*checkpoint)
    return partial(callbacks.save_checkpoint, store=store, name=name)
