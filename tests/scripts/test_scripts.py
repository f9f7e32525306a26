"""The parts of the pretraining and fitting scripts that need no dataset."""

import numpy as np

from scripts.pretraining.real_data import build_source, train_stage
from scripts.pretraining.stages import FUNDUS_STAGE_ONE
from scripts.pretraining.synthetic_data import train_synthetic_model
from vessellib.metrics import dice
from vessellib.supervised.settings import FullSettings


def test_both_pretraining_stages_learn(samples, held_out_sample):
    settings = FullSettings.from_profile(
        "quick", steps=40, batch_size=4, frozen_norm=False
    )
    synthetic = train_synthetic_model(settings)
    losses = synthetic.settings["losses"]
    assert np.mean(losses[-10:]) < 0.7 * losses[0]

    stage = FUNDUS_STAGE_ONE
    sources = [build_source(sample, "drive", stage, synthetic) for sample in samples]
    fundus = train_stage(stage, synthetic, {"drive": sources}, settings)
    scores = [
        dice(model.segment(held_out_sample.image, field=320).mask, held_out_sample.mask)
        for model in (synthetic, fundus)
    ]
    assert scores[1] > max(scores[0], 0.3)
