"""Text, source code, tables and figures as cell outputs, in JupyterLab and the book."""

import inspect
import re
from collections.abc import Mapping
from pathlib import Path
from textwrap import dedent
from typing import Any

import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure

from vesselbook import PROJECT_DIRECTORY
from vesselbook.figures.markup import (
    render_caption_html,
    render_download_html,
    render_figure_html,
    render_folded_html,
    render_svg_html,
)
from vesselbook.parameters import read_parameters
from vesselbook.tables.export import (
    MISSING_VALUE,
    encode_table_csv,
    format_latex,
    format_value,
)
from vesselbook.tables.notebook_scores import build_table_metadata

MAX_UNFOLDED_LINES = 30
FILE_NAME_WORD_COUNT = 6
NO_SCORES_MESSAGE = "*These images have no masks, so they cannot be scored.*"


def show_markdown(text: str) -> None:
    """Show Markdown that contains computed values. Empty `text` shows nothing."""
    if text:
        display(Markdown(text))


def show_source(*definitions: Any, folded: bool = True) -> None:
    """Show the source code of functions or classes.

    Parameters
    ----------
    *definitions : function or class
    folded : bool
        Whether the listing is collapsed under a line that names the definitions.
        One of more than `MAX_UNFOLDED_LINES` lines always is.
    """
    sources = [dedent(inspect.getsource(definition)) for definition in definitions]
    source = "\n\n".join(sources)
    listing = f"```python\n{source}```"
    if folded or len(source.splitlines()) > MAX_UNFOLDED_LINES:
        names = [f"<code>{definition.__name__}</code>" for definition in definitions]
        summary = f"<summary>Source of {', '.join(names)}</summary>"
        listing = f'<details class="source">{summary}\n\n{listing}\n\n</details>'
    show_markdown(listing)


def show_figure(figure: Figure, caption: str) -> None:
    """Show a matplotlib figure. What is black in it takes the page's text colour."""
    display(HTML(render_figure_html(render_svg_html(figure, caption), caption)))


def show_table(
    table: pd.DataFrame,
    caption: str,
    digits: int | None = 1,
    prose: bool = False,
    folded: bool = False,
) -> None:
    """Show a table with its downloads, or `NO_SCORES_MESSAGE` if it has no rows.

    The output's metadata holds the table's numbers, for `read_scores`.

    Parameters
    ----------
    table : DataFrame
    caption : str
    digits : int or None
        Decimal places. None gives four significant digits.
    prose : bool
        Whether the cells hold text, which is left-aligned and wraps.
    folded : bool
        Whether the table is collapsed under the first sentence of its caption.
    """
    if not len(table):
        show_markdown(NO_SCORES_MESSAGE)
        return
    output = render_table_html(table, caption, digits, prose)
    if folded:
        summary = caption.partition(". ")[0].removesuffix(".")
        output.data = render_folded_html(summary, str(output.data))
    display(output)


def show_parameters(notebook_name: str, values: Mapping[str, Any]) -> None:
    """Validate a notebook's parameter `values`, and show them in a folded table."""
    path = PROJECT_DIRECTORY / "notebooks" / f"{notebook_name}.ipynb"
    rows = {}
    for name, parameter in read_parameters(path).items():
        value = values[name]
        parameter.check(value)
        rows[name] = {
            # A published page must not show the reader's directories.
            "value": Path(value).name if isinstance(value, str) else str(value),
            "meaning": parameter.meaning,
            "range": parameter.range,
            "cost of a change": parameter.cost,
        }
    caption = "Set them in the notebook's first code cell, or with -p."
    html = _render_captioned_table(pd.DataFrame(rows).T, caption, None, prose=True)
    display(HTML(render_folded_html("This chapter's parameters", html)))


def render_table_html(
    table: pd.DataFrame, caption: str, digits: int | None = 1, prose: bool = False
) -> HTML:
    """Return a table with its caption and its downloads. See `show_table`."""
    html = _render_captioned_table(table, caption, digits, prose)
    html += _render_downloads(table, caption, digits)
    return HTML(html, metadata=build_table_metadata(table, caption))


def _render_captioned_table(
    table: pd.DataFrame, caption: str, digits: int | None, prose: bool
) -> str:
    """Return the HTML of a table that scrolls horizontally if necessary."""
    table = table.rename_axis(
        index=[None] * table.index.nlevels, columns=[None] * table.columns.nlevels
    )
    html = table.to_html(
        float_format=lambda value: format_value(float(value), digits),
        na_rep=MISSING_VALUE,
        border=0,
        classes="prose" if prose else None,
    )
    container = f'<div class="scrolls" style="overflow-x:auto">{html}</div>'
    return container + render_caption_html(caption)


def _render_downloads(table: pd.DataFrame, caption: str, digits: int | None) -> str:
    """Return the links to a table's CSV and LaTeX files, named after its caption."""
    words = re.findall(r"[a-z0-9]+", caption.lower())[:FILE_NAME_WORD_COUNT]
    stem = "-".join(words) or "table"
    latex = format_latex(table, caption, digits)
    csv_link = render_download_html("CSV", f"{stem}.csv", encode_table_csv(table))
    latex_link = render_download_html("LaTeX", f"{stem}.tex", latex.encode())
    links = f"Download as {csv_link} or {latex_link}"
    return f'<p class="table-downloads" style="font-size:0.8em">{links}</p>'
