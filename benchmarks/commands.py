"""Benchmarks of whole processes. Each `set_up_` function returns the calls to time."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks import references
from benchmarks.timing import Call, Calls

LIBRARY_CELL = """\
from pathlib import Path
import vessellib as vl
model = vl.load_model("fundus")
for path in Path("20 small").iterdir():
    model.segment(vl.read_image(path))
"""
REFERENCE_CELL = """\
from pathlib import Path
from imageio.v3 import imread
from benchmarks.references import frangi_filter
for path in Path("20 small").iterdir():
    frangi_filter(imread(path))
"""


def set_up_help() -> Calls:
    """Compare the help command with starting Python."""
    return _build_call("vessellib", "--help"), _build_call("python", "-c", "pass")


def set_up_torch_import() -> Calls:
    """Time the import that every training needs."""
    return _build_call("python", "-c", "import torch"), None


def set_up_segment(model: str, directory: str, has_baseline: bool = True) -> Calls:
    """Compare the segment command with a script that thresholds the Frangi filter."""
    options = ["--model", model, "--out", f"out {directory} {model}"]
    segment = _build_call("vessellib", "segment", directory, *options)
    script = _build_call("python", references.__file__, directory, "reference masks")
    return segment, script if has_baseline else None


def set_up_mask_command(name: str, directory: str) -> Calls:
    """Time measure, evaluate or scribble on the masks of the images in `directory`."""
    masks = f"masks of {directory}"
    predictions = f"predictions for {name} {directory}"
    Path(masks).copy(predictions)
    inputs = {
        "measure": [masks],
        "evaluate": ["--pred", predictions, "--truth", masks],
        "scribble": ["--images", directory, "--masks", masks],
    }
    output = ["--out", f"out {name} {directory}"]
    return _build_call("vessellib", name, *inputs[name], *output), None


def set_up_train(image_directory: str, scribble_directory: str) -> Calls:
    """Time the train command in the quick profile."""
    inputs = ["--images", image_directory, "--scribbles", scribble_directory]
    options = ["--profile", "quick", "--out", f"model {image_directory}"]
    return _build_call("vessellib", "train", *inputs, *options), None


def set_up_notebook() -> Calls:
    """Compare a notebook that segments 20 images with one that filters them."""
    library_call = _build_notebook_call("library.ipynb", LIBRARY_CELL)
    return library_call, _build_notebook_call("reference.ipynb", REFERENCE_CELL)


def _build_notebook_call(path: str, source: str) -> Call:
    """Write a notebook of one cell, and return a function that executes it."""
    import nbformat
    from nbformat.v4 import new_code_cell, new_notebook

    nbformat.write(new_notebook(cells=[new_code_cell(source)]), path)
    options = ["--kernel", "python3", "--language", "python"]
    return _build_call("papermill", path, "executed.ipynb", *options)


def _build_call(*command: str) -> Call:
    """Return a function that runs `command` from this Python's environment."""
    search_path = [str(Path(sys.executable).parent), os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(search_path)}
    return partial(
        subprocess.run, command, check=True, stdout=subprocess.DEVNULL, env=environment
    )
