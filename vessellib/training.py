"""`vl.train`: the one way from directories or arrays to a trained model."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from vessellib.datasets.user_data import check_training_set, load_training_set
from vessellib.errors import InputError
from vessellib.inference.training_scale import (
    MAIN_WIDTH_KEY,
    NATIVE_FIELD_KEY,
    measure_training_scale,
)
from vessellib.labels import VESSEL
from vessellib.loading import load_model
from vessellib.metrics import dice
from vessellib.model import Model
from vessellib.nn.settings import TrainingSettings
from vessellib.predictor import Predictor
from vessellib.registry import DEFAULT_METHODS, METHODS, LabelKind, Method, get_method
from vessellib.samples import TrainingOptions, TrainingSet, ValidationSet
from vessellib.sequences import Arrays, map_lazily
from vessellib.settings import Settings
from vessellib.thresholds import select_threshold

Source = Arrays | str | Path


def train(
    images: Source,
    scribbles: Source | None = None,
    masks: Source | None = None,
    method: str | None = None,
    profile: str = "standard",
    seed: int = 0,
    device: str = "auto",
    *,
    start: Model | str | Path | None = None,
    validation: tuple[Source, Source] | None = None,
    objective: Callable[..., Any] | None = None,
    scribble_values: str | None = None,
    observer: str | None = None,
    channel: int | None = None,
    stage_one: Model | None = None,
    pseudo_label_masks: Source | None = None,
    checkpoint_directory: str | Path | None = None,
    **settings: Any,
) -> Model:
    """Train a model on images with either their scribbles or their masks.

    Parameters
    ----------
    images, scribbles, masks : directory, or list of ndarray
        Images are (H, W) or (H, W, 3), and labels (H, W). Files pair by name. A
        scribble is 0 where unlabelled, 128 on background and 255 on vessels. It may
        be missing, or all 0.
    method : str, optional
        By default "tube-fit" for scribbles, "full" for masks, and "baseline" for
        scribbles with an `objective`.
    profile : {"quick", "standard", "paper"}
        The size of the training.
    seed : int
    device : {"auto", "cpu", "cuda", "mps"}
    start : Model, "fundus", "angiogram" or a file, optional
        A model to fine-tune. Scribbles are then corrections, and may be background
        strokes alone. By default "tube-fit" and "full" fine-tune "synthetic", and
        the other methods begin with random weights.
    validation : (images, masks), optional
        A network keeps the weights with the best Dice on these images, and then the
        threshold with the best Dice. ``tune_threshold=False`` keeps 0.5.
    objective : callable, optional
        ``objective(network, batch)`` returns a loss, in place of the method's own.
        See `Batch`.
    scribble_values : str, optional
        The `coding` of `read_scribble`.
    observer : str, optional
        Where an image has several masks: a substring of the name of the one to use.
    channel : int, optional
        The channel to read from image files, counted from 0. Files with several
        measurement channels require it.
    stage_one : Model, optional
        For "edge-aware": a trained "baseline", which is then not trained again.
    pseudo_label_masks : directory, or list of ndarray, optional
        For "edge-aware": masks that replace stage II's pseudo-labels. This is a
        control experiment, and its model is not trained on scribbles alone.
    checkpoint_directory : str or Path, optional
        A network's state is saved there every 20 seconds. After an interruption,
        the same call resumes from it.
    **settings
        The method's hyperparameters, such as ``steps=500``. The error for an unknown
        name lists the valid ones.

    Returns
    -------
    Model
    """
    label_kind, labels = _select_labels(scribbles, masks)
    record = _select_method(method, label_kind, has_objective=objective is not None)
    _check_stage_two_inputs(record, stage_one, pseudo_label_masks)
    if objective:  # it may not be compilable
        settings.setdefault("compile", False)
    start_model = _load_start(start, record)
    resolved_settings = record.settings_class.from_profile(
        profile, start_model, seed=seed, device=device, **settings
    )

    data = load_training_set(
        images, labels, label_kind, scribble_values, observer, channel
    )
    is_correction = start_model is not None and start_model.is_trained_on_real_images
    check_training_set(data, is_correction)
    if validation:
        data = replace(
            data, validation=_load_validation_set(*validation, observer, channel)
        )
    if pseudo_label_masks is not None:
        masked = load_training_set(
            images, pseudo_label_masks, "masks", None, observer, channel
        )
        data = replace(data, pseudo_labels=masked.labels)

    options = TrainingOptions(start_model, objective, stage_one)
    if start_model is None and record.default_start:
        options = replace(options, start=load_model(record.default_start))
    model = _run_method(record, data, resolved_settings, options, checkpoint_directory)

    provenance: dict[str, Any] = {"images": len(data.images)}
    if start_model:
        provenance["starts"] = start_model.lineage
    provenance |= _get_training_scale(model, data.images, start_model)
    if objective:
        provenance["objective"] = _get_objective_name(objective)
    if pseudo_label_masks is not None:
        provenance["pseudo_labels"] = "masks"
    model = replace(model, settings=model.settings | provenance)
    if data.validation:
        model = _validate_model(model, data.validation, resolved_settings)
    return model


def _get_training_scale(
    model: Model, images: Arrays, start: Model | None
) -> dict[str, float]:
    """Return the settings with which a fixed-scale light U-Net adapts to a crop."""
    if model.vessel_width or not model.is_calibrated:
        return {}
    if start and NATIVE_FIELD_KEY in start.settings:  # it also inherits the field
        return {key: start.settings[key] for key in (NATIVE_FIELD_KEY, MAIN_WIDTH_KEY)}
    return measure_training_scale(model, images)


def _validate_model(
    model: Model, validation: ValidationSet, settings: Settings
) -> Model:
    """Return `model` with its validation Dice, and a network's best threshold."""
    results = {}
    if isinstance(settings, TrainingSettings):
        threshold = select_threshold(
            (model.segment(image).probability, truth) for image, truth in validation
        )
        results["validation_threshold"] = threshold
        if settings.tune_threshold:
            model = replace(model, thresholds=(threshold, threshold))
            for name in model.settings.keys() & {"pessimist", "optimist"}:
                results[name] = threshold
    scores = [dice(model.segment(image).mask, truth) for image, truth in validation]
    results["validation_dice"] = round(float(np.mean(scores)), 4)
    return replace(model, settings=model.settings | results)


