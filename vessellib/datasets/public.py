"""The public datasets: one entry for each, and loading their splits."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path

from vessellib.datasets import layouts
from vessellib.datasets.layouts import DatasetFiles, find_missing_files
from vessellib.datasets.phantoms import phantom
from vessellib.errors import InputError
from vessellib.image.fov import field_of_view
from vessellib.io.images import read_image
from vessellib.io.labels import read_fov, read_mask
from vessellib.samples import Sample

SPLITS = ("training", "validation", "test")
DEFAULT_PAIR_COUNT = 12  # Guo et al. use 12 on a retina, and 6 on an angiogram
STARE_URL = "https://cecas.clemson.edu/~ahoover/stare/probing/"


@dataclass(frozen=True)
class Download:
    """How a dataset is obtained from its publisher.

    Attributes
    ----------
    terms : str
        The licence, and the publication to cite.
    archive_urls : tuple of str
        Empty if the download needs an account.
    sha256 : str or None
        The result of `compute_dataset_checksum`, if there is only one valid version.
    instructions : str
        The manual steps, if there are no `archive_urls`.
    """

    terms: str
    archive_urls: tuple[str, ...] = ()
    sha256: str | None = None
    instructions: str = ""


@dataclass(frozen=True)
class Dataset:
    """The description of a dataset.

    Attributes
    ----------
    title : str
        Its name in tables and figures.
    modality : {"fundus", "angiogram", "octa"}
        Fundus photography, X-ray angiography or OCT angiography.
    split_sizes : (int, int, int)
        Image counts of the training, validation and test splits, in file order.
    directory : str
        Its path within `get_data_directory()`. Phantoms are generated, and have none.
    pair_count : int
        Point pairs per image in a simulated scribble.
    list_files : callable
        Its layout: a function of `vessellib.datasets.layouts`.
    download : Download or None
        None if `vessellib data` cannot obtain it.
    """

    title: str
    modality: Literal["fundus", "angiogram", "octa"]
    split_sizes: tuple[int, int, int]
    directory: str = ""
    pair_count: int = DEFAULT_PAIR_COUNT
    list_files: Callable[[Path], DatasetFiles] = layouts.list_paired_files
    download: Download | None = None

    @property
    def image_count(self) -> int:
        """The number of images in all splits."""
        return sum(self.split_sizes)

    def get_split_indices(self, split: str) -> range:
        """Return the indices of the images of one of the `SPLITS`."""
        if split not in SPLITS:
            raise InputError(
                f"unknown split {split!r}; choose from {', '.join(SPLITS)}"
            )
        split_index = SPLITS.index(split)
        start = sum(self.split_sizes[:split_index])
        return range(start, start + self.split_sizes[split_index])


ALL_DATASETS = {
    "phantom": Dataset("phantoms", "fundus", (8, 2, 4)),
    "phantom_angiogram": Dataset(
        "angiogram phantoms", "angiogram", (8, 2, 4), pair_count=6
    ),
    "drive": Dataset(
        "DRIVE",
        "fundus",
        (18, 2, 20),
        "DRIVE",
        list_files=layouts.list_drive_files,
        download=Download(
            "An account is needed. Cite Staal et al. (2004), "
            "doi:10.1109/TMI.2004.825627.",
            instructions=(
                "1. Register at https://drive.grand-challenge.org, and download it.\n"
                "2. Run: vessellib data add drive ARCHIVE\n"
                "The publisher's download lacks the test labels, test/1st_manual."
            ),
        ),
    ),
    "chase_db1": Dataset(
        "CHASE_DB1",
        "fundus",
        (18, 4, 6),
        "CHASE_DB1",
        list_files=layouts.list_chase_files,
        download=Download(
            "CC BY 4.0. Cite Fraz et al. (2012), doi:10.1109/TBME.2012.2205687.",
            ("https://researchinnovation.kingston.ac.uk/files/40659508/CHASEDB1.zip",),
            "67451057a9208fd1f60eb7343f2dc8f14fa254897b52fe31046dcd3d7d473ff5",
        ),
    ),
    "xcad": Dataset(
        "XCAD",
        "angiogram",
        (68, 16, 42),
        "XCAD",
        pair_count=6,
        list_files=layouts.list_xcad_files,
        download=Download(
            "No licence is stated. Cite Ma et al., ICCV 2021.",
            ("https://www.dropbox.com/s/z0lk5oz6gt9mgd2/XCAD.zip?dl=1",),
            "ce2574aeeebdad86feb4c519ebf77bc930a56960b643c4b798b7eacc8a695f11",
        ),
    ),
    "stare": Dataset(
        "STARE",
        "fundus",
        (0, 0, 20),
        "STARE",
        list_files=layouts.list_stare_files,
        download=Download(
            "No licence is stated. Cite Hoover et al. (2000), doi:10.1109/42.845178.",
            (
                f"{STARE_URL}stare-images.tar",
                f"{STARE_URL}labels-ah.tar",
                f"{STARE_URL}labels-vk.tar",
            ),
            "720efa326165c9ada3d9b2389743db8242879dae36d7a4d4e6eb1e32b9fc50c2",
        ),
    ),
    "hrf": Dataset("HRF", "fundus", (0, 0, 18), "more/HRF"),
    "fives": Dataset("FIVES", "fundus", (0, 0, 20), "more/FIVES"),
    "fives_train": Dataset("FIVES-train", "fundus", (0, 0, 298), "more/FIVES-train"),
    "rossa": Dataset("ROSSA", "octa", (0, 0, 60), "more/ROSSA"),
    "arcade": Dataset("ARCADE", "angiogram", (0, 0, 125), "more/ARCADE", pair_count=6),
    "medscribble_stare": Dataset(
        "MedScribble-STARE", "fundus", (0, 0, 4), "more/MedScribble-STARE"
    ),
    "medscribble_octa": Dataset(
        "MedScribble-OCTA", "octa", (0, 0, 5), "more/MedScribble-OCTA"
    ),
    # No packaged model may be trained on the datasets under unseen/.
    "dca1": Dataset("DCA1", "angiogram", (25, 0, 15), "unseen/DCA1", pair_count=6),
    "aria": Dataset("ARIA", "fundus", (0, 0, 23), "unseen/ARIA"),
    "vevio": Dataset("VEVIO", "fundus", (0, 0, 8), "unseen/VEVIO"),
}

# The datasets that `vessellib data` obtains from their publishers.
DATASETS = {name: entry for name, entry in ALL_DATASETS.items() if entry.download}
# Parts of further datasets that are not split, and are loaded whole as "test".
EXTRA_DATASETS = {
    name: entry
    for name, entry in ALL_DATASETS.items()
    if not entry.download and entry.split_sizes[-1] == entry.image_count
}
PHANTOMS = {
    name: entry.modality for name, entry in ALL_DATASETS.items() if not entry.directory
}


def get_data_directory() -> Path:
    """Return `VESSELLIB_DATA`, or else a directory in the user's cache."""
    default_directory = user_cache_path("vessellib") / "data"
    directory = os.environ.get("VESSELLIB_DATA") or default_directory
    return Path(directory).expanduser().resolve()


