"""The test images that a chapter's tables score, and captions that name them."""

from vesselbook.experiments.data import describe_data, load_sample, load_samples
from vesselbook.experiments.examples import load_retina
from vesselbook.experiments.run import Run
from vessellib.samples import Sample


def load_scored_sample(run: Run, image_index: int) -> Sample:
    """Return the test image at `image_index`, or the first with a mask if it has none.

    If no test image has a mask, the result is the one at `image_index`.
    """
    sample = load_sample(run, "test", image_index)
    candidates = [sample, *load_samples(run, "test")]
    return next((other for other in candidates if other.has_mask), sample)


def describe_sample(run: Run, sample: Sample) -> str:
    """Return a caption's sentence on the one image that a figure shows."""
    if run.dataset != "retina":
        return f"Image: {sample.name}. {describe_data(run)}"
    if sample is load_retina():
        return "Image: scikit-image's retina photograph, which has no ground truth."
    return "Image: a phantom, which is synthetic and has an exact ground truth."


def describe_scored_samples(run: Run) -> str:
    """Return a caption's sentence on the images that `score_models` averages over."""
    count = sum(sample.has_mask for sample in load_samples(run, "test"))
    if run.dataset == "retina":
        return f"Scored on {count} test phantoms, since the photograph has no mask."
    return f"Test images scored: {count}. {describe_data(run)}"
