import hashlib
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from PIL import Image

import vessellib as vl
from vessellib.datasets.downloads import compute_dataset_checksum, get_dataset_state
from vessellib.datasets.public import (
    ALL_DATASETS,
    DATASETS,
    EXTRA_DATASETS,
    PHANTOMS,
    get_data_directory,
    get_file_stamps,
    get_pair_count,
    is_angiography,
)
from vessellib.image.fov import field_of_view
from vessellib.io.pairing import pair_required_masks
from vessellib.metrics import dice
from vessellib.scribbles.simulate import simulated_scribbles

STARE_SUFFIXES = {"stare-images": "", "labels-ah": ".ah", "labels-vk": ".vk"}


def require_dataset(name):
    try:
        get_file_stamps(name)
    except vl.InputError:
        pytest.skip(f"{name} is not under VESSELLIB_DATA")


def set_checksum(monkeypatch, name, sha256):
    download = replace(DATASETS[name].download, sha256=sha256)
    monkeypatch.setitem(DATASETS, name, replace(DATASETS[name], download=download))


def write_placeholder_files(paths):
    """Write each file's name as its content, and return the checksum of all."""
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(path.name)
    return hashlib.sha256("".join(path.name for path in paths).encode()).hexdigest()


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("VESSELLIB_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def archives(tmp_path, monkeypatch):
    """Return a directory with placeholders for the archives of CHASE_DB1 and STARE."""
    chase_files = DATASETS["chase_db1"].list_files(tmp_path / "zip" / "inner")
    chase_paths = [path for paths in chase_files.values() for path in paths.values()]
    set_checksum(monkeypatch, "chase_db1", write_placeholder_files(chase_paths))
    shutil.make_archive(tmp_path / "CHASEDB1", "zip", tmp_path / "zip")

    stare_paths = [
        tmp_path / directory / f"im{number:04}{suffix}.ppm.gz"
        for number in range(20)
        for directory, suffix in STARE_SUFFIXES.items()
    ]
    set_checksum(monkeypatch, "stare", write_placeholder_files(stare_paths))
    for directory in STARE_SUFFIXES:
        shutil.make_archive(tmp_path / directory, "tar", tmp_path / directory)
    return tmp_path


@pytest.fixture
def mirror(archives):
    """Return the URL of a local server of the `archives`."""
    handler = partial(SimpleHTTPRequestHandler, directory=archives)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(("name", "expected"), [("drive", 0.788), ("chase_db1", 0.791)])
def test_second_observer_has_the_known_dice(name, expected):
    require_dataset(name)
    samples = vl.load_dataset(name, "test")
    scores = [dice(sample.second, sample.mask) for sample in samples]
    assert np.mean(scores) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("name", ["chase_db1", "xcad", "stare"])
def test_published_files_have_the_recorded_checksum(name):
    require_dataset(name)
    root = get_data_directory() / DATASETS[name].directory
    assert compute_dataset_checksum(name, root) == DATASETS[name].download.sha256


@pytest.mark.parametrize("name", ["chase_db1", "xcad", "stare"])
def test_estimated_field_of_view_contains_the_vessels(name):
    require_dataset(name)
    for sample in vl.load_dataset(name, "test"):
        assert sample.fov[sample.mask].mean() > 0.99
        assert is_angiography(name) or sample.fov.mean() < 0.85


def test_estimated_field_of_view_matches_drive():
    require_dataset("drive")
    for sample in vl.load_dataset("drive", "training")[:6]:
        assert dice(field_of_view(sample.image), sample.fov) > 0.99


@pytest.mark.parametrize("marks_distractors", [False, True])
@pytest.mark.parametrize(
    ("name", "vessel_budget", "background_budget"),
    [("drive", 2000, 1000), ("xcad", 800, 800)],
)
def test_simulated_scribbles_stay_within_the_budget(
    name, vessel_budget, background_budget, marks_distractors
):
    require_dataset(name)
    samples = vl.load_dataset(name, "training")[:6]
    scribbles = simulated_scribbles(samples, get_pair_count(name), marks_distractors)
    assert np.equal(scribbles, 255).sum() / len(samples) < vessel_budget
    assert np.equal(scribbles, 128).sum() / len(samples) < background_budget


@pytest.mark.parametrize(
    ("name", "images", "masks", "observer", "image_count"),
    [
        ("drive", "training/images", "training/1st_manual", None, 20),
        ("chase_db1", ".", ".", "1stHO", 28),
        ("stare", "stare-images", "labels-ah", None, 20),
    ],
)
def test_published_layouts_pair_by_name(name, images, masks, observer, image_count):
    require_dataset(name)
    root = get_data_directory() / DATASETS[name].directory
    assert (
        len(pair_required_masks(root / images, root / masks, observer)) == image_count
    )


@pytest.mark.parametrize("name", sorted(ALL_DATASETS.keys() - PHANTOMS.keys()))
def test_entry_matches_the_installed_files(name):
    dataset = ALL_DATASETS[name]
    root = get_data_directory() / dataset.directory
    if not root.is_dir():
        pytest.skip(f"{name} is not under VESSELLIB_DATA")
    assert len(dataset.list_files(root)) == dataset.image_count


def test_modality_and_pair_count_come_from_the_entry():
    for name in ("xcad", "dca1", "phantom_angiogram"):
        assert is_angiography(name)
        assert get_pair_count(name) == 6
    for name in ("drive", "rossa", "phantom", "path/to/own/images"):
        assert not is_angiography(name)
        assert get_pair_count(name) == 12


def test_dca1_is_split_by_name(data_directory):
    names = [f"{number:02}" for number in range(1, 41)]
    for subdirectory in ("images", "masks"):
        directory = data_directory / "unseen" / "DCA1" / subdirectory
        directory.mkdir(parents=True)
        for name in names:
            Image.new("L", (64, 64)).save(directory / f"{name}.png")
    assert [sample.name for sample in vl.load_dataset("dca1", "training")] == names[:25]
    assert vl.load_dataset("dca1", "validation") == []
    assert [sample.name for sample in vl.load_dataset("dca1", "test")] == names[25:]
    assert "dca1" not in EXTRA_DATASETS


def test_phantom_splits_are_disjoint():
    samples = vl.load_dataset("phantom", "validation")
    samples += vl.load_dataset("phantom", "test")
    assert len({sample.image.tobytes() for sample in samples}) == 6
    np.testing.assert_array_equal(samples[0].image, vl.phantom("fundus", 8).image)


@pytest.mark.parametrize("name", ["chase_db1", "stare"])
def test_fetch_installs_a_dataset(data_directory, mirror, run_command, name):
    assert f"missing: vessellib data fetch {name}" in run_command("data")[1]
    status, output = run_command(f"data fetch {name} --mirror {mirror}")
    assert status == 0
    assert "Terms" in output
    assert get_dataset_state(name).startswith("complete")


@pytest.mark.parametrize("source", ["CHASEDB1.zip", "zip", "zip/inner"])
def test_add_copies_an_archive_or_a_directory(
    data_directory, archives, run_command, source
):
    assert "not a zip" in run_command("data add chase_db1", __file__)[0]
    assert "checksum" in run_command("data add stare", archives / source)[0]
    assert run_command("data add chase_db1", archives / source)[0] == 0
    assert get_dataset_state("chase_db1").startswith("complete")
    assert list(data_directory.iterdir()) == [data_directory / "CHASE_DB1"]
    assert len(list((archives / "zip" / "inner").iterdir())) == 84
    assert "already" in run_command("data add chase_db1", archives / source)[0]


def test_failed_fetch_keeps_nothing(data_directory, mirror, run_command, monkeypatch):
    set_checksum(monkeypatch, "stare", "0")
    assert "checksum" in run_command(f"data fetch stare --mirror {mirror}")[0]
    assert "404" in run_command(f"data fetch xcad --mirror {mirror}")[0]
    assert not list(data_directory.iterdir())


def test_drive_is_installed_without_its_test_labels(
    data_directory, tmp_path, run_command
):
    with pytest.raises(vl.InputError, match="vessellib data fetch drive"):
        vl.load_dataset("drive", "training")
    for name, paths in DATASETS["drive"].list_files(tmp_path / "download").items():
        write_placeholder_files([paths["image"], paths["fov"]])
        if name.endswith("training"):
            write_placeholder_files([paths["mask"]])
    for part in ("training", "test"):  # the publisher's archive holds one for each
        shutil.make_archive(
            tmp_path / "zips" / part, "zip", tmp_path / "download", part
        )
    archive = shutil.make_archive(tmp_path / "datasets", "zip", tmp_path / "zips")
    assert run_command("data add drive", archive)[0] == 0
    output = run_command("data fetch drive")[1]
    assert "Register" in output
    assert "test labels are absent" in output