def _select_labels(
    scribbles: Source | None, masks: Source | None
) -> tuple[LabelKind, Source]:
    """Return the kind and the source of the labels that were given."""
    if scribbles is not None and masks is None:
        return "scribbles", scribbles
    if masks is not None and scribbles is None:
        return "masks", masks
    raise InputError("give either scribbles or masks")


def _select_method(
    name: str | None, label_kind: LabelKind, has_objective: bool
) -> Method:
    """Return the named or the default method, if it supports the call."""
    if name is None and has_objective and label_kind == "scribbles":
        name = "baseline"
    method = get_method(name or DEFAULT_METHODS[label_kind])
    if label_kind not in method.label_kinds:
        choices = _list_methods(lambda other: label_kind in other.label_kinds)
        raise InputError(f"{method.name} cannot train on {label_kind}; use {choices}")
    if has_objective and not method.accepts_objective:
        choices = _list_methods(lambda other: other.accepts_objective)
        raise InputError(f"{method.name} takes no objective; use {choices}")
    return method


def _check_stage_two_inputs(
    method: Method, stage_one: Model | None, pseudo_label_masks: Source | None
) -> None:
    """Raise an `InputError` unless `method` can use these sources of pseudo-labels."""
    if not method.has_two_stages and (stage_one or pseudo_label_masks is not None):
        raise InputError(f"{method.name} takes no stage_one or pseudo_label_masks")
    if stage_one and not stage_one.preprocessing.field:
        raise InputError(
            f"stage_one is a {stage_one.method} model without a fixed working scale; "
            "pass a model trained with method='baseline'"
        )


def _load_start(start: Model | str | Path | None, method: Method) -> Model | None:
    """Return the model that `start` names, if `method` can fine-tune it."""
    if start is None:
        return None
    model = load_model(start) if isinstance(start, str | Path) else start
    input_count = model.classifier.architecture.get("inputs")
    if input_count not in method.start_input_counts:
        choices = _list_methods(lambda other: input_count in other.start_input_counts)
        advice = f"use {choices}" if choices else "choose another start"
        raise InputError(
            f"{method.name} cannot fine-tune this {model.method} model; {advice}"
        )
    return model


def _list_methods(predicate: Callable[[Method], bool]) -> str:
    """Return the names of the methods that satisfy `predicate`, for a message."""
    return ", ".join(name for name, method in METHODS.items() if predicate(method))


def _load_validation_set(
    images: Source, masks: Source, observer: str | None, channel: int | None
) -> ValidationSet:
    """Return (image, boolean mask) pairs."""
    data = load_training_set(images, masks, "masks", None, observer, channel)
    return map_lazily(
        lambda image, labels: (image, labels == VESSEL), data.images, data.labels
    )


def _run_method(
    method: Method,
    data: TrainingSet,
    settings: Settings,
    options: TrainingOptions,
    checkpoint_directory: str | Path | None,
) -> Model:
    """Call the method's training function, with checkpoints if a directory is given."""
    function = method.import_training_function()
    if checkpoint_directory is None:
        return _convert_to_model(function(data, settings, options))
    from vessellib.checkpoints import CheckpointDirectory  # imports torch

    training_key = _compute_training_key(method, data, settings, options)
    directory = Path(checkpoint_directory).expanduser()
    checkpoints = CheckpointDirectory(directory, training_key)
    predictor = function(data, settings, replace(options, checkpoints=checkpoints))
    checkpoints.clear()
    return _convert_to_model(predictor)


def _compute_training_key(
    method: Method, data: TrainingSet, settings: Settings, options: TrainingOptions
) -> str:
    """Return a hash of the settings, the data and the initial models of a training."""
    description = [method.name, settings, _get_objective_name(options.objective)]
    digest = hashlib.sha256(repr(description).encode())
    models = [model for model in (options.start, options.stage_one) if model]
    weights = [x for model in models for x in model.classifier.weights.values()]
    validation = chain.from_iterable(data.validation)
    pseudo_labels = data.pseudo_labels or []
    for array in chain(data.images, data.labels, validation, pseudo_labels, weights):
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]


def _get_objective_name(objective: object) -> str:
    return getattr(objective, "__name__", type(objective).__name__)


def _convert_to_model(predictor: Predictor) -> Model:
    """Return `predictor` as a `Model`, which can segment and be saved."""
    return Model(**vars(predictor))
