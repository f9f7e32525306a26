"""The images and the model that the cases read from the working directory."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage.data import retina

import vessellib as vl

SMALL_IMAGE_COUNTS = (1, 20, 200)
LARGE_IMAGE_SIZES = {"8 MP": (3504, 2336), "80 MP": (11080, 7387)}  # width, height
MASK_COUNT = 20  # the first small images have a ground-truth mask


def write_inputs(dataset: str) -> None:
    """Write small images of `dataset`, large images, scribbles and a model."""
    # These import torch, which not every case needs.
    from vesselbook.experiments.data import load_samples, load_scribbles
    from vesselbook.experiments.run import Run

    run = Run(dataset, "tube-fit")
    test_samples = load_samples(run, "test")
    for index, sample in enumerate(test_samples):
        _write_image(f"test/{index}.png", sample.image)
    for count in SMALL_IMAGE_COUNTS:
        Path(f"{count} small").mkdir()
        for index in range(count):
            source = Path(f"test/{index % len(test_samples)}.png")
            source.copy(f"{count} small/{index}.png")
    for index in range(MASK_COUNT):
        mask = test_samples[index % len(test_samples)].mask
        _write_image(f"masks of 20 small/{index}.png", mask)

    training_samples = load_samples(run, "training")
    scribbles = load_scribbles(run)
    for sample, scribble in zip(training_samples, scribbles, strict=True):
        _write_image(f"training/{sample.name}.png", sample.image)
        _write_image(f"scribbles/{sample.name}.png", scribble)
    _write_image("one/0.png", training_samples[0].image)
    _write_image("one scribble/0.png", scribbles[0])

    # scikit-image's square photograph, padded to a camera's aspect ratio of 3:2.
    photograph = retina()
    margin = round(photograph.shape[1] / 4)
    photograph = np.pad(photograph, [(0, 0), (margin, margin), (0, 0)])
    for name, size in LARGE_IMAGE_SIZES.items():
        enlarged = cv2.resize(photograph, size, interpolation=cv2.INTER_CUBIC)
        _write_image(f"{name}/0.jpg", enlarged)
    predicted = vl.load_model("fundus").segment(read_input_image("8 MP"))
    _write_image("masks of 8 MP/0.png", predicted.mask)

    images = [sample.image for sample in training_samples]
    masks = [sample.mask for sample in training_samples]
    vl.train(images, masks=masks, method="hysteresis").save("hysteresis")


def read_input_image(size: str) -> np.ndarray:
    """Return the image of a `size`: "small", or a key of `LARGE_IMAGE_SIZES`."""
    return vl.read_image("1 small/0.png" if size == "small" else f"{size}/0.jpg")


def read_labelled_image(index: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a small image and its ground truth; `index` is below `MASK_COUNT`."""
    image = vl.read_image(f"20 small/{index}.png")
    return image, vl.read_mask(f"masks of 20 small/{index}.png")


def _write_image(path: str, pixels: np.ndarray) -> None:
    Path(path).parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path, compress_level=1, quality=95)
