"""Training a model file, from directories or from a public dataset."""

from pathlib import Path
from typing import Any

from vessellib.datasets.public import get_pair_count, is_angiography, load_dataset
from vessellib.io.files import OutputWriter
from vessellib.io.listing import list_files
from vessellib.loading import PACKAGED_MODELS
from vessellib.model import Model
from vessellib.registry import DEFAULT_METHODS, get_method
from vessellib.scribbles.simulate import simulated_scribbles
from vessellib.serialization import is_model_file
from vessellib.training import train


def train_and_save(
    output_path: Path,
    *,
    dataset: str | None = None,
    overwrite: bool = False,
    **arguments: Any,
) -> Model:
    """Check that `output_path` may be written, then train a model and save it.

    Parameters
    ----------
    output_path : Path
    dataset : str, optional
        A public dataset whose training split replaces `images` and its labels.
    overwrite : bool
        Whether to replace a file that is not a model. Inputs never are.
    **arguments
        Those of `train`, with paths for images and labels.

    Returns
    -------
    Model
    """
    writer = OutputWriter(_list_input_files(arguments), overwrite)
    writer.check(output_path, is_model_file)
    if dataset:
        arguments |= _load_dataset_arguments(dataset, arguments.get("method"))
    model = train(**arguments)
    model.save(output_path, overwrite)
    return model


def _list_input_files(arguments: dict[str, Any]) -> list[Path]:
    """Return the files that `train(**arguments)` may read."""
    directories = [arguments.get(name) for name in ("images", "scribbles", "masks")]
    directories += arguments.get("validation") or ()
    paths = []
    for directory in filter(None, directories):
        paths += list_files(Path(directory))
    start = arguments.get("start")
    if start:
        paths.append(PACKAGED_MODELS.get(start, Path(start)))
    return paths


def _load_dataset_arguments(dataset: str, method_name: str | None) -> dict[str, Any]:
    """Return a dataset's images with its masks, or else with simulated scribbles."""
    method = get_method(method_name or DEFAULT_METHODS["scribbles"])
    samples = load_dataset(dataset, "training")
    images = [sample.image for sample in samples]
    if "masks" in method.label_kinds:
        return {"images": images, "masks": [sample.mask for sample in samples]}
    # As in the recorded runs: Guo et al. also scribble on an angiogram's distractors.
    marks_distractors = is_angiography(dataset) and method.is_in_guo_tables
    scribbles = simulated_scribbles(samples, get_pair_count(dataset), marks_distractors)
    return {"images": images, "scribbles": scribbles}
