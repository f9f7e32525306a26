"""The images and the simulated scribbles of a run."""

from pathlib import Path

import numpy as np

from vesselbook.experiments import examples
from vesselbook.experiments.cache import load_or_compute_arrays, load_packaged_model
from vesselbook.experiments.run import DATASET_TITLES, HUMAN_SCRIBBLE_DIRECTORIES, Run
from vessellib.datasets.public import (
    EXTRA_DATASETS,
    get_data_directory,
    get_pair_count,
    is_angiography,
)
from vessellib.errors import InputError
from vessellib.io.labels import read_scribble
from vessellib.registry import METHODS
from vessellib.samples import Sample
from vessellib.scribbles.background import simulate_false_positive_strokes
from vessellib.scribbles.simulate import simulated_scribbles
from vessellib.scribbles.styles import STYLES


def load_samples(run: Run, split: str) -> list[Sample]:
    """Return the "training", "validation" or "test" images of the run's dataset."""
    if run.dataset in EXTRA_DATASETS:  # these have no splits
        split = "test"
    stamps = examples.get_dataset_stamps(run.dataset)
    return examples.load_split(run.dataset, split, stamps)


def load_sample(run: Run, split: str, image_index: int) -> Sample:
    """Return the image of a split at `image_index`, or raise an `InputError`."""
    samples = load_samples(run, split)
    if not 0 <= image_index < len(samples):
        last_index = len(samples) - 1
        raise InputError(f"image_index={image_index} must be from 0 to {last_index}")
    return samples[image_index]


def load_development_samples(run: Run) -> list[Sample]:
    """Return the validation images, or the training images if there are none."""
    return load_samples(run, "validation") or load_samples(run, "training")


def find_masked_index(run: Run, image_index: int) -> int:
    """Return `image_index` if that training image has a mask, else one that has."""
    samples = load_samples(run, "training")
    indices = [index for index, sample in enumerate(samples) if sample.has_mask]
    return image_index if image_index in indices or not indices else indices[0]


def load_scribbles(run: Run) -> list[np.ndarray]:
    """Return the scribbles of the training images, which are the same for any seed."""
    samples = load_samples(run, "training")
    if run.dataset in EXTRA_DATASETS and run.scribbled:  # their images are large
        samples = samples[: run.first + run.scribbled]
    if run.style in HUMAN_SCRIBBLE_DIRECTORIES:
        directory = get_data_directory() / EXTRA_DATASETS[run.dataset].directory
        directory /= HUMAN_SCRIBBLE_DIRECTORIES[run.style]
        return [read_scribble(directory / f"{x.name}.png") for x in samples]
    if run.style == "crossing":
        start = load_packaged_model(str(run.start))
        return [
            simulate_false_positive_strokes(start.segment(x.image).mask, x.mask)
            for x in samples[: run.scribbled]
        ]
    scribbles = _load_simulated_scribbles(run, samples)
    if run.style not in STYLES:
        return scribbles
    rng = np.random.default_rng(0)
    return [
        STYLES[run.style](scribble, sample.image, rng)
        for scribble, sample in zip(scribbles, samples, strict=True)
    ]


def describe_data(run: Run) -> str:
    """Return a caption's sentence on the run's data."""
    if run.dataset == "retina":
        photograph = "scikit-image's retina photograph, which is also trained on"
        return f"Data: {photograph}; phantoms for ground truth."
    if not examples.is_user_directory(run.dataset):
        return f"Data: {DATASET_TITLES.get(run.dataset, run.dataset)}."
    description = f"Data: your directory {Path(run.dataset).name}"
    if load_samples(run, "test")[0] is load_samples(run, "training")[0]:
        return f"{description}, all trained on."
    return f"{description}."


def describe_run(run: Run) -> str:
    """Return a caption's sentences on the run's data, profile and seed."""
    return f"{describe_data(run)} Profile: {run.profile}. Seed: {run.seed}."


def _load_simulated_scribbles(run: Run, samples: list[Sample]) -> list[np.ndarray]:
    """Return cached scribbles. On angiograms, Guo et al.'s rows mark distractors."""
    pair_count = run.pairs or get_pair_count(run.dataset)
    is_guo_row = run.method in METHODS and METHODS[run.method].is_in_guo_tables
    marks_distractors = is_guo_row and is_angiography(run.dataset) and not run.style

    def simulate() -> list[np.ndarray]:
        if run.dataset != "retina" and not examples.is_user_directory(run.dataset):
            return simulated_scribbles(samples, pair_count, marks_distractors)
        return [
            examples.get_sample_scribble(sample, pair_count, seed)
            for seed, sample in enumerate(samples)
        ]

    stamps = examples.get_dataset_stamps(run.dataset)
    description = (run.dataset, stamps, len(samples), pair_count, marks_distractors)
    return load_or_compute_arrays(description, simulate)
