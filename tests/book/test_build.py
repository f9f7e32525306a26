import shutil
from dataclasses import replace

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

import vessellib as vl
from vesselbook import PROJECT_DIRECTORY
from vesselbook.build import data_notice, execution
from vesselbook.build.builder import build_book
from vesselbook.build.generated import GENERATED_FILES
from vesselbook.build.postprocess import build_chapter
from vesselbook.build.reference import format_reference_page
from vesselbook.build.site import publish_site, read_mathjax, read_sources
from vesselbook.parameters import read_parameters
from vessellib.registry import METHODS

PARAMETER_CELLS = {"01_one": "x = 1.0", "02_two": 'x = 1.0\ndataset = "phantom"'}
KERNEL = {"name": "python3", "language": "python", "display_name": "Python 3"}
TABLE_OF_CONTENTS = """
format: jb-book
root: book/index
chapters: [{file: book/chapters/01_one}, {file: book/chapters/02_two}]
"""


@pytest.fixture
def build(tmp_path):
    """A function that builds a book of two small notebooks."""
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "book").mkdir()
    (tmp_path / "book" / "index.md").write_text("# Start\n")
    (tmp_path / "_config.yml").write_text("execute: {execute_notebooks: 'off'}\n")
    (tmp_path / "_toc.yml").write_text(TABLE_OF_CONTENTS)
    for name, parameters in PARAMETER_CELLS.items():
        cells = [
            new_markdown_cell(f"# {name}"),
            new_code_cell(parameters, metadata={"tags": ["parameters"]}),
            new_code_cell('print(f"answer {100 / x}")'),
        ]
        notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
        nbformat.write(notebook, tmp_path / "notebooks" / f"{name}.ipynb")

    def build_small_book(*assignments, only=None):
        return build_book(list(assignments), only, tmp_path, tmp_path / "_build")

    return build_small_book


def read_chapters(index_path):
    directory = index_path.parent / "book" / "chapters"
    return [(directory / f"{name}.html").read_text() for name in PARAMETER_CELLS]


def test_only_changed_chapters_run_and_a_failure_keeps_the_site(build, capfd):
    index_path = build("x=4", only="one")
    assert capfd.readouterr().out == "01_one: executing\n"
    assert "has not been run" in read_chapters(index_path)[1]

    build("x=5", only="two")
    pages = read_chapters(index_path)
    assert "answer 25.0" in pages[0]
    assert "answer 20.0" in pages[1]
    assert not capfd.readouterr().err

    download = index_path.parent / "_sources" / "book" / "chapters" / "02_two.ipynb"
    sources = [cell.source for cell in nbformat.read(download, 4).cells]
    assert "vessellib book --only two -p x=5.0\n" in sources[2]
    assert sources[3:] == ['x = 5.0\ndataset = "phantom"', 'print(f"answer {100 / x}")']

    build("x=4", only="01_one.ipynb")
    assert capfd.readouterr().out == "01_one: unchanged\n"
    with pytest.raises(vl.InputError, match="02_two.ipynb: cell 3: ZeroDivisionError"):
        build("x=0")
    assert read_chapters(index_path) == pages


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("datset=drive", "choose from dataset, x"),
        ("x=big", "float"),
        ("dataset=drive", "fetch drive"),
        ("dataset=nowhere", "nowhere"),
    ],
)
def test_invalid_parameter_is_refused(
    build, tmp_path, monkeypatch, assignment, message
):
    monkeypatch.setenv("VESSELLIB_DATA", str(tmp_path))
    with pytest.raises(vl.InputError, match=message):
        build(assignment, only="two")


def test_rerun_command_quotes_values_and_hides_directories(tmp_path):
    source_path = PROJECT_DIRECTORY / "notebooks" / "06_hysteresis.ipynb"
    notebook = nbformat.read(source_path, 4)
    parameters = {"dataset": "/private/my; images", "alpha_m": 0.03}
    notebook.metadata.papermill = {"parameters": parameters}
    nbformat.write(notebook, tmp_path / "executed.ipynb")
    chapter = build_chapter(source_path, tmp_path / "executed.ipynb", PROJECT_DIRECTORY)
    (tmp_path / "chapter.ipynb").write_bytes(chapter)
    rerun_text = nbformat.read(tmp_path / "chapter.ipynb", 4).cells[2].source
    assert "-p alpha_m=0.03 -p 'dataset=/path/to/my; images'\n" in rerun_text
    expected = replace(read_parameters(source_path)["alpha_m"], default=0.03)
    assert read_parameters(tmp_path / "chapter.ipynb")["alpha_m"] == expected


