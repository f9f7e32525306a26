"""The book's commands, which `vessellib` finds through an entry point."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from click import Choice, Group, argument, command, echo, option

from vesselbook.experiments.cli import reproduce_tables
from vessellib.errors import InputError


@command("book")
@option("--only", help="Rerun this chapter, and keep the others.")
@option(
    "-p",
    "--parameter",
    "assignments",
    multiple=True,
    help="NAME=VALUE of a notebook parameter.",
)
def run_book(only: str | None, assignments: Sequence[str]) -> None:
    """Execute the notebooks and render the book into _build/html."""
    _require_book_extra(
        "nbformat", "papermill", "jupyter_book", "jupyter_server_mathjax"
    )
    from vesselbook.build.builder import build_book
    from vesselbook.build.generated import GENERATED_FILES

    print(build_book(list(assignments), only, generated_files=GENERATED_FILES))


@command("notebooks")
@argument("directory", type=Path, help="The output directory.")
@option("--student", is_flag=True, help="Replace the solutions with stubs.")
@option("--overwrite", is_flag=True, help="Replace notebooks that were edited.")
def run_notebooks(directory: Path, student: bool, overwrite: bool) -> None:
    """Write the chapters as notebooks, ready to run, with the two lab sheets."""
    _require_book_extra("nbformat", "yaml")
    from vesselbook.build.handouts import write_handouts

    paths = write_handouts(directory.expanduser(), student, overwrite)
    notebook_count = sum(path.suffix == ".ipynb" for path in paths)
    sheet_count = len(paths) - notebook_count
    print(f"{directory}: {notebook_count} notebooks and {sheet_count} lab sheets")


@command("table")
@argument("name", required=False, help="The table's name. Without one, all are listed.")
@option(
    "--format",
    "output_format",
    type=Choice(["csv", "latex", "markdown"]),
    default="markdown",
    help="The output format. CSV is rounded the least.",
)
def print_table(name: str | None, output_format: str) -> None:
    """Print a table of recorded results. It needs no dataset, and trains nothing."""
    _require_book_extra("pandas")
    from vesselbook.tables import export
    from vesselbook.tables.catalogue import NAMED_TABLES, get_named_table

    if name is None:
        for table_name, entry in NAMED_TABLES.items():
            print(f"{table_name:20} {entry.caption}")
        return
    entry = get_named_table(name)
    table = entry.build()
    if table.empty:
        raise InputError(f"table {name!r} has no recorded runs")
    if output_format == "csv":
        echo(export.encode_table_csv(table), nl=False)
    elif output_format == "latex":
        print(export.format_latex(table, entry.caption, entry.digits), end="")
    else:
        print(export.format_markdown(table, entry.caption, entry.digits), end="")


def _require_book_extra(*module_names: str) -> None:
    """Raise an `InputError` unless all of `module_names` can be imported."""
    for name in module_names:
        if not find_spec(name):
            raise InputError(
                f"this command needs {name}: install vessellib with its [book] extra"
            )


app = Group(commands=[run_book, run_notebooks, print_table, reproduce_tables])
