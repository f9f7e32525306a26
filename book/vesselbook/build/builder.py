"""`vessellib book`: execute the chapters, collect the sources and render the site.

The build directory holds:

- executed/: the cache of executed notebooks and generated files;
- draft/: the sources of the latest build, and Sphinx's own cache;
- published/ and html/: the sources and the site of the latest successful build.
"""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from vesselbook import PROJECT_DIRECTORY
from vesselbook.build.data_notice import render_data_notice
from vesselbook.build.execution import compute_code_hash, execute_notebook
from vesselbook.build.postprocess import build_chapter
from vesselbook.build.site import Sources, publish_site, read_mathjax, read_sources
from vesselbook.experiments.examples import list_present_datasets
from vesselbook.parameters import read_parameters
from vessellib.assignments import parse_assignments
from vessellib.errors import InputError
from vessellib.io.files import write_atomically

MAX_CONCURRENT_NOTEBOOKS = 4  # set by hand
# The parameter values that replace the defaults, for each notebook to execute.
Overrides = dict[Path, dict[str, Any]]


def build_book(
    assignments: list[str],
    only: str | None,
    project_directory: Path = PROJECT_DIRECTORY,
    build_directory: Path = Path("_build"),
    generated_files: Mapping[str, Callable[[], str]] | None = None,
) -> Path:
    """Build the book. If any step fails, the previous site stays as it is.

    Parameters
    ----------
    assignments : list of str
        NAME=VALUE of notebook parameters. Each applies to every chapter that has it.
    only : str or None
        The one chapter to execute. The others keep their last published outputs.
    project_directory, build_directory : Path
    generated_files : mapping of str to callable, optional
        For each further file in book/, the function that returns its text.

    Returns
    -------
    Path
        The site's first page.
    """
    build_directory = build_directory.resolve()
    cache_directory = build_directory / "executed"
    notebooks = sorted(project_directory.glob("notebooks/*.ipynb"))
    selected = [_find_notebook(only, notebooks)] if only else notebooks
    overrides = _resolve_overrides(assignments, selected)
    sources = read_sources(project_directory)
    executed = _execute_notebooks(overrides, cache_directory)

    for notebook in notebooks:
        chapter = Path("book", "chapters", notebook.name)
        published = build_directory / "published" / chapter
        if notebook not in executed and published.exists():
            sources[chapter] = published.read_bytes()
        else:
            sources[chapter] = build_chapter(
                notebook, executed.get(notebook), project_directory
            )
    sources |= _generate_files(generated_files or {}, cache_directory)
    sources[Path("book", "data_notice.txt")] = render_data_notice().encode()
    sources |= read_mathjax(project_directory)
    return publish_site(sources, build_directory)


def _find_notebook(name: str, notebooks: list[Path]) -> Path:
    """Return the notebook called `name`, with or without its number and suffix."""
    stem = Path(name).stem.replace("-", "_")
    for notebook in notebooks:
        if stem in (notebook.stem, notebook.stem.partition("_")[2]):
            return notebook
    choices = ", ".join(notebook.stem for notebook in notebooks)
    raise InputError(f"unknown notebook {name!r}; choose from {choices}")


def _resolve_overrides(assignments: list[str], notebooks: list[Path]) -> Overrides:
    """Return each notebook's validated part of `assignments`."""
    values = parse_assignments(assignments)
    known_names: set[str] = set()
    overrides = {}
    for notebook in notebooks:
        parameters = read_parameters(notebook)
        known_names.update(parameters)
        overrides[notebook] = {
            name: parameters[name].check(value)
            for name, value in values.items()
            if name in parameters
        }
        # Where the papers' datasets are present, they replace the example photograph.
        dataset = parameters.get("dataset")
        if dataset and dataset.default == "retina" and list_present_datasets():
            overrides[notebook].setdefault("dataset", "papers")
    for name in values:
        if name not in known_names:
            choices = ", ".join(sorted(known_names))
            raise InputError(f"unknown parameter {name!r}; choose from {choices}")
    return overrides


def _execute_notebooks(overrides: Overrides, cache_directory: Path) -> dict[Path, Path]:
    """Execute notebooks concurrently, and return the executed copy of each."""
    core_count = os.process_cpu_count() or 1
    worker_count = min(len(overrides), core_count, MAX_CONCURRENT_NOTEBOOKS)
    thread_count = core_count // worker_count

    def execute(notebook: Path) -> Path:
        values = overrides[notebook]
        return execute_notebook(notebook, values, cache_directory, thread_count)

    # The later chapters train the most, so they start first.
    notebooks = sorted(overrides, reverse=True)
    with ThreadPoolExecutor(worker_count) as pool:
        return dict(zip(notebooks, pool.map(execute, notebooks), strict=True))


def _generate_files(
    generators: Mapping[str, Callable[[], str]], cache_directory: Path
) -> Sources:
    """Return the generated files, which are cached since their imports are slow."""
    code_hash = compute_code_hash()
    sources = {}
    for name, generate in generators.items():
        cached = cache_directory / f"{name}.{code_hash}"
        if not cached.exists():
            # With the hash in the text, a changed docstring causes a new rendering.
            write_atomically(cached, f"{generate()}\n<!-- {code_hash} -->\n".encode())
        sources[Path("book", name)] = cached.read_bytes()
    return sources
