"""Standalone notebooks: the book's downloads, and copies for teachers and students."""

import ast
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from vesselbook import PROJECT_DIRECTORY
from vesselbook.build.site import read_config
from vessellib.io.files import OutputWriter

INSTALL_TEMPLATE = """\
# Installs vessellib if it is missing.
import importlib.util

source = {source!r}  # a git URL, or the directory of a clone
if not importlib.util.find_spec("vessellib"):
    requirement = f"vessellib[book] @ {{source}}" if "://" in source else f"{{source}}[book]"
    %pip install --quiet "{{requirement}}"\
"""  # noqa: E501
BOOK_LINK_PATTERN = re.compile(r"\[([^][]+)\]\(\.\./[^()]+\)")
# A section of labs.md, from its heading to the next one of that level.
LAB_PATTERN = re.compile(r"^## Lab (\d+).*?(?=^## |\Z)", re.MULTILINE | re.DOTALL)


def write_handouts(directory: Path, for_students: bool, overwrite: bool) -> list[Path]:
    """Write every chapter and lab sheet into `directory`, and return their paths.

    A file that was edited there is replaced only if `overwrite` is set.
    """
    source_paths = sorted(PROJECT_DIRECTORY.glob("notebooks/*.ipynb"))
    texts = {
        path.name: nbformat.writes(build_handout(path, for_students))
        for path in source_paths
    }
    texts |= build_lab_sheets()
    paths = [directory / name for name in texts]
    writer = OutputWriter(source_paths, overwrite)
    for path in paths:
        writer.check(path)
    for path in paths:
        writer.write(path, texts[path.name].encode())
    return paths


def build_lab_sheets() -> dict[str, str]:
    """Return each lab's Markdown by file name, with links to the handouts beside it."""
    page = (PROJECT_DIRECTORY / "book" / "labs.md").read_text(encoding="utf-8")
    sheets = {}
    for match in LAB_PATTERN.finditer(page):
        text = re.sub(r"^#(#+ )", r"\1", match[0], flags=re.MULTILINE)
        sheets[f"lab_{match[1]}.md"] = text.replace("](chapters/", "](").strip() + "\n"
    return sheets


def build_handout(path: Path, for_students: bool) -> NotebookNode:
    """Return a notebook without links into the book, and for students with stubs."""
    notebook = nbformat.read(path, as_version=4)
    for index, cell in enumerate(notebook.cells):
        if for_students and "solution" in cell.metadata.get("tags", ()):
            notebook.cells[index] = new_code_cell(build_stub(cell.source), id=cell.id)
        elif cell.cell_type == "markdown":
            cell.source = BOOK_LINK_PATTERN.sub(r"\1", cell.source)
    insert_install_cell(notebook, PROJECT_DIRECTORY)
    return notebook


def insert_install_cell(notebook: NotebookNode, project_directory: Path) -> None:
    """Insert a cell that installs the library after the title. The site hides it."""
    url = read_config(project_directory).get("repository", {}).get("url")
    source = INSTALL_TEMPLATE.format(source=f"git+{url}" if url else ".")
    cell = new_code_cell(source, id="install", metadata={"tags": ["remove-cell"]})
    notebook.cells.insert(1, cell)


def build_stub(solution: str) -> str:
    """Return a solution's check, after an empty definition of the checked name.

    `solution` ends with a statement such as ``assert vb.check_answer("1.1", answer)``.
    """
    *definitions, assertion = ast.parse(solution).body
    match assertion:
        case ast.Assert(test=ast.Call(args=[*_, ast.Name(id=name)]) as call):
            check = f"{ast.get_source_segment(solution, call)};"
        case _:
            raise ValueError(f"a solution must end with its check:\n{solution}")
    for node in definitions:
        if isinstance(node, ast.FunctionDef) and node.name == name:
            signature = f"def {name}({ast.unparse(node.args)}):"
            return f"{signature}\n    ...  # your code here\n\n\n{check}"
    # The assignment's comment gives the answer's unit.
    unit = re.search(rf"^{name} = .*?(  # .*)$", solution, re.MULTILINE)
    return f"{name} = ...{unit[1] if unit else ''}\n{check}"
