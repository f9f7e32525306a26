"""Train a packaged model: `python -m scripts.train_packaged_models NAME`."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from scripts.pretraining.real_data import load_sources, train_stage
from scripts.pretraining.stages import STAGES, Stage
from scripts.pretraining.synthetic_data import train_synthetic_model
from vesselbook.experiments.cache import get_trial_model_path
from vesselbook.experiments.provenance import get_provenance
from vesselbook.experiments.run import FUNDUS_WITHOUT_HRF
from vessellib.assignments import parse_assignments
from vessellib.loading import PACKAGED_MODELS, load_model
from vessellib.model import Model
from vessellib.supervised.settings import FullSettings

# Set by hand.
COMMON_SETTINGS: dict[str, Any] = {
    "patch_size": 96,
    "batch_size": 8,
    "norm_batches": 400,
    "frozen_norm": False,
}
SYNTHETIC_SETTINGS: dict[str, Any] = {
    "steps": 8000,
    "learning_rate": 0.02,
    "pretrained": False,
}


def train_with_provenance(
    train: Callable[[FullSettings], Model], hyperparameters: dict[str, Any]
) -> Model:
    """Call `train`, and add the commit, hardware and time to the model's settings."""
    settings = FullSettings.from_profile(**COMMON_SETTINGS | hyperparameters)
    provenance: dict[str, Any] = get_provenance(settings.device)
    start_time = time.perf_counter()
    model = train(settings)
    provenance["seconds"] = round(time.perf_counter() - start_time)
    provenance["vessel_width"] = model.vessel_width
    return replace(model, settings=model.settings | provenance)


def fine_tune(
    stage: Stage, start: Model, held_out_dataset: str | None, settings: FullSettings
) -> Model:
    """Load the datasets of `stage` except `held_out_dataset`, and train on them."""
    datasets = [x for x in stage.datasets if x != held_out_dataset]
    sources = {dataset: load_sources(dataset, stage, start) for dataset in datasets}
    model = train_stage(stage, start, sources, settings)
    history: dict[str, Any] = {"datasets": datasets}
    if start.is_trained_on_real_images:
        history["first_stage"] = {
            key: value for key, value in start.settings.items() if key != "losses"
        }
    return replace(model, settings=model.settings | history)


def train_packaged_model(
    name: str,
    held_out_dataset: str | None = None,
    first_stage: Model | None = None,
    **overrides: Any,
) -> Model:
    """Train a packaged model.

    Parameters
    ----------
    name : {"synthetic", "fundus", "angiogram"}
    held_out_dataset : str, optional
        A dataset that no stage trains on.
    first_stage : Model, optional
        The result of the first stage, which is then skipped.
    **overrides
        Hyperparameters for every stage that runs.

    Returns
    -------
    Model
    """
    if name == "synthetic":
        hyperparameters = SYNTHETIC_SETTINGS | overrides
        return train_with_provenance(train_synthetic_model, hyperparameters)
    model = first_stage or load_model("synthetic")
    stages = STAGES[name][1:] if first_stage else STAGES[name]
    for stage in stages:
        train = partial(fine_tune, stage, model, held_out_dataset)
        model = train_with_provenance(train, {**stage.hyperparameters, **overrides})
        model = replace(model, method=name)
    return model


def main() -> None:
    """Train the model that the command line names, and replace its file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[*PACKAGED_MODELS, FUNDUS_WITHOUT_HRF])
    parser.add_argument("settings", nargs="*", metavar="SETTING=VALUE")
    parser.add_argument(
        "--first-stage",
        type=Path,
        metavar="FILE",
        help="skip the first stage, and continue from this result of it",
    )
    arguments = parser.parse_args()
    overrides = parse_assignments(arguments.settings)
    first_stage = None
    if arguments.first_stage:
        first_stage = load_model(arguments.first_stage)
        if first_stage.method != arguments.name or arguments.name not in STAGES:
            parser.error(
                f"--first-stage holds the model {first_stage.method!r}, which is not "
                f"a first stage of {arguments.name!r}"
            )
    if arguments.name == FUNDUS_WITHOUT_HRF:
        model = train_packaged_model("fundus", "hrf", **overrides)
        model.save(get_trial_model_path())
    else:
        model = train_packaged_model(arguments.name, None, first_stage, **overrides)
        model.save(PACKAGED_MODELS[arguments.name])


if __name__ == "__main__":
    main()
