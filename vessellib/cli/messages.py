"""Translation of the library's parameter names to a command's flags."""

import re

from click import Command, Option

# `name=`, at the start of a word that is not a path or a file name.
PARAMETER_PATTERN = re.compile(
    r"(?<![^\s(])(?P<name>\w+)=(?!\S*(?:[/\\]|\.[A-Za-z]))(?P<true>True\b| )?"
)


def translate_parameters(message: str, command: Command | None) -> str:
    """Write `name=VALUE` as `--flag VALUE`, and `name=True` as `--flag`.

    Names that are not among the options of `command` stay as they are.
    """
    parameters = command.params if command else []
    flags = {
        parameter.name: parameter.opts[0]
        for parameter in parameters
        if isinstance(parameter, Option)
    }

    def format_flag(match: re.Match[str]) -> str:
        if match["name"] not in flags:
            return match[0]
        separator = "" if match["true"] == "True" else " "
        return flags[match["name"]] + separator

    return PARAMETER_PATTERN.sub(format_flag, message)
