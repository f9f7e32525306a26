import numpy as np
import pytest
from scipy.stats import bootstrap

import vessellib as vl


def test_interval_matches_scipy_for_one_seed():
    rng = np.random.default_rng(0)
    difficulty = rng.normal(70, 10, 60)
    scores = difficulty + rng.normal(1, 2, 60)
    expected = bootstrap([scores - difficulty], np.mean, method="percentile", rng=rng)
    actual = vl.bootstrap_difference(scores, difficulty)
    assert actual.mean == pytest.approx(np.mean(scores - difficulty))
    interval = (actual.low, actual.high)
    assert interval == pytest.approx(expected.confidence_interval, abs=0.04)


def test_interval_covers_variation_between_seeds():
    scores = np.outer([-1, 1, 2], np.ones(20))
    assert vl.bootstrap_difference(scores, np.zeros_like(scores)).low < 0


def test_unpaired_scores_are_refused():
    with pytest.raises(vl.InputError, match=r"\(3, 4\) and \(4,\)"):
        vl.bootstrap_difference(np.ones((3, 4)), np.ones(4))
