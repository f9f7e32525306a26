"""The small copies of the overlays that report.html embeds."""

import base64
from pathlib import Path

import cv2
import numpy as np

from vessellib.errors import InputError
from vessellib.image.filters import scale_shape
from vessellib.io.images import read_image
from vessellib.io.overlays import convert_to_rgb8

# Set by hand.
THUMBNAIL_SIDE_PX = 256
THUMBNAIL_JPEG_QUALITY = 60


def encode_thumbnail(overlay: np.ndarray) -> str:
    """Return an (H, W, 3) RGB overlay as a small JPEG, in base 64."""
    scale = min(1, THUMBNAIL_SIDE_PX / max(overlay.shape))
    height, width = scale_shape(overlay.shape, scale)
    thumbnail = cv2.resize(overlay, (width, height), interpolation=cv2.INTER_AREA)
    bgr = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2BGR)
    options = [cv2.IMWRITE_JPEG_QUALITY, THUMBNAIL_JPEG_QUALITY]
    _, jpeg = cv2.imencode(".jpg", bgr, options)
    return base64.b64encode(jpeg).decode()


def read_thumbnail(overlay_path: Path) -> str:
    """Return the thumbnail of an overlay file, or "" if it is missing or damaged."""
    try:
        return encode_thumbnail(convert_to_rgb8(read_image(overlay_path)))
    except InputError:
        return ""
