import builtins
import re
import symtable

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_notebook

import vesselbook
from vesselbook import PROJECT_DIRECTORY
from vesselbook.build.handouts import build_lab_sheets, build_stub, insert_install_cell
from vesselbook.exercises.checks import load_exercises

# The last notebook compares the code with the papers, and has no exercises.
CHAPTERS = sorted(PROJECT_DIRECTORY.glob("notebooks/*.ipynb"))[:-1]


def find_defined_names(source):
    symbols = symtable.symtable(source, "cell", "exec").get_symbols()
    return {x.get_name() for x in symbols if x.is_assigned() or x.is_imported()}


def find_required_names(source):
    """Return the global names that a cell or its functions read but do not define."""
    module = symtable.symtable(source, "cell", "exec")
    names = set()
    for scope in (module, *module.get_children()):
        for symbol in scope.get_symbols():
            if symbol.is_global() and symbol.is_referenced():
                names.add(symbol.get_name())
    return names - find_defined_names(source)


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_solutions_do_not_depend_on_each_other(path):
    defined_names = set(dir(builtins))
    solution_count = 0
    for cell in nbformat.read(path, 4).cells:
        assert "{cite" not in cell.source  # JupyterLab does not render the role
        if "solution" in cell.metadata.get("tags", ()):
            assert cell.source.startswith("# Solution\n")  # visible when folded
            assert find_required_names(cell.source) <= defined_names
            solution_count += 1
        elif cell.cell_type == "code":
            defined_names |= find_defined_names(cell.source)
    assert solution_count >= 3


def test_student_stubs_fail_their_checks(tmp_path, run_command, capsys):
    assert run_command("notebooks --student", tmp_path)[0] == 0
    exercise_names = set()
    for path in tmp_path.glob("*.ipynb"):
        notebook = nbformat.read(path, 4)
        nbformat.validate(notebook)
        assert "%pip install" in notebook.cells[1].source
        for cell in notebook.cells:
            assert "# Solution" not in cell.source
            assert "](../" not in cell.source
            match = re.search(r'^vb.check_answer\("(.*)"', cell.source, re.MULTILINE)
            if match:
                exec(cell.source, {"vb": vesselbook})
                assert capsys.readouterr().out.startswith("Not answered yet")
                exercise_names.add(match[1])
    chapters = range(1, len(CHAPTERS) + 1)
    assert exercise_names == {name for n in chapters for name in load_exercises(n)}


def test_lab_sheets_link_to_the_handouts_beside_them(tmp_path, run_command):
    assert "2 lab sheets" in run_command("notebooks --student", tmp_path)[1]
    for number in (1, 2):
        sheet = (tmp_path / f"lab_{number}.md").read_text(encoding="utf-8")
        assert sheet.startswith(f"# Lab {number}: ")
        assert re.findall("^## .*", sheet, re.MULTILINE)[-1] == "## What to hand in"
        targets = re.findall(r"\]\((.*?)\)", sheet)
        assert targets
        assert all((tmp_path / target).exists() for target in targets)


def test_lab_experiment_trades_false_negatives_for_false_positives(monkeypatch):
    error_maps = []

    def record_error_map(panels, caption, legend):
        error_maps.append(panels["phantom"])

    monkeypatch.setattr(vesselbook, "show_panels", record_error_map, raising=False)
    sheet = build_lab_sheets()["lab_1.md"]
    exec(re.search("```python(.*?)```", sheet, re.DOTALL)[1], {})
    strict, lenient = (
        {
            name: (error_map == colour).all(axis=2).sum()
            for name, colour in vesselbook.ERROR_LEGEND.items()
        }
        for error_map in error_maps
    )
    assert strict["false negative"] > lenient["false negative"]
    assert strict["false positive"] < lenient["false positive"]


def test_edited_handout_is_not_replaced(tmp_path, run_command):
    assert run_command("notebooks", tmp_path)[0] == 0
    (tmp_path / "05_mixup.ipynb").write_text("edited")
    assert "05_mixup.ipynb" in run_command("notebooks", tmp_path)[0]
    assert (tmp_path / "05_mixup.ipynb").read_text() == "edited"


@pytest.mark.parametrize(
    ("solution", "expected"),
    [
        (
            'x = 2\nanswer = x  # px\nassert check("1.1", answer)',
            'answer = ...  # px\ncheck("1.1", answer);',
        ),
        (
            'def f(\n    a, b\n):\n    return a\nassert check("2.3", f)',
            'def f(a, b):\n    ...  # your code here\n\n\ncheck("2.3", f);',
        ),
    ],
)
def test_stub_keeps_the_unit_or_the_signature(solution, expected):
    assert build_stub(solution) == expected


def test_install_cell_uses_the_configured_repository(tmp_path):
    (tmp_path / "_config.yml").write_text("repository: {url: 'https://example.org/a'}")
    notebook = new_notebook(cells=[new_markdown_cell("# Title")])
    insert_install_cell(notebook, tmp_path)
    assert "source = 'git+https://example.org/a'" in notebook.cells[1].source
