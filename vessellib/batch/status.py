"""The `status` column: "ok", "check: REASON" or "error: REASON"."""

from pathlib import Path
from typing import Any

from vessellib.errors import InputError


def get_status_kind(row: dict[str, Any]) -> str:
    """Return "ok", "check" or "error"."""
    return str(row.get("status")).partition(":")[0]


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether `error` reports a failed allocation.

    Torch and OpenCV raise no `MemoryError`, and say so only in their messages.
    """
    if isinstance(error, RuntimeError) or type(error).__module__ == "cv2":
        return "memory" in str(error) or "bad_alloc" in str(error)
    return isinstance(error, MemoryError)


def format_error_status(path: Path, error: Exception) -> str:
    """Return the status of a file that raised `error`: one line that names `path`."""
    if is_out_of_memory(error):
        reason = "out of memory"
    elif isinstance(error, InputError | OSError):
        reason = str(error)
    else:
        reason = " ".join(f"{type(error).__name__}: {error}".split())
    if reason.startswith(f"{path}:"):
        return f"error: {reason}"
    return f"error: {path}: {reason}"
