import numpy as np
import pytest
import torch

from vesselbook.tables.box_statistics import count_box_labels
from vessellib.edge_aware.mixup import sample_boxes


@pytest.mark.parametrize("centred", [False, True])
def test_box_statistics_match_the_library_boxes(centred):
    scribble = np.zeros((32, 48), bool)
    scribble[3, 5:25] = True
    scribble[15:30, 44] = True
    # Without scribbled pixels, sample_boxes draws the centre uniformly.
    centres = torch.from_numpy(scribble & centred).expand(4000, -1, -1)
    boxes = sample_boxes(centres, generator=torch.Generator().manual_seed(0))
    expected = (boxes.numpy() & scribble).sum(axis=(1, 2, 3))

    counts = count_box_labels([scribble, np.zeros_like(scribble)], centred)

    assert counts.mean() == pytest.approx(expected.mean(), rel=0.1)
    assert np.mean(counts == 0) == pytest.approx(np.mean(expected == 0), abs=0.04)
