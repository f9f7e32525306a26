"""The images on which the packaged models are evaluated."""

from vessellib.datasets.public import DATASETS, SPLITS, get_dataset, load_dataset
from vessellib.samples import Sample


def load_evaluation_samples(dataset: str) -> list[Sample]:
    """Return the test split of one of `DATASETS`, and all of any other dataset."""
    if dataset in DATASETS:
        return load_dataset(dataset, "test")
    samples = []
    for split in SPLITS:
        if get_dataset(dataset).get_split_indices(split):
            samples += load_dataset(dataset, split)
    return samples
