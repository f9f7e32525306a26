"""Training `tube-fit`: fine-tuning on strokes that are expanded into dense labels."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vessellib.model import Model
from vessellib.nn.network import Network
from vessellib.nn.trainer import Objective
from vessellib.samples import (
    CheckpointStore,
    TrainingOptions,
    TrainingSet,
    ValidationSet,
)
from vessellib.sequences import map_lazily, sample_evenly, select_items
from vessellib.supervised.training import (
    CALIBRATION_IMAGE_COUNT,
    SoftLabelledImage,
    calibrate_bias,
    fit_weights,
    initialise_model_from_labels,
)
from vessellib.tube_fit.labels import (
    ExpandedScribble,
    add_pseudo_labels,
    build_training_labels,
    expand_scribble,
    predict_initial_probability,
)
from vessellib.tube_fit.settings import TubeFitSettings

# Set by hand, on the development images.
UNIT_COVERAGE = 0.15  # one image with this coverage counts as much as the network
COVERAGE_EXPONENT = 4
FULL_DISTRACTOR_FRACTION = 0.2  # from it on, distractors are suppressed fully
ONE_IMAGE_STEPS = 125
ONE_IMAGE_SHRINKAGE = 0.25  # the fraction of the change in weights that is undone


def train_tube_fit(
    data: TrainingSet, settings: TubeFitSettings, options: TrainingOptions
) -> Model:
    """Train the method `tube-fit`: fine-tune `options.start` on scribbles."""
    start, model = initialise_model_from_labels("tube-fit", data, settings, options)

    def label_image(image: np.ndarray, scribble: np.ndarray) -> ExpandedScribble:
        initial = predict_initial_probability(start, image, settings.narrowing)
        return expand_scribble(initial, scribble, settings)

    indices = data.list_labelled_indices()
    scribbles = map_lazily(
        label_image,
        select_items(data.images, indices),
        select_items(data.labels, indices),
    )
    return fine_tune(
        model,
        scribbles,
        settings,
        options.objective,
        data.validation,
        options.checkpoints,
    )


def fine_tune(
    model: Model,
    scribbles: Sequence[ExpandedScribble],
    settings: TubeFitSettings,
    objective: Objective | None = None,
    validation: ValidationSet = (),
    checkpoints: CheckpointStore | None = None,
) -> Model:
    """Train a copy of `model` on the results of `expand_scribble`.

    Parameters
    ----------
    model : Model
        It has the initial weights.
    scribbles : sequence of ExpandedScribble
    settings : TubeFitSettings
    objective, validation, checkpoints : optional
        As for `train_network`.

    Returns
    -------
    Model
        Its settings hold "trust", "suppression", `steps` after any limit, and
        "steps_taken", which also counts `epochs`.
    """
    sample = list(sample_evenly(scribbles, CALIBRATION_IMAGE_COUNT))
    coverage = float(np.mean([scribble.coverage for scribble in sample]))
    trust = compute_trust(coverage, len(scribbles))
    distractor_fraction = float(np.mean([x.distractor_fraction for x in sample]))
    suppression = compute_suppression(trust, distractor_fraction)
    if settings.limit_steps:
        step_limit = round(ONE_IMAGE_STEPS * math.sqrt(len(scribbles)))
        settings = settings.with_overrides(steps=min(settings.steps, step_limit))

    def build_labels(scribble: ExpandedScribble) -> SoftLabelledImage:
        return build_training_labels(scribble, trust, suppression, settings)

    images = map_lazily(build_labels, scribbles)
    trained = fit_weights(model, images, settings, objective, validation, checkpoints)
    if settings.pretrained:
        fraction = 1 - ONE_IMAGE_SHRINKAGE / math.sqrt(len(scribbles))
        trained = interpolate_weights(model, trained, fraction)
    calibrate_bias(trained, [add_pseudo_labels(x, trust) for x in sample])

    summary = {
        "trust": round(trust, 3),
        "suppression": round(suppression, 3),
        "steps_taken": settings.count_steps(len(scribbles)),
    }
    return replace(trained, settings=trained.settings | summary)


def compute_trust(coverage: float, image_count: int) -> float:
    """Return how far the pretrained prediction counts where there is no stroke.

    A few strokes say little about the other vessels. The evidence of the strokes
    grows with the number of images, and steeply with their coverage.

    Parameters
    ----------
    coverage : float
        The mean `ExpandedScribble.coverage` of the scribbled images.
    image_count : int
        The number of scribbled images.

    Returns
    -------
    float
        From 0 to 1.
    """
    evidence = image_count * (coverage / UNIT_COVERAGE) ** COVERAGE_EXPONENT
    return 1 / (1 + evidence)


def compute_suppression(trust: float, distractor_fraction: float) -> float:
    """Return how far predicted vessels without a stroke count as background.

    Suppressing them also costs true thin vessels. It pays only where the strokes are
    evidence, and the pretrained model marks much that lies apart from them.

    Parameters
    ----------
    trust : float
        From `compute_trust`.
    distractor_fraction : float
        The mean `ExpandedScribble.distractor_fraction` of the scribbled images.

    Returns
    -------
    float
        From 0 to 1.
    """
    return (1 - trust) * min(1, distractor_fraction / FULL_DISTRACTOR_FRACTION)


def interpolate_weights(initial: Model, trained: Model, fraction: float) -> Model:
    """Return `trained`, with only `fraction` of its change from `initial`.

    Few images are soon overfitted. Weights between the two models keep most of the
    gain, and generalise better.
    """
    network = trained.classifier
    assert isinstance(network, Network)
    weights = {}
    for name, initial_weight in initial.classifier.weights.items():
        change = network.weights[name] - initial_weight
        weight = initial_weight + fraction * change
        weights[name] = np.asarray(weight, initial_weight.dtype)
    return replace(
        trained,
        classifier=replace(network, weights=weights),
        settings=trained.settings | {"share_kept": fraction},
    )
