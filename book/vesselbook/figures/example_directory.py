"""The example photograph on which a reader tries the annotator, and their scribbles."""

import os
import shutil
from pathlib import Path

from platformdirs import user_data_path

from vesselbook.experiments.examples import load_retina, simulate_sample_annotation
from vessellib.errors import print_note
from vessellib.io.files import write_atomically
from vessellib.io.images import encode_png


def prepare_example_directories() -> tuple[Path, Path]:
    """Return the directories of the example's photograph and of its scribbles.

    Both are in the user's data directory, and never in the cache. The first call
    writes the photograph and a simulated scribble; no call replaces a scribble.
    """
    root = user_data_path("vessellib") / "example"
    _move_example_from_cache(root)
    image_directory = root / "photographs"
    scribble_directory = root / "scribbles"
    if not scribble_directory.exists():
        scribble = simulate_sample_annotation(load_retina()).scribble
        scribble_path = scribble_directory / "retina_scribble.png"
        write_atomically(scribble_path, encode_png(scribble))
    if not image_directory.exists():
        image_path = image_directory / "retina.png"
        write_atomically(image_path, encode_png(load_retina().image))
    return image_directory, scribble_directory


def _move_example_from_cache(root: Path) -> None:
    """Move an example that version 0.6.1 wrote under VESSELLIB_CACHE to `root`.

    If `root` exists, the example moves to a new directory beside it.
    """
    cache_directory = os.environ.get("VESSELLIB_CACHE")
    if not cache_directory:
        return
    source = Path(cache_directory).expanduser() / "example"
    if not (source / "scribbles").is_dir() or source.resolve() == root.resolve():
        return
    destination = root
    suffix = 1
    while destination.exists():
        suffix += 1
        destination = root.with_name(f"example-{suffix}")
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, destination)
    print_note(f"moved the example and its scribbles from {source} to {destination}")
