"""The model of a run: a call of `vl.train`, with a cache around it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import vessellib as vl
from vesselbook.experiments.cache import load_or_train_model, load_packaged_model
from vesselbook.experiments.data import load_samples, load_scribbles
from vesselbook.experiments.examples import get_dataset_stamps
from vesselbook.experiments.run import FUNDUS_WITHOUT_HRF, Run, get_recipe
from vessellib.baselines import build_top_hat, train_random_forest
from vessellib.edge_aware.settings import UNetSettings
from vessellib.hysteresis.projection import Projection
from vessellib.hysteresis.settings import HysteresisSettings
from vessellib.hysteresis.training import fit_projection
from vessellib.labels import convert_mask_to_labels
from vessellib.loading import PACKAGED_MODELS
from vessellib.registry import get_method
from vessellib.samples import TrainingSet
from vessellib.settings import Settings

LENGTH_SETTINGS = ("steps", "epochs", "max_steps")


def train_model(run: Run, recipe: str | None = None, **overrides: Any) -> Any:
    """Return the model of `run`, with any other `recipe` or settings.

    Trainings are cached on disk, so chapters and recorded runs share their stages.
    """
    run = run.with_overrides(recipe, **overrides)
    if run.recipe in (*PACKAGED_MODELS, FUNDUS_WITHOUT_HRF):
        return load_packaged_model(run.recipe)
    if run.recipe == "top-hat":
        return build_top_hat()
    if run.recipe == "random-forest":
        return train_random_forest(load_training_set(run), run.seed)

    stage_one = None
    if get_method(run.method).has_two_stages:
        stage_one = train_model(get_stage_one_run(run))

    def train(checkpoint_directory: Path) -> vl.Model:
        return vl.train(
            method=run.method,
            start=load_packaged_model(run.start) if run.start else None,
            stage_one=stage_one,
            checkpoint_directory=checkpoint_directory,
            **load_training_data(run),
            **get_setting_arguments(run),
        )

    earlier_seconds = stage_one.settings["seconds"] if stage_one else 0
    return load_or_train_model(_describe_training(run), train, earlier_seconds)


def get_stage_one_run(run: Run) -> Run:
    """Return the `baseline` run that gives `run` its pseudo-labels."""
    shared = tuple(x for x in run.overrides if x[0] in UNetSettings.model_fields)
    return replace(run, recipe="baseline", overrides=shared)


def get_settings(run: Run) -> Settings:
    """Return all hyperparameters of `run`, or raise an `InputError`."""
    return _resolve_settings(run, get_setting_arguments(run))


def get_setting_arguments(run: Run) -> dict[str, Any]:
    """Return the hyperparameters that `run` passes to `vl.train`."""
    recipe = get_recipe(run.recipe)
    arguments = recipe.settings | {"profile": run.profile, "seed": run.seed}
    if get_method(run.method).is_in_guo_tables:
        arguments["tune_threshold"] = False  # 0.5 is the paper's rule; both are scored
    arguments |= dict(run.overrides)
    if recipe.length_factor > 1:
        settings = _resolve_settings(run, arguments)
        for name in LENGTH_SETTINGS:
            arguments[name] = recipe.length_factor * getattr(settings, name)
    return arguments


def load_training_data(run: Run) -> dict[str, Any]:
    """Return the images, labels and validation set that `run` passes to `vl.train`."""
    recipe = get_recipe(run.recipe)
    method = get_method("tube-fit" if run.recipe == "random-forest" else run.method)
    samples = load_samples(run, "training")
    validation = load_samples(run, "validation")

    has_masks = any(sample.has_mask for sample in samples)
    if has_masks and "masks" in method.label_kinds and not recipe.prefers_scribbles:
        if method.name == "hysteresis":  # its paper trains on these images too
            samples = samples + validation
        samples = [sample for sample in samples if sample.has_mask]
        data = {"masks": [sample.mask for sample in samples]}
    else:
        data = {"scribbles": load_scribbles(run)}
    data["images"] = [sample.image for sample in samples]
    if recipe.has_mask_pseudo_labels:
        data["pseudo_label_masks"] = [sample.mask for sample in samples]
    if run.scribbled:  # the other images do not even help to estimate the scale
        used = slice(run.first, run.first + run.scribbled)
        data = {name: arrays[used] for name, arrays in data.items()}

    if not (method.is_in_guo_tables and validation):
        return data
    images = [sample.image for sample in validation]
    return data | {"validation": (images, [sample.mask for sample in validation])}


def load_training_set(run: Run) -> TrainingSet:
    """Return the images and labels of `run`, for a chapter that calls the core."""
    data = load_training_data(run)
    if "scribbles" in data:
        return TrainingSet(data["images"], data["scribbles"])
    labels = [convert_mask_to_labels(mask) for mask in data["masks"]]
    return TrainingSet(data["images"], labels)


def fit_run_projection(run: Run, **overrides: Any) -> Projection:
    """Return Condurache and Aach's projection, before its thresholds are set."""
    data = load_training_set(run.with_overrides("hysteresis"))
    return fit_projection(data, HysteresisSettings.from_profile(**overrides))


def _resolve_settings(run: Run, arguments: dict[str, Any]) -> Settings:
    start = load_packaged_model(run.start) if run.start else None
    return get_method(run.method).settings_class.from_profile(start=start, **arguments)


def _describe_training(run: Run) -> tuple:
    """Return all that determines the weights, so that equal trainings share a file."""
    recipe = get_recipe(run.recipe)
    dataset = (run.dataset, get_dataset_stamps(run.dataset), run.scribbled, run.first)
    scribbles = (run.pairs, run.style, recipe.prefers_scribbles)
    method = (run.method, run.start, recipe.has_mask_pseudo_labels, get_settings(run))
    return dataset, scribbles, method
