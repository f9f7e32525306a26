"""Every format of a model file. Stored keys are written out here, and nowhere else.

A model is one safetensors file. Its tensors are the weights, and its metadata holds a
JSON header under "vessellib". Each format adds to the one before:

1. The header's "format", "method", "settings", "thresholds", "architecture", "flips",
   and "preprocessing" with "field", "channel" and "bright".
2. The metadata's "sha256", and the preprocessing's "square".
3. The header's "vessel_width".
4. The preprocessing's "standardise".
"""

import hashlib
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.numpy

from vessellib.errors import InputError
from vessellib.image.preprocessing import MAX_FIELD_PX, Preprocessing
from vessellib.predictor import Weights

MODEL_FORMAT = 4
# Each stored key's attribute of `Preprocessing`, and the values that older files imply.
PREPROCESSING_ATTRIBUTES = {
    "field": "field",
    "channel": "channel",
    "bright": "bright",
    "square": "square",
    "standardise": "standardise",
}
IMPLIED_PREPROCESSING = {"square": False, "standardise": False}
MAX_STORED_FIELD_PX = 2 * MAX_FIELD_PX  # an estimate may round up to the native size
INDEX_OFFSET = 8  # a safetensors file starts with the size of its JSON index
# Format 1 has no checksum, but trained weights never hold so long a run of zeros.
ZEROED_BLOCK = bytes(256)


@dataclass(frozen=True)
class StoredModel:
    """The content of a model file, whichever its format. See `Model`."""

    method: str
    settings: dict[str, Any]
    preprocessing: Preprocessing
    thresholds: tuple[float, float]
    vessel_width: float
    architecture: dict[str, Any]
    weights: Weights
    test_time_augmentation: bool


def encode_model(model: StoredModel) -> bytes:
    """Return the content of a file of format `MODEL_FORMAT`."""
    preprocessing = {
        key: getattr(model.preprocessing, attribute)
        for key, attribute in PREPROCESSING_ATTRIBUTES.items()
    }
    header = {
        "format": MODEL_FORMAT,
        "method": model.method,
        "settings": model.settings,
        "preprocessing": preprocessing,
        "thresholds": model.thresholds,
        "vessel_width": model.vessel_width,
        "architecture": model.architecture,
        "flips": model.test_time_augmentation,
    }
    header_text = json.dumps(header)
    weights = {name: array.copy("C") for name, array in model.weights.items()}
    checksum = compute_checksum(header_text, weights)
    metadata = {"vessellib": header_text, "sha256": checksum}
    return _sort_metadata(safetensors.numpy.save(weights, metadata))


def read_model_file(path: Path) -> StoredModel:
    """Read a file of any format up to `MODEL_FORMAT`, or raise an `InputError`."""
    try:
        return _decode_model(*_read_header_and_weights(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except safetensors.SafetensorError, KeyError, TypeError, ValueError:
        raise InputError(f"{path}: damaged, or not a vessellib model") from None


def is_model_file(path: Path) -> bool:
    """Return whether `path` is an intact model file."""
    try:
        read_model_file(path)
    except InputError:
        return False
    return True


def compute_checksum(header_text: str, weights: Weights) -> str:
    """Return the SHA-256 of the header, followed by the weights in order of name."""
    digest = hashlib.sha256(header_text.encode())
    for name in sorted(weights):
        digest.update(weights[name].tobytes())
    return digest.hexdigest()


def _sort_metadata(content: bytes) -> bytes:
    """Sort the metadata of a safetensors file, whose order is otherwise random."""
    index_size = int.from_bytes(content[:INDEX_OFFSET], "little")
    data_offset = INDEX_OFFSET + index_size
    index = json.loads(content[INDEX_OFFSET:data_offset])
    index["__metadata__"] = dict(sorted(index["__metadata__"].items()))
    index_text = json.dumps(index, separators=(",", ":"), ensure_ascii=False)
    sorted_index = index_text.encode().ljust(index_size)
    return content[:INDEX_OFFSET] + sorted_index + content[data_offset:]


def _read_header_and_weights(path: Path) -> tuple[dict[str, Any], Weights]:
    """Return a file's header and weights, if its format is known and it is intact."""
    with safetensors.safe_open(path, framework="numpy") as file:
        metadata = file.metadata()
        weights = {name: file.get_tensor(name) for name in file.offset_keys()}
    header = json.loads(metadata["vessellib"])
    if header["format"] > MODEL_FORMAT:
        raise InputError(
            f"has format {header['format']}, but this version reads formats up to "
            f"{MODEL_FORMAT}; upgrade vessellib"
        )
    if header["format"] > 1 or "sha256" in metadata:
        if metadata.get("sha256") != compute_checksum(metadata["vessellib"], weights):
            raise InputError("damaged: its checksum does not match its content")
    elif any(ZEROED_BLOCK in array.tobytes() for array in weights.values()):
        raise InputError("damaged: a block of its weights is zeroed")
    return header, weights


def _decode_model(header: dict[str, Any], weights: Weights) -> StoredModel:
    """Return the model that `header` describes, filling in what its format lacks."""
    stored_preprocessing = IMPLIED_PREPROCESSING | header["preprocessing"]
    if stored_preprocessing.keys() != PREPROCESSING_ATTRIBUTES.keys():
        raise InputError(f"damaged: preprocessing is {header['preprocessing']}")
    attributes = {
        attribute: stored_preprocessing[key]
        for key, attribute in PREPROCESSING_ATTRIBUTES.items()
    }
    pessimist, optimist = header["thresholds"]
    model = StoredModel(
        method=str(header["method"]),
        settings=dict(header["settings"]),
        preprocessing=Preprocessing(**attributes),
        thresholds=(float(pessimist), float(optimist)),
        vessel_width=float(header["vessel_width"]) if header["format"] >= 3 else 0,
        architecture=dict(header["architecture"]),
        weights=weights,
        test_time_augmentation=bool(header["flips"]),
    )
    _check_ranges(model)
    return model


def _check_ranges(model: StoredModel) -> None:
    """Raise an `InputError` for a stored value that no training gives, such as NaN."""
    if any(math.isnan(threshold) for threshold in model.thresholds):
        raise InputError(f"damaged: thresholds are {model.thresholds}")
    if not 0 <= model.vessel_width <= MAX_FIELD_PX:
        raise InputError(f"damaged: vessel_width is {model.vessel_width}")
    min_field = 0 if model.vessel_width else 1  # 0 means that each image gets its own
    if not min_field <= model.preprocessing.field <= MAX_STORED_FIELD_PX:
        raise InputError(f"damaged: field is {model.preprocessing.field}")
    channel = model.preprocessing.channel
    if not (isinstance(channel, int) and 0 <= channel <= 2):
        raise InputError(f"damaged: channel is {channel}")
