"""The commit, the libraries and the hardware behind a recorded result."""

import os
import platform
import subprocess

import torch

from vesselbook import PROJECT_DIRECTORY
from vesselbook.experiments.cache import get_library_versions
from vessellib.nn.devices import choose_device, describe_device

REQUIRED_PYTHON = (3, 14)
SOURCE_DIRECTORIES = ("vessellib", "book/vesselbook/experiments", "scripts")


def get_provenance(device: str = "auto") -> dict[str, str]:
    """Return the columns "commit", "source", "versions" and "hardware"."""
    versions = {"python": platform.python_version()} | get_library_versions()
    hardware = describe_device(choose_device(device))
    return {
        "commit": get_commit(),
        "source": describe_source(),
        "versions": " ".join(f"{name}={number}" for name, number in versions.items()),
        "hardware": f"{hardware}, threads: {torch.get_num_threads()}",
    }


def get_commit() -> str:
    """Return the checkout's commit. A copy without .git gives `VESSELLIB_COMMIT`."""
    if not (PROJECT_DIRECTORY / ".git").exists():
        return os.environ.get("VESSELLIB_COMMIT", "unknown")
    git = ["git", "-C", str(PROJECT_DIRECTORY)]
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True)[:12]
    changes = subprocess.check_output([*git, "status", "-s", *SOURCE_DIRECTORIES])
    return f"{commit}+changes" if changes else commit


def describe_source() -> str:
    """Return a note if this Python is too old to parse the source as committed."""
    major, minor, _ = platform.python_version_tuple()
    if (int(major), int(minor)) < REQUIRED_PYTHON:
        return f"converted for Python {major}.{minor}"
    return "as committed"
