import math

import numpy as np
import pytest
import torch

import vessellib as vl
from vessellib.assignments import parse_assignments
from vessellib.edge_aware import stages
from vessellib.edge_aware.objectives import edge_loss, edge_objective
from vessellib.edge_aware.settings import EdgeAwareSettings
from vessellib.labels import convert_mask_to_labels
from vessellib.nn.batches import Batch, resize_labels
from vessellib.samples import TrainingOptions, TrainingSet

LABEL_NAMES = ("vessel", "background", "pseudo_vessel", "pseudo_background")
CHANNEL_NAMES = ("image", *LABEL_NAMES)
SETTING_ASSIGNMENTS = [
    *["seed=1", "er=False", "bf=False", "mix=False", "mix_both_ways=True"],
    *["balanced=False", "alpha=1", "alpha1=0.8", "alpha2=0.3", "patch=9"],
    *["windows=3,3,3,3", "sigma=0.3", "box=0.9", "zoom=1.5", "patch_size=32"],
    *["batch_size=4", "learning_rate=0.1", "optimiser=adam"],
]


def test_equations_1_and_2_match_hand_calculation():
    logits = torch.tensor([0.8, 0.4, 0.1, 0.5]).logit().reshape(1, 1, 1, 4)
    labels = [[1.0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
    batch = Batch(torch.tensor(labels).reshape(1, 4, 1, 4), LABEL_NAMES)
    balanced_loss = -(math.log(0.8) + math.log(0.4)) / 2 - math.log(0.9)
    unbalanced_loss = -(math.log(0.8) + math.log(0.4) + math.log(0.9)) / 3
    pseudo_label_term = -0.25 * math.log(0.5)

    actual = vl.balanced_cross_entropy(logits, batch.vessel, batch.background)
    assert actual == pytest.approx(balanced_loss)
    actual = edge_loss(logits, batch, 0.25)
    assert actual == pytest.approx(balanced_loss + pseudo_label_term)
    actual = edge_loss(logits, batch, 0.25, balanced=False)
    assert actual == pytest.approx(unbalanced_loss + pseudo_label_term)


@pytest.mark.parametrize(
    ("profile", "group_sizes"), [("quick", [4, 4, 4]), ("paper", [2, 2, 4])]
)
def test_equation_7_adds_three_groups(profile, group_sizes):
    settings = EdgeAwareSettings.from_profile(profile)
    batch = Batch(torch.rand(settings.batch_size, 5, 16, 16), CHANNEL_NAMES)
    batch = stages.augment_stage_two(batch, settings)
    groups = [
        Batch(pixels, CHANNEL_NAMES) for pixels in batch.pixels.split(group_sizes)
    ]
    expected = sum(edge_loss(group.image, group, 0.25) for group in groups)
    actual = edge_objective(torch.nn.Identity(), batch, settings)
    assert actual == pytest.approx(expected)


def test_stage_two_step_compiles_to_one_graph():
    settings = EdgeAwareSettings.from_profile("paper", widths=(4, 4, 4), patch_size=32)
    network = stages.build_gated_unet(settings).build_module().train()
    pixels = torch.rand(4, 5, 32, 32)
    graphs = []

    def compute_loss(batch):
        augmented = stages.augment_stage_two(batch, settings)
        return edge_objective(network, augmented, settings)

    def record_graph(graph, example_inputs):
        graphs.append(graph)
        return graph

    compiled = torch.compile(compute_loss, fullgraph=True, backend=record_graph)
    for progress in (0.1, 0.2):
        batch = Batch(pixels, CHANNEL_NAMES, torch.tensor(progress))
        torch.manual_seed(0)
        expected = compute_loss(batch)
        torch.manual_seed(0)
        torch.testing.assert_close(compiled(batch), expected)
    assert len(graphs) == 1


def test_paper_profile_trains_full_network_on_whole_images(samples, scribbles):
    assert EdgeAwareSettings.from_profile("paper").count_steps(18) == 6000 * 5
    image = samples[0].image[:, 20:300]
    scribble = scribbles[0][:, 20:300]
    batches = []

    def record_batch(network, batch):
        batches.append(batch)
        return network(batch.image[..., :32, :32]).mean()

    model = vl.train(
        [image], [scribble], profile="paper", steps=2, objective=record_batch
    )

    weight_count = sum(array.size for array in model.classifier.weights.values())
    assert 7e6 < weight_count < 9e6
    network_input = model.preprocessing(image).contrast
    assert network_input.shape == (512, 512)
    assert (network_input.mean(), network_input.std()) == pytest.approx(
        (0, 1), abs=1e-3
    )
    vessel_area = resize_labels(scribble, (512, 512))[0].sum()
    assert len(batches) == 2
    for batch in batches:  # a free rotation loses only the corners
        assert batch.image.shape == (4, 1, 512, 512)
        areas = batch.vessel.sum(dim=(1, 2, 3)).cpu()
        np.testing.assert_allclose(areas, vessel_area, rtol=0.05)


@pytest.fixture(scope="module")
def data(samples, scribbles):
    return TrainingSet([samples[0].image], scribbles[:1])


@pytest.fixture(scope="module")
def stage_one(data):
    return stages.train_stage_one(
        data, EdgeAwareSettings.from_profile("quick", steps=60)
    )


def train_two_steps(data, stage_one, **overrides):
    overrides = {"steps": 2, "alpha1": 0.6, "norm_batches": 0} | overrides
    settings = EdgeAwareSettings.from_profile("quick", **overrides)
    return stages.train_stage_two(data, settings, stage_one).classifier.weights


@pytest.fixture(scope="module")
def default_weights(data, stage_one):
    return train_two_steps(data, stage_one)


def test_stage_two_is_deterministic(data, stage_one, default_weights):
    np.testing.assert_equal(train_two_steps(data, stage_one), default_weights)


@pytest.mark.parametrize("assignment", SETTING_ASSIGNMENTS)
def test_each_setting_changes_weights(data, stage_one, default_weights, assignment):
    weights = train_two_steps(data, stage_one, **parse_assignments([assignment]))
    assert (weights["head.weight"] != default_weights["head.weight"]).any()


def test_stage_two_starts_from_random_weights(data, stage_one):
    name = "up.0.0.0.weight"
    initial_weights = train_two_steps(data, stage_one, learning_rate=0)[name]
    assert not np.allclose(
        initial_weights, stage_one.classifier.weights[name], atol=0.01
    )


def test_given_masks_replace_pseudo_labels(samples, data, stage_one):
    labels = [convert_mask_to_labels(samples[0].mask)]
    settings = EdgeAwareSettings.from_profile("quick", steps=1, norm_batches=0)
    coverages = []

    def record_coverage(network, batch):
        coverage = batch.pseudo_vessel + batch.pseudo_background
        coverages.append(coverage[batch.image != 0].mean().item())
        return network(batch.image).mean()

    masked_data = TrainingSet(data.images, data.labels, pseudo_labels=labels)
    options = TrainingOptions(objective=record_coverage)
    stages.train_stage_two(data, settings, stage_one, options)
    stages.train_stage_two(masked_data, settings, stage_one, options)
    assert coverages[0] < 0.7 < 0.85 < coverages[1]
