"""Reading images as a viewer displays them, and encoding PNG files."""

import gzip
import io
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Protocol, Self

import numpy as np
from imagecodecs import PNG, png_encode
from PIL import Image

from vessellib.errors import InputError
from vessellib.io.dicom import DicomReader, has_dicom_signature
from vessellib.io.metadata import (
    MAX_FRAMES,
    PIXEL_LIMIT_MESSAGE,
    PixelSpacing,
    check_decompressed_size,
    check_frame_size,
)
from vessellib.io.raster import RasterReader
from vessellib.io.tiff import has_tiff_signature, open_tiff
from vessellib.io.unsupported import reject_array_formats

HEADER_BYTES = 4096
GZIP_CHUNK_BYTES = 2**20

PNG_HEADER_BYTES = 33  # the signature and the IHDR chunk
_SOFTWARE_TEXT = b"Software\0vessellib"
PNG_SOFTWARE_CHUNK = (
    len(_SOFTWARE_TEXT).to_bytes(4)
    + b"tEXt"
    + _SOFTWARE_TEXT
    + zlib.crc32(b"tEXt" + _SOFTWARE_TEXT).to_bytes(4)
)


def read_image(
    path: str | Path, frame: int | None = None, channel: int | None = None
) -> np.ndarray:
    """Read an image in its display orientation and at its full bit depth.

    Parameters
    ----------
    path : str or Path
    frame : int, optional
        Frame number, counted from 1. Required if the file has several frames.
    channel : int, optional
        Channel index, counted from 0. Required if the file has several measurement
        channels. In a colour image, 0, 1 and 2 are red, green and blue.

    Returns
    -------
    (H, W) or (H, W, 3) ndarray
        Grey or RGB, in the file's data type. Transparent pixels are black.
    """
    with ImageFile(path) as image_file:
        return image_file.read(frame, channel)


