"""The JSON file beside a scribble. Format 3 is written, and formats 1 to 3 are read."""

import base64
import math
import zlib
from typing import Any

import numpy as np

from vessellib.annotator.annotation import Annotation, Edit
from vessellib.annotator.strokes import Stroke, decode_runs, encode_runs, split_scribble
from vessellib.image.preprocessing import Preprocessing
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.model import Segmentation
from vessellib.serialization import PREPROCESSING_ATTRIBUTES

ANNOTATION_FORMAT = 3
Document = dict[str, Any]


def encode_annotation(annotation: Annotation) -> Document:
    """Return the JSON document of `annotation`."""
    document = {
        "format": ANNOTATION_FORMAT,
        "done": annotation.is_done,
        "edits": [_encode_edit(edit) for edit in annotation.edits],
    }
    if annotation.prediction:
        document["prediction"] = _encode_prediction(annotation.prediction)
    return document


def decode_annotation(document: Document, scribble: np.ndarray) -> Annotation:
    """Return the annotation in a document of any format, given its scribble file.

    A damaged document raises a `LookupError`, `TypeError`, `ValueError` or
    `zlib.error`.
    """
    if document["format"] < ANNOTATION_FORMAT:
        if document["format"] == 1:
            edits = _decode_format_1(document["steps"], scribble)
        else:
            edits = [_decode_format_2_line(line) for line in document["lines"]]
        # In these formats, vessel strokes cover background strokes of any age.
        edits.sort(key=lambda edit: edit.stroke.label if edit.stroke else 0)
        annotation = Annotation(tuple(edits))
    else:
        edits = [_decode_edit(edit) for edit in document["edits"]]
        prediction = None
        if "prediction" in document:
            prediction = _decode_prediction(document["prediction"], scribble.shape)
        annotation = Annotation(tuple(edits), prediction, bool(document["done"]))
    for edit in edits:
        _check_stroke(edit.stroke, scribble.shape)
    return annotation


def _check_stroke(stroke: Stroke | None, shape: tuple[int, ...]) -> None:
    """Raise a `ValueError` for an unknown label, or for a pixel outside `shape`."""
    if stroke is None:
        return
    is_inside = (stroke.pixels >= 0) & (stroke.pixels < shape)
    if stroke.label not in (BACKGROUND, VESSEL) or not is_inside.all():
        raise ValueError(f"a stroke does not fit a scribble of shape {shape}")


def _encode_edit(edit: Edit) -> Document:
    stored: Document = {
        "id": edit.id,
        "session": edit.session_id,
        "undone": edit.undo_time,
    }
    if edit.stroke:
        stored["label"] = edit.stroke.label
        stored["runs"] = encode_runs(edit.stroke.pixels).tolist()
    else:
        stored["erases"] = list(edit.erased_ids)
    return stored


def _decode_edit(stored: Document) -> Edit:
    stroke = None
    if "runs" in stored:
        stroke = Stroke(stored["label"], decode_runs(np.array(stored["runs"], int)))
    return Edit(
        id=int(stored["id"]),
        session_id=int(stored["session"]),
        stroke=stroke,
        erased_ids=tuple(stored.get("erases", ())),
        undo_time=int(stored["undone"]),
    )


def _encode_prediction(prediction: Segmentation) -> Document:
    confidence = float(prediction.confidence)
    return {
        "mask": _encode_mask(prediction.mask),
        "fov": _encode_mask(prediction.fov),
        "preprocessing": {
            key: getattr(prediction.preprocessing, attribute)
            for key, attribute in PREPROCESSING_ATTRIBUTES.items()
        },
        "confidence": None if math.isnan(confidence) else confidence,
        "status": prediction.status,
    }


def _decode_prediction(stored: Document, shape: tuple[int, ...]) -> Segmentation:
    """Return a stored prediction. Its mask stands in for the probability."""
    mask = _decode_mask(stored["mask"], shape)
    attributes = {
        attribute: stored["preprocessing"][key]
        for key, attribute in PREPROCESSING_ATTRIBUTES.items()
    }
    confidence = stored["confidence"]
    return Segmentation(
        mask=mask,
        probability=mask.astype(np.float32),
        fov=_decode_mask(stored["fov"], shape),
        preprocessing=Preprocessing(**attributes),
        confidence=math.nan if confidence is None else float(confidence),
        status=str(stored["status"]),
    )


def _encode_mask(mask: np.ndarray) -> str:
    """Return a mask's bits in row-major order, deflated and in Base64."""
    compressed = zlib.compress(np.packbits(mask).tobytes(), level=1)
    return base64.b64encode(compressed).decode()


def _decode_mask(text: str, shape: tuple[int, ...]) -> np.ndarray:
    packed = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)
    if len(packed) != math.ceil(math.prod(shape) / 8):
        raise ValueError(f"a stored mask does not have the shape {shape}")
    return np.unpackbits(packed, count=math.prod(shape)).reshape(shape).view(bool)


def _decode_format_2_line(line: Document) -> Edit:
    """Return the edit of a line. Format 2 does not tell erased from undone."""
    stroke = Stroke(line["value"], np.array(line["points"], int))
    return Edit(int(line["drawn"]), stroke=stroke, undo_time=int(line["erased"]))


def _decode_format_1(steps: list[Document], scribble: np.ndarray) -> list[Edit]:
    """Return the edits of format 1, by undoing its steps on a copy of `scribble`.

    A step has its pixels, their values before it, and the CRC-32 of the result.
    """
    scribble = scribble.copy()
    checksum = zlib.crc32(scribble.data)
    step_count = len(steps)
    while step_count and steps[step_count - 1]["after"] != checksum:
        step_count -= 1
    drawn_edits = []
    for index in reversed(range(step_count)):
        pixels = np.array(steps[index]["points"], int)
        stroke = Stroke(int(scribble[*pixels[0]]), pixels)
        drawn_edits.append(Edit(index + 1, stroke=stroke))
        scribble[*pixels.T] = steps[index]["before"]
    imported_edits = [
        Edit(-1 - index, stroke=stroke)
        for index, stroke in enumerate(split_scribble(scribble))
    ]
    return imported_edits + drawn_edits[::-1]
