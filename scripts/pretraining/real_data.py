"""The models `fundus` and `angiogram`: `synthetic`, fine-tuned on real masks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from skimage.morphology import skeletonize

from scripts.pretraining.stages import Stage
from scripts.pretraining.synthetic_data import (
    generate_synthetic_example,
    perturb_preprocessing,
    train_on_generated_examples,
)
from vessellib.datasets.public import EXTRA_DATASETS, load_dataset
from vessellib.image.filters import dilate_mask, resize_image, scale_shape
from vessellib.image.fov import extract_outline
from vessellib.image.preprocessing import Preprocessing
from vessellib.model import Model
from vessellib.nn.batches import Example
from vessellib.samples import Sample
from vessellib.sequences import sample_evenly
from vessellib.supervised.settings import FullSettings
from vessellib.supervised.training import (
    CALIBRATION_IMAGE_COUNT,
    SoftLabelledImage,
    calibrate_bias,
)
from vessellib.tube_fit.training import interpolate_weights

# All set by hand.
BRIGHT_DATASETS = ("rossa",)
PARTLY_LABELLED_DATASETS = ("arcade",)
POSSIBLE_VESSEL_PROBABILITY = 0.2
POSSIBLE_VESSEL_MARGIN_PX = 3
LABELLED_FLANK_PX = 4
SKELETON_COVERAGE = 0.25  # keeps thin vessels connected in a reduced mask
CORRUPTION_PROBABILITY = 0.5
CAMERA_SIDE_RANGE = (0.5, 1.6)  # of a corrupted image, in working fields of view


@dataclass(frozen=True)
class Source:
    """A real image with its labels, stored compactly.

    Attributes
    ----------
    grey, vessel, background : (H, W) ndarray of uint8
    skeleton : (H, W) ndarray of bool
    outline : (N, 2) ndarray
        The field of view's outline.
    preprocessing : Preprocessing
        The working scale and the polarity that suit it.
    """

    grey: np.ndarray
    vessel: np.ndarray
    background: np.ndarray
    skeleton: np.ndarray
    outline: np.ndarray
    preprocessing: Preprocessing

    def attach_labels(
        self, grey: np.ndarray, preprocessing: Preprocessing
    ) -> SoftLabelledImage:
        """Preprocess `grey`, which is this image or a corrupted copy, and label it."""
        preprocessed = preprocessing(grey, self.outline)
        vessel = resize_image(self.vessel, preprocessed.fov.shape) / 255
        background = resize_image(self.background, preprocessed.fov.shape) / 255
        return SoftLabelledImage(preprocessed, vessel, background)

    def resize_skeleton(self, shape: tuple[int, ...]) -> np.ndarray:
        """Return the skeleton at `shape`, as a line whose cross-section sums to 1."""
        zoom = shape[0] / self.skeleton.shape[0]
        return resize_image(self.skeleton, shape) / zoom


def load_sources(dataset: str, stage: Stage, start: Model) -> list[Source]:
    """Return a dataset without its test split."""
    # The extra datasets are not split: "test" is their name for all of the images.
    splits = ["test"] if dataset in EXTRA_DATASETS else ["training", "validation"]
    return [
        build_source(sample, dataset, stage, start)
        for split in splits
        for sample in load_dataset(dataset, split)
    ]


def build_source(sample: Sample, dataset: str, stage: Stage, start: Model) -> Source:
    """Return a sample's green channel and labels, with its dataset's working scale."""
    shape = _limit_shape(sample.mask.shape, stage.max_side)
    green = sample.image[..., 1] if sample.image.ndim == 3 else sample.image
    grey = resize_image(green, shape)
    vessel = resize_image(sample.mask, shape)
    background = 1 - vessel
    if dataset in PARTLY_LABELLED_DATASETS:
        background[_find_unlabelled_vessels(grey, vessel, start)] = 0
    return Source(
        np.rint(grey).astype(np.uint8),
        np.rint(255 * vessel).astype(np.uint8),
        np.rint(255 * background).astype(np.uint8),
        skeletonize(vessel > SKELETON_COVERAGE),
        extract_outline(sample.fov),
        Preprocessing(stage.datasets[dataset].field, bright=dataset in BRIGHT_DATASETS),
    )


def generate_real_example(
    stage: Stage, source: Source, centre_line_weight: float, rng: np.random.Generator
) -> Example:
    """Return `source` at a random scale, and half of the time corrupted."""
    zoom = stage.max_zoom ** rng.triangular(-1, 0, 1)
    preprocessing = perturb_preprocessing(source.preprocessing, zoom, rng)
    grey = source.grey / np.float32(255)
    if rng.random() < CORRUPTION_PROBABILITY:
        camera_side = preprocessing.field * rng.uniform(*CAMERA_SIDE_RANGE)
        grey = resize_image(grey, _limit_shape(grey.shape, camera_side))
        grey = stage.corrupt(grey, rng)
    image = source.attach_labels(grey, preprocessing)
    if preprocessing.bright != source.preprocessing.bright:
        labelled = image.vessel + image.background
        image = replace(image, vessel=np.zeros_like(labelled), background=labelled)
    else:
        skeleton = source.resize_skeleton(image.vessel.shape)
        vessel = image.vessel + centre_line_weight * skeleton
        image = replace(image, vessel=vessel)
    return image.build_example(rng, inputs=1)


def generate_mixed_example(
    stage: Stage, sources: Mapping[str, list[Source]], rng: np.random.Generator
) -> Example:
    """Return an example from one of the datasets in `sources`, or a synthetic one."""
    datasets = list(sources)
    real_fractions = [stage.datasets[dataset].fraction for dataset in datasets]
    synthetic_fraction = 1 - sum(x.fraction for x in stage.datasets.values())
    fractions = np.array([*real_fractions, synthetic_fraction])
    index = rng.choice(len(fractions), p=fractions / fractions.sum())
    if index == len(datasets):
        return generate_synthetic_example(rng, stage.synthetic_fractions)
    candidates = sources[datasets[index]]
    source = candidates[rng.integers(len(candidates))]
    centre_line_weight = stage.datasets[datasets[index]].centre_line_weight
    return generate_real_example(stage, source, centre_line_weight, rng)


def train_stage(
    stage: Stage,
    start: Model,
    sources: Mapping[str, list[Source]],
    settings: FullSettings,
) -> Model:
    """Fine-tune `start` by the recipe `stage`, on the datasets in `sources`."""
    model = replace(
        start,
        preprocessing=Preprocessing(stage.default_field),
        vessel_width=stage.vessel_width,
    )
    generate_example = partial(generate_mixed_example, stage, sources)
    model = train_on_generated_examples(model, generate_example, settings)
    model.classifier.test_time_augmentation = stage.test_time_augmentation
    if stage.calibration_dataset:
        candidates = sources[stage.calibration_dataset]
        images = [
            source.attach_labels(source.grey, source.preprocessing)
            for source in sample_evenly(candidates, CALIBRATION_IMAGE_COUNT)
        ]
        calibrate_bias(model, images)
    return finalise_model(stage, start, model)


def finalise_model(stage: Stage, start: Model, trained: Model) -> Model:
    """Average the weights with those of `start`, shift the bias, and set thresholds."""
    model = interpolate_weights(start, trained, 1 - stage.start_fraction)
    model.classifier.weights["head.bias"] += stage.bias_shift
    pessimist, optimist = stage.thresholds
    stage_settings = {
        "start_fraction": stage.start_fraction,
        "bias_shift": stage.bias_shift,
        "pessimist": pessimist,
        "optimist": optimist,
    }
    return replace(
        model,
        thresholds=stage.thresholds,
        settings={**trained.settings, **stage_settings, **stage.model_settings},
    )


def _find_unlabelled_vessels(
    grey: np.ndarray, vessel: np.ndarray, start: Model
) -> np.ndarray:
    """Return where `start` finds a possible vessel, away from the labelled ones."""
    is_possible = start.segment(grey).probability > POSSIBLE_VESSEL_PROBABILITY
    is_near_label = dilate_mask(vessel > 0, LABELLED_FLANK_PX)
    return dilate_mask(is_possible, POSSIBLE_VESSEL_MARGIN_PX) & ~is_near_label


def _limit_shape(shape: tuple[int, ...], max_side: float) -> tuple[int, ...]:
    """Return `shape`, scaled down if a side exceeds `max_side`."""
    return scale_shape(shape, min(1, max_side / max(shape)))
