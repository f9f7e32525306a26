"""Conversion of a notebook into a chapter of the site."""

import shlex
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_markdown_cell

from vesselbook.build.handouts import insert_install_cell
from vesselbook.parameters import read_parameters, replace_defaults

EXECUTED_TEXT = "To run this chapter again:"
UNEXECUTED_TEXT = (
    "*This chapter has not been run yet, so it has no figures. To run it:*"
)
SOLUTION_PROMPTS = {
    "code_prompt_show": "Show the solution",
    "code_prompt_hide": "Hide the solution",
}


def build_chapter(
    source_path: Path, executed_path: Path | None, project_directory: Path
) -> bytes:
    """Return a notebook with an install cell and the command that reruns it.

    Its parameters cell holds the values that it was executed with. Without
    `executed_path`, the chapter has no outputs and says so.
    """
    notebook = nbformat.read(executed_path or source_path, as_version=4)
    papermill_metadata = notebook.metadata.pop("papermill", {})  # it holds local paths
    overrides = papermill_metadata.get("parameters", {})
    notebook.metadata.pop("widgets", None)  # it would load a script from the network
    # Papermill's own cell would override a reader's edit of the parameters cell.
    notebook.cells = [
        cell
        for cell in notebook.cells
        if "injected-parameters" not in cell.metadata.get("tags", ())
    ]
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        if "parameters" in cell.metadata.get("tags", ()):
            cell.source = replace_defaults(cell.source, overrides)
            cell.metadata.tags.append("remove-cell")  # the page shows a table instead
        if "solution" in cell.metadata.get("tags", ()):
            cell.metadata.mystnb = SOLUTION_PROMPTS

    introduction = EXECUTED_TEXT if executed_path else UNEXECUTED_TEXT
    command = _format_rerun_command(source_path, overrides)
    text = f"{introduction}\n\n```bash\n{command}\n```"
    notebook.cells.insert(1, new_markdown_cell(text, id="rerun"))
    insert_install_cell(notebook, project_directory)
    return nbformat.writes(notebook).encode()


def _format_rerun_command(notebook_path: Path, overrides: dict[str, Any]) -> str:
    """Return the chapter's command with `overrides`, or else with one example."""
    arguments = ["vessellib", "book", "--only", notebook_path.stem.partition("_")[2]]
    parameters = list(read_parameters(notebook_path).values())
    if parameters and not overrides:
        overrides = {parameters[-1].name: parameters[-1].default}
    for name, value in overrides.items():
        # A published page must not show the reader's directories.
        if isinstance(value, str) and Path(value).is_absolute():
            value = f"/path/to/{Path(value).name}"
        arguments += ["-p", f"{name}={value}"]
    return shlex.join(arguments)
