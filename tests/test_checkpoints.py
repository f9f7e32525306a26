from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import vessellib as vl
from vessellib import checkpoints


@pytest.fixture
def saved_steps(monkeypatch):
    """The steps at which a state is saved. The seventh save interrupts the training."""
    steps = []
    save = checkpoints.CheckpointDirectory.save

    def save_and_interrupt(self, name, tensors, values):
        save(self, name, tensors, values)
        steps.append(values["step"])
        if len(steps) == 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "SAVE_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(checkpoints.CheckpointDirectory, "save", save_and_interrupt)
    return steps


@pytest.mark.parametrize(
    ("settings", "expected_steps"),
    [
        ({"method": "tube-fit", "steps": 9}, [*range(1, 10)]),
        ({"method": "dbdm", "steps": 9, "optimiser": "adam"}, [*range(1, 10)]),
        ({"method": "edge-aware", "steps": 5}, [*range(1, 6), *range(1, 6)]),
    ],
)
def test_interrupted_training_resumes_to_identical_weights(
    tmp_path, samples, scribbles, saved_steps, settings, expected_steps
):
    validation = ([samples[1].image], [samples[1].mask])
    train = partial(vl.train, [samples[0].image], scribbles[:1], profile="quick")
    train = partial(train, validation=validation, norm_batches=2, **settings)
    expected = train()

    with pytest.raises(KeyboardInterrupt):
        train(checkpoint_directory=tmp_path)
    resumed = train(checkpoint_directory=tmp_path)

    assert saved_steps == expected_steps
    np.testing.assert_equal(resumed.classifier.weights, expected.classifier.weights)
    assert resumed.settings == expected.settings
    assert not list(tmp_path.iterdir())


def test_training_on_other_scribbles_ignores_checkpoint(
    tmp_path, samples, scribbles, saved_steps
):
    train = partial(vl.train, method="baseline", profile="quick", steps=8)
    with suppress(KeyboardInterrupt):
        train([samples[0].image], scribbles[:1], checkpoint_directory=tmp_path)
    train([samples[1].image], scribbles[1:2], checkpoint_directory=tmp_path)
    assert saved_steps == [*range(1, 8), *range(1, 9)]
