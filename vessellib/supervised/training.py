"""Training the light U-Net on dense labels: masks in `full`, tubes in `tube-fit`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logit
from torch import Tensor, nn

from vessellib.image.calibration import estimate_preprocessing
from vessellib.image.preprocessing import (
    CONTEXT_CHANNELS,
    PreprocessedImage,
    Preprocessing,
)
from vessellib.inference.light_network import LightNetwork
from vessellib.inference.polarity import PROBE_FIELD_PX
from vessellib.model import Model
from vessellib.nn.batches import Batch, Example, resize_labels
from vessellib.nn.losses import dense_loss
from vessellib.nn.network import Network
from vessellib.nn.trainer import Objective, train_network
from vessellib.predictor import Weights
from vessellib.samples import (
    CheckpointStore,
    TrainingOptions,
    TrainingSet,
    ValidationSet,
)
from vessellib.sequences import Arrays, map_lazily, sample_evenly
from vessellib.supervised.settings import FullSettings

# Maps N pixels' probabilities, vessel weights and background weights to a logit shift.
ShiftFinder = Callable[[np.ndarray, np.ndarray, np.ndarray], float]

# All set by hand. For the anchors, which are the centres of training patches:
ANCHOR_COUNT = 4000  # in the field of view, and as many on vessels
MAX_HARD_NEGATIVE_ANCHOR_COUNT = 8000
MIN_ANCHOR_VESSEL_WEIGHT = 0.3
# For augmentation:
MAX_LOG_CONTRAST_JITTER = 0.3
POSITION_DROPOUT = 0.3
# For the calibration of the bias:
CALIBRATION_IMAGE_COUNT = 8
CALIBRATION_PIXEL_STRIDE = 3
MAX_BIAS_SHIFT = 2
BIAS_TOLERANCE = 0.01


@dataclass(frozen=True)
class SoftLabelledImage:
    """An image at the working scale, with each pixel's weight in both classes.

    Attributes
    ----------
    preprocessed : PreprocessedImage
    vessel, background : (H, W) ndarray of float
        Both are 0 on an unlabelled pixel.
    hard_negatives : (H, W) ndarray of bool, optional
        Background that resembles vessels, on which more training patches are centred.
    hard_negative_ratio : float
        From 0 to 1: how many of them, as a fraction of the maximum.
    """

    preprocessed: PreprocessedImage
    vessel: np.ndarray
    background: np.ndarray
    hard_negatives: np.ndarray | None = None
    hard_negative_ratio: float = 1

    def build_example(
        self, rng: np.random.Generator, inputs: int = len(CONTEXT_CHANNELS)
    ) -> Example:
        """Return the trainer's example, for a network with `inputs` channels."""
        fov = self.preprocessed.fov
        channels = self.preprocessed.stack_channels(inputs)
        layers = dict(zip(CONTEXT_CHANNELS, channels, strict=False))
        layers["vessel"] = self.vessel * fov
        layers["background"] = self.background * fov
        return Example(layers, self._sample_anchors(rng))

    def _sample_anchors(self, rng: np.random.Generator) -> np.ndarray:
        """Return (N, 2) pixels: anywhere, on vessels, and on any hard negatives."""
        regions = [
            (self.preprocessed.fov, ANCHOR_COUNT),
            (self.vessel > MIN_ANCHOR_VESSEL_WEIGHT, ANCHOR_COUNT),
        ]
        if self.hard_negatives is not None:
            count = int(MAX_HARD_NEGATIVE_ANCHOR_COUNT * self.hard_negative_ratio)
            regions.append((self.hard_negatives, count))
        anchors = [
            rng.choice(np.argwhere(region), count)
            for region, count in regions
            if region.any()
        ]
        return np.vstack(anchors)


def train_full(
    data: TrainingSet, settings: FullSettings, options: TrainingOptions
) -> Model:
    """Train the method `full`: fine-tune `options.start` on masks."""
    _, model = initialise_model_from_labels("full", data, settings, options)

    def label_image(image: np.ndarray, labels: np.ndarray) -> SoftLabelledImage:
        preprocessed = model.select_preprocessing(image)(image)
        vessel, background = resize_labels(labels, preprocessed.fov.shape)
        return SoftLabelledImage(preprocessed, vessel, background)

    images = map_lazily(label_image, data.images, data.labels)
    return train_light_unet(
        model, images, settings, options.objective, data.validation, options.checkpoints
    )


def initialise_model_from_labels(
    method: str, data: TrainingSet, settings: FullSettings, options: TrainingOptions
) -> tuple[Model, Model]:
    """Call `initialise_model`, with the channel and polarity that the labels show."""
    start = options.start
    assert isinstance(start, Model)
    preprocessing = None
    if not start.is_trained_on_real_images:
        vessel_scale = 0 if settings.vessel_width else settings.vessel_scale
        preprocessing = estimate_preprocessing(
            data.images, data.labels, settings.field, vessel_scale
        )
    sample_images = sample_evenly(data.images)
    return initialise_model(method, start, sample_images, preprocessing, settings)


