import numpy as np
import pytest
import torch

import vessellib as vl
from vessellib.edge_aware.mixup import sample_boxes


def make_generator(seed):
    return torch.Generator().manual_seed(seed)


@pytest.mark.parametrize("seed", range(5))
def test_box_is_centred_on_partners_scribble_and_moves_all_channels(seed):
    images = torch.zeros(2, 1, 64, 64)
    labels = torch.zeros(2, 4, 64, 64)
    images[1] = 1
    labels[1, 3] = 1  # a pseudo-label, which is no candidate for the centre
    labels[1, 1, 20, 40] = 1

    mixed_images, mixed_labels = vl.mix_batch(images, labels, 0.5, make_generator(seed))

    box_pixels = np.argwhere(mixed_images[0, 0].numpy())
    sides = np.ptp(box_pixels, axis=0) + 1
    assert len(box_pixels) == sides.prod()
    assert box_pixels.mean(axis=0).tolist() == [20, 40]
    assert mixed_labels[0, 1].sum() == 1
    assert torch.equal(mixed_images[0, 0], mixed_labels[0, 3])
    assert mixed_images[1].min() == 0  # the second image received a box of the first


def test_box_sides_are_uniform_from_an_eighth_to_a_half():
    is_scribbled = torch.zeros(2000, 64, 128, dtype=torch.bool)
    is_scribbled[:, 32, 64] = True
    boxes = sample_boxes(is_scribbled, 0.5, make_generator(0))[:, 0]
    heights = boxes.any(dim=2).sum(dim=1).numpy()
    widths = boxes.any(dim=1).sum(dim=1).numpy()
    assert np.percentile(heights, [0, 50, 100]) == pytest.approx([8, 20, 32], abs=1)
    assert np.percentile(widths, [0, 50, 100]) == pytest.approx([16, 40, 64], abs=2)
    assert abs(np.corrcoef(heights, widths)[0, 1]) < 0.1


def test_every_scribbled_pixel_is_an_equally_likely_centre():
    is_scribbled = torch.zeros(3000, 32, 32, dtype=torch.bool)
    is_scribbled[:, [2, 16, 29], 16] = True
    boxes = sample_boxes(is_scribbled, 0.25, make_generator(0))[:, 0]
    frequencies = boxes[:, [2, 16, 29], 16].float().mean(dim=0)
    assert frequencies.tolist() == pytest.approx([1 / 3] * 3, abs=0.03)


def test_mixup_names_invalid_shapes():
    with pytest.raises(vl.InputError, match=r"\(2, 1, 8, 8\) and \(2, 8, 8\)"):
        vl.mix_batch(torch.zeros(2, 1, 8, 8), torch.zeros(2, 8, 8))
