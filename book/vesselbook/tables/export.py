"""A table as CSV, LaTeX or Markdown. In each format, a cell's text remains text."""

import re
import textwrap
from typing import Any

import pandas as pd

from vessellib.io.tables import FORMULA_PATTERN, encode_csv

MISSING_VALUE = "–"
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a line break, LaTeX would read "[" or "*" as an argument of the break.
    | {character: f"{{{character}}}" for character in "[*"}
    | {character: f"${character}$" for character in "<>|"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "–": "--",
        "−": "$-$",
        "±": r"$\pm$",
        "°": r"$^\circ$",
        "×": r"$\times$",
        "²": "$^2$",
    }
)
# Set by hand, in characters, so that a table seldom has to shrink to fit the page.
MAX_LATEX_HEADING_LENGTH = 14
MAX_LATEX_CELL_LENGTH = 40
PARAGRAPH_COLUMN = r"p{0.4\linewidth}"
# Shrinks a box that is wider than the text, and leaves any other as it is.
FIT_TO_PAGE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
# An underscore inside a word, as in CHASE_DB1, is no markup.
MARKDOWN_MARKUP = re.compile(r"[\\`*|<>\[\]&$~]|(?<![^\W_])_|_(?![^\W_])")


def format_value(value: Any, digits: int | None = 1) -> str:
    """Return a cell's text. With `digits` None, a float has four significant digits."""
    if not isinstance(value, float):
        return str(value)
    if pd.isna(value):
        return MISSING_VALUE
    if digits is not None:
        return f"{value:.{digits}f}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def join_label(label: Any) -> str:
    """Return the label of a row or a column, with its levels joined by commas."""
    levels = label if isinstance(label, tuple) else (label,)
    return ", ".join(str(level) for level in levels if level != "")


def flatten_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with one header row, and with its index as its first columns."""
    index_names = [
        name or ("row" if level == 0 else f"row {level + 1}")
        for level, name in enumerate(table.index.names)
    ]
    table = table.set_axis([join_label(label) for label in table.columns], axis=1)
    return table.reset_index(names=index_names)


def encode_table_csv(table: pd.DataFrame) -> bytes:
    """Return a CSV file with six decimal places, and with no cell that is a formula."""
    table = flatten_table(table)
    # `encode_csv` escapes the cells, but expects the header to be the program's own.
    table = table.rename(columns=lambda name: re.sub(f"^{FORMULA_PATTERN}", "'", name))
    return encode_csv(table.to_dict("records"), list(table.columns))


def format_latex(table: pd.DataFrame, caption: str, digits: int | None = 1) -> str:
    """Return a `table` environment, which needs the packages booktabs and graphicx."""
    headings, *cell_rows = _format_rows(table, digits)
    header = " & ".join(map(_format_latex_heading, headings)) + r" \\"
    rows = [
        " & ".join(cell.translate(LATEX_ESCAPES) for cell in row) + r" \\"
        for row in cell_rows
    ]
    alignments = ["l"] * table.index.nlevels + ["r"] * len(table.columns)
    for index, column in enumerate(zip(*cell_rows, strict=True)):
        if max(map(len, column)) > MAX_LATEX_CELL_LENGTH:
            alignments[index] = PARAGRAPH_COLUMN
    lines = [
        r"\begin{table} % needs \usepackage{booktabs, graphicx}",
        r"\centering",
        rf"\caption{{{_collapse_whitespace(caption).translate(LATEX_ESCAPES)}}}",
        FIT_TO_PAGE + "{%",
        rf"\begin{{tabular}}{{{''.join(alignments)}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def format_markdown(table: pd.DataFrame, caption: str, digits: int | None = 1) -> str:
    """Return a pipe table with aligned columns, followed by its caption."""
    header, *rows = [
        [_escape_markdown(cell) for cell in row] for row in _format_rows(table, digits)
    ]
    columns = zip(header, *rows, strict=True)
    widths = [max(3, *map(len, column)) for column in columns]
    separator = ["-" * width for width in widths]
    lines = [
        f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |"
        for row in [header, separator, *rows]
    ]
    return "\n".join([*lines, "", _escape_markdown(caption)]) + "\n"


def _format_rows(table: pd.DataFrame, digits: int | None) -> list[list[str]]:
    """Return the text of the header and of each row, without line breaks."""
    labels = table.rename(index=str)  # `digits` does not apply to a numeric label
    flat_table = flatten_table(labels)
    header = list(flat_table.columns)
    for level, name in enumerate(table.index.names):
        header[level] = name or ""
    return [
        [_collapse_whitespace(format_value(value, digits)) for value in row]
        for row in [header, *flat_table.itertuples(index=False)]
    ]


def _format_latex_heading(heading: str) -> str:
    """Escape a column's heading, and stack it in several lines if it is long."""
    lines = textwrap.wrap(heading, MAX_LATEX_HEADING_LENGTH, break_long_words=False)
    text = r" \\ ".join(line.translate(LATEX_ESCAPES) for line in lines)
    return rf"\shortstack[r]{{{text}}}" if len(lines) > 1 else text


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def _escape_markdown(text: str) -> str:
    return MARKDOWN_MARKUP.sub(r"\\\g<0>", text)
