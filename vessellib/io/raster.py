"""Reader for the formats that Pillow decodes: PNG, JPEG, BMP, GIF, PPM and WebP."""

from typing import IO, Any

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from vessellib.io.metadata import check_frame_size


class RasterReader:
    """The frames of an open file. The previews in a camera's JPEG are not frames."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._image = Image.open(file)
        check_frame_size(*self._image.size)
        self._is_16_bit_colour = _is_16_bit_colour(self._image)
        self.frame_count = 1
        if self._image.format != "MPO":
            self.frame_count = getattr(self._image, "n_frames", 1)

    def list_channels(self, index: int) -> list[str]:
        """Return no names: these formats hold colours, not measurement channels."""
        return []

    def read_pixel_spacing(self, index: int) -> None:
        """Return None: the resolution in these formats is a print setting."""

    def read_frame(self, index: int, channel: int | None) -> np.ndarray:
        """Return one frame as grey, RGB or RGBA, rotated by its EXIF orientation."""
        if self._is_16_bit_colour:  # Pillow would keep only 8 bits
            self._file.seek(0)
            content = np.frombuffer(self._file.read(), np.uint8)
            bgr = cv2.imdecode(content, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
            if bgr is None:
                raise ValueError("the pixel data are damaged or truncated")
            return bgr[..., ::-1]
        self._image.seek(index)
        check_frame_size(*self._image.size)
        # Pillow's operations copy the image even if they change nothing, so skip those.
        image: Image.Image = self._image
        image.load()  # a PNG file's EXIF data may follow its pixels
        if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
            image = ImageOps.exif_transpose(image)
        mode = _select_mode(image)
        return np.array(image if image.mode == mode else image.convert(mode))


def _select_mode(image: Image.Image) -> str:
    """Return the Pillow mode in which to read `image`."""
    if image.mode.startswith(("I", "F")):  # any other mode would clip these to 8 bits
        return image.mode
    if image.has_transparency_data:
        return "RGBA"
    return "L" if image.mode in ("1", "L") else "RGB"


def _is_16_bit_colour(image: Any) -> bool:
    """Return whether a PNG or PPM file stores more than 8 bits per colour."""
    if image.mode not in ("RGB", "RGBA") or image.format not in ("PNG", "PPM"):
        return False
    decoder_arguments = image.tile[0].args
    if ";16" in str(decoder_arguments):
        return True
    max_value = decoder_arguments[-1]
    return isinstance(max_value, int) and max_value > 255
