"""Record repeatability and agreement: `python -m scripts.record_measurements`.

Each image is segmented by its packaged model as it is, and again after each change
in `TRANSFORMS`. results/measurements.csv gets the measurements of those masks and of
the ground truth, all in the pixels of the original image.
"""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
from PIL import Image

from scripts.evaluation_samples import load_evaluation_samples
from vesselbook import RESULTS_DIRECTORY
from vesselbook.experiments.provenance import get_provenance
from vesselbook.tables.measurement_tables import GROUND_TRUTH, ORIGINAL
from vessellib.batch.agreement_table import COMPARED_MEASUREMENTS
from vessellib.datasets.public import is_angiography
from vessellib.image.filters import scale_shape
from vessellib.io.tables import Row, encode_csv
from vessellib.loading import load_model
from vessellib.model import Model
from vessellib.morphometry import measure
from vessellib.samples import Sample
from vessellib.sequences import sample_evenly

# HRF and FIVES-train trained `fundus`, but they are the only ones with diagnoses.
DATASETS = ("drive", "chase_db1", "stare", "aria", "hrf", "fives_train", "xcad", "dca1")
# By the part of an image's name after the last underscore.
GROUPS_BY_DATASET = {
    "hrf": {"h": "healthy", "dr": "diabetic", "g": "glaucoma"},
    "fives_train": {"N": "healthy", "D": "diabetic", "G": "glaucoma", "A": "AMD"},
}
MAX_IMAGE_COUNT = 12  # of a dataset without groups
MAX_GROUP_IMAGE_COUNT = 5
RESIZE_FACTOR = 0.7
JPEG_QUALITY = 80
SIGNIFICANT_DIGITS = 5


def rotate_image(image: np.ndarray, degrees: float) -> np.ndarray:
    """Rotate an image onto a black canvas that holds all of it."""
    resampling = Image.Resampling.BICUBIC
    return np.asarray(Image.fromarray(image).rotate(degrees, resampling, expand=True))


def halve_brightness(image: np.ndarray) -> np.ndarray:
    """Halve every value, which also loses the lowest bit."""
    return image // 2


def compress_image(image: np.ndarray) -> np.ndarray:
    """Return an image as it is after saving it as JPEG."""
    bgr = image[..., ::-1] if image.ndim == 3 else image
    _, data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    decoded = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)
    assert decoded is not None
    return decoded if image.ndim == 3 else decoded[..., 0]


def shrink_image(image: np.ndarray) -> np.ndarray:
    """Resize an image by `RESIZE_FACTOR`."""
    height, width = scale_shape(image.shape, RESIZE_FACTOR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


# Each function, and the factor by which it changes lengths.
TRANSFORMS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], float]] = {
    "rotation 90°": (partial(rotate_image, degrees=90), 1),
    "rotation 20°": (partial(rotate_image, degrees=20), 1),
    "half brightness": (halve_brightness, 1),
    f"JPEG {JPEG_QUALITY}": (compress_image, 1),
    f"size {RESIZE_FACTOR}": (shrink_image, RESIZE_FACTOR),
}


def measure_mask(mask: np.ndarray, fov: np.ndarray, zoom: float = 1) -> Row:
    """Return the measurements of a mask, as if it had not been resized by `zoom`."""
    values = measure(mask, fov=fov)
    for name in ("length_px", "mean_width_px", "calibre_px"):
        values[name] /= zoom
    values["area_px"] /= zoom**2
    return {
        name: float(f"{values[name]:.{SIGNIFICANT_DIGITS}g}")
        for name in COMPARED_MEASUREMENTS
    }


def measure_sample(model: Model, sample: Sample) -> Iterator[Row]:
    """Yield a row for the image, its ground truth, and each of the `TRANSFORMS`."""
    conditions = {ORIGINAL: (np.asarray, 1)} | TRANSFORMS
    for condition, (transform, zoom) in conditions.items():
        result = model.segment(transform(sample.image))
        row = {"condition": condition, "field_px": result.preprocessing.field}
        yield row | measure_mask(result.mask, result.fov, zoom)
        if condition == ORIGINAL:
            yield {"condition": GROUND_TRUTH} | measure_mask(sample.mask, result.fov)


def load_groups(dataset: str) -> dict[str, list[Sample]]:
    """Return evenly spaced samples by diagnosis, or under "" if there is none."""
    samples = load_evaluation_samples(dataset)
    if dataset not in GROUPS_BY_DATASET:
        return {"": list(sample_evenly(samples, MAX_IMAGE_COUNT))}
    groups = {}
    for suffix, group in GROUPS_BY_DATASET[dataset].items():
        members = [sample for sample in samples if sample.name.endswith(f"_{suffix}")]
        groups[group] = list(sample_evenly(members, MAX_GROUP_IMAGE_COUNT))
    return groups


def measure_dataset(dataset: str) -> Iterator[Row]:
    """Yield the rows of all selected images of a dataset."""
    model = load_model("angiogram" if is_angiography(dataset) else "fundus")
    for group, samples in load_groups(dataset).items():
        for sample in samples:
            columns = {"dataset": dataset, "group": group, "image": sample.name}
            for row in measure_sample(model, sample):
                yield columns | row


def main() -> None:
    """Record the measurements of all datasets."""
    provenance = get_provenance()
    rows = [row for dataset in DATASETS for row in measure_dataset(dataset)]
    rows[0] |= provenance
    (RESULTS_DIRECTORY / "measurements.csv").write_bytes(encode_csv(rows))


if __name__ == "__main__":
    main()
