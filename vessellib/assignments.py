"""Parsing of `NAME=VALUE` arguments."""

import ast
from collections.abc import Iterable
from typing import Any

from vessellib.errors import InputError

BOOLEAN_LITERALS = {"true": "True", "false": "False"}


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Return each assignment's value by name: a Python literal, or else a string."""
    values = {}
    for assignment in assignments:
        name, separator, text = (part.strip() for part in assignment.partition("="))
        if not separator:
            raise InputError(f"{assignment!r}: expected NAME=VALUE")
        try:
            values[name] = ast.literal_eval(BOOLEAN_LITERALS.get(text, text))
        except ValueError, SyntaxError:
            values[name] = text
    return values
