"""Training time, estimated from measured steps, and the steps that fit a budget."""

import io
import json
import time
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from functools import cache
from pathlib import Path

import vessellib as vl
from vesselbook.experiments.data import load_samples
from vesselbook.experiments.run import Run, get_recipe
from vesselbook.experiments.training import (
    get_setting_arguments,
    get_settings,
    get_stage_one_run,
)
from vessellib.errors import InputError
from vessellib.image.preprocessing import Preprocessing
from vessellib.io.files import write_atomically
from vessellib.nn.settings import TrainingSettings
from vessellib.registry import METHODS

MIN_PROBE_SECONDS = 2.0  # a shorter timing would be mostly noise
PROBE_GROWTH = 4
BUDGET_FILE_NAME = "budgets.json"
# These change the length of a training, but not the time of a step.
PROBE_SETTINGS = {"seed": 0, "epochs": 0, "max_steps": 1, "norm_batches": 0}


def estimate_seconds(runs: Sequence[Run]) -> float:
    """Return the time of all training steps, without validation and scoring."""
    seconds = 0.0
    for run in list_trainings(runs):
        settings = get_settings(run)
        assert isinstance(settings, TrainingSettings)
        image_count = run.scribbled or len(load_samples(run, "training"))
        seconds += settings.count_steps(image_count) * measure_step_seconds(run)
    return seconds


def load_or_plan_steps(runs: Sequence[Run], minutes: float, directory: Path) -> int:
    """Return the one number of steps per stage with which `runs` take `minutes`.

    The number is stored in `directory`, so that the same command resumes its runs.
    """
    path = directory / BUDGET_FILE_NAME
    plans = json.loads(path.read_bytes()) if path.exists() else {}
    key = " ".join([f"{minutes:g}", *sorted(run.name for run in runs)])
    if key not in plans:
        seconds_per_step = sum(
            get_recipe(run.recipe).length_factor * measure_step_seconds(run)
            for run in list_trainings(runs)
        )
        if not seconds_per_step:
            raise InputError("--minutes needs a run that trains a network")
        plans[key] = max(1, round(60 * minutes / seconds_per_step))
        write_atomically(path, json.dumps(plans, indent=1).encode())
    return plans[key]


def list_trainings(runs: Sequence[Run]) -> list[Run]:
    """Return each training of a network once, any shared stage I included."""
    trainings = []
    for run in runs:
        method = METHODS.get(run.method)
        if method and issubclass(method.settings_class, TrainingSettings):
            if method.has_two_stages:
                trainings.append(get_stage_one_run(run))
            trainings.append(run)
    return list(dict.fromkeys(replace(run, test=None) for run in trainings))


def measure_step_seconds(run: Run) -> float:
    """Return the time of one step of the run's last stage, on this machine."""
    arguments = get_setting_arguments(run) | PROBE_SETTINGS
    arguments.pop("steps", None)
    return _time_steps(run.method, run.start, tuple(sorted(arguments.items())))


@cache
def _time_steps(method: str, start: str | None, arguments: tuple) -> float:
    """Time trainings of two lengths on a phantom, so that their set-up cancels."""
    sample = vl.phantom()
    inputs: dict = {"method": method, "start": start, **dict(arguments)}
    if "scribbles" in METHODS[method].label_kinds:
        inputs["scribbles"] = vl.simulated_scribbles([sample])
    else:
        inputs["masks"] = [sample.mask]
    if METHODS[method].has_two_stages:
        # Any pseudo-labels will do, but stage II needs a fixed working scale.
        pretrained = vl.load_model("synthetic")
        inputs["stage_one"] = replace(pretrained, preprocessing=Preprocessing())

    def time_training(steps: int) -> float:
        start_time = time.perf_counter()
        with redirect_stderr(io.StringIO()):  # its notes concern the phantom
            vl.train([sample.image], steps=steps, **inputs)
        return time.perf_counter() - start_time

    time_training(1)  # warms up, and compiles
    setup_seconds = time_training(1)
    extra_steps = 1
    while True:
        seconds = time_training(1 + extra_steps) - setup_seconds
        if seconds >= MIN_PROBE_SECONDS:
            return seconds / extra_steps
        extra_steps *= PROBE_GROWTH
