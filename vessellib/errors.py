"""The library's one exception, and its informational messages."""

import sys


class InputError(ValueError):
    """An invalid file, array or setting. The message is one line naming the cause."""


def print_note(text: str) -> None:
    """Print an informational message to standard error, apart from any results."""
    print(text, file=sys.stderr, flush=True)
