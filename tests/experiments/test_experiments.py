import json

import numpy as np
import pytest

import vessellib as vl
from vesselbook import RESULTS_DIRECTORY
from vesselbook.experiments import cache, records
from vesselbook.experiments.catalogue import TABLES
from vesselbook.experiments.run import Run
from vesselbook.experiments.scoring import measure_reliable_coverage, score_samples
from vesselbook.experiments.selection import choose_runs
from vesselbook.experiments.training import get_settings, train_model
from vessellib.registry import COMPARATORS, METHODS


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VESSELLIB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_cache_key_covers_description_and_source(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "LIBRARY_DIRECTORY", tmp_path)
    computed = []
    for description, source in [("a", "1"), ("a", "1"), ("b", "1"), ("a", "2")]:
        (tmp_path / "module.py").write_text(source)
        cache.load_or_compute_arrays(description, lambda: computed.append(1) or [])
    assert len(computed) == 3


def test_resumed_training_has_no_duration(hysteresis_model):
    def train_until_interrupted(checkpoint_directory):
        checkpoint_directory.mkdir()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.load_or_train_model("resumed", train_until_interrupted)
    resumed = cache.load_or_train_model("resumed", lambda _: hysteresis_model)
    uninterrupted = cache.load_or_train_model("whole", lambda _: hysteresis_model, 5)
    assert np.isnan(resumed.settings["seconds"])
    assert uninterrupted.settings["seconds"] >= 5


def test_rows_share_stage_one_unless_its_settings_differ(empty_cache):
    run = Run(profile="quick", pairs=2).with_overrides(steps=2, norm_batches=0)
    model_counts = []
    for overrides in [{"recipe": "baseline"}, {"recipe": "S2"}, {"steps": 3}]:
        train_model(run, **overrides)
        model_counts.append(len(list(empty_cache.glob("*.safetensors"))))
    assert model_counts == [1, 2, 4]


def test_overrides_reach_each_row_that_has_the_setting():
    runs = choose_runs(["guo"], ["drive"], "paper", {"steps": 900, "alpha": 1.0})
    settings = {run.recipe: get_settings(run) for run in runs}
    assert settings.pop("longer").count_steps(18) == 1800
    assert {other.count_steps(18) for other in settings.values()} == {900}
    assert settings["S2"].alpha == 1
    assert settings["baseline"].whole_images
    assert not {run.name for run in runs} & records.read_runs().keys()
    with pytest.raises(vl.InputError, match="unknown setting 'step'.*steps"):
        choose_runs(["guo"], overrides={"step": 9})


class FixedModel:
    """Predicts 0.999 on half of a sample's vessel pixels, and 0.7 on further ones."""

    def __init__(self, sample, extra_pixels):
        self.settings = {"validation_threshold": 0.8}
        probability = np.where(extra_pixels, 0.7, 0).astype(np.float32)
        values = np.resize([0.999, 0.9], sample.mask.sum())
        probability[sample.mask] = values
        self.result = vl.Segmentation(probability >= 0.5, probability, sample.fov)

    def segment(self, image):
        return self.result


def test_each_row_is_scored_at_both_thresholds(held_out_sample):
    extra_pixels = np.roll(held_out_sample.mask, 2, axis=0) & held_out_sample.fov
    model = FixedModel(held_out_sample, extra_pixels)
    [row] = score_samples(model, [held_out_sample])
    area_ratio = (
        extra_pixels | held_out_sample.mask
    ).sum() / held_out_sample.mask.sum()
    assert row["dice"] == pytest.approx(2 / (1 + area_ratio))
    assert row["paper_dice_at_0.5"] == pytest.approx(row["paper_dice"])
    assert row["tuned_dice"] == row["paper_dice_at_0.8"] == pytest.approx(1, abs=0.005)
    assert measure_reliable_coverage(model, [held_out_sample]) == pytest.approx(
        0.5, abs=0.001
    )


def test_every_listed_run_is_recorded_with_its_provenance():
    listed = {run.name: run for runs in TABLES.values() for run in runs}
    assert listed.keys() == records.read_runs().keys()
    for name, row in records.read_runs().items():
        scores = records.read_image_scores(listed[name])
        assert scores["dice"].mean() == pytest.approx(float(row["dice"]), abs=1e-4)
        assert int(row["commit"], 16)
        assert all(row[column] for column in ("source", "hardware", "versions"))


@pytest.mark.parametrize("name", COMPARATORS)
def test_default_weight_is_best_of_search_that_went_past_it(name):
    runs = [run for run in TABLES["comparators"] if (run.recipe, run.seed) == (name, 0)]
    searches = [records.get_recorded_settings(run)["tried"] for run in runs]
    shared_weights = set.intersection(*map(set, searches))
    best = max(shared_weights, key=lambda weight: sum(x[weight] for x in searches))
    assert METHODS[name].settings_class.from_profile().weight == float(best)
    for search in searches:
        assert float(max(search, key=search.get)) < max(map(float, search))


def test_gpu_runs_have_paper_size():
    rows = records.read_runs(RESULTS_DIRECTORY / "gpu")
    assert rows
    for row in rows.values():
        settings = json.loads(row["settings"])
        assert (settings["patch_size"], settings["widths"][-1]) == (512, 512)
        assert "NVIDIA" in row["hardware"]
        assert int(row["commit"], 16)