def get_dataset(name: str) -> Dataset:
    """Return the entry of `ALL_DATASETS` for `name`, or raise an `InputError`."""
    if name not in ALL_DATASETS:
        raise InputError(
            f"unknown dataset {name!r}; choose from {', '.join(ALL_DATASETS)}"
        )
    return ALL_DATASETS[name]


def get_pair_count(name: str) -> int:
    """Return the point pairs per image of a dataset, or the default for other names."""
    return ALL_DATASETS[name].pair_count if name in ALL_DATASETS else DEFAULT_PAIR_COUNT


def is_angiography(name: str) -> bool:
    """Return whether `name` is a dataset of X-ray angiograms."""
    return name in ALL_DATASETS and ALL_DATASETS[name].modality == "angiogram"


def load_dataset(name: str, split: str) -> list[Sample]:
    """Load one split of a public dataset, or of the phantoms.

    Parameters
    ----------
    name : str
        A key of `ALL_DATASETS`, such as "drive", "chase_db1", "xcad", "stare",
        "phantom" or "phantom_angiogram".
    split : {"training", "validation", "test"}

    Returns
    -------
    list of Sample
        Empty for the validation split of a dataset that has only the other two.
    """
    if name in PHANTOMS:
        seeds = ALL_DATASETS[name].get_split_indices(split)
        return [phantom(PHANTOMS[name], seed) for seed in seeds]
    files = list_dataset_files(name, split)
    return [_read_sample(image_name, paths) for image_name, paths in files.items()]


def list_dataset_files(name: str, split: str) -> DatasetFiles:
    """Return the files of one split. If one is missing, say how to obtain it."""
    dataset = get_dataset(name)
    if name in PHANTOMS:
        raise InputError(f"the dataset {name!r} is generated, and has no files")
    indices = dataset.get_split_indices(split)
    root = get_data_directory() / dataset.directory
    advice = f"set VESSELLIB_DATA to the directory that holds {dataset.directory}"
    if dataset.download:
        advice = (
            f"run `vessellib data fetch {name}` or `vessellib data add {name} "
            f"ARCHIVE`, or {advice}"
        )
    all_files = list(dataset.list_files(root).items())
    if not root.is_dir() or len(all_files) != dataset.image_count:
        raise InputError(f"{dataset.directory} is missing or incomplete: {advice}")
    if not indices and not dataset.get_split_indices("training"):
        raise InputError(f"{dataset.directory} has no {split} split, only a test split")
    files = dict(all_files[index] for index in indices)
    missing_paths = find_missing_files(files)
    if missing_paths:
        relative_path = missing_paths[0].relative_to(root)
        raise InputError(f"{dataset.directory} lacks {relative_path}: {advice}")
    return files


def get_file_stamps(name: str) -> tuple:
    """Return the stamps of all files of a dataset, which must be complete."""
    if name in PHANTOMS:
        return ()
    paths: list[Path] = []
    for split, size in zip(SPLITS, get_dataset(name).split_sizes, strict=True):
        if size:
            for paths_by_role in list_dataset_files(name, split).values():
                paths.extend(paths_by_role.values())
    return tuple(get_file_stamp(path) for path in paths if path.exists())


def get_file_stamp(path: Path) -> tuple[str, int, int]:
    """Return a file's path, size and modification time, as a cache key."""
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


def _read_sample(name: str, paths: dict[str, Path]) -> Sample:
    image = read_image(paths["image"])
    fov = read_fov(paths["fov"]) if "fov" in paths else field_of_view(image)
    second_mask = None
    if "second" in paths and paths["second"].exists():
        second_mask = read_mask(paths["second"])
    return Sample(name, image, read_mask(paths["mask"]), fov, second_mask)
