import numpy as np
import pytest

from vessellib.baselines import build_top_hat, train_random_forest
from vessellib.metrics import dice
from vessellib.samples import TrainingSet


def test_top_hat_marks_nine_percent_of_the_pixels_by_default(held_out_sample):
    mask = build_top_hat().segment(held_out_sample.image).mask
    assert mask.mean() == pytest.approx(0.09, abs=0.001)
    assert dice(mask, held_out_sample.mask) > 0.5


def test_top_hat_marks_the_given_fraction(held_out_sample):
    result = build_top_hat(0.2).segment(held_out_sample.image)
    assert result.mask.mean() == pytest.approx(0.2, abs=0.001)
    assert not result.probability[:20, :20].any()  # a corner, outside the aperture


def test_random_forest_learns_from_scribbles_and_is_seeded(
    samples, scribbles, held_out_sample
):
    data = TrainingSet([samples[0].image], scribbles[:1])
    image = held_out_sample.image[80:240, 80:240]
    first, repeated, reseeded = (
        train_random_forest(data, seed).segment(image) for seed in (0, 0, 1)
    )
    assert dice(first.mask, held_out_sample.mask[80:240, 80:240]) > 0.5
    np.testing.assert_allclose(first.probability, repeated.probability, atol=1e-6)
    assert not np.allclose(first.probability, reseeded.probability)