def read_with_alpha(
    path: Path, frame: int | None = None, channel: int | None = None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the result of `read_image`, and the alpha channel if there is one."""
    with ImageFile(path) as image_file:
        return image_file.read_with_alpha(frame, channel)


def read_pixel_spacing(
    path: str | Path, frame: int | None = None
) -> PixelSpacing | None:
    """Read the pixel spacing from TIFF, ImageJ, OME or DICOM metadata.

    Parameters
    ----------
    path : str or Path
    frame : int, optional
        Frame number, counted from 1. The default is the first frame.

    Returns
    -------
    PixelSpacing or None
        None if the file is not calibrated. A print resolution, such as 72 or 300
        dpi, is not a calibration.
    """
    with ImageFile(path) as image_file:
        return image_file.read_pixel_spacing(frame)


def count_frames(path: Path) -> int:
    """Return the number of frames in a file. Channels are not frames."""
    with ImageFile(path) as image_file:
        return image_file.frame_count


class FrameReader(Protocol):
    """The interface of each format's reader. `index` counts frames from 0."""

    frame_count: int

    def list_channels(self, index: int) -> list[str]:
        """Return a name or "" for each measurement channel, if there are several."""

    def read_pixel_spacing(self, index: int) -> PixelSpacing | None:
        """Return the pixel spacing, if the file is calibrated."""

    def read_frame(self, index: int, channel: int | None) -> np.ndarray:
        """Return grey or RGB pixels, followed by any alpha channel."""


class ImageFile:
    """An open image file, whose header is parsed once for all frames.

    Use it as a context manager, or call `close`. Threads may share it.

    Attributes
    ----------
    path : Path
    frame_count : int
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._lock = threading.Lock()
        with _translate_errors(self.path), ExitStack() as resources:
            self._reader = _open_reader(self.path, resources)
            self.frame_count = self._reader.frame_count
            if self.frame_count > MAX_FRAMES:
                raise ValueError(
                    f"{self.frame_count} frames is over the limit of {MAX_FRAMES}"
                )
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file."""
        with self._lock:
            self._resources.close()

    def read(self, frame: int | None = None, channel: int | None = None) -> np.ndarray:
        """Read one frame, as `read_image` does."""
        return self.read_with_alpha(frame, channel)[0]

    def read_with_alpha(
        self, frame: int | None = None, channel: int | None = None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Return one frame, and its alpha channel if there is one."""
        index = self._get_frame_index(frame)
        with self._lock, _translate_errors(self.path):
            channel_names = self._reader.list_channels(index)
            if channel_names:
                self._check_channel(channel, channel_names)
            pixels = self._reader.read_frame(index, channel)
        pixels, alpha = _composite_on_black(np.atleast_3d(pixels))
        is_grey = pixels.shape[2] == 1
        if channel is not None and not channel_names:
            colour_names = ["grey"] if is_grey else ["red", "green", "blue"]
            self._check_channel(channel, colour_names)
            pixels = pixels[..., channel]
        elif is_grey:
            pixels = pixels[..., 0]
        native_dtype = pixels.dtype.newbyteorder("=")
        return np.ascontiguousarray(pixels, native_dtype), alpha

    def read_pixel_spacing(self, frame: int | None = None) -> PixelSpacing | None:
        """Return the pixel spacing of one frame, by default the first."""
        index = self._get_frame_index(1 if frame is None else frame)
        with self._lock, _translate_errors(self.path):
            return self._reader.read_pixel_spacing(index)

    def _get_frame_index(self, frame: int | None) -> int:
        """Validate a frame number, and return its zero-based index."""
        count = self.frame_count
        if count == 0:
            raise InputError(f"{self.path}: has 0 frames")
        if frame is None and count > 1:
            raise InputError(
                f"{self.path}: has {count} frames; pass frame=NUMBER, from 1 to {count}"
            )
        if frame is None:
            return 0
        if frame not in range(1, count + 1):
            raise InputError(
                f"{self.path}: has no frame {frame}; its frames are 1 to {count}"
            )
        return frame - 1

    def _check_channel(self, channel: int | None, names: list[str]) -> None:
        """Raise InputError unless `channel` is an index into `names`."""
        if channel in range(len(names)):
            return
        listing = ", ".join(
            f"{index} ({name})" if name else str(index)
            for index, name in enumerate(names)
        )
        if channel is None:
            raise InputError(
                f"{self.path}: has {len(names)} channels: {listing}; "
                "pass channel=INDEX to select the one that shows the vessels"
            )
        raise InputError(
            f"{self.path}: channel={channel} does not exist; its channels: {listing}"
        )


def encode_png(pixels: np.ndarray) -> bytes:
    """Encode a grey, RGB or RGBA array as PNG. Booleans become 0 and 255."""
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(255)
    png = png_encode(
        np.ascontiguousarray(pixels),
        level=1,
        strategy=PNG.STRATEGY.RLE,
        filter=PNG.FILTER.SUB,
    )
    parts = [png[:PNG_HEADER_BYTES], PNG_SOFTWARE_CHUNK, png[PNG_HEADER_BYTES:]]
    return b"".join(parts)


def is_vessellib_png(path: Path) -> bool:
    """Return whether `encode_png` wrote this file."""
    with path.open("rb") as file:
        header = file.read(PNG_HEADER_BYTES + len(PNG_SOFTWARE_CHUNK))
    return header.endswith(PNG_SOFTWARE_CHUNK)


def _open_reader(path: Path, resources: ExitStack) -> FrameReader:
    """Select a reader by the file's signature. `resources` closes what is opened."""
    is_gzip = path.suffix.lower() == ".gz"
    open_file: Any = gzip.open if is_gzip else open
    file: IO[bytes] = resources.enter_context(open_file(path, "rb"))
    header = file.read(HEADER_BYTES)
    file.seek(0)
    reject_array_formats(path, header)
    if is_gzip:
        file = _decompress_gzip(file, header)
    if has_dicom_signature(header):
        return DicomReader(file)
    if has_tiff_signature(header):
        return resources.enter_context(open_tiff(file, path))
    return RasterReader(file)


def _decompress_gzip(stream: IO[bytes], header: bytes) -> io.BytesIO:
    """Decompress `stream` into memory, unless it exceeds a size limit."""
    if not has_tiff_signature(header):
        with suppress(OSError):  # `header` may end before the dimensions
            check_frame_size(*Image.open(io.BytesIO(header)).size)
    content = io.BytesIO()
    while content.write(stream.read(GZIP_CHUNK_BYTES)):
        check_decompressed_size(content.tell())
    content.seek(0)
    return content


def _composite_on_black(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Split any alpha channel off (H, W, C) `pixels`, and multiply by it."""
    if pixels.shape[2] not in (2, 4):
        return pixels, None
    colours = pixels[..., :-1]
    alpha = pixels[..., -1]
    if alpha.min() < alpha.max():
        opacity = alpha[..., None] / np.float32(alpha.max())
        colours = (colours * opacity).astype(pixels.dtype)
    return colours, alpha


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    """Convert any exception of a decoder to a one-line InputError that names `path`."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path}: {PIXEL_LIMIT_MESSAGE}") from None
    except Image.UnidentifiedImageError:
        raise InputError(f"{path}: not an image, or truncated") from None
    except Exception as error:
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InputError(f"{path}: cannot be read ({reason})") from None
