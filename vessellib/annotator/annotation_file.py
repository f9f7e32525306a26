"""An annotation on disk: a scribble file, and a JSON file beside it."""

import hashlib
import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from vessellib.annotator.annotation import Annotation
from vessellib.annotator.annotation_format import (
    ANNOTATION_FORMAT,
    Document,
    decode_annotation,
    encode_annotation,
)
from vessellib.errors import InputError
from vessellib.io.files import write_atomically
from vessellib.io.images import encode_png, is_vessellib_png
from vessellib.io.labels import read_scribble

LOCK_NAME = ".annotator.lock"
LOCK_TIMEOUT_SECONDS = 10


class AnnotationFile:
    """Reads and writes one image's annotation. Where they differ, the scribble wins.

    Each change is applied to the files' current content under a lock, so several
    annotators may share a directory.
    """

    def __init__(self, scribble_path: Path, shape: tuple[int, ...]) -> None:
        self.scribble_path = scribble_path
        self.document_path = scribble_path.with_suffix(".json")
        self.shape = shape[:2]
        self.annotation = Annotation()
        self._file_stamps: list[tuple[int, ...]] | None = None
        self.reload()

    def reload(self) -> None:
        """Read `annotation` again if either file has changed."""
        file_stamps = self._read_file_stamps()
        if file_stamps == self._file_stamps:
            return
        scribble = np.zeros(self.shape, np.uint8)
        if self.scribble_path.exists():
            scribble = read_matching_scribble(self.scribble_path, self.shape)
        document = read_document(self.scribble_path)
        annotation = Annotation()
        # A damaged document loses the history, but no stroke.
        with suppress(LookupError, TypeError, ValueError, zlib.error):
            annotation = decode_annotation(document, scribble)
        self.annotation = annotation.match_scribble(scribble)
        self._file_stamps = file_stamps

    def modify(self, change: Callable[[Annotation], Annotation]) -> None:
        """Replace `annotation` with ``change(annotation)``, and save it."""
        lock_path = self.scribble_path.with_name(LOCK_NAME)
        with FileLock(lock_path, timeout=LOCK_TIMEOUT_SECONDS):
            self.reload()
            changed = change(self.annotation)
            if changed is self.annotation:
                return
            try:
                self._write_files(changed)
            except OSError:
                self.reload()  # only what reached the disk counts
                raise
            self.annotation = changed
            self._file_stamps = self._read_file_stamps()

    def _write_files(self, annotation: Annotation) -> None:
        has_new_strokes = annotation.strokes != self.annotation.strokes
        if has_new_strokes and self.scribble_path.suffix.lower() != ".png":
            raise InputError(
                f"{self.scribble_path}: the annotator edits only PNG scribbles; "
                "convert this file to PNG"
            )
        document = json.dumps(encode_annotation(annotation), separators=(",", ":"))
        write_atomically(self.document_path, document.encode())
        if has_new_strokes:
            scribble = annotation.render_scribble(self.shape)
            self._back_up_foreign_scribble()
            write_atomically(self.scribble_path, encode_png(scribble))

    def _back_up_foreign_scribble(self) -> None:
        """Copy a PNG that another program wrote, before the annotator replaces it.

        An artery and vein mask has a scribble's values, so it may be taken for one.
        """
        path = self.scribble_path
        if path.exists() and not is_vessellib_png(path):
            content = path.read_bytes()
            digest = hashlib.sha256(content).hexdigest()[:8]
            write_atomically(path.with_name(f"{path.name}.{digest}.original"), content)

    def _read_file_stamps(self) -> list[tuple[int, ...]]:
        """Return values that change whenever either file is written."""
        paths = [self.scribble_path, self.document_path]
        statuses = [path.stat() for path in paths if path.exists()]
        return [(x.st_ino, x.st_size, x.st_mtime_ns) for x in statuses]


def read_matching_scribble(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """Return a scribble, or raise an `InputError` unless it has its image's `shape`."""
    scribble = read_scribble(path)
    if scribble.shape != shape[:2]:
        raise InputError(
            f"{path}: has the shape {scribble.shape}, but its image has {shape[:2]}"
        )
    return scribble


def read_document(scribble_path: Path) -> Document:
    """Return the JSON document beside a scribble. It is empty if missing or damaged.

    A document of another program or of a newer format is an `InputError`, so that it
    is never replaced.
    """
    path = scribble_path.with_suffix(".json")
    try:
        document = json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return {}
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise InputError(f"{path}: was not written by the annotator; move it elsewhere")
    if document["format"] > ANNOTATION_FORMAT:
        raise InputError(f"{path}: was written by a newer vessellib; upgrade it")
    return document
