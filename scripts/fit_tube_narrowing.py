"""Fit `NARROWING` to HRF and FIVES: `python -m scripts.fit_tube_narrowing`."""

from collections.abc import Sequence

import numpy as np
from skimage.morphology import skeletonize

from vesselbook.experiments.data import load_samples
from vesselbook.experiments.run import Run
from vessellib.image.filters import dilate_mask, resize_image
from vessellib.loading import load_model
from vessellib.model import Model
from vessellib.samples import Sample
from vessellib.sequences import sample_evenly
from vessellib.tube_fit.tubes import (
    STROKE_TOLERANCE_PX,
    CentreLines,
    compute_smooth_profile,
    select_vessels,
)
from vessellib.tube_fit.widths import compute_boundary_level, cut_at_level

DATASETS = ("hrf", "fives")  # these have no splits
IMAGES_PER_DATASET = 6
CANDIDATE_RATES = np.arange(0, 0.61, 0.05)


def measure_area_errors(model: Model, sample: Sample) -> list[float]:
    """Return log(tube area / true area) at each rate, with every vessel scribbled."""
    preprocessed = model.select_preprocessing(sample.image)(sample.image)
    probability = model.predict_probability(preprocessed)
    truth = resize_image(sample.mask, probability.shape)
    is_followed = dilate_mask(skeletonize(truth > 0.5), STROKE_TOLERANCE_PX)
    profile = compute_smooth_profile(probability)
    errors = []
    for rate in CANDIDATE_RATES:
        level = compute_boundary_level(sample.image, probability.shape, rate)
        tubes = cut_at_level(profile, level)
        lines = CentreLines.from_vessels(tubes > 0.5)
        is_labelled = select_vessels(tubes > 0.5, lines, is_followed)
        errors.append(np.log(tubes[is_labelled].sum() / truth[is_labelled].sum()))
    return errors


def fit_rate(samples: Sequence[Sample]) -> float:
    """Return the rate at which the mean area error on `samples` is closest to 0."""
    model = load_model("synthetic")
    errors = [measure_area_errors(model, sample) for sample in samples]
    bias = np.mean(errors, axis=0)
    return float(CANDIDATE_RATES[np.abs(bias).argmin()])


def main() -> None:
    """Print the fitted constant."""
    samples: list[Sample] = []
    for dataset in DATASETS:
        samples += sample_evenly(load_samples(Run(dataset), "test"), IMAGES_PER_DATASET)
    print(f"NARROWING = {fit_rate(samples):.2f}")


if __name__ == "__main__":
    main()
