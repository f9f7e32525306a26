"""Execution of one notebook in a subprocess, cached by all that it depends on."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from vesselbook import LIBRARY_DIRECTORY, PACKAGE_DIRECTORY, RESULTS_DIRECTORY
from vesselbook.experiments.cache import compute_cache_key
from vesselbook.experiments.examples import get_dataset_stamps
from vesselbook.parameters import read_parameters
from vessellib.errors import InputError

PATH_PARAMETERS = ("image", "images", "scribbles", "model")


def execute_notebook(
    notebook: Path, overrides: dict[str, Any], cache_directory: Path, thread_count: int
) -> Path:
    """Return an executed copy of `notebook`, from the cache if nothing has changed.

    Parameters
    ----------
    notebook : Path
    overrides : dict
        Parameter values in place of the defaults.
    cache_directory : Path
    thread_count : int
        The kernel's `OMP_NUM_THREADS`, unless the environment sets it.
    """
    key = _compute_notebook_key(notebook, overrides)
    cached_path = cache_directory / f"{notebook.stem}.{key}.ipynb"
    if cached_path.exists():
        print(f"{notebook.stem}: unchanged\n", end="")
        return cached_path

    # One write per line, so that the lines of concurrent threads do not interleave.
    print(f"{notebook.stem}: executing\n", end="", flush=True)
    cache_directory.mkdir(parents=True, exist_ok=True)
    output_path = cache_directory / notebook.name
    command = [sys.executable, "-m", "vesselbook.build.run_papermill"]
    process = subprocess.run(
        [*command, str(notebook), str(output_path), json.dumps(overrides)],
        env={"OMP_NUM_THREADS": str(thread_count), **os.environ},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if process.returncode:
        cause = process.stderr.strip().rpartition("\n")[2]
        cause = cause or f"exit status {process.returncode}"
        raise InputError(f"{notebook.name}: {cause} (see {output_path})")
    for outdated_path in cache_directory.glob(f"{notebook.stem}.*.ipynb"):
        outdated_path.unlink()
    return output_path.rename(cached_path)


@cache
def compute_code_hash() -> str:
    """Hash both packages' code, the packaged models and the recorded results."""
    paths = [
        *LIBRARY_DIRECTORY.rglob("*.py"),
        *LIBRARY_DIRECTORY.glob("packaged/*"),
        *PACKAGE_DIRECTORY.rglob("*.py"),
        *RESULTS_DIRECTORY.rglob("*.*"),
    ]
    return compute_cache_key("", paths)


def _compute_notebook_key(notebook: Path, overrides: dict[str, Any]) -> str:
    """Hash a notebook, its parameter values, the code, and its data's timestamps."""
    parameters = read_parameters(notebook).values()
    values = {parameter.name: parameter.default for parameter in parameters} | overrides
    timestamps = []
    for name in PATH_PARAMETERS:
        if values.get(name):
            timestamps += _list_timestamps(Path(values[name]).expanduser())
    dataset_stamps = get_dataset_stamps(values.get("dataset", "retina"))
    description = [values, compute_code_hash(), dataset_stamps, timestamps]
    return compute_cache_key(description, [notebook])


def _list_timestamps(root: Path) -> list[tuple[Path, int]]:
    """Return the modification time of the file `root`, or of each file under it."""
    paths = sorted([root, *root.rglob("*")])
    return [(path, path.stat().st_mtime_ns) for path in paths if path.is_file()]
