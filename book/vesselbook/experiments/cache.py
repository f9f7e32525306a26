"""A disk cache, keyed by a description, the library's source and its dependencies."""

import hashlib
import io
import os
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from vesselbook import LIBRARY_DIRECTORY, PACKAGE_DIRECTORY
from vesselbook.experiments.run import FUNDUS_WITHOUT_HRF
from vessellib.errors import InputError
from vessellib.io.files import write_atomically
from vessellib.loading import PACKAGED_MODELS, load_model
from vessellib.model import Model
from vessellib.nn.precision import is_float32_forced

NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-image", "torch")
# Code that cannot change a trained model, and code outside the library that can.
IGNORED_SUBPACKAGES = ("annotator", "batch", "cli")
EXPERIMENT_MODULES = ("data.py", "examples.py", "training.py")


def load_or_train_model(
    description: object, train: Callable[[Path], Model], earlier_seconds: float = 0
) -> Model:
    """Return the cached result of ``train(checkpoint_directory)``.

    The model's settings gain "seconds": the training time plus `earlier_seconds`, or
    NaN if the training was resumed.
    """
    path = _get_entry_path(description, ".safetensors")
    checkpoint_directory = path.with_suffix(".unfinished")
    with FileLock(path.with_suffix(".lock")):  # other processes wait for this result
        with suppress(InputError):
            return load_model(path)
        start_time = np.nan if checkpoint_directory.exists() else time.perf_counter()
        model = train(checkpoint_directory)
        seconds = round(earlier_seconds + time.perf_counter() - start_time, 1)
        model = replace(model, settings=model.settings | {"seconds": seconds})
        model.save(path, overwrite=True)
        shutil.rmtree(checkpoint_directory, ignore_errors=True)
        return load_model(path)


def load_or_compute_arrays(
    description: object, compute: Callable[[], list[np.ndarray]]
) -> list[np.ndarray]:
    """Return the cached result of ``compute()``."""
    path = _get_entry_path(description, ".npz")
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            buffer = io.BytesIO()
            np.savez_compressed(buffer, *compute())
            write_atomically(path, buffer.getvalue())
    with np.load(path) as arrays:
        return list(arrays.values())


def load_packaged_model(name: str) -> Model:
    """Return a packaged model, or `FUNDUS_WITHOUT_HRF` from the cache."""
    if name != FUNDUS_WITHOUT_HRF:
        return load_model(name)
    if not get_trial_model_path().exists():
        command = f"python -m scripts.train_packaged_models {name}"
        raise InputError(f"{name} is not trained yet; in a clone, run {command}")
    return load_model(get_trial_model_path())


def compute_cache_key(description: object, files: Iterable[Path] = ()) -> str:
    """Hash a description's repr, `files`, the library versions and the precision."""
    context = repr([description, get_library_versions(), is_float32_forced()])
    digest = hashlib.sha256(context.encode())
    for path in sorted(files):
        digest.update(b"\0" + path.read_bytes())
    return digest.hexdigest()[:32]


@cache
def get_library_versions() -> dict[str, str]:
    """Return the version of each library that a result depends on."""
    versions = {name: version(name) for name in NUMERICAL_LIBRARIES}
    return versions | {"opencv": cv2.__version__}


def get_trial_model_path() -> Path:
    """Return the path of `FUNDUS_WITHOUT_HRF` in the cache."""
    return _make_cache_directory() / f"{FUNDUS_WITHOUT_HRF}.safetensors"


def _make_cache_directory() -> Path:
    default_directory = user_cache_path("vessellib") / "results"
    directory = Path(
        os.environ.get("VESSELLIB_CACHE") or default_directory
    ).expanduser()
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def _get_entry_path(description: object, suffix: str) -> Path:
    sources = [
        path
        for path in LIBRARY_DIRECTORY.rglob("*.py")
        if path.parent.name not in IGNORED_SUBPACKAGES
    ]
    sources += [PACKAGE_DIRECTORY / "experiments" / name for name in EXPERIMENT_MODULES]
    key = compute_cache_key(description, [*sources, *PACKAGED_MODELS.values()])
    return _make_cache_directory() / f"{key}{suffix}"
