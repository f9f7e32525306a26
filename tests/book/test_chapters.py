"""Rules for the chapters' sources, which need no execution."""

import re

import nbformat
import pytest
from myst_parser.mdit_to_docutils.base import default_slugify

from vesselbook import PROJECT_DIRECTORY
from vesselbook.figures.display import MAX_UNFOLDED_LINES

NOTEBOOKS = sorted(PROJECT_DIRECTORY.glob("notebooks/*.ipynb"))
PAGES = sorted(PROJECT_DIRECTORY.glob("book/*.md"))
HIDING_TAGS = {"hide-input", "remove-input", "hide-cell", "remove-cell", "parameters"}
PLOTTING_CALL = re.compile(r"vb\.(plot_\w+|show_(panels|sliders|axes|figure))\(")
LISTING = re.compile(r"^```(?:python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read_markdown(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    cells = nbformat.read(path, 4).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def list_visible_code(path):
    return [
        cell.source
        for cell in nbformat.read(path, 4).cells
        if cell.cell_type == "code"
        and HIDING_TAGS.isdisjoint(cell.metadata.get("tags", ()))
    ]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_unfolded_listings_are_short(path):
    for listing in list_visible_code(path) + LISTING.findall(read_markdown(path)):
        assert len(listing.splitlines()) <= MAX_UNFOLDED_LINES, listing


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_plotting_cells_are_hidden(path):
    for code in list_visible_code(path):
        assert not PLOTTING_CALL.search(code), code


@pytest.mark.parametrize("path", NOTEBOOKS + PAGES, ids=lambda path: path.stem)
def test_links_to_sections_resolve(path):
    links = re.findall(r"\]\(([\w./]+\.(?:md|ipynb))#([^)]+)\)", read_markdown(path))
    for target, anchor in links:
        directory = "notebooks" if target.endswith(".ipynb") else "book"
        text = read_markdown(PROJECT_DIRECTORY / directory / target.split("/")[-1])
        headings = re.findall("^#{1,3} (.*)", text, re.MULTILINE)
        assert anchor in map(default_slugify, headings), f"{target}#{anchor}"