def initialise_model(
    method: str,
    start: Model,
    sample_images: Arrays,
    preprocessing: Preprocessing | None,
    settings: FullSettings,
) -> tuple[Model, Model]:
    """Adapt a pretrained model to a training set, before the first step.

    Parameters
    ----------
    method : str
    start : Model
    sample_images : sequence of (H, W) or (H, W, 3) ndarray
        The working scale is estimated from these.
    preprocessing : Preprocessing or None
        The channel and the polarity, for a `start` that has seen no real image. With
        None, `start` keeps its input channels, and still adapts to each image.
    settings : FullSettings

    Returns
    -------
    pretrained_model : Model
        `start`, with the preprocessing of the training set.
    initial_model : Model
        The model whose weights are then trained.
    """
    if preprocessing is None:
        pretrained_model = start.for_study(sample_images)
        return pretrained_model, replace(pretrained_model, method=method)
    if settings.vessel_width:
        field = _estimate_field(start, sample_images, preprocessing, settings)
        preprocessing = replace(preprocessing, field=field)
    pretrained_model = replace(start, preprocessing=preprocessing, vessel_width=0)

    weights = _add_context_inputs(start.classifier.weights)
    network = LightNetwork(
        {"widths": settings.widths, "inputs": len(CONTEXT_CHANNELS)},
        weights if settings.pretrained else {},
        test_time_augmentation=True,
    )
    thresholds = (settings.pessimist, settings.optimist)
    return pretrained_model, Model(method, {}, preprocessing, network, thresholds)


def dense_objective(network: nn.Module, batch: Batch, dice: float = 0.0) -> Tensor:
    """Return a loss without class weights, which would shift the vessels' edges."""
    return dense_loss(network(batch.inputs), batch.vessel, batch.background, dice)


def minimise_cross_entropy(
    probability: np.ndarray, vessel: np.ndarray, background: np.ndarray
) -> float:
    """Return the shift of the logits that minimises the cross-entropy of N pixels."""
    logits = logit(probability)
    weights = vessel + background
    vessel_weight = float(vessel.sum())

    def compute_loss(shift: float) -> float:
        """Return the cross-entropy, less a term that does not depend on `shift`."""
        softplus = np.logaddexp(0, logits + shift, dtype=float)
        return float(weights @ softplus - vessel_weight * shift)

    bounds = (-MAX_BIAS_SHIFT, MAX_BIAS_SHIFT)
    options = {"xatol": BIAS_TOLERANCE}
    return minimize_scalar(compute_loss, bounds=bounds, options=options).x


def train_light_unet(
    model: Model,
    images: Sequence[SoftLabelledImage],
    settings: FullSettings,
    objective: Objective | None = None,
    validation: ValidationSet = (),
    checkpoints: CheckpointStore | None = None,
) -> Model:
    """Return a copy of `model` that is trained on `images`, with a calibrated bias."""
    model = fit_weights(model, images, settings, objective, validation, checkpoints)
    calibrate_bias(model, sample_evenly(images, CALIBRATION_IMAGE_COUNT))
    return model


def fit_weights(
    model: Model,
    images: Sequence[SoftLabelledImage],
    settings: FullSettings,
    objective: Objective | None = None,
    validation: ValidationSet = (),
    checkpoints: CheckpointStore | None = None,
) -> Model:
    """Return a copy of `model` that is trained on patches of `images`."""
    rng = np.random.default_rng([settings.seed, settings.steps])
    inputs = model.classifier.architecture["inputs"]
    examples = map_lazily(lambda image: image.build_example(rng, inputs), images)
    objective = objective or partial(dense_objective, dice=settings.dice)
    augment = partial(apply_jitter, rng=rng)
    return train_network(
        model, examples, objective, settings, rng, augment, validation, checkpoints
    )


def apply_jitter(batch: Batch, rng: np.random.Generator) -> Batch:
    """Jitter each patch's contrast, and drop out its position channels, in place."""
    patch_count, channel_count = batch.pixels.shape[:2]
    factors = np.ones((patch_count, channel_count))
    limit = MAX_LOG_CONTRAST_JITTER
    log_contrast = rng.uniform(-limit, limit, patch_count)
    factors[:, batch.names.index("image")] = np.exp(log_contrast)
    if "row" in batch.names:
        is_dropped = rng.random(patch_count) < POSITION_DROPOUT
        factors[is_dropped, batch.names.index("row")] = 0
        factors[is_dropped, batch.names.index("column")] = 0
    batch.pixels.mul_(batch.pixels.new_tensor(factors)[..., None, None])
    return batch


def calibrate_bias(
    model: Model,
    images: Sequence[SoftLabelledImage],
    find_shift: ShiftFinder = minimise_cross_entropy,
) -> None:
    """Shift the output bias, in place, to suit the labels of whole images.

    A network that is trained on patches predicts whole images slightly high or low, by
    chance. Uncorrected, that changes the vessel area by a tenth between seeds.
    """
    network = model.classifier
    assert isinstance(network, Network)
    module = network.build_module()
    pixels = []
    for image in images:
        labels = np.array([image.vessel, image.background], np.float32)
        vessel, background = labels * image.preprocessed.fov
        probability = network.predict(module, image.preprocessed).clip(1e-6, 1 - 1e-6)
        layers = np.reshape([probability, vessel, background], (3, -1))
        pixels.append(layers[:, ::CALIBRATION_PIXEL_STRIDE])
    network.weights["head.bias"] += find_shift(*np.hstack(pixels))


def _estimate_field(
    start: Model, images: Arrays, preprocessing: Preprocessing, settings: FullSettings
) -> int:
    """Return the field at which the main vessels are `settings.vessel_width` wide."""
    estimator = replace(
        start,
        preprocessing=replace(preprocessing, field=0),
        vessel_width=settings.vessel_width,
    )
    field = estimator.for_study(images).preprocessing.field
    if field < PROBE_FIELD_PX:  # the images may show little but their widest vessel
        field = min(2 * field, PROBE_FIELD_PX)
    return min(field, settings.field or field)


def _add_context_inputs(weights: Weights) -> Weights:
    """Return `weights` for all `CONTEXT_CHANNELS`. The new ones have no effect yet."""
    kernel = weights["stem.0.weight"]
    new_input_count = len(CONTEXT_CHANNELS) - kernel.shape[1]
    padding = [(0, 0), (0, new_input_count), (0, 0), (0, 0)]
    return weights | {"stem.0.weight": np.pad(kernel, padding)}
