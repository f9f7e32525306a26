"""The site's source files, and their rendering with Jupyter Book."""

import os
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import yaml

from vessellib.errors import InputError
from vessellib.io.files import write_atomically

# Each file's content, by its path relative to the project's root.
Sources = dict[Path, bytes]
CODE_DIRECTORY_NAMES = {"vesselbook", "__pycache__"}
UNUSED_MATHJAX_DIRECTORY_NAMES = {"localization", "SVG"}
MAX_ERROR_LENGTH = 4000  # characters of Sphinx's output


def read_config(project_directory: Path) -> dict:
    """Return the content of the project's `_config.yml`."""
    return yaml.safe_load((project_directory / "_config.yml").read_bytes())


def read_sources(directory: Path) -> Sources:
    """Return the configuration and the pages in `directory`, without any code."""
    paths = [directory / "_config.yml", directory / "_toc.yml"]
    paths += directory.glob("book/**/*")
    sources = {}
    for path in paths:
        relative_path = path.relative_to(directory)
        if path.is_file() and CODE_DIRECTORY_NAMES.isdisjoint(relative_path.parts):
            sources[relative_path] = path.read_bytes()
    return sources


def read_mathjax(project_directory: Path) -> Sources:
    """Return Jupyter's copy of MathJax if the book uses it, to render offline."""
    sphinx_config = read_config(project_directory).get("sphinx", {}).get("config", {})
    if "mathjax_path" not in sphinx_config:
        return {}
    root = Path(str(files("jupyter_server_mathjax"))) / "static"
    sources = {}
    for path in root.rglob("*"):
        relative_path = path.relative_to(root)
        is_used = UNUSED_MATHJAX_DIRECTORY_NAMES.isdisjoint(relative_path.parts)
        if path.is_file() and is_used:
            # Browsers report the font at about:blank as an error.
            content = path.read_bytes().replace(b"url('about:blank')", b"local('none')")
            sources["book/static/mathjax" / relative_path] = content
    return sources


def publish_site(sources: Sources, build_directory: Path) -> Path:
    """Render `sources` unless they are published already, and return the first page."""
    draft_directory = build_directory / "draft"
    published_directory = build_directory / "published"
    html_directory = build_directory / "html"
    if read_sources(published_directory) != sources or not html_directory.exists():
        _write_sources(sources, draft_directory)
        _run_jupyter_book(draft_directory)
        _replace_directory(html_directory, draft_directory / "_build" / "html")
        _write_sources(sources, published_directory)
    return html_directory / "index.html"


def _write_sources(sources: Sources, directory: Path) -> None:
    """Make `directory` hold `sources`. Unchanged files keep their timestamps."""
    existing_sources = read_sources(directory)
    for path in existing_sources.keys() - sources.keys():
        (directory / path).unlink()
    for path, content in sources.items() - existing_sources.items():
        write_atomically(directory / path, content)


def _run_jupyter_book(directory: Path) -> None:
    """Render the changed pages. Any warning, such as a broken link, is an error."""
    program = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    options = ["--warningiserror", "--nitpick", "--keep-going", "--quiet"]
    process = subprocess.run(
        [*program, "build", str(directory), *options],
        env=os.environ | {"NO_COLOR": "1"},
        capture_output=True,
        text=True,
    )
    if process.returncode:
        shutil.rmtree(directory)  # or the next build would skip the faulty page
        details = process.stderr.strip()[:MAX_ERROR_LENGTH]
        raise InputError(f"the book could not be rendered:\n{details}")


def _replace_directory(target: Path, source: Path) -> None:
    """Replace `target` with a copy of `source`, once that copy is complete."""
    staging_directory = target.with_name("staging")
    shutil.rmtree(staging_directory, ignore_errors=True)
    shutil.copytree(source, staging_directory / "new")
    if target.exists():
        target.rename(staging_directory / "old")
    (staging_directory / "new").rename(target)
    shutil.rmtree(staging_directory)
