from itertools import product

import numpy as np
import pytest
import torch
from scipy.ndimage import correlate
from torch.nn import functional

import vessellib as vl
from vessellib.comparators import cyclemix, dbdm, gated_crf, puzzle, saliency, training
from vessellib.comparators.intensity import scale_intensity
from vessellib.comparators.saliency_net import SaliencyNet, detect_canny_edges
from vessellib.metrics import dice
from vessellib.nn.batches import Batch
from vessellib.nn.losses import partial_cross_entropy
from vessellib.nn.network import Network
from vessellib.nn.unet import UNet
from vessellib.registry import get_method

OBJECTIVES = {
    "gated-crf": (gated_crf.gated_crf_objective, UNet),
    "saliency": (saliency.saliency_objective, SaliencyNet),
    "cyclemix": (cyclemix.cyclemix_objective, UNet),
    "dbdm": (dbdm.dbdm_objective, dbdm.TwoDecoders),
}


def make_random_tensor(*shape):
    return torch.tensor(np.random.default_rng(0).random(shape))


def make_random_batch():
    names = ("image", "vessel", "background", "edges", "gate")
    return Batch(make_random_tensor(2, len(names), 32, 32).float(), names)


def build_network(module_class):
    return Network(module_class, {"widths": (4, 4, 4, 4, 4)}).build_module().train()


def test_scale_intensity_maps_four_spreads_to_the_unit_interval():
    normalised = torch.tensor([-9.0, -4, 0, 2, 4, 9])
    assert scale_intensity(normalised).tolist() == [0, 0, 0.5, 0.75, 1, 1]


def test_crf_loss_and_its_gradient_match_the_double_sum():
    probability, image, gate = make_random_tensor(3, 7, 9)
    probability.requires_grad_()
    image = 0.3 * image
    gate = (gate > 0.3).double()
    total = 0
    for i, j in product(np.ndindex(7, 9), repeat=2):
        offset = np.subtract(i, j)
        if 0 < np.abs(offset).max() <= 5:
            exponent = (offset @ offset) / 72 + (image[i] - image[j]) ** 2 / 0.02
            disagreement = probability[i] * (1 - probability[j])
            disagreement = disagreement + probability[j] * (1 - probability[i])
            total += gate[j] * torch.exp(-exponent) * disagreement
    expected = total / gate.sum()

    loss = gated_crf.crf_loss(probability, image, gate)

    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(
        torch.autograd.grad(loss, probability),
        torch.autograd.grad(expected, probability),
    )


def test_gated_crf_objective_adds_the_weighted_loss_on_scaled_intensities():
    batch = make_random_batch()
    logits = batch.image  # the network is the identity
    expected = partial_cross_entropy(logits, batch.vessel, batch.background)
    image = 0.5 + batch.image / 8
    expected += 0.3 * gated_crf.crf_loss(logits.sigmoid(), image, batch.gate)
    loss = gated_crf.gated_crf_objective(torch.nn.Identity(), batch, 0.3)
    torch.testing.assert_close(loss, expected)


def test_structure_loss_matches_scipy():
    probability, image = make_random_tensor(2, 1, 1, 9, 8)
    image = image / 9
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    laplacian = 9 * np.pad([[1]], 1) - 1

    def compute_term(kernel):
        derivative = correlate(probability[0, 0], kernel, mode="constant")
        image_derivative = correlate(image[0, 0], kernel, mode="constant")
        weighted = derivative * np.exp(-10 * np.abs(image_derivative))
        return np.sqrt(weighted**2 + 1e-6).mean()

    first_order = compute_term(sobel) + compute_term(sobel.T)
    expected = 10 * first_order + compute_term(laplacian)
    assert saliency.structure_loss(probability, image) == pytest.approx(expected)


