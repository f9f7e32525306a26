"""The numbers of a notebook's tables, as JSON in the metadata of its outputs."""

import math
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd

from vesselbook.tables.export import join_label
from vessellib.errors import InputError

METADATA_KEY = "vessellib_table"


def build_table_metadata(table: pd.DataFrame, caption: str) -> dict[str, Any]:
    """Return the output metadata with a table's caption and its finite numbers."""
    cells = []
    for row_label, row in table.iterrows():
        for column_label, value in row.items():
            if isinstance(value, Real) and math.isfinite(value):
                cells.append(
                    {
                        "row": join_label(row_label),
                        "column": join_label(column_label),
                        "value": float(value),
                    }
                )
    return {METADATA_KEY: {"caption": caption, "cells": cells}}


def read_scores(notebook_paths: Iterable[str | Path]) -> pd.DataFrame:
    """Collect the numbers in the tables of executed notebooks.

    Parameters
    ----------
    notebook_paths : iterable of str or Path
        Output notebooks of papermill, or notebooks that were saved after a run.

    Returns
    -------
    DataFrame
        One row for each number. The columns are `notebook`, each parameter that was
        passed to papermill, `table` (counted from 1), `caption`, `row`, `column` and
        `value`.
    """
    records = []
    for path in notebook_paths:
        notebook = nbformat.read(Path(path).expanduser(), as_version=4)
        papermill_metadata = notebook.metadata.get("papermill", {})
        tables = _list_tables(notebook)
        if papermill_metadata.get("exception") or not tables:
            raise InputError(f"{path}: failed, has not been executed, or has no table")
        run_columns: dict[str, Any] = {"notebook": str(path)}
        for name, value in papermill_metadata.get("parameters", {}).items():
            # pandas can group by a tuple, but not by a list.
            run_columns[name] = tuple(value) if isinstance(value, list) else value
        for number, table in enumerate(tables, start=1):
            table_columns = {"table": number, "caption": table["caption"]}
            records += [run_columns | table_columns | cell for cell in table["cells"]]
    return pd.DataFrame(records)


def _list_tables(notebook: nbformat.NotebookNode) -> list[dict[str, Any]]:
    """Return the stored caption and cells of each table, in the notebook's order."""
    tables = []
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            metadata = output.get("metadata", {}).get("text/html", {})
            if METADATA_KEY in metadata:
                tables.append(metadata[METADATA_KEY])
    return tables
