"""Tables of claims with coloured verdicts, and a count of them on top."""

import re

import pandas as pd
from IPython.display import HTML, display

from vesselbook import palette
from vesselbook.figures.display import render_table_html, show_markdown
from vesselbook.tables.claims import INCONCLUSIVE, NOT_REPRODUCED, REPRODUCED

TINT_OPACITY = "40"  # hexadecimal; a tint that is legible on light and dark pages
VERDICT_COLOURS = {
    REPRODUCED: palette.SERIES[2],
    NOT_REPRODUCED: palette.SERIES[5],
    INCONCLUSIVE: "#999999",
}
VERDICT_CELL = re.compile(rf"<td>({'|'.join(VERDICT_COLOURS)})(?:: |(?=</td>))")


def show_verdicts(table: pd.DataFrame, caption: str) -> None:
    """Show a table whose cells may begin with a verdict, under a count of each."""
    html = render_table_html(table, caption, prose=True).data
    assert html
    verdicts = VERDICT_CELL.findall(html)
    counts = [f"{verdicts.count(name)} **{name}**" for name in VERDICT_COLOURS]
    show_markdown(f"Of {len(verdicts)} verdicts: {', '.join(counts)}.")
    display(HTML(VERDICT_CELL.sub(_colour_cell, html)))


def _colour_cell(match: re.Match[str]) -> str:
    verdict = match[1]
    style = f"background:{VERDICT_COLOURS[verdict]}{TINT_OPACITY}"
    return f'<td class="verdict" style="{style}"><b>{verdict}</b><br>'