def test_both_edge_detectors_respond_only_at_a_step():
    image = np.zeros((32, 32), np.float32)
    image[:, 16:] = 2
    soft_edges = saliency.compute_soft_edges(image)
    assert (soft_edges[:, 15:17] > 0.99).all()
    assert soft_edges[:, :10].max() < 0.01
    canny_edges = detect_canny_edges(torch.tensor(image)[None, None])[0, 0]
    assert (canny_edges[:, 15:17].sum(dim=1) == 1).all()
    assert canny_edges.sum() == 32


def test_saliency_objective_supervises_all_three_outputs():
    network = build_network(SaliencyNet)
    batch = make_random_batch()
    edge_logits, coarse_logits, refined_logits = network.compute_all_logits(batch.image)
    expected = functional.binary_cross_entropy(edge_logits.sigmoid(), batch.edges)
    for logits in (coarse_logits, refined_logits):
        expected += partial_cross_entropy(logits, batch.vessel, batch.background)
        image = 0.5 + batch.image / 8
        expected += 0.3 * saliency.structure_loss(logits.sigmoid(), image)
    loss = saliency.saliency_objective(network, batch, 0.3)
    torch.testing.assert_close(loss, expected)
    assert torch.equal(network(batch.image), refined_logits)


def test_dbdm_loss_matches_a_calculation_by_hand():
    main_logits = torch.tensor([[[[0.9, 0.2]]]]).logit()
    auxiliary_logits = torch.tensor([[[[0.1, 0.6]]]]).logit()
    labels = torch.tensor([[[[1.0, 0]], [[0, 0]]]])
    batch = Batch(labels, ("vessel", "background"))
    # With beta = 0.8 the mixture is (0.74, 0.28), so the pseudo-label is (1, 0).
    dice_sum = 1.8 / 1.85 + 1.6 / 1.65 + 0.2 / 1.37 + 0.8 / 1.97
    expected = -np.log(0.9 * 0.1) / 2 + 0.5 * (1 - dice_sum / 4)
    loss = dbdm.mixed_loss(main_logits, auxiliary_logits, batch, beta=0.8, weight=0.5)
    assert loss == pytest.approx(expected, abs=1e-4)


def test_dbdm_draws_a_new_beta_at_every_step(monkeypatch):
    monkeypatch.setattr(dbdm, "mixed_loss", lambda *arguments: arguments[3])
    network = build_network(dbdm.TwoDecoders)
    betas = {dbdm.dbdm_objective(network, make_random_batch(), 1) for _ in range(3)}
    assert len(betas) == 3
    assert all(0 <= beta < 1 for beta in betas)


def test_only_the_auxiliary_decoder_has_dropout():
    network = build_network(dbdm.TwoDecoders)
    images = make_random_batch().image
    torch.manual_seed(0)
    main_logits, auxiliary_logits = network.compute_both_logits(images)
    _, repeated_auxiliary_logits = network.compute_both_logits(images)
    assert torch.equal(main_logits, network(images))
    assert not torch.equal(auxiliary_logits, repeated_auxiliary_logits)


def compute_mask_energy(mask, block_saliency, images, fraction):
    """Return the Puzzle Mix energy of a 3 x 3 `mask` whose blocks are 2 x 2 pixels."""
    energy = np.where(mask, block_saliency[1], block_saliency[0]).sum()
    energy -= 0.2 / 9 * np.log(np.where(mask, fraction, 1 - fraction)).sum()
    for labels, pixels in ((mask, images), (mask.T, images.mT)):
        for row, column in np.ndindex(2, 3):
            upper, lower = labels[row : row + 2, column]
            columns = slice(2 * column, 2 * column + 2)
            above = pixels[1 - upper, 2 * row + 1, columns]
            below = pixels[1 - lower, 2 * row + 2, columns]
            step = np.abs(above - below).mean()
            energy += 1.2 / (16 * 3) * ((upper != lower) + 0.5 * step)
    return energy


