"""The directory layouts of the public datasets, as their publishers distribute them.

Each function maps a dataset's root directory to its files, in the order of its splits.
"""

from pathlib import Path

# Image name -> role -> path. The roles are "image", "mask", "fov" and "second".
DatasetFiles = dict[str, dict[str, Path]]


def list_drive_files(root: Path) -> DatasetFiles:
    """Return DRIVE's files: images 21 to 40, and then the test images 1 to 20."""
    files = {}
    for part, numbers in (("training", range(21, 41)), ("test", range(1, 21))):
        for number in numbers:
            name = f"{number:02}_{part}"
            files[name] = {
                "image": root / part / "images" / f"{name}.tif",
                "mask": root / part / "1st_manual" / f"{number:02}_manual1.gif",
                "fov": root / part / "mask" / f"{name}_mask.gif",
                "second": root / part / "2nd_manual" / f"{number:02}_manual2.gif",
            }
    return files


def list_chase_files(root: Path) -> DatasetFiles:
    """Return CHASE_DB1's files: the left and right eyes of 14 children."""
    names = [f"Image_{child:02}{eye}" for child in range(1, 15) for eye in "LR"]
    return {
        name: {
            "image": root / f"{name}.jpg",
            "mask": root / f"{name}_1stHO.png",
            "second": root / f"{name}_2ndHO.png",
        }
        for name in names
    }


def list_xcad_files(root: Path) -> DatasetFiles:
    """Return XCAD's labelled files, which its publisher stores under `test`."""
    return list_paired_files(root / "test", "[!.]*.png")


def list_stare_files(root: Path) -> DatasetFiles:
    """Return STARE's files, which may be gzipped as published."""
    images = (root / "stare-images").glob("im*.ppm*")
    names = sorted({path.name.split(".")[0] for path in images})
    return {
        name: {
            "image": _find_optionally_gzipped(root / "stare-images" / f"{name}.ppm"),
            "mask": _find_optionally_gzipped(root / "labels-ah" / f"{name}.ah.ppm"),
            "second": _find_optionally_gzipped(root / "labels-vk" / f"{name}.vk.ppm"),
        }
        for name in names
    }


def list_paired_files(root: Path, pattern: str = "[!.]*") -> DatasetFiles:
    """Return the files of `images/` with the PNG files of equal stem in `masks/`."""
    return {
        image.stem: {"image": image, "mask": root / "masks" / f"{image.stem}.png"}
        for image in sorted((root / "images").glob(pattern))
    }


def find_missing_files(files: DatasetFiles) -> list[Path]:
    """Return the paths that do not exist. A second observer's mask is optional."""
    return [
        path
        for paths_by_role in files.values()
        for role, path in paths_by_role.items()
        if role != "second" and not path.is_file()
    ]


def _find_optionally_gzipped(path: Path) -> Path:
    return path if path.exists() else path.with_name(f"{path.name}.gz")
