"""The reference page: autodoc directives, and tables of settings and commands."""

import ast
from collections.abc import Iterable, Iterator
from typing import Literal, get_args, get_origin

from click import Argument, Command, Parameter
from pydantic.fields import FieldInfo

import vessellib
from vesselbook import LIBRARY_DIRECTORY
from vesselbook.cli import app as book_app
from vessellib.cli import app as library_app
from vessellib.registry import METHODS

LEADING_NAMES = ("train", "load_model", "Model", "Segmentation", "Annotator")
# The methods that are documented. A class's docstring lists its attributes.
DOCUMENTED_METHODS = {"Model": "segment, for_study, save", "Annotator": "export_masks"}


def format_reference_page() -> str:
    """Return the page as MyST Markdown."""
    blocks = [
        "# Reference",
        "This page is generated from the source.",
        "## Python",
        "After `import vessellib as vl`, each name is an attribute of `vl`.",
        *_format_public_names(),
        "## Hyperparameters",
        "Set them with `vl.train(..., NAME=VALUE)` or `--set NAME=VALUE`. "
        "The tables give the values of the `standard` profile.",
        *_format_hyperparameters(),
        "## Command line",
        *_format_commands(),
        "## Source files",
        _format_source_files(),
    ]
    return "\n\n".join(blocks) + "\n"


def _format_public_names() -> Iterator[str]:
    """Yield an autodoc directive for each name in `vessellib`."""
    for name in dict.fromkeys([*LEADING_NAMES, *vessellib.__all__]):
        if isinstance(getattr(vessellib, name), type):
            directive = f".. autoclass:: vessellib.{name}"
        else:
            directive = f".. autofunction:: vessellib.{name}"
        if name in DOCUMENTED_METHODS:
            directive += f"\n   :members: {DOCUMENTED_METHODS[name]}"
        yield f"```{{eval-rst}}\n{directive}\n```"


def _format_hyperparameters() -> Iterator[str]:
    """Yield a heading and a table for each method."""
    for method in METHODS.values():
        values = method.settings_class.from_profile("standard").model_dump()
        rows = [
            (f"`{name}`", values[name], _describe_field(field))
            for name, field in method.settings_class.model_fields.items()
        ]
        yield f"### `{method.name}`"
        yield _format_table(("name", "value", "meaning"), rows)


def _describe_field(field: FieldInfo) -> str:
    """Return a hyperparameter's description, with its choices if it has any."""
    description = field.description or ""
    if get_origin(field.annotation) is Literal:
        choices = ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
        description += f" One of {choices}."
    return description


def _format_commands() -> Iterator[str]:
    """Yield the sections of the library's commands, and then of the book's."""
    for name, command in {**library_app.commands, **book_app.commands}.items():
        yield from _format_command(command, f"vessellib {name}")


def _format_command(command: Command, invocation: str) -> Iterator[str]:
    """Yield the help and the options of a command and of its subcommands."""
    yield f"### `{invocation}`"
    yield command.help or ""
    if command.params:
        rows = map(_describe_option, command.params)
        yield _format_table(("option", "meaning", "default"), rows)
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _format_command(subcommand, f"{invocation} {name}")


def _describe_option(option: Parameter) -> tuple[str, str, object]:
    """Return the name, the help and the default of an option or an argument."""
    description = option.to_info_dict()
    name = ", ".join([*option.opts, *option.secondary_opts])
    if isinstance(option, Argument):
        name = name.upper()
    default = description["default"]
    if option.required:
        default = "required"
    elif default is None or default is False:
        default = ""
    return f"`{name}`", description["help"], default


def _format_source_files() -> str:
    """Return a table of the library's modules and their docstrings' first lines."""
    paths = sorted(LIBRARY_DIRECTORY.rglob("*.py"), key=lambda x: (x.parent, x.name))
    rows = []
    for path in paths:
        docstring = ast.get_docstring(ast.parse(path.read_bytes())) or ""
        name = path.relative_to(LIBRARY_DIRECTORY).as_posix()
        rows.append((f"`{name}`", docstring.partition("\n")[0]))
    return _format_table(("file", "purpose"), rows)


def _format_table(header: tuple[str, ...], rows: Iterable[tuple]) -> str:
    """Return a Markdown table."""
    lines = []
    for row in [header, ["---"] * len(header), *rows]:
        cells = [str(cell).replace("|", r"\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
