"""A notebook's parameters, read from its cell with the tag `parameters`.

Each line is ``name = default  # meaning; range; cost``. A range is one of:

- "A to B", optionally followed by ", odd" or ", or None";
- choices such as "a, b or c", where the choice "a directory" allows any directory;
- "any", which allows any value of the default's type.
"""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import nbformat
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    conlist,
)

from vessellib.errors import InputError

ASSIGNMENT_PATTERN = re.compile(r"^(\w+) = (.+?)(?:  # (.*))?$", re.MULTILINE)
INTERVAL_PATTERN = re.compile(r"([\d.]+) to ([\d.]+)")
DIRECTORY_CHOICE = "a directory"
# A directory may be named 2027, which the command line parses as a number.
Text = Annotated[str, BeforeValidator(str)]


@dataclass(frozen=True)
class Parameter:
    """One line of a parameters cell."""

    name: str
    default: Any
    meaning: str = ""
    range: str = "any"
    cost: str = ""

    def check(self, value: Any) -> Any:
        """Return `value` in the parameter's type, or raise an `InputError`."""
        is_list = isinstance(self.default, list)
        value_type = self._build_scalar_type()
        if is_list:
            value_type = conlist(value_type, min_length=1)
        try:
            validated = TypeAdapter(value_type).validate_python(value)
        except ValidationError:
            expected = self.range
            if self.range == "any":
                expected = f"any {type(self.default).__name__}"
            raise InputError(
                f"{self.name} is {value!r}, but its range is: {expected}"
            ) from None
        # A list's integers stay integers: they may be values of an integer setting.
        return list(value) if is_list else validated

    def _build_scalar_type(self) -> Any:
        """Return the pydantic type of the value, or of one element of a list."""
        if INTERVAL_PATTERN.match(self.range):
            return _build_interval_type(self.range)
        if self.range != "any":
            return _build_choice_type(self.range)
        if isinstance(self.default, str):
            return Text
        if self.default is None or isinstance(self.default, list):
            return Any
        return Annotated[type(self.default), Field(strict=True)]


def read_parameters(notebook_path: Path) -> dict[str, Parameter]:
    """Return a notebook's parameters by name, which are none without a tagged cell."""
    parameters = {}
    for cell in nbformat.read(notebook_path, as_version=4).cells:
        if "parameters" not in cell.metadata.get("tags", ()):
            continue
        for name, literal, comment in ASSIGNMENT_PATTERN.findall(cell.source):
            default = ast.literal_eval(literal)
            parameters[name] = Parameter(name, default, *comment.split("; "))
    return parameters


def replace_defaults(source: str, values: Mapping[str, Any]) -> str:
    """Return the `source` of a parameters cell with `values` as its defaults."""

    def replace_assignment(match: re.Match[str]) -> str:
        name, _, comment = match.groups()
        if name not in values:
            return match[0]
        assignment = f"{name} = {values[name]!r}"
        return f"{assignment}  # {comment}" if comment else assignment

    return ASSIGNMENT_PATTERN.sub(replace_assignment, source)


def _build_interval_type(range_text: str) -> Any:
    """Return the pydantic type of a range such as "3 to 9, odd"."""
    minimum, maximum = INTERVAL_PATTERN.findall(range_text)[0]
    number_type = float if "." in minimum + maximum else int
    bounds = Field(strict=True, ge=number_type(minimum), le=number_type(maximum))
    value_type: Any = Annotated[number_type, bounds]
    if "odd" in range_text:
        value_type = Annotated[value_type, AfterValidator(_require_odd)]
    return value_type | None if "None" in range_text else value_type


def _build_choice_type(range_text: str) -> Any:
    """Return the pydantic type of a range such as "cpu, cuda or mps"."""
    choices = set(re.split(", | or ", range_text))
    names = "|".join(map(re.escape, choices - {DIRECTORY_CHOICE}))
    name_type = Annotated[str, Field(pattern=rf"^({names})(:\d+)?$")]  # as in cuda:1
    if DIRECTORY_CHOICE in choices:
        return name_type | Annotated[Text, AfterValidator(_require_directory)]
    return name_type


def _require_odd(number: int) -> int:
    if number % 2 == 0:
        raise ValueError("expected an odd number")
    return number


def _require_directory(path: str) -> str:
    if not Path(path).expanduser().is_dir():
        raise ValueError("expected a directory")
    return path
