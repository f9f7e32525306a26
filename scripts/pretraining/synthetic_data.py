"""The model `synthetic`, which is trained on generated images alone."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from vessellib.datasets.synthetic.cameras import generate_sample
from vessellib.datasets.synthetic.sampler import SceneSampler
from vessellib.image.filters import resize_image
from vessellib.image.fov import extract_outline
from vessellib.image.preprocessing import Preprocessing
from vessellib.inference.light_network import LightNetwork
from vessellib.model import Model
from vessellib.nn.batches import Example
from vessellib.nn.trainer import train_network
from vessellib.sequences import LazySequence
from vessellib.supervised.settings import FullSettings
from vessellib.supervised.training import (
    SoftLabelledImage,
    apply_jitter,
    dense_objective,
)

ExampleGenerator = Callable[[np.random.Generator], Example]

# All set by hand. No kind has catheters: a network that learns to reject synthetic ones
# rejects real, smooth vessels too.
KIND_FRACTIONS = {"fundus": 0.63, "x-ray": 0.3, "flow": 0.07}
IMAGE_SIZE_PX = 288
VESSEL_WIDTH_PX = 6.5
STEPS_PER_EXAMPLE = 5
WRONG_SCALE_PROBABILITY = 0.2
MAX_WRONG_ZOOM = 2.2
INVERSION_PROBABILITY = 0.04
SEED_SUFFIX = 2**31  # keeps the examples' seeds apart from those of the phantoms


def generate_synthetic_example(
    rng: np.random.Generator, kind_fractions: Mapping[str, float] = KIND_FRACTIONS
) -> Example:
    """Return a new image with its labels, of a kind drawn from `kind_fractions`."""
    kind = str(rng.choice(list(kind_fractions), p=list(kind_fractions.values())))
    sample, vessel = generate_sample(kind, SceneSampler(rng, IMAGE_SIZE_PX))
    correct = Preprocessing(IMAGE_SIZE_PX, bright=kind == "flow")
    preprocessing = perturb_preprocessing(correct, 1, rng)
    preprocessed = preprocessing(sample.image, extract_outline(sample.fov))
    vessel = resize_image(vessel, preprocessed.fov.shape)
    if preprocessing.bright != correct.bright:
        vessel = np.zeros_like(vessel)
    image = SoftLabelledImage(preprocessed, vessel, 1 - vessel)
    return image.build_example(rng, inputs=1)


def perturb_preprocessing(
    correct: Preprocessing, zoom: float, rng: np.random.Generator
) -> Preprocessing:
    """Return `correct` at `zoom`, or sometimes with a wrong scale or polarity.

    An image of the wrong polarity is to be labelled as background throughout. From
    such examples, a network's prediction comes to show which scale and polarity an
    image needs.
    """
    if rng.random() < WRONG_SCALE_PROBABILITY:
        zoom = MAX_WRONG_ZOOM ** rng.uniform(-1, 1)
    is_inverted = rng.random() < INVERSION_PROBABILITY
    bright = not correct.bright if is_inverted else correct.bright
    return replace(correct, field=round(correct.field * zoom), bright=bright)


def train_on_generated_examples(
    model: Model, generate_example: ExampleGenerator, settings: FullSettings
) -> Model:
    """Train `model` on examples that are generated on demand, each from its seed."""

    def generate_seeded_example(index: int) -> Example:
        seed = [settings.seed, index, SEED_SUFFIX]
        return generate_example(np.random.default_rng(seed))

    example_count = max(1, settings.steps // STEPS_PER_EXAMPLE)
    examples = LazySequence(generate_seeded_example, range(example_count))
    objective = partial(dense_objective, dice=settings.dice)
    rng = np.random.default_rng(settings.seed)
    augment = partial(apply_jitter, rng=rng)
    return train_network(model, examples, objective, settings, rng, augment)


def train_synthetic_model(settings: FullSettings) -> Model:
    """Train `synthetic` from a random initialisation."""
    network = LightNetwork({"widths": settings.widths, "inputs": 1})
    preprocessing = Preprocessing(field=0)  # no default scale: each image gets its own
    model = Model("synthetic", {}, preprocessing, network, vessel_width=VESSEL_WIDTH_PX)
    return train_on_generated_examples(model, generate_synthetic_example, settings)
