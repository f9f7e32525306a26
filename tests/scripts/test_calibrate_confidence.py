import pandas as pd

import vessellib as vl
from scripts import calibrate_confidence
from scripts.calibrate_confidence import fit_min_confidence, flag_held_out_datasets
from vesselbook import RESULTS_DIRECTORY
from vessellib.inference.quality_control import get_min_confidence


def build_cases(dataset, confidences, dice=0.8, is_tree=1):
    columns = {"dataset": dataset, "dice": dice, "is_tree": is_tree}
    return pd.DataFrame(columns | {"confidence": confidences})


def test_limit_flags_one_of_25_successes_and_ignores_other_masks():
    successes = build_cases("a", [0.305, 0.605] + [0.9] * 23)
    others = build_cases("a", [0.1] * 10, dice=0.6)
    assert fit_min_confidence(pd.concat([successes, others])) == 0.6


def test_fragmented_success_counts_as_a_false_alarm():
    trees = build_cases("a", [0.605] + [0.9] * 23)
    fragmented = build_cases("a", [0.95], is_tree=0)
    assert fit_min_confidence(pd.concat([trees, fragmented])) == 0.6


def test_dataset_does_not_affect_its_own_limit():
    cases = [build_cases("low", [0.505] * 2), build_cases("high", [0.805] * 2)]
    flagged = flag_held_out_datasets(pd.concat(cases, ignore_index=True))
    assert flagged["limit"].tolist() == [0.8, 0.8, 0.5, 0.5]
    assert flagged["is_flagged"].tolist() == [1, 1, 0, 0]


def test_case_holds_the_dice_and_confidence_of_its_mask(monkeypatch):
    monkeypatch.setitem(calibrate_confidence.MODELS_BY_DATASET, "phantom", ["fundus"])
    monkeypatch.setattr(calibrate_confidence, "MAX_IMAGE_COUNT", 1)
    [row] = calibrate_confidence.score_dataset("phantom")
    sample = vl.load_dataset("phantom", "training")[0]
    result = vl.load_model("fundus").segment(sample.image)
    overlap = (result.mask & sample.mask).sum()
    expected_dice = 2 * overlap / (result.mask.sum() + sample.mask.sum())
    assert row["dice"] == round(expected_dice, 4)
    assert row["confidence"] == round(result.confidence, 4)


def test_limits_are_those_of_the_recorded_cases():
    cases = pd.read_csv(RESULTS_DIRECTORY / "quality_control.csv")
    is_fundus = cases["model"] == "fundus"
    assert fit_min_confidence(cases[is_fundus]) == get_min_confidence("fundus")
    assert fit_min_confidence(cases[~is_fundus]) == get_min_confidence("angiogram")
