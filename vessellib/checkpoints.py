"""Checkpoint files, from which an interrupted training resumes."""

import json
import time
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from vessellib.io.files import write_atomically

SAVE_INTERVAL_SECONDS = 20.0


class CheckpointDirectory:
    """A `CheckpointStore` with one safetensors file for each training stage.

    Parameters
    ----------
    directory : Path
    training_key : str
        Identifies the data and the settings. It is part of each file's name, so
        another training never resumes from this one's state.
    """

    def __init__(self, directory: Path, training_key: str) -> None:
        self.directory = directory
        self.training_key = training_key
        self.last_save_time = time.monotonic()

    def is_due(self) -> bool:
        """Return whether `SAVE_INTERVAL_SECONDS` have passed since the last save."""
        return time.monotonic() - self.last_save_time >= SAVE_INTERVAL_SECONDS

    def save(
        self, name: str, tensors: dict[str, Tensor], values: dict[str, Any]
    ) -> None:
        """Write `tensors`, with `values` as JSON metadata."""
        contiguous = {key: tensor.contiguous() for key, tensor in tensors.items()}
        content = safetensors.torch.save(contiguous, {"values": json.dumps(values)})
        write_atomically(self._get_path(name), content)
        self.last_save_time = time.monotonic()

    def load(self, name: str) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
        """Return the `(tensors, values)` last saved under `name`, or None."""
        path = self._get_path(name)
        if not path.exists():
            return None
        with safetensors.safe_open(path, framework="pt") as file:
            values = json.loads(file.metadata()["values"])
        return safetensors.torch.load(path.read_bytes()), values

    def clear(self) -> None:
        """Delete this training's files."""
        for path in self.directory.glob(self._get_path("*").name):
            path.unlink()

    def _get_path(self, name: str) -> Path:
        return self.directory / f"{self.training_key}.{name}.checkpoint"