@pytest.mark.parametrize("seed", range(4))
def test_block_masks_match_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    pair_count = 3
    fraction = 0.3 + seed / 8
    saliencies = rng.dirichlet(np.full(9, 5), (2, pair_count)).reshape(2, -1, 3, 3)
    images = rng.integers(2, size=(2, pair_count, 6, 6)) * rng.random((2, 1, 6, 6))
    candidates = np.reshape(list(product((0, 1), repeat=9)), (-1, 3, 3))

    masks = puzzle.optimise_block_mask(saliencies, images, fraction)

    for index, mask in enumerate(masks):
        problem = (saliencies[:, index], images[:, index], fraction)
        minimum = min(compute_mask_energy(other, *problem) for other in candidates)
        energy = compute_mask_energy(mask.astype(int), *problem)
        assert energy == pytest.approx(minimum, abs=1e-5)


def test_pair_energies_match_a_calculation_by_hand():
    first_image = [[0.0, 0.0], [0.2, 0.2]]
    second_image = [[0.5, 0.5], [0.9, 0.9]]
    energies = puzzle.compute_pair_energies(
        np.array([[first_image], [second_image]]), 2
    )
    expected = 1.2 / 32 * np.array([[0.2, 1.15], [1.45, 0.1]])
    np.testing.assert_allclose(energies[..., 0], expected)


def test_mixing_mask_preserves_the_half_with_the_gradient():
    gradient = torch.zeros(2, 1, 64, 64)
    gradient[0, :, :32] = -1
    gradient[1, :, 32:] = 1
    torch.manual_seed(0)
    images = torch.zeros_like(gradient)
    masks = [cyclemix.sample_mixing_mask(images, gradient) for _ in range(9)]
    assert torch.equal(torch.stack(masks).median(dim=0).values, gradient.abs())


def test_mix_with_previous_takes_the_previous_patch_where_the_mask_is_zero():
    patches = torch.tensor([[1, 1], [2, 2], [3, 3]])
    mixed = cyclemix.mix_with_previous(patches, torch.tensor([1, 0]))
    assert mixed.tolist() == [[1, 3], [2, 1], [3, 2]]


def test_cosine_similarity_matches_torch():
    p, q = make_random_tensor(2, 50)
    expected = functional.cosine_similarity(
        torch.stack([p, 1 - p]), torch.stack([q, 1 - q]), dim=0
    )
    torch.testing.assert_close(cyclemix.cosine_similarity(p, q), expected)


def test_rotation_by_a_right_angle_matches_rot90():
    images = make_random_batch().image
    rotated = cyclemix.rotate_batch(images, np.pi / 2)
    torch.testing.assert_close(rotated, images.rot90(1, (2, 3)))


def test_predict_rotated_restores_the_orientation():
    ramp = torch.arange(32.0).expand(1, 1, 32, 32)
    torch.manual_seed(2)
    logits, inside = cyclemix.predict_rotated(torch.nn.Identity(), ramp)
    assert 0.8 < inside.mean() < 1
    assert (logits - ramp)[..., 6:-6, 6:-6].abs().max() <= 1


def test_largest_component_is_four_connected():
    probability = torch.tensor([[[[0.9, 0, 0], [0.4, 0.9, 0.6]]]])
    component = cyclemix.find_largest_component(probability)
    assert component.tolist() == [[[[0, 0, 0], [0, 1, 1]]]]
    assert not cyclemix.find_largest_component(0 * probability).any()


def test_occlusion_is_an_eighth_of_the_patch_wide():
    torch.manual_seed(0)
    visible = cyclemix.sample_occlusion_mask(torch.ones(50, 1, 64, 64))
    occluded_areas = (1 - visible).sum(dim=(1, 2, 3))
    assert occluded_areas.max() == 8 * 8
    assert occluded_areas.min() >= 4 * 4  # centred on a corner


