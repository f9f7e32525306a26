import numpy as np
import pytest
import torch

import vessellib as vl
from vessellib.nn.losses import dense_loss

LOSSES = [vl.partial_cross_entropy, vl.balanced_cross_entropy, dense_loss]


def test_dense_and_partial_loss_match_weighted_torch_loss():
    logits = torch.randn(1, 1, 9, 9)
    target, weight = torch.rand(2, 1, 1, 9, 9)
    labels = (target * weight, (1 - target) * weight)
    total = torch.nn.BCEWithLogitsLoss(weight, reduction="sum")(logits, target)
    torch.testing.assert_close(dense_loss(logits, *labels), total / (weight.sum() + 1))
    actual = vl.partial_cross_entropy(logits, *labels)
    torch.testing.assert_close(actual, total / weight.sum())


def test_soft_dice_term_matches_hand_calculation():
    logits = torch.tensor([0.8, 0.4]).logit()
    labels = (torch.tensor([1.0, 0]), torch.tensor([0.0, 1]))
    dice_term = dense_loss(logits, *labels, dice=2) - dense_loss(logits, *labels)
    assert dice_term == pytest.approx(2 * (1 - 2 * 0.8 / (1.2 + 1 + 1)))


@pytest.mark.parametrize("loss", LOSSES)
def test_labels_are_not_broadcast(loss):
    labels = torch.ones(4, 8, 8)
    with pytest.raises(vl.InputError, match=r"vessel has shape \(4, 8, 8\)"):
        loss(torch.zeros(4, 1, 8, 8), labels, labels)


@pytest.mark.parametrize("loss", LOSSES)
def test_arrays_are_refused(loss):
    logits = torch.zeros(1, 1, 8, 8)
    with pytest.raises(vl.InputError, match="background must be a Tensor, not ndarray"):
        loss(logits, logits, np.zeros((1, 1, 8, 8)))


@pytest.mark.parametrize("loss", LOSSES)
def test_loss_without_labels_is_zero(loss):
    unlabelled = torch.zeros(1, 1, 8, 8)
    assert loss(torch.randn(1, 1, 8, 8), unlabelled, unlabelled) == 0
