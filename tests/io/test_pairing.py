from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from vessellib import InputError
from vessellib.io import naming
from vessellib.io.images import encode_png
from vessellib.io.listing import list_images, list_masks
from vessellib.io.pairing import (
    LabelledImagePaths,
    find_labelled_images,
    pair_fields_of_view,
    pair_required_masks,
)


@pytest.fixture
def write(tmp_path, monkeypatch, held_out_sample):
    """Return a function that writes files of one kind into the working directory."""
    monkeypatch.chdir(tmp_path)
    vessel_strokes = np.zeros(held_out_sample.mask.shape, np.uint8)
    vessel_strokes[100, 50:250] = 255
    scribble = vessel_strokes.copy()
    scribble[200, 50:250] = 128
    photon_counts = np.random.default_rng(0).poisson(20 + 3000 * held_out_sample.mask)
    pixels_by_kind = {
        "image": held_out_sample.image,
        "fluorescence": np.uint16(photon_counts),
        "mask": np.uint8(255) * held_out_sample.mask,
        "scribble": scribble,
        "indexed scribble": scribble // 127,
        "vessel strokes": vessel_strokes,
    }

    def write_files(kind, names, directory="."):
        paths = [Path(directory, name) for name in names.split()]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels_by_kind[kind]).save(path)
        return paths

    return write_files


def find_scribble_names(*directories, **options):
    entries = find_labelled_images(*directories, **options)
    return [entry.scribble and entry.scribble.name for entry in entries]


@pytest.mark.parametrize("mask_directory", ["images", "masks"])
@pytest.mark.parametrize(
    ("image_names", "mask_names"),
    [
        ("21_training.tif 22_training.tif", "21_manual1.gif 22_manual1.gif"),
        ("im0001.ppm im0002.ppm", "im0001.ah.ppm im0002.ah.ppm"),
        ("eye1.jpg eye10.jpg", "eye1_gt.png eye10_gt.jpg"),
        ("x_1.jpg x_1_2.jpg", "x_1_vessels.png x_1_2_vessels.png"),
        ("Image_01L.jpg Image_01R.jpg", "Image_01L_1stHO.png Image_01R_1stHO.png"),
        ("image_3.jpg image_4.jpg", "label_003.png label_004.png"),
    ],
)
def test_masks_pair_by_name(write, capsys, image_names, mask_names, mask_directory):
    images = write("image", image_names, "images")
    masks = write("mask", mask_names, mask_directory)
    expected = dict(zip(images, masks, strict=True))
    assert pair_required_masks("images", mask_directory) == expected
    assert "paired" in capsys.readouterr().err


def test_two_observers_need_a_choice(write):
    (image,) = write("image", "Image_01L.jpg")
    masks = write("mask", "Image_01L_1stHO.png Image_01L_2ndHO.png")
    with pytest.raises(InputError, match="observer= one of 1stho, 2ndho"):
        pair_required_masks(".", ".")
    assert pair_required_masks(".", ".", "2ndHO") == {image: masks[1]}


def test_files_never_pair_by_order(write, capsys):
    write("image", "1.jpg 2.jpg", "images")
    write("mask", "3.png 4.png", "masks")
    with pytest.raises(InputError, match="named like it"):
        pair_required_masks("images", "masks")
    entries = find_labelled_images("images", mask_directory="masks")
    assert [entry.mask for entry in entries] == [None, None]
    assert "match no image: 3.png, 4.png" in capsys.readouterr().err


@pytest.mark.parametrize("directory", ["images", "labels", "scribbles"])
@pytest.mark.parametrize("name", ["eye_mask.png", "eye.png", "eye_anna.png"])
def test_mask_is_never_a_scribble(write, directory, name):
    write("image", "eye.jpg", "images")
    write("mask", name, directory)
    assert find_scribble_names("images", directory) == [None]


def test_file_named_as_a_mask_is_never_a_scribble(write):
    write("image", "eye.jpg", "images")
    write("scribble", "eye_mask.png", "labels")
    assert find_scribble_names("images", "labels") == [None]


def test_mask_among_scribbles_is_an_error_if_strict(write):
    write("image", "a.jpg b.jpg", "images")
    write("scribble", "a.png", "labels")
    write("mask", "b.png", "labels")
    assert find_scribble_names("images", "labels") == ["a.png", None]
    with pytest.raises(InputError, match=r"b.png: is a mask.* b_scribble.png"):
        find_labelled_images("images", "labels", strict=True)


def test_vessel_strokes_are_a_scribble_only_among_scribbles(write):
    write("image", "a.jpg b.jpg", "images")
    write("vessel strokes", "b.png", "labels")
    assert find_scribble_names("images", "labels") == [None, None]
    write("scribble", "a.png", "labels")
    assert find_scribble_names("images", "labels") == ["a.png", "b.png"]


@pytest.mark.parametrize("scribble_name", ["eye_scribble.png", "eye.png"])
def test_one_directory_holds_all_three_kinds(write, scribble_name):
    (image,) = write("image", "eye.jpg")
    (scribble,) = write("scribble", scribble_name)
    (mask,) = write("mask", "eye_gt.png")
    expected = LabelledImagePaths(image, scribble, mask)
    assert find_labelled_images(".", ".", ".") == [expected]


