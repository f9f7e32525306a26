"""`vl.load_model`. Only the architectures that need torch import it."""

from os import PathLike
from pathlib import Path

import numpy as np

from vessellib.errors import InputError
from vessellib.hysteresis.fisher import FisherClassifier
from vessellib.hysteresis.maps import MAP_NAMES
from vessellib.image.preprocessing import CONTEXT_CHANNELS
from vessellib.inference.light_network import LIGHT_UNET, LightNetwork
from vessellib.model import Model
from vessellib.nn.network import Network
from vessellib.predictor import Classifier, Weights
from vessellib.serialization import StoredModel, read_model_file

Shapes = dict[str, tuple[int, ...]]

PACKAGED_MODELS = {
    name: Path(__file__).parent / "packaged" / f"{name}.safetensors"
    for name in ("fundus", "angiogram", "synthetic")
}
BATCH_COUNTER_SUFFIX = ".num_batches_tracked"  # torch stores it; prediction ignores it


def load_model(path: str | Path) -> Model:
    """Open a model. Nothing in its file is unpickled or executed.

    Parameters
    ----------
    path : str or Path
        "fundus", "angiogram", "synthetic", or a file that `Model.save` wrote.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If the file is missing, damaged or of a newer format, or if a weight is not
        finite or does not fit the architecture.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(f"path must be a str or a Path, not {type(path).__name__}")
    if isinstance(path, str) and path in PACKAGED_MODELS:
        path = PACKAGED_MODELS[path]
    path = Path(path)
    if not path.is_file():
        names = ", ".join(PACKAGED_MODELS)
        raise InputError(f"{path}: no such model file; the package has {names}")

    stored = read_model_file(path)
    try:
        classifier, shapes = _build_classifier(stored)
    except LookupError, RuntimeError, TypeError, ValueError:
        raise InputError(
            f"{path}: damaged, or made by a newer vessellib: "
            f"its architecture is {stored.architecture}"
        ) from None
    _check_weights(path, stored.weights, shapes)
    return Model(
        stored.method,
        stored.settings,
        stored.preprocessing,
        classifier,
        stored.thresholds,
        stored.vessel_width,
    )


def _build_classifier(stored: StoredModel) -> tuple[Classifier, Shapes]:
    """Return the classifier, and the weight shapes that its architecture implies."""
    arguments = dict(stored.architecture)
    name = arguments.pop("name")
    if name == "fisher":
        if not set(arguments["maps"]) <= set(MAP_NAMES):
            raise ValueError("unknown vessel map")
        shapes: Shapes = {"direction": (len(arguments["maps"]),), "centre": (1,)}
        return FisherClassifier(stored.architecture, stored.weights), shapes
    if name == LIGHT_UNET:
        if arguments["inputs"] not in (1, len(CONTEXT_CHANNELS)):
            raise ValueError("unknown input channels")
        light = LightNetwork(arguments, stored.weights, stored.test_time_augmentation)
        return light, light.get_weight_shapes()
    from vessellib.registry import import_network_class  # imports pydantic

    module_class = import_network_class(name)
    network = Network(
        module_class, arguments, stored.weights, stored.test_time_augmentation
    )
    state = Network(module_class, arguments).build_module().state_dict()
    return network, {key: tuple(tensor.shape) for key, tensor in state.items()}


def _check_weights(path: Path, weights: Weights, shapes: Shapes) -> None:
    """Raise an `InputError` unless `weights` are valid, with exactly these `shapes`."""
    for name in sorted(weights.keys() | shapes.keys()):
        if name.endswith(BATCH_COUNTER_SUFFIX):
            continue
        fault = _describe_fault(name, weights, shapes)
        if fault:
            raise InputError(f"{path}: damaged: the weight {name} {fault}")


def _describe_fault(name: str, weights: Weights, shapes: Shapes) -> str | None:
    """Return what is wrong with the weight `name`, or None."""
    if name not in weights:
        return "is missing"
    if name not in shapes:
        return "is not part of the architecture"
    if weights[name].shape != shapes[name]:
        return f"has shape {weights[name].shape}, not {shapes[name]}"
    if not np.isfinite(weights[name]).all():
        return "holds NaN or infinite values"
    if name.endswith(".running_var") and (weights[name] < 0).any():
        return "holds a negative variance"
    return None
