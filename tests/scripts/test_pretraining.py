"""The training data and the stages of the packaged models, without any dataset."""

from dataclasses import replace

import numpy as np
import pytest

import vessellib as vl
from scripts import train_packaged_models
from scripts.pretraining import corruptions, real_data
from scripts.pretraining.stages import FUNDUS_STAGE_TWO, STAGES, DatasetSampling
from vessellib.datasets.public import ALL_DATASETS
from vessellib.samples import Sample


def build_line_source():
    """Return a 240 x 240 source with one horizontal vessel that is 3 pixels wide."""
    mask = np.zeros((240, 240), bool)
    mask[119:122] = True
    image = np.where(mask, 80, 160).astype(np.uint8)
    sample = Sample("line", image, mask, np.ones_like(mask))
    stage = replace(FUNDUS_STAGE_TWO, datasets={"drive": DatasetSampling(1, 240)})
    return real_data.build_source(sample, "drive", stage, start=None)


@pytest.mark.parametrize("side", [120, 240, 480])
def test_skeleton_cross_section_sums_to_one_at_any_scale(side):
    skeleton = build_line_source().resize_skeleton((side, side))
    assert skeleton[:, side // 2].sum() == pytest.approx(1)


def test_centre_line_weight_is_added_unless_the_polarity_is_inverted(monkeypatch):
    source = build_line_source()
    for is_inverted, expected_sum in [(False, 3 + 2), (True, 0)]:
        preprocessing = replace(source.preprocessing, bright=is_inverted)
        monkeypatch.setattr(
            real_data, "perturb_preprocessing", lambda *_, value=preprocessing: value
        )
        rng = np.random.default_rng(0)
        example = real_data.generate_real_example(FUNDUS_STAGE_TWO, source, 2, rng)
        assert example.channels["vessel"][:, 120].sum() == pytest.approx(expected_sum)


@pytest.mark.parametrize(
    "corrupt", [corruptions.corrupt_photograph, corruptions.corrupt_angiogram]
)
def test_corruption_changes_the_image_but_keeps_the_vessel_dark(corrupt):
    grey = build_line_source().grey[:200] / np.float32(255)
    for seed in range(10):
        corrupted = corrupt(grey, np.random.default_rng(seed))
        assert corrupted.shape == grey.shape
        assert corrupted.min() >= 0
        assert not np.allclose(corrupted, grey, atol=0.01)
        assert corrupted[120].mean() < corrupted[[114, 126]].mean()


def test_no_stage_trains_on_an_evaluation_dataset():
    for stages in STAGES.values():
        for stage in stages:
            assert sum(x.fraction for x in stage.datasets.values()) < 1
            for name in stage.datasets:
                assert "stare" not in name
                assert not ALL_DATASETS[name].directory.startswith("unseen/")


def test_stages_chain_and_skip_the_held_out_dataset(monkeypatch, samples):
    loaded_datasets = []

    def load_phantom(dataset, split):
        loaded_datasets.append(dataset)
        return samples[:1]

    monkeypatch.setattr(real_data, "load_dataset", load_phantom)
    overrides = {"steps": 2, "batch_size": 2, "patch_size": 32, "norm_batches": 0}
    model = train_packaged_models.train_packaged_model("fundus", "hrf", **overrides)
    assert "hrf" not in loaded_datasets
    assert model.method == "fundus"
    assert model.settings["max_field"] == 1040
    assert "fives_train" in model.settings["datasets"]
    assert "fives" in model.settings["first_stage"]["datasets"]


def test_finalised_weights_are_averaged_and_shifted():
    start = vl.load_model("synthetic")
    doubled = {name: np.array(2 * x) for name, x in start.classifier.weights.items()}
    trained = replace(start, classifier=replace(start.classifier, weights=doubled))
    stage = replace(
        FUNDUS_STAGE_TWO, start_fraction=0.25, bias_shift=-1, thresholds=(0.8, 0.4)
    )
    model = real_data.finalise_model(stage, start, trained)
    for name, shift in [("head.weight", 0), ("head.bias", -1)]:
        expected = 1.75 * start.classifier.weights[name] + shift
        np.testing.assert_allclose(model.classifier.weights[name], expected, atol=1e-6)
    assert model.thresholds == stage.thresholds