def test_notice_reports_missing_datasets_and_a_failed_download(monkeypatch):
    monkeypatch.delenv(data_notice.FAILED_DOWNLOAD_VARIABLE, raising=False)
    monkeypatch.setattr(data_notice, "list_present_datasets", lambda: ["drive"])
    assert data_notice.render_data_notice() == ""
    monkeypatch.setattr(data_notice, "list_present_datasets", list)
    assert "without the public datasets" in data_notice.render_data_notice()
    monkeypatch.setenv(data_notice.FAILED_DOWNLOAD_VARIABLE, "CHASE_DB1")
    assert "download of CHASE_DB1 failed" in data_notice.render_data_notice()


def test_code_hash_covers_the_book_package(tmp_path, monkeypatch):
    monkeypatch.setattr(execution, "PACKAGE_DIRECTORY", tmp_path)
    module_path = tmp_path / "figures" / "plots.py"
    module_path.parent.mkdir()
    hashes = set()
    for source in ("WIDTH = 1", "WIDTH = 2"):
        module_path.write_text(source)
        hashes.add(execution.compute_code_hash.__wrapped__())
    assert len(hashes) == 2


def test_sources_exclude_code():
    names = [path.as_posix() for path in read_sources(PROJECT_DIRECTORY)]
    assert "book/static/book.css" in names
    assert not [name for name in names if name.endswith((".py", ".pyc"))]


def test_reference_lists_commands_hyperparameters_and_files():
    reference = format_reference_page()
    assert "`--scheduler`" in reference
    assert "| `alpha1` | 0.995 |" in reference
    assert "`nn/muon.py`" in reference
    for command in ("data fetch", "book", "reproduce"):
        assert reference.count(f"### `vessellib {command}`") == 1
    for name in METHODS:
        assert f"### `{name}`" in reference


def test_reference_renders_every_public_docstring(tmp_path):
    (tmp_path / "book" / "static").mkdir(parents=True)
    shutil.copy(PROJECT_DIRECTORY / "_config.yml", tmp_path)
    shutil.copy(PROJECT_DIRECTORY / "book" / "references.bib", tmp_path / "book")
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: book/reference\n")
    (tmp_path / "book" / "reference.md").write_text(format_reference_page())
    sources = read_sources(tmp_path) | read_mathjax(tmp_path)
    html_directory = publish_site(sources, tmp_path / "_build").parent
    html = (html_directory / "book" / "reference.html").read_text()
    for name in [*vl.__all__, "Annotator", "Model.segment"]:
        assert f'id="vessellib.{name}"' in html
    assert "----------" not in html  # a numpydoc heading that was not parsed


def test_site_renders_offline(tmp_path, page):
    index_path = build_book([], "papers", PROJECT_DIRECTORY, tmp_path, GENERATED_FILES)
    urls = []
    messages = []
    errors = []
    page.context.set_offline(True)
    page.on("request", lambda request: urls.append(request.url))
    page.on("console", lambda message: messages.append(message))
    page.on("pageerror", lambda error: errors.append(error.message))
    formula_count = 0
    for path in (index_path.parent / "book").rglob("*.html"):
        page.goto(path.as_uri())
        count = page.locator(".math.notranslate").count()
        expect(page.locator(".math.notranslate:has(.MathJax)")).to_have_count(count)
        page.evaluate("document.fonts.ready.then(() => true)")
        assert not page.locator(".merror, .noError, a[href*=colab]").count()
        formula_count += count
    assert formula_count > 100

    page.goto((index_path.parent / "book" / "index.html").as_uri())
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV", exact=True).click()
    assert "second observer" in download.value.path().read_text()
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("html")).to_have_attribute("data-theme", scheme)
    assert not errors
    assert not [message.text for message in messages if message.type == "error"]
    assert not [url for url in urls if url.startswith("http")]
