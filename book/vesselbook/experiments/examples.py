"""The chapters' images: a public dataset, the retina photograph or a user's own."""

import math
from contextlib import suppress
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import skimage.data

from vessellib.datasets import public
from vessellib.datasets.phantoms import phantom
from vessellib.errors import InputError
from vessellib.image.fov import field_of_view
from vessellib.io.images import read_image
from vessellib.io.labels import read_mask, read_scribble
from vessellib.io.listing import list_files
from vessellib.io.naming import get_stem, index_by_name
from vessellib.io.pairing import LabelledImagePaths, find_labelled_images
from vessellib.loading import load_model
from vessellib.samples import Sample
from vessellib.scribbles.simulate import Annotation, simulate_annotation

BUILT_IN_NAMES = ("retina", "papers", *public.ALL_DATASETS)
PAPER_DATASETS = ("drive", "chase_db1", "xcad")

# The "retina" dataset is the photograph, for figures, and phantoms, for scores.
RETINA_SIZE_PX = 600  # about the size of the papers' images
PHANTOM_SIZE_PX = 512
PHANTOM_SEEDS = {"training": [0], "validation": [1], "test": [2, 3]}


def is_user_directory(dataset: str) -> bool:
    """Return whether `dataset` is a path, and not one of the `BUILT_IN_NAMES`."""
    return dataset not in BUILT_IN_NAMES


def list_present_datasets() -> list[str]:
    """Return the names of the papers' datasets that are installed and complete."""
    names = []
    for name in PAPER_DATASETS:
        with suppress(InputError):
            public.get_file_stamps(name)
            names.append(name)
    return names


def resolve_dataset(dataset: str, preferred: str = "drive") -> str:
    """Replace "papers" with the `preferred` dataset, or a substitute if absent."""
    if dataset != "papers":
        return dataset
    present_names = list_present_datasets()
    if preferred in present_names:
        return preferred
    if public.is_angiography(preferred):
        return "phantom_angiogram"
    return present_names[0] if present_names else "retina"


def get_dataset_stamps(dataset: str) -> tuple:
    """Return a cache key that changes whenever a file of `dataset` does."""
    if dataset == "retina":
        return ()
    if dataset == "papers":
        return tuple(public.get_file_stamps(name) for name in list_present_datasets())
    if not is_user_directory(dataset):
        return public.get_file_stamps(dataset)
    directories = _find_user_directories(dataset)
    paths = {path for directory in directories for path in list_files(directory)}
    return tuple(public.get_file_stamp(path.resolve()) for path in sorted(paths))


@cache
def load_split(dataset: str, split: str, stamps: tuple = ()) -> list[Sample]:
    """Load one split of a dataset.

    Parameters
    ----------
    dataset : str
        "retina", the name of a public dataset, or the path of a user's directory.
    split : {"training", "validation", "test"}
    stamps : tuple
        The result of `get_dataset_stamps`, as a part of the cache key.

    Returns
    -------
    list of Sample
        A sample without a ground truth has an empty mask.
    """
    if dataset == "retina":
        seeds = PHANTOM_SEEDS[split]
        phantoms = [phantom("fundus", seed, PHANTOM_SIZE_PX) for seed in seeds]
        return phantoms if split == "validation" else [load_retina(), *phantoms]
    if is_user_directory(dataset):
        return _split_user_samples(_load_user_samples(dataset, stamps))[split]
    return public.load_dataset(dataset, split)


@cache
def load_retina() -> Sample:
    """Load scikit-image's retina photograph, which has no ground truth."""
    shape = (RETINA_SIZE_PX, RETINA_SIZE_PX)
    image = cv2.resize(skimage.data.retina(), shape, interpolation=cv2.INTER_AREA)
    return Sample("retina", image, np.zeros(shape, bool), field_of_view(image))


def get_reference_mask(sample: Sample) -> np.ndarray:
    """Return the ground truth of `sample`, or else a model-labelled mask."""
    if sample.has_mask:
        return sample.mask
    return load_model("synthetic").segment(sample.image).mask


def simulate_sample_annotation(
    sample: Sample, pairs: int = 12, seed: int = 0
) -> Annotation:
    """Simulate the annotation of `pairs` point pairs, from the reference mask."""
    return simulate_annotation(sample.image, get_reference_mask(sample), pairs, seed)


def get_sample_scribble(sample: Sample, pairs: int = 12, seed: int = 0) -> np.ndarray:
    """Return the scribble of `sample`, or else a simulated one."""
    if sample.scribble is not None:
        return sample.scribble
    return simulate_sample_annotation(sample, pairs, seed).scribble


def _find_user_directories(dataset: str) -> tuple[Path, Path, Path]:
    """Return the directories of the images, the scribbles and the masks.

    They are subdirectories of those names. Labels without one lie beside the images.
    """
    root = Path(dataset).expanduser()
    if not root.is_dir():
        names = ", ".join(["retina", "papers", *PAPER_DATASETS, *public.PHANTOMS])
        raise InputError(
            f"dataset {dataset!r} is neither a directory nor one of {names}"
        )
    images = root / "images" if (root / "images").is_dir() else root
    scribbles = root / "scribbles" if (root / "scribbles").is_dir() else images
    masks = root / "masks" if (root / "masks").is_dir() else images
    return images, scribbles, masks


@cache
def _load_user_samples(dataset: str, stamps: tuple) -> list[Sample]:
    entries = find_labelled_images(*_find_user_directories(dataset))
    index_by_name([entry.image for entry in entries])  # rejects duplicate stems
    if not any(entry.scribble or entry.mask for entry in entries):
        raise InputError(
            f"{dataset}: has neither scribbles nor masks; see vessellib annotate"
        )
    return [_read_user_sample(entry) for entry in entries]


def _read_user_sample(paths: LabelledImagePaths) -> Sample:
    image = read_image(paths.image)
    shape = image.shape[:2]
    mask = read_mask(paths.mask) if paths.mask else np.zeros(shape, bool)
    scribble = read_scribble(paths.scribble) if paths.scribble else None
    for path, label in ((paths.mask, mask), (paths.scribble, scribble)):
        if label is not None and label.shape != shape:
            raise InputError(
                f"{path}: is {label.shape} in size, but its image is {shape}"
            )
    name = get_stem(paths.image)
    return Sample(name, image, mask, field_of_view(image), scribble=scribble)


def _split_user_samples(samples: list[Sample]) -> dict[str, list[Sample]]:
    """Split a user's samples.

    The scribbled ones are for training, or else two thirds of those with masks. A third
    of the other masked ones are for validation, and the rest for testing. If none
    remain, the training samples are also the test samples.
    """
    training = [
        sample
        for sample in samples
        if sample.scribble is not None and sample.scribble.any()
    ]
    if not training:
        masked = [sample for sample in samples if sample.has_mask]
        training = masked[: math.ceil(2 * len(masked) / 3)]
    training_names = {sample.name for sample in training}
    held_out = [sample for sample in samples if sample.name not in training_names]
    held_out.sort(key=lambda sample: not sample.has_mask)
    validation_count = sum(sample.has_mask for sample in held_out) // 3
    return {
        "training": training,
        "validation": held_out[:validation_count],
        "test": held_out[validation_count:] or training,
    }
