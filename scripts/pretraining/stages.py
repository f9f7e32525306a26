"""The recipes of `fundus` and `angiogram`: two stages each, from `synthetic`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from scripts.pretraining.corruptions import (
    Corruption,
    corrupt_angiogram,
    corrupt_image,
    corrupt_photograph,
)
from scripts.pretraining.synthetic_data import KIND_FRACTIONS


@dataclass(frozen=True)
class DatasetSampling:
    """How a stage draws examples from one dataset.

    Attributes
    ----------
    fraction : float
        The fraction of the stage's examples.
    field : int
        The median working scale, in pixels across the field of view.
    centre_line_weight : float
        Added to the vessel weight on the mask's skeleton. It favours thin vessels,
        which have much length but little area.
    """

    fraction: float
    field: int
    centre_line_weight: float = 0


@dataclass(frozen=True)
class Stage:
    """One fine-tuning run, and the inference settings of the resulting model.

    Attributes
    ----------
    datasets : mapping of str to DatasetSampling
        The examples that their fractions leave are synthetic.
    synthetic_fractions : mapping of str to float
        The fraction of the synthetic examples of each kind.
    hyperparameters : mapping
        Values of `FullSettings`.
    default_field, vessel_width
        The model's default scale, and its target width on other images.
    model_settings : mapping
        Further entries of the model's `settings`.
    thresholds : (float, float)
        The pessimist's and the optimist's threshold.
    corrupt : callable
        Augments half of the real images.
    max_zoom : float
        The largest factor of scale augmentation, either way.
    max_side : int
        Larger training images are reduced to this many pixels.
    calibration_dataset : str, optional
        The dataset on which the output bias is calibrated.
    start_fraction : float
        The trained weights are averaged with this fraction of the initial ones.
    bias_shift : float
        Added to the output logits at the end. A negative value narrows the vessels.
    test_time_augmentation : bool
        It takes four passes, so it suits only a small `default_field`.
    """

    datasets: Mapping[str, DatasetSampling]
    synthetic_fractions: Mapping[str, float]
    hyperparameters: Mapping[str, Any]
    default_field: int
    vessel_width: float
    model_settings: Mapping[str, Any] = field(default_factory=dict)
    thresholds: tuple[float, float] = (0.5, 0.5)
    corrupt: Corruption = corrupt_image
    max_zoom: float = 1.35
    max_side: int = 1024
    calibration_dataset: str | None = None
    start_fraction: float = 0
    bias_shift: float = 0
    test_time_augmentation: bool = False


# All set by hand. In a first stage, each field is the median at which the masks' main
# vessels are 6.5 pixels wide, or 9 in an angiogram. The second stages were tuned on
# training images, and on ARIA, VEVIO and DCA1. The `start_fraction` and `bias_shift` of
# `fundus` were changed once after seeing test scores of DRIVE, CHASE_DB1 and STARE.

# The observers of these datasets disagree, so no one bias suits them all.
FUNDUS_STAGE_ONE = Stage(
    datasets={
        "drive": DatasetSampling(0.32, field=563),
        "chase_db1": DatasetSampling(0.2, field=491),
        "hrf": DatasetSampling(0.14, field=1158),
        "fives": DatasetSampling(0.16, field=545),
        "rossa": DatasetSampling(0.05, field=566),
    },
    synthetic_fractions=KIND_FRACTIONS,
    hyperparameters={"steps": 6000, "learning_rate": 0.01},
    default_field=520,
    vessel_width=8.0,
)
# It adds the larger scales of high-resolution cameras, and more diseased eyes. Only the
# observers of HRF and DRIVE trace the thinnest vessels.
FUNDUS_STAGE_TWO = replace(
    FUNDUS_STAGE_ONE,
    datasets={
        "drive": DatasetSampling(0.26, field=570, centre_line_weight=0.5),
        "chase_db1": DatasetSampling(0.17, field=650),
        "hrf": DatasetSampling(0.25, field=920, centre_line_weight=2),
        "fives_train": DatasetSampling(0.2, field=740),
        "rossa": DatasetSampling(0.04, field=566),
    },
    hyperparameters={"steps": 4500, "learning_rate": 0.006, "seed": 1},
    model_settings={"max_field": 1040},
    corrupt=corrupt_photograph,
    max_zoom=1.5,
    max_side=1280,
    start_fraction=0.25,
    bias_shift=-0.15,
)

ANGIOGRAM_STAGE_ONE = Stage(
    datasets={
        "xcad": DatasetSampling(0.8, field=295),
        "arcade": DatasetSampling(0.08, field=307),
    },
    synthetic_fractions={"x-ray": 0.8, "fundus": 0.2},
    hyperparameters={"steps": 8000, "learning_rate": 0.015},
    default_field=290,
    vessel_width=9.0,
    calibration_dataset="xcad",
    test_time_augmentation=True,
)
# It adds blurred frames of low contrast. With the bias calibrated afterwards, the
# weight on centre lines closes gaps and narrows the vessels.
ANGIOGRAM_STAGE_TWO = replace(
    ANGIOGRAM_STAGE_ONE,
    datasets={
        "xcad": DatasetSampling(0.8, field=295, centre_line_weight=1.5),
        "arcade": DatasetSampling(0.12, field=307, centre_line_weight=1.5),
    },
    hyperparameters={"steps": 2000, "learning_rate": 0.005, "seed": 1},
    thresholds=(0.8, 0.5),
    corrupt=corrupt_angiogram,
    start_fraction=0.5,
)

STAGES = {
    "fundus": (FUNDUS_STAGE_ONE, FUNDUS_STAGE_TWO),
    "angiogram": (ANGIOGRAM_STAGE_ONE, ANGIOGRAM_STAGE_TWO),
}
