"""The files that a build generates in book/. Each imports its dependencies on use."""

from collections.abc import Callable
from functools import partial

# The entries of `NAMED_TABLES` that a page of the manual includes, as NAME.txt.
MANUAL_TABLES = (
    "repeatability",
    "repeatability-limits",
    "repeatability-icc",
    "agreement",
    "agreement-by-disease",
    "group-differences",
)


def render_reference_page() -> str:
    """Return the reference page as MyST Markdown."""
    from vesselbook.build.reference import format_reference_page

    return format_reference_page()


def render_headline_table() -> str:
    """Return the first page's table of results as HTML."""
    from vesselbook.figures.display import render_table_html
    from vesselbook.tables.results import HEADLINE_CAPTION, build_headline_table

    return str(render_table_html(build_headline_table(), HEADLINE_CAPTION).data)


def render_summary() -> str:
    """Return the first page's list of what reproduced, as Markdown."""
    from vesselbook.tables.summary import summarise_reproduction

    return "".join(f"- {sentence}\n" for sentence in summarise_reproduction())


def render_named_table(name: str) -> str:
    """Return one of `NAMED_TABLES` as HTML."""
    from vesselbook.figures.display import render_table_html
    from vesselbook.tables.catalogue import get_named_table

    table = get_named_table(name)
    return str(render_table_html(table.build(), table.caption, table.digits).data)


GENERATED_FILES: dict[str, Callable[[], str]] = {
    "reference.md": render_reference_page,
    "summary.txt": render_summary,
    "headline.txt": render_headline_table,
    **{f"{name}.txt": partial(render_named_table, name) for name in MANUAL_TABLES},
}
