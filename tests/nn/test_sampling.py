import numpy as np
import pytest
import torch

from vessellib.edge_aware.settings import UNetSettings
from vessellib.nn.batches import Example
from vessellib.nn.devices import CPU
from vessellib.nn.sampling import extract_patches, generate_batches
from vessellib.sequences import MAX_CACHED_IMAGES, LazySequence, sample_evenly


def extract_patch(image, centre, size, angle=0.0, scale=1.0, flip=False):
    centres, angles, scales, flips = (
        np.array([x]) for x in (centre, angle, scale, flip)
    )
    return extract_patches([image], centres, size, angles, scales, flips)[0]


def test_channels_move_together_and_outside_is_unlabelled():
    image = torch.rand(40, 40) + 1
    patch = extract_patch(torch.stack([image, 2 * image]), (2, 2), 32, 0.7, flip=True)
    torch.testing.assert_close(patch[1], 2 * patch[0])
    assert 0.5 < (patch[1] == 0).float().mean() < 0.8


def test_patches_match_slicing_flipping_and_rotation():
    image = torch.rand(1, 40, 30)
    square = image[:, 16:25, 6:15]
    torch.testing.assert_close(extract_patch(image, (20, 10), 9), square)
    flipped = extract_patch(image, (20, 10), 9, flip=True)
    torch.testing.assert_close(flipped, square.flip(2))
    rotated = extract_patch(image, (20, 10), 9, angle=np.pi / 2)
    torch.testing.assert_close(rotated, square.rot90(dims=(1, 2)))
    scaled = extract_patch(image, (20, 10), 5, scale=2)
    torch.testing.assert_close(scaled, square[:, ::2, ::2], atol=1e-4, rtol=0)


def test_large_set_is_loaded_gradually_and_seen_whole():
    loaded_indices = []

    def load_example(index):
        loaded_indices.append(index)
        return Example({"image": np.full((64, 64), index)}, np.array([[32, 32]]))

    settings = UNetSettings.from_profile(steps=300, patch_size=16, batch_size=8)
    examples = LazySequence(load_example, range(300))
    batches = generate_batches(examples, settings, np.random.default_rng(0), CPU)
    next(batches)
    assert len(loaded_indices) < MAX_CACHED_IMAGES
    centres = torch.cat([next(batches).image[:, 0, 8, 8] for _ in range(300)])
    assert len(centres.round().unique()) > 295


@pytest.mark.parametrize("item_count", [0, 3, 96, 97, 191, 1000])
def test_even_sample_has_requested_size_and_spans_all_items(item_count):
    sample = list(sample_evenly(range(item_count), 96))
    assert len(set(sample)) == min(item_count, 96)
    gaps = np.diff([*sample, item_count])
    assert all(gap <= item_count / 96 + 1 for gap in gaps)
