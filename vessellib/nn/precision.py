"""The switch for float32. It has its own module so that reading it needs no torch."""

import os


def is_float32_forced() -> bool:
    """Return whether the environment variable `VESSELLIB_FLOAT32` disables bfloat16."""
    return bool(os.environ.get("VESSELLIB_FLOAT32"))