def test_cyclemix_objective_matches_a_calculation_by_hand(monkeypatch):
    # Two patches of two pixels. The second pixel comes from the other patch, and is
    # occluded in the second mixture. The rotation loses the first mixture's first.
    mask = torch.tensor([1.0, 0]).expand(2, 1, 1, 2)
    visible = torch.tensor([[1.0, 1], [1, 0]]).reshape(2, 1, 1, 2)
    monkeypatch.setattr(cyclemix, "sample_mixing_mask", lambda *_: mask)
    monkeypatch.setattr(cyclemix, "sample_occlusion_mask", lambda _: visible)

    def predict_unrotated(network, images):
        assert images[1, 0, 0, 1] == 0
        return network(images), visible.flip(0, 3)

    monkeypatch.setattr(cyclemix, "predict_rotated", predict_unrotated)
    logits = torch.tensor([[0.8, 0.2], [0.2, 0.8]]).logit()
    vessel = torch.tensor([[0.0, 1], [0, 1]])
    pixels = torch.stack([logits, vessel, 0 * vessel], dim=1)[:, :, None]
    batch = Batch(pixels, ("image", "vessel", "background"))

    loss = cyclemix.cyclemix_objective(torch.nn.Identity(), batch, weight=0.5)

    scribble_loss = -np.log(0.2 * 0.8) / 4 - np.log(0.8) / 4
    global_loss = 1 - 2 / 4
    local_loss = 1 - 0.8 / np.hypot(0.8, 0.2)
    expected = scribble_loss + 0.5 * (global_loss + local_loss)
    assert loss.item() == pytest.approx(expected)


@pytest.mark.parametrize("method", OBJECTIVES)
@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_every_parameter_receives_a_finite_gradient(method, has_bfloat16):
    objective, module_class = OBJECTIVES[method]
    network = build_network(module_class)
    torch.manual_seed(0)
    with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
        loss = objective(network, make_random_batch(), 0.3)
    loss.backward()
    assert loss.dtype == torch.float32
    for name, parameter in network.named_parameters():
        assert parameter.grad.isfinite().all(), name
        assert parameter.grad.any(), name


@pytest.mark.parametrize(("progress", "expected"), [(0, 0), (0.125, 1), (0.9, 2)])
def test_weight_ramps_up_over_the_first_quarter(progress, expected):
    objective = training.ramp_up_weight(lambda network, batch, weight: weight, 2)
    assert objective(None, Batch(None, (), progress)) == expected


@pytest.mark.parametrize("method", OBJECTIVES)
def test_comparators_are_never_compiled(method):
    settings_class = get_method(method).settings_class
    assert not settings_class.from_profile("paper").compile
    with pytest.raises(vl.InputError, match="compile=True"):
        settings_class.from_profile("paper", compile=True)


@pytest.mark.parametrize("method", OBJECTIVES)
def test_weight_setting_applies_from_the_second_step(samples, scribbles, method):
    losses = []
    for weight in (0, 1):
        model = vl.train(
            [samples[0].image],
            scribbles[:1],
            method=method,
            profile="quick",
            steps=2,
            norm_batches=0,
            weight=weight,
        )
        losses.append(model.settings["losses"])
    unweighted, weighted = losses
    assert weighted[0] == unweighted[0]
    assert weighted[1] > unweighted[1]


@pytest.mark.parametrize("method", OBJECTIVES)
def test_training_improves_on_the_initial_weights_and_survives_saving(
    tmp_path, samples, scribbles, held_out_sample, method
):
    images = [sample.image for sample in samples]
    initial = vl.train(images, scribbles, method=method, profile="quick", steps=1)
    trained = vl.train(images, scribbles, method=method, profile="quick", steps=80)
    trained.save(tmp_path / "model")
    mask = vl.load_model(tmp_path / "model").segment(held_out_sample.image).mask

    assert np.array_equal(mask, trained.segment(held_out_sample.image).mask)
    initial_dice = dice(
        initial.segment(held_out_sample.image).mask, held_out_sample.mask
    )
    assert dice(mask, held_out_sample.mask) > max(0.3, initial_dice + 0.1)
