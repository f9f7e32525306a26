"""Downloading, verifying and installing the public datasets."""

import hashlib
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from vessellib.datasets.layouts import find_missing_files
from vessellib.datasets.public import DATASETS, Download, get_data_directory
from vessellib.errors import InputError
from vessellib.io.files import write_atomically

# DRIVE's publisher withholds these, and the rest is usable without them.
OPTIONAL_LABEL_DIRECTORY = Path("test", "1st_manual")


def format_dataset_report() -> str:
    """Return the data directory, and one line on the state of each dataset."""
    lines = [f"{name:<10} {get_dataset_state(name)}" for name in DATASETS]
    return "\n".join([f"in {get_data_directory()}", *lines])


def get_dataset_state(name: str) -> str:
    """Return a description of whether a dataset is complete, or of what it lacks."""
    root = _get_dataset_root(name)
    if not root.is_dir():
        return f"missing: vessellib data fetch {name}"
    problem = _describe_missing_files(name, root)
    if problem:
        return f"incomplete: {problem}"
    if find_missing_files(DATASETS[name].list_files(root)):
        return "the test labels are absent: it can be trained on, but not scored"
    return f"complete: {DATASETS[name].image_count} images"


def fetch_dataset(name: str, mirror: str | None = None) -> None:
    """Download a dataset from its publisher, and install it with `add_dataset`.

    Parameters
    ----------
    name : str
        A key of `DATASETS`. If it needs an account, the manual steps are printed.
    mirror : str, optional
        URL of a directory that holds the publisher's archives.
    """
    root = _get_dataset_root(name)
    download = _get_download(name)
    if not download.archive_urls:
        print(f"Terms: {download.terms}\n{download.instructions}")
    if root.exists():
        state = get_dataset_state(name)
        if download.archive_urls and _describe_missing_files(name, root):
            raise InputError(f"{root} is {state}; move it away, and fetch again")
        print(f"{root}: {state}")
    elif download.archive_urls:
        print(f"Terms: {download.terms}")
        with tempfile.TemporaryDirectory() as directory:
            archives = [
                _download_archive(name, url, mirror, directory)
                for url in download.archive_urls
            ]
            add_dataset(name, archives)


def add_dataset(name: str, sources: Sequence[Path]) -> None:
    """Copy a dataset into the data directory, after verifying all of its files.

    Parameters
    ----------
    name : str
        A key of `DATASETS`.
    sources : sequence of Path
        Zip or tar archives, or directories. They are left unchanged.
    """
    target = _get_dataset_root(name)
    if target.exists():
        raise InputError(
            f"{target} exists already ({get_dataset_state(name)}); move it away first"
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".add", dir=target.parent) as temporary:
        staging_directory = Path(temporary, "unpacked")
        _unpack_sources(sources, staging_directory)
        root = _find_valid_root(name, staging_directory)
        root.rename(target)
    print(f"{target}: {get_dataset_state(name)}")


def compute_dataset_checksum(name: str, root: Path) -> str:
    """Return the SHA-256 of a dataset's images and labels.

    The extracted files are hashed, since two publishers give none for their archives.
    """
    hasher = hashlib.sha256()
    for paths_by_role in DATASETS[name].list_files(root).values():
        for path in paths_by_role.values():
            if path.is_file():
                hasher.update(path.read_bytes())
    return hasher.hexdigest()


def _get_dataset_root(name: str) -> Path:
    if name not in DATASETS:
        raise InputError(f"unknown dataset {name!r}; choose from {', '.join(DATASETS)}")
    return get_data_directory() / DATASETS[name].directory


def _get_download(name: str) -> Download:
    download = DATASETS[name].download
    assert download is not None  # by the definition of DATASETS
    return download


def _describe_missing_files(name: str, root: Path) -> str | None:
    """Return what `root` lacks apart from optional labels, or None if nothing."""
    dataset = DATASETS[name]
    files = dataset.list_files(root)
    if len(files) != dataset.image_count:
        return f"{len(files)} of {dataset.image_count} images"
    missing = [path.relative_to(root) for path in find_missing_files(files)]
    if all(path.parent == OPTIONAL_LABEL_DIRECTORY for path in missing):
        return None
    return f"lacks {len(missing)} files, such as {missing[0]}"


def _find_valid_root(name: str, directory: Path) -> Path:
    """Return `directory` or the first of its descendants that holds the dataset."""
    expected_checksum = _get_download(name).sha256
    descendants = sorted(path for path in directory.rglob("*") if path.is_dir())
    for root in (directory, *descendants):
        if _describe_missing_files(name, root):
            continue
        if expected_checksum in (None, compute_dataset_checksum(name, root)):
            return root
    raise InputError(
        f"{name}: files are missing, or have another checksum; nothing was kept"
    )


def _unpack_sources(sources: Sequence[Path], directory: Path) -> None:
    """Unpack each source into its own subdirectory, and then any nested archives."""
    for source in sources:
        subdirectory_name = source.resolve().name.partition(".")[0] or "files"
        _unpack_source(source, directory / subdirectory_name)
    # DRIVE's zip archives contain their directory, and STARE's tar archives do not.
    for archive in sorted(directory.rglob("[!.]*.zip")):
        _unpack_source(archive, archive.parent)
    for archive in sorted(directory.rglob("[!.]*.tar")):
        _unpack_source(archive, archive.with_suffix(""))


def _unpack_source(source: Path, directory: Path) -> None:
    """Copy the files of an archive or of a directory into `directory`."""
    try:
        if source.is_dir():
            for path in sorted(source.rglob("*")):
                if path.is_file():
                    target = directory / path.relative_to(source)
                    write_atomically(target, path.read_bytes())
        elif zipfile.is_zipfile(source):
            shutil.unpack_archive(source, directory, "zip")
        else:
            shutil.unpack_archive(source, directory, "tar", filter="data")
    except shutil.ReadError, zipfile.BadZipFile, tarfile.TarError, EOFError:
        raise InputError(f"{source}: not a zip or tar archive, or truncated") from None


def _download_archive(name: str, url: str, mirror: str | None, directory: str) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    file_name = url.rpartition("/")[2].partition("?")[0]
    if mirror:
        url = f"{mirror.rstrip('/')}/{file_name}"
    try:
        return Path(pooch.retrieve(url, None, file_name, directory, progressbar=True))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{url}: could not be fetched ({error}); download it manually, and run "
            f"`vessellib data add {name} ARCHIVE`"
        ) from None
