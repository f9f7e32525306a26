"""The simulated user of scripts/simulate_corrections.py."""

import numpy as np

import vessellib as vl
from scripts import simulate_corrections
from scripts.simulate_corrections import score_dataset
from vesselbook.experiments.corrections import (
    Correction,
    draw_next_stroke,
    remove_largest_errors,
)


def test_strokes_follow_errors_in_order_of_area():
    truth = np.zeros((60, 60), bool)
    truth[10:13, 5:55] = True
    mask = np.zeros_like(truth)
    mask[40:45, 5:55] = True
    first = draw_next_stroke(Correction(np.zeros((60, 60), np.uint8), mask), truth)
    assert np.flatnonzero(first[:, 30]).tolist() == [42]
    second = draw_next_stroke(Correction(first, mask), truth)
    assert second[[11, 42], 30].tolist() == [255, 128]
    assert np.array_equal(draw_next_stroke(Correction(second, truth), truth), second)


def test_exact_correction_takes_largest_errors_of_either_kind():
    truth = np.array([[1, 1, 1, 0, 0, 0, 0, 1]], bool)
    mask = np.array([[0, 0, 0, 0, 1, 1, 0, 0]], bool)
    assert remove_largest_errors(mask, truth, 2).tolist() == [[1, 1, 1, 0, 0, 0, 0, 0]]


def test_rules_gain_more_than_stroke_pixels_alone(monkeypatch):
    monkeypatch.setattr(simulate_corrections, "RETRAINING_STROKE_COUNTS", ())
    samples = [vl.phantom("angiogram", seed) for seed in range(2)]
    first, *_, last = score_dataset(samples, vl.load_model("fundus"))
    assert first["dice"] < last["stroke_pixels_only_dice"] < last["dice"]
