"""Arguments of `vessellib data` and its subcommands."""

from pathlib import Path

from click import Context, argument, group, option, pass_context

name_argument = argument("name", help="drive, chase_db1, xcad or stare.")


@group("data", invoke_without_command=True)
@pass_context
def run_data(context: Context) -> None:
    """Show which public datasets are present and complete."""
    from vessellib.datasets.downloads import format_dataset_report

    if not context.invoked_subcommand:
        print(format_dataset_report())


@run_data.command("fetch")
@name_argument
@option("--mirror", help="URL of a directory with the same archives.")
def run_fetch(name: str, mirror: str | None) -> None:
    """Download a dataset from its publisher, and verify it."""
    from vessellib.datasets.downloads import fetch_dataset

    fetch_dataset(name.lower(), mirror)


@run_data.command("add")
@name_argument
@argument(
    "sources", type=Path, nargs=-1, required=True, help="Its archives, or a directory."
)
def run_add(name: str, sources: tuple[Path, ...]) -> None:
    """Verify a dataset that you downloaded, and copy it to the data directory."""
    from vessellib.datasets.downloads import add_dataset

    add_dataset(name.lower(), sources)
