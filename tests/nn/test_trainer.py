import numpy as np
import pytest
import torch

from vessellib import InputError
from vessellib.edge_aware.settings import UNetSettings
from vessellib.nn import trainer
from vessellib.nn.batches import Batch
from vessellib.nn.compilation import CompiledObjective


def sum_outputs(network, batch):
    return network(batch.image).sum()


def make_batch(value):
    return Batch(torch.full((2, 2, 1, 1), float(value)), ("image", "vessel"))


def fit_constants(network, values, scorer=None, after_step=(), **overrides):
    """Train on 18 images' worth of batches, each filled with one of `values`."""
    defaults = {"steps": 20, "norm_batches": 0, "optimiser": "adam"}
    settings = UNetSettings.from_profile(**defaults | overrides)
    state = trainer.create_state(network, settings, 18, np.random.default_rng(0))
    batches = map(make_batch, values)
    interval = trainer.get_validation_interval(settings, 18, scorer is not None)
    callbacks = trainer.list_callbacks(settings, batches, scorer, interval)
    trainer.fit(state, sum_outputs, batches, [*callbacks, *after_step])
    return state


def test_validation_selects_best_weights_and_records_curve():
    biases = []

    def prefer_second_call(network):
        biases.append(network.bias.item())
        return 9 - abs(len(biases) - 2)

    state = fit_constants(torch.nn.Linear(1, 1), [1] * 20, prefer_second_call)
    assert len(set(biases)) == 4
    assert state.best_weights["bias"].item() == biases[1]
    assert state.validation_scores == [(2, 8), (8, 9), (14, 8), (20, 7)]


def test_paper_profile_validates_after_every_epoch():
    state = fit_constants(torch.nn.Linear(1, 1), [1] * 20, lambda _: 0, profile="paper")
    assert [step for step, _ in state.validation_scores] == [5, 10, 15, 20]


def record_learning_rates(**overrides):
    """Return the rate of steps 1 to 39, counted from 0."""
    rates = []

    def record_rate(state):
        rates.append(state.optimiser.param_groups[0]["lr"])

    network = torch.nn.Linear(1, 1)
    fit_constants(network, [1] * 40, None, [record_rate], steps=40, **overrides)
    return rates[:-1]


def test_paper_profile_decays_polynomially_by_epoch():
    expected = [0.001 * (1 - step // 5 / 8) ** 0.9 for step in range(1, 40)]
    assert record_learning_rates(profile="paper") == pytest.approx(expected)


def test_annealing_warms_up_then_decays_linearly():
    rates = record_learning_rates(learning_rate=0.1)
    assert rates == pytest.approx([0.1 * (1 - step / 40) for step in range(1, 40)])
    settings = UNetSettings.from_profile(steps=40, learning_rate=0.1, optimiser="adam")
    state = trainer.create_state(torch.nn.Linear(1, 1), settings, 18, None)
    assert state.optimiser.param_groups[0]["lr"] == pytest.approx(0.05)


def test_paper_profile_has_weight_decay():
    network = torch.nn.Linear(1, 1)
    torch.nn.init.ones_(network.weight)
    fit_constants(network, [0] * 20, profile="paper")  # no gradient reaches the weight
    assert network.weight.item() < 0.995


def test_batch_norm_is_estimated_as_plain_mean_of_batches():
    network = torch.nn.BatchNorm2d(1)
    fit_constants(network, [50] * 20 + list(range(11)), norm_batches=11)
    assert network.running_mean.item() == pytest.approx(5)


def test_nan_loss_raises():
    with pytest.raises(InputError, match="the loss is nan"):
        fit_constants(torch.nn.Linear(1, 1), [np.nan] * 20)


def test_failed_compilation_falls_back_to_uncompiled_objective(monkeypatch, capsys):
    real_compile = torch.compile

    def fail_in_backend(graph, example_inputs):
        raise RuntimeError("no compiler")

    monkeypatch.setattr(
        torch,
        "compile",
        lambda function, **_: real_compile(function, backend=fail_in_backend),
    )
    objective = CompiledObjective(sum_outputs)
    losses = [objective(torch.nn.Identity(), make_batch(value)) for value in (1, 2)]
    assert losses == [2, 4]
    assert capsys.readouterr().err.count("training uncompiled") == 1
