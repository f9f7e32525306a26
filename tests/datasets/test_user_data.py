import numpy as np
import pytest
import tifffile
from PIL import Image

from vesselbook.experiments.examples import get_dataset_stamps, load_split
from vessellib import InputError, read_scribble
from vessellib.batch.scribble import write_simulated_scribbles
from vessellib.datasets.user_data import load_training_set


@pytest.fixture
def directory(tmp_path, held_out_sample):
    """Return a directory with two images, their masks and a scribble of the first."""
    for name in ("a", "b"):
        Image.fromarray(held_out_sample.image).save(tmp_path / f"{name}.png")
        Image.fromarray(held_out_sample.mask).save(tmp_path / f"{name}_mask.png")
    scribble = np.zeros(held_out_sample.mask.shape, np.uint8)
    scribble[150, 100:110] = 255
    scribble[170, 100:120] = 128
    Image.fromarray(scribble).save(tmp_path / "a_scribble.png")
    return tmp_path


def test_scribble_training_never_reads_a_mask(directory):
    data = load_training_set(directory, directory, "scribbles", None, None)
    assert [np.count_nonzero(labels) for labels in data.labels] == [30, 0]
    (directory / "a_scribble.png").unlink()
    with pytest.raises(InputError, match="has no scribble"):
        load_training_set(directory, directory, "scribbles", None, None)


def test_mask_training_needs_every_mask(directory, held_out_sample):
    data = load_training_set(directory, directory, "masks", None, None)
    assert [np.sum(labels == 255) for labels in data.labels] == 2 * [
        held_out_sample.mask.sum()
    ]
    (directory / "a_mask.png").unlink()
    with pytest.raises(InputError, match=r"a\.png: has no mask"):
        load_training_set(directory, directory, "masks", None, None)


def test_one_channel_of_a_composite_is_loaded(tmp_path, held_out_sample):
    planes = np.moveaxis(held_out_sample.image, 2, 0)
    Image.fromarray(held_out_sample.mask).save(tmp_path / "a_mask.png")
    tifffile.imwrite(tmp_path / "a.tif", planes, imagej=True, metadata={"axes": "CYX"})
    data = load_training_set(tmp_path, tmp_path, "masks", None, None, channel=1)
    np.testing.assert_array_equal(data.images[0], planes[1])
    tifffile.imwrite(tmp_path / "a.tif", planes, imagej=True, metadata={"axes": "TYX"})
    with pytest.raises(InputError, match="3 frames, but a label belongs to one image"):
        load_training_set(tmp_path, tmp_path, "masks", None, None)


def test_book_trains_on_the_scribbled_image_only(directory, held_out_sample):
    stamps = get_dataset_stamps(str(directory))
    (training_sample,) = load_split(str(directory), "training", stamps)
    (test_sample,) = load_split(str(directory), "test", stamps)
    assert np.count_nonzero(training_sample.scribble) == 30
    assert test_sample.scribble is None
    np.testing.assert_array_equal(test_sample.mask, held_out_sample.mask)


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (np.zeros((10, 10)), "in size"),
        (np.ones((320, 320)), "values other than"),
        (np.full((320, 320), 128), "not a scribble"),
    ],
)
def test_invalid_scribble_array_is_named(held_out_sample, label, message):
    with pytest.raises(InputError, match=f"scribble 1: .*{message}"):
        load_training_set([held_out_sample.image], [label], "scribbles", None, None)


def test_simulated_scribble_follows_bright_vessels(tmp_path, held_out_sample):
    bright_image = (255 - held_out_sample.image[..., 1]) * held_out_sample.fov
    Image.fromarray(bright_image).save(tmp_path / "a.png")
    Image.fromarray(held_out_sample.mask).save(tmp_path / "a_mask.png")
    write_simulated_scribbles(tmp_path, tmp_path, None, 6, 0, tmp_path, False)
    strokes = read_scribble(tmp_path / "a_scribble.png") == 255
    assert strokes.sum() > 200
    assert held_out_sample.mask[strokes].mean() > 0.9
