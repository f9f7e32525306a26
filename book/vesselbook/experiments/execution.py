"""Execution of runs: in this process, in several, or on a Dask cluster."""

import json
import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from importlib.util import find_spec
from typing import Any

import cv2
import numpy as np
import torch

from vesselbook.experiments.catalogue import TABLES
from vesselbook.experiments.data import load_samples
from vesselbook.experiments.provenance import get_provenance
from vesselbook.experiments.run import Run
from vesselbook.experiments.scoring import measure_reliable_coverage, score_samples
from vesselbook.experiments.training import train_model
from vesselbook.experiments.tuning import train_tuned_comparator
from vessellib.datasets.public import EXTRA_DATASETS
from vessellib.errors import InputError
from vessellib.io.tables import Row
from vessellib.registry import COMPARATORS

RunResult = tuple[Row, list[Row]]  # a row of runs.csv, and one row per image
PendingResults = Iterator[tuple[Run, Callable[[], RunResult]]]

SCHEDULER_TIMEOUT_SECONDS = 10


def execute_run(run: Run) -> RunResult:
    """Train and score `run`. Return its row of runs.csv, and each image's scores."""
    provenance = get_provenance(dict(run.overrides).get("device", "auto"))
    model = _get_model(run)
    samples = load_samples(Run(run.test or run.dataset), run.split)
    if run.dataset in EXTRA_DATASETS:  # without splits, the scribbled images come first
        samples = samples[run.scribbled or 0 :]
    is_measured = run in TABLES["shipped"] + TABLES["observer"]
    scores = score_samples(model, samples, is_measured)

    settings = dict(model.settings) if model else {}
    settings.pop("losses", None)
    if run.method == "baseline":
        training_samples = load_samples(run, "training")
        coverage = measure_reliable_coverage(model, training_samples)
        settings["reliable_coverage"] = coverage
    row = {"run": run.name} | run.get_columns()
    row["dice"] = round(float(np.mean([image["dice"] for image in scores])), 4)
    row["seconds"] = settings.pop("seconds", None)
    return row | provenance | {"settings": json.dumps(settings)}, scores


def submit_runs(
    runs: Sequence[Run], worker_count: int = 1, scheduler: str | None = None
) -> PendingResults:
    """Yield each run with a function that returns its result, or raises its error."""
    if scheduler:
        return _submit_to_cluster(runs, scheduler)
    if worker_count > 1:
        return _submit_to_processes(runs, worker_count)
    return ((run, partial(execute_run, run)) for run in runs)


def _get_model(run: Run) -> Any:
    """Return the run's model, or None for the second observer."""
    if run.recipe == "observer":
        return None
    if run.recipe in COMPARATORS and "weight" not in dict(run.overrides):
        return train_tuned_comparator(run)
    return train_model(run)


def _submit_to_processes(runs: Sequence[Run], worker_count: int) -> PendingResults:
    thread_count = max(1, (os.cpu_count() or 1) // worker_count)
    context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
    pool = ProcessPoolExecutor(worker_count, context, _limit_threads, (thread_count,))
    # Stage I goes first, so that no worker sits idle waiting for it.
    ordered_runs = sorted(runs, key=lambda run: run.recipe != "baseline")
    try:
        futures = {pool.submit(execute_run, run): run for run in ordered_runs}
        for future in as_completed(futures):
            yield futures[future], future.result
    finally:
        pool.shutdown(cancel_futures=True)


def _limit_threads(thread_count: int) -> None:
    torch.set_num_threads(thread_count)
    cv2.setNumThreads(thread_count)


def _submit_to_cluster(runs: Sequence[Run], scheduler: str) -> PendingResults:
    """Yield runs as they finish. Dask gives a dead worker's run to another."""
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask: install vessellib's [dask] extra")
    import distributed

    timeout = SCHEDULER_TIMEOUT_SECONDS
    with distributed.Client(scheduler, timeout=timeout, set_as_default=False) as client:
        futures = {client.submit(execute_run, run, pure=False): run for run in runs}
        for future in distributed.as_completed(futures, loop=client.loop):
            yield futures[future], future.result
