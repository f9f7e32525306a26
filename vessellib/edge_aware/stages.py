"""The two stages of Guo et al. (2024). Stage I alone is the paper's Baseline."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from vessellib.edge_aware.bilateral import GatedUNet
from vessellib.edge_aware.mixup import append_mixed_images
from vessellib.edge_aware.objectives import (
    edge_objective,
    mask_objective,
    scribble_objective,
)
from vessellib.edge_aware.refinement import find_reliable_regions, refine_edges
from vessellib.edge_aware.settings import (
    EdgeAwareSettings,
    FullSupSettings,
    UNetSettings,
)
from vessellib.image.calibration import estimate_preprocessing
from vessellib.image.preprocessing import PreprocessedImage, Preprocessing
from vessellib.nn.batches import Batch, Example, resize_labels
from vessellib.nn.network import Network
from vessellib.nn.trainer import Objective, train_network
from vessellib.nn.unet import UNet
from vessellib.predictor import Predictor
from vessellib.samples import NO_OPTIONS, TrainingOptions, TrainingSet
from vessellib.sequences import map_lazily

ChannelFunctions = Mapping[str, Callable[[np.ndarray], np.ndarray]]


def train_edge_aware(
    data: TrainingSet,
    settings: EdgeAwareSettings,
    options: TrainingOptions = NO_OPTIONS,
) -> Predictor:
    """Train both stages. `options.objective` replaces that of stage II alone."""
    stage_one = options.stage_one
    if stage_one is None:
        stage_one = train_stage_one(data, settings, replace(options, objective=None))
    return train_stage_two(data, settings, stage_one, options)


def train_stage_one(
    data: TrainingSet, settings: UNetSettings, options: TrainingOptions = NO_OPTIONS
) -> Predictor:
    """Train a U-Net on the scribbled pixels alone.

    Parameters
    ----------
    data : TrainingSet
    settings : UNetSettings
    options : TrainingOptions

    Returns
    -------
    Predictor
    """
    network = Network(UNet, {"widths": settings.widths})
    objective = options.objective or scribble_objective
    return train_unet("baseline", network, objective, data, settings, options)


def train_stage_two(
    data: TrainingSet,
    settings: EdgeAwareSettings,
    stage_one: Predictor,
    options: TrainingOptions = NO_OPTIONS,
) -> Predictor:
    """Train a new network on the scribbles and on pseudo-labels from stage I.

    Parameters
    ----------
    data : TrainingSet
    settings : EdgeAwareSettings
    stage_one : Predictor
    options : TrainingOptions

    Returns
    -------
    Predictor
    """

    def build_example(index: int) -> Example:
        preprocessed = stage_one.preprocessing(data.images[index])
        if data.pseudo_labels is None:
            labels = make_pseudo_labels(stage_one, preprocessed, settings)
        else:
            labels = data.pseudo_labels[index]
        vessel, background = resize_labels(labels, preprocessed.fov.shape)
        return build_training_example(
            preprocessed,
            data.labels[index],
            pseudo_vessel=vessel * preprocessed.fov,
            pseudo_background=background * preprocessed.fov,
        )

    examples = map_lazily(build_example, data.list_labelled_indices())
    network = options.start.classifier if options.start else build_gated_unet(settings)
    return train_network(
        Predictor("edge-aware", {}, stage_one.preprocessing, network),
        examples,
        options.objective or partial(edge_objective, settings=settings),
        settings,
        rng=np.random.default_rng([settings.seed, 2]),
        augment=partial(augment_stage_two, settings=settings),
        validation=data.validation,
        checkpoints=options.checkpoints,
    )


def train_fully_supervised(
    data: TrainingSet, settings: FullSupSettings, options: TrainingOptions = NO_OPTIONS
) -> Predictor:
    """Train stage II's network on masks: the upper bound of the paper's table 1."""
    network = build_gated_unet(settings)
    return train_unet("full-sup", network, mask_objective, data, settings, options)


def train_unet(
    method: str,
    network: Network,
    objective: Objective,
    data: TrainingSet,
    settings: UNetSettings,
    options: TrainingOptions = NO_OPTIONS,
    channel_functions: ChannelFunctions | None = None,
) -> Predictor:
    """Train a network in one stage, on the images that have labels.

    Parameters
    ----------
    method : str
        The name that the result records.
    network : Network
        Untrained. The network of any `options.start` replaces it.
    objective : callable
    data : TrainingSet
    settings : UNetSettings
    options : TrainingOptions
    channel_functions : mapping of str to callable, optional
        Further channels of each batch, as functions of the normalised image.

    Returns
    -------
    Predictor
    """
    preprocessing = select_preprocessing(data, settings)

    def build_example(index: int) -> Example:
        preprocessed = preprocessing(data.images[index])
        channels = {
            name: function(preprocessed.contrast)
            for name, function in (channel_functions or {}).items()
        }
        return build_training_example(preprocessed, data.labels[index], **channels)

    classifier = options.start.classifier if options.start else network
    return train_network(
        Predictor(method, {}, preprocessing, classifier),
        map_lazily(build_example, data.list_labelled_indices()),
        objective,
        settings,
        rng=np.random.default_rng([settings.seed, 1]),
        validation=data.validation,
        checkpoints=options.checkpoints,
    )


def make_pseudo_labels(
    stage_one: Predictor, preprocessed: PreprocessedImage, settings: EdgeAwareSettings
) -> np.ndarray:
    """Return stage I's reliable regions as (H, W) labels, refined if `settings.er`."""
    probability = stage_one.predict_probability(preprocessed)
    reliable = find_reliable_regions(probability, settings.alpha1, settings.alpha2)
    if settings.er:
        return refine_edges(preprocessed.contrast, reliable, settings.patch)
    return reliable


def augment_stage_two(batch: Batch, settings: EdgeAwareSettings) -> Batch:
    """Return `batch`, followed by its mixed images if `settings.mix`."""
    if not settings.mix:
        return batch
    pair_count = settings.batch_size // 2
    mixed_count = 2 * pair_count if settings.mix_both_ways else pair_count
    return append_mixed_images(batch, settings.box, mixed_count)


def build_training_example(
    preprocessed: PreprocessedImage, scribble: np.ndarray, **channels: np.ndarray
) -> Example:
    """Resize a scribble to its image. Each labelled pixel is an anchor for patches."""
    vessel, background = resize_labels(scribble, preprocessed.fov.shape)
    labels = {"vessel": vessel, "background": background}
    anchors = np.argwhere(vessel + background)
    return Example({"image": preprocessed.contrast} | labels | channels, anchors)


def build_gated_unet(settings: FullSupSettings) -> Network:
    """Return stage II's untrained network, which has gates if `settings.bf`."""
    windows = settings.windows if settings.bf else ()
    arguments = {"widths": settings.widths, "windows": windows, "sigma": settings.sigma}
    return Network(GatedUNet, arguments)


def select_preprocessing(data: TrainingSet, settings: UNetSettings) -> Preprocessing:
    """Return the channel, polarity and working scale that suit the labelled images."""
    preprocessing = estimate_preprocessing(
        data.images, data.labels, settings.field, settings.vessel_scale
    )
    preprocessing = replace(preprocessing, standardise=settings.standardise)
    if settings.whole_images:
        return replace(preprocessing, field=settings.patch_size, square=True)
    return preprocessing