def test_scribble_values_identify_a_scribble_beside_its_image(write):
    write("image", "eye.jpg")
    write("indexed scribble", "eye_labels.png")
    assert find_scribble_names(".", ".") == [None]
    assert find_scribble_names(".", ".", scribble_values="2,1") == ["eye_labels.png"]


@pytest.mark.parametrize("keyword", ["scribble_directory", "mask_directory"])
@pytest.mark.parametrize(("name", "message"), [("b.npy", "NumPy"), ("b.nii.gz", "NIf")])
def test_unsupported_label_is_never_ignored(write, keyword, name, message):
    write("image", "a.jpg b.jpg", "images")
    write("scribble", "a.png", "labels")
    Path("labels", name).touch()
    with pytest.raises(InputError, match=message):
        find_labelled_images("images", **{keyword: "labels"})


def test_converted_label_is_preferred_to_its_original(write):
    (image,) = write("image", "a.jpg", "images")
    (mask,) = write("mask", "a.png", "masks")
    Path("masks/a.npy").touch()
    assert pair_required_masks("images", "masks") == {image: mask}
    Path("masks/b.npy").touch()
    assert list_masks(Path("masks")) == [mask, Path("masks/b.npy")]


def test_dark_images_named_after_another_are_images(write):
    images = write("fluorescence", "mouse1.tif mouse1_day3.tif mouse1_vessels.tif")
    assert list_images(Path()) == images


def test_every_skipped_entry_is_noted(write, capsys, held_out_sample):
    images = write("image", "eye.jpg")
    write("mask", "eye_gt.png")
    write("image", "later/other.jpg")
    Path("old_overlay.png").write_bytes(encode_png(held_out_sample.image))
    Path("stack.czi").touch()
    assert list_images(Path()) == images
    notes = capsys.readouterr().err
    for name in ("eye_gt.png", "later", "old_overlay.png", "stack.czi"):
        assert name in notes


@pytest.mark.parametrize("list_paths", [list_images, list_masks])
def test_subdirectories_need_recursive(write, list_paths):
    paths = write("mask", "p1/OD.png p1/visit/OD.png p2/OD.png")
    write("mask", ".hidden/OD.png")
    with pytest.raises(InputError, match="recursive=True"):
        list_paths(Path())
    assert list_paths(Path(), recursive=True) == paths


def test_recursive_search_survives_a_link_cycle(write):
    images = write("image", "patient/OD.png")
    Path("patient/parent").symlink_to("..")
    assert list_images(Path(), recursive=True) == images


def test_dicom_identifier_has_no_extension():
    assert naming.get_stem(Path("1.2.3.1")) == "1.2.3.1"
    assert naming.get_stem(Path("1.2.3.2.dcm")) == "1.2.3.2"


def test_name_comparisons_grow_linearly(tmp_path, monkeypatch):
    stems = []
    monkeypatch.setattr(naming, "normalise_name", lambda x: stems.append(x) or x)

    def count_comparisons(file_count):
        directory = tmp_path / str(file_count)
        directory.mkdir()
        for index in range(file_count):
            (directory / f"eye{index}_fov.png").touch()
        images = [Path(f"eye{index}.png") for index in range(file_count)]
        stems.clear()
        assert len(pair_fields_of_view(images, directory)) == file_count
        return len(stems)

    assert count_comparisons(200) == 4 * count_comparisons(50) > 0


@pytest.mark.parametrize(
    ("image_names", "mask_names"),
    [
        ("test_1.png train_1.png", "test_1_gt.png train_1_gt.png"),
        ("test_1_mask.jpg train_1_mask.jpg", "gt_test_1.png gt_train_1.png"),
        ("day-1.png day1.png", "day-1_seg.png day1_seg.png"),
        ("p1.png p1_AV.png", "p1_gt.png p1_AV_gt.png"),
        ("a.ome.tif b.ome.tif", "a_mask.png b.png"),
        ("eye.png skin.png", "eyeMask.png skinMask.png"),
    ],
)
def test_similar_names_pair_with_their_own_masks(write, image_names, mask_names):
    images = write("image", image_names, "images")
    masks = write("mask", mask_names, "masks")
    expected = dict(zip(images, masks, strict=True))
    assert pair_required_masks("images", "masks") == expected


@pytest.mark.parametrize(
    "name", ["eye_seg.png", "eye_av.png", "eye_vessels.png", "1st_manual/eye.png"]
)
def test_mask_with_the_values_of_a_scribble_is_recognised_by_name(write, name):
    write("image", "eye.jpg")
    [path] = write("scribble", name)
    assert find_scribble_names(".", path.parent) == [None]


def test_every_image_format_is_listed_or_noted(write, capsys):
    paths = write("image", "a.jfif b.jp2 c.pnm")
    Path("d.avi").touch()
    assert list_images(Path()) == paths
    assert "unsupported format: d.avi" in capsys.readouterr().err
