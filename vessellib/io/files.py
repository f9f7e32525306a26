"""Atomic writes that never replace an input or a file that the user has edited."""

import hashlib
import os
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from pathlib import Path

from vessellib.errors import InputError

# A hidden file in each output directory, with hashes of the files written there.
MANIFEST_NAME = ".vessellib"
MANIFEST_HASH_LENGTH = 24  # hexadecimal digits; part of the stored format


def write_atomically(path: str | Path, content: bytes) -> None:
    """Write `content` to a temporary file, then rename it to `path`.

    Missing parent directories are created.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with temporary_path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def normalise_name(name: str) -> str:
    """Return a key that is equal for names that any file system treats as equal."""
    return unicodedata.normalize("NFC", name).casefold()


class OutputWriter:
    """A writer that replaces only files that vessellib wrote and nobody has changed.

    Parameters
    ----------
    inputs : iterable of Path
        Files that are never replaced.
    overwrite : bool
        Whether to replace any other existing file.
    """

    def __init__(self, inputs: Iterable[Path] = (), overwrite: bool = False) -> None:
        self.overwrite = overwrite
        self._input_ids = {_get_file_id(path) for path in inputs if path.exists()}
        self._get_manifest = cache(_read_manifest)

    def check(
        self, path: Path, is_replaceable: Callable[[Path], bool] | None = None
    ) -> None:
        """Raise an `InputError` if `path` may not be written.

        `is_replaceable` decides for an existing file, and defaults to `is_unchanged`.
        """
        parents = path.absolute().parents
        directory = next(parent for parent in parents if parent.exists())
        if path.is_dir() or not directory.is_dir() or not os.access(directory, os.W_OK):
            raise InputError(f"{path}: cannot write a file there")
        if self.is_input(path):
            raise InputError(
                f"{path}: is an input, and is never replaced; choose another output"
            )
        is_replaceable = is_replaceable or self.is_unchanged
        if path.exists() and not self.overwrite and not is_replaceable(path):
            raise InputError(
                f"{path}: was not written by vessellib, or has been modified since; "
                "choose another output, or pass overwrite=True to replace it"
            )

    def check_table(self, path: Path) -> None:
        """Check the path of a CSV file that the user named.

        It must not be a result of `segment`, or locked by a spreadsheet.
        """
        self.check(path, lambda _: self.is_unchanged(path) and not _is_result(path))
        if path.is_file():
            try:
                path.open("r+b").close()
            except PermissionError:
                raise InputError(
                    f"{path}: is read-only, or open in another program"
                ) from None

    def is_input(self, path: Path) -> bool:
        """Return whether `path` is one of the inputs, or a link to one."""
        return path.exists() and _get_file_id(path) in self._input_ids

    def is_unchanged(self, path: Path) -> bool:
        """Return whether the manifest lists this file with its present content."""
        manifest = self._get_manifest(path.parent)
        if _hash_name(path) not in manifest:  # avoids reading a foreign file
            return False
        return _hash_content(path, path.read_bytes()) in manifest

    def write(self, path: Path, content: bytes) -> None:
        """Check `path`, add it to the manifest, and write it atomically.

        In this order, the manifest lists the file whenever the process is killed.
        """
        self.check(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        manifest = self._get_manifest(path.parent)
        new_hashes = {_hash_name(path), _hash_content(path, content)} - manifest
        if new_hashes:
            with (path.parent / MANIFEST_NAME).open("a") as file:
                print("", *new_hashes, file=file)
            manifest.update(new_hashes)
        write_atomically(path, content)

    def remove(self, path: Path) -> None:
        """Delete an outdated output, if it exists and may be replaced."""
        self.check(path)
        path.unlink(missing_ok=True)


def _get_file_id(path: Path) -> Hashable:
    """Return a value that is equal for all paths to one file."""
    status = path.stat()
    if status.st_ino == 0:  # some Windows network drives have no inode numbers
        return normalise_name(str(path.resolve()))
    return status.st_dev, status.st_ino


def _is_result(path: Path) -> bool:
    """Return whether `path` is a table or an image in a directory of `segment`."""
    is_table = path.name in ("summary.csv", "segments.csv")
    if not is_table and path.suffix.lower() != ".png":
        return False
    return any(path.parent.rglob("*_overlay.png"))


def _encode_name(path: Path) -> bytes:
    return normalise_name(path.name).encode(errors="replace")


def _hash_name(path: Path) -> str:
    return hashlib.sha256(_encode_name(path)).hexdigest()[:MANIFEST_HASH_LENGTH]


def _hash_content(path: Path, content: bytes) -> str:
    digest = hashlib.sha256(_encode_name(path) + b"\0" + content)
    return digest.hexdigest()[:MANIFEST_HASH_LENGTH]


def _read_manifest(directory: Path) -> set[str]:
    path = directory / MANIFEST_NAME
    if not path.is_file():
        return set()
    return set(path.read_text(errors="replace").split())
