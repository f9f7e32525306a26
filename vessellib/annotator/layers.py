"""The binary layers that the interface draws: the image, the mask and the strokes."""

import io

import cv2
import numpy as np
from PIL import Image

from vessellib.annotator.strokes import encode_runs
from vessellib.image.filters import find_pixels
from vessellib.io.overlays import convert_to_rgb8
from vessellib.labels import BACKGROUND, VESSEL

LAYER_NAMES = ("image", "prediction", "marks")
MASK_RGB = (47, 91, 255)  # as --mask in annotator.css


def encode_image_layer(image: np.ndarray, channel: int | None) -> bytes:
    """Return a JPEG of `image`, or of one `channel` of a colour image."""
    if channel is not None and image.ndim == 3:
        image = image[..., channel]
    bgr = cv2.cvtColor(convert_to_rgb8(image), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr)[1].tobytes()


def encode_mask_layer(mask: np.ndarray) -> bytes:
    """Return a 1-bit PNG of `mask` at full size, transparent where it is false."""
    layer = Image.fromarray(mask.view(np.uint8))
    layer.putpalette([0, 0, 0, *MASK_RGB])
    buffer = io.BytesIO()
    layer.save(buffer, "PNG", bits=1, transparency=0, compress_level=1)
    return buffer.getvalue()


def encode_stroke_layer(scribble: np.ndarray) -> bytes:
    """Return horizontal runs as little-endian int32: row, column, length, label."""
    content = b""
    for label in (BACKGROUND, VESSEL):
        pixels = find_pixels(scribble == label)
        if len(pixels):
            runs = encode_runs(pixels)
            labelled_runs = np.column_stack([runs, np.full(len(runs), label)])
            content += labelled_runs.astype("<i4").tobytes()
    return content
