import numpy as np
import pytest
from PIL import Image

import vesselbook as vb
from vessellib import InputError


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VESSELLIB_CACHE", str(tmp_path / "cache"))


def test_directory_with_masks_is_scored(working_directory):
    run = vb.Run(str(working_directory), "hysteresis")
    table = vb.score_models({"": vb.train_model(run)}, vb.load_samples(run, "test"))
    assert table["Dice"].iloc[0] > 60


def test_directory_with_only_scribbles_trains_without_scores(
    working_directory, samples, scribbles
):
    (working_directory / "flat").mkdir()
    Image.fromarray(samples[0].image).save("flat/eye.png")
    with pytest.raises(InputError, match="neither scribbles nor masks"):
        vb.load_samples(vb.Run("flat"), "test")
    Image.fromarray(scribbles[0]).save("flat/eye_scribble.png")
    run = vb.Run("flat", "hysteresis")
    np.testing.assert_array_equal(vb.load_scribbles(run), scribbles[:1])
    table = vb.score_models({"": vb.train_model(run)}, vb.load_samples(run, "test"))
    assert table.empty
    assert "all trained on" in vb.describe_run(run)
