import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

import vesselbook as vb
from vessellib import InputError

TABLE_CELL = """
import pandas as pd
import vesselbook as vb
table = pd.DataFrame({"Dice": [100 * alpha_m, None], "note": "text"}, ["a", "b"])
vb.show_table(table, "Scores.")
"""
KERNEL = {"name": "python3", "language": "python", "display_name": "Python 3"}


@pytest.fixture
def notebook_path(tmp_path):
    """A small notebook, at the path that the book's sweep executes."""
    parameters = new_code_cell("alpha_m = 0.5", metadata={"tags": ["parameters"]})
    cells = [parameters, new_code_cell(TABLE_CELL)]
    path = tmp_path / "notebooks" / "06_hysteresis.ipynb"
    path.parent.mkdir()
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), path)
    return path


def test_sweep_of_the_results_chapter_collects_each_run(notebook_path, monkeypatch):
    chapter = nbformat.read(vb.PROJECT_DIRECTORY / "notebooks/10_results.ipynb", 4)
    text = "\n".join(cell.source for cell in chapter.cells)
    sweep = re.search("```python(.*?)```", text, re.DOTALL)[1]
    monkeypatch.chdir(notebook_path.parents[1])
    namespace = {"vb": vb}
    exec(sweep, namespace)
    dice = namespace["dice"]
    assert dice["alpha_m"].tolist() == [0.03, 0.08, 0.15]
    assert dice["value"].tolist() == pytest.approx([3, 8, 15])
    assert set(dice["row"]) == {"a"}
    assert "NaN," not in Path("sweep_0.03.ipynb").read_text()  # it is not valid JSON


def test_unexecuted_notebook_is_refused(notebook_path):
    with pytest.raises(InputError, match="06_hysteresis.ipynb: .*not been executed"):
        vb.read_scores([notebook_path])
