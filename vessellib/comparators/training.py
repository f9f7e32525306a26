"""The four comparators, each an objective that is trained just as stage I is."""

from collections.abc import Callable

import numpy as np
from torch import Tensor, nn

from vessellib.comparators.cyclemix import cyclemix_objective
from vessellib.comparators.dbdm import TwoDecoders, dbdm_objective
from vessellib.comparators.gated_crf import gated_crf_objective
from vessellib.comparators.saliency import compute_soft_edges, saliency_objective
from vessellib.comparators.saliency_net import SaliencyNet
from vessellib.comparators.settings import ComparatorSettings
from vessellib.edge_aware.stages import train_unet
from vessellib.nn.batches import Batch
from vessellib.nn.network import Network
from vessellib.nn.trainer import Objective
from vessellib.nn.unet import UNet
from vessellib.predictor import Predictor
from vessellib.samples import TrainingOptions, TrainingSet

RAMP_UP_FRACTION = 0.25  # of the steps; tuned by hand on validation images


def train_gated_crf(
    data: TrainingSet, settings: ComparatorSettings, options: TrainingOptions
) -> Predictor:
    """Train a U-Net with the gated CRF loss of Obukhov et al. (2019)."""
    network = Network(UNet, {"widths": settings.widths})
    objective = ramp_up_weight(gated_crf_objective, settings.weight)
    channels = {"gate": np.ones_like}
    return train_unet(
        "gated-crf", network, objective, data, settings, options, channels
    )


def train_saliency(
    data: TrainingSet, settings: ComparatorSettings, options: TrainingOptions
) -> Predictor:
    """Train the network of Zhang et al. (2020) with its structure-aware loss."""
    network = Network(SaliencyNet, {"widths": settings.widths})
    objective = ramp_up_weight(saliency_objective, settings.weight)
    channels = {"edges": compute_soft_edges}
    return train_unet("saliency", network, objective, data, settings, options, channels)


def train_cyclemix(
    data: TrainingSet, settings: ComparatorSettings, options: TrainingOptions
) -> Predictor:
    """Train a U-Net with the consistency losses of Zhang and Zhuang (2022)."""
    network = Network(UNet, {"widths": settings.widths})
    objective = ramp_up_weight(cyclemix_objective, settings.weight)
    return train_unet("cyclemix", network, objective, data, settings, options)


def train_dbdm(
    data: TrainingSet, settings: ComparatorSettings, options: TrainingOptions
) -> Predictor:
    """Train two decoders on their mixed pseudo-labels, as Luo et al. (2022) do."""
    network = Network(TwoDecoders, {"widths": settings.widths})
    objective = ramp_up_weight(dbdm_objective, settings.weight)
    return train_unet("dbdm", network, objective, data, settings, options)


def ramp_up_weight(
    objective: Callable[[nn.Module, Batch, float], Tensor], weight: float
) -> Objective:
    """Return `objective` with a weight that rises linearly from 0 to `weight`.

    Predicting one class everywhere also minimises these losses, so at full weight
    they can trap a randomly initialised network.
    """

    def compute_loss(network: nn.Module, batch: Batch) -> Tensor:
        ramp = min(1, batch.progress / RAMP_UP_FRACTION)
        return objective(network, batch, weight * ramp)

    return compute_loss
