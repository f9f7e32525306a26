"""Reader for TIFF files, including ImageJ hyperstacks and OME-TIFF."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

import numpy as np

from vessellib.image.frames import MIN_SIDE_PX
from vessellib.io.metadata import MAX_PIXELS, PixelSpacing, check_frame_size
from vessellib.io.ome import TIFF_SUFFIXES, find_metadata_file
from vessellib.io.tiff_spacing import read_series_spacing

MAX_PAGE_SAMPLES = 4 * MAX_PIXELS  # the largest accepted frame in RGBA
GREY_PHOTOMETRICS = ("MINISBLACK", "MINISWHITE")


def has_tiff_signature(header: bytes) -> bool:
    """Return whether the first bytes of a file are a TIFF byte-order mark."""
    return header[:2] in (b"II", b"MM")


@contextmanager
def open_tiff(file: IO[bytes], path: Path) -> Iterator[TiffReader]:
    """Open a reader on `file`, with any OME metadata that another file holds."""
    import tifffile

    with ExitStack() as resources:
        tiff = resources.enter_context(tifffile.TiffFile(file))
        metadata_path = find_metadata_file(tiff.ome_metadata or "", path)
        if metadata_path and metadata_path.suffix.lower() in TIFF_SUFFIXES:
            tiff = resources.enter_context(tifffile.TiffFile(metadata_path))
        elif metadata_path:
            ome_xml = metadata_path.read_text(encoding="utf-8")
            tiff = resources.enter_context(tifffile.TiffFile(path, omexml=ome_xml))
        yield TiffReader(tiff)


class TiffReader:
    """The frames of every series in a `tifffile.TiffFile`.

    Thumbnails, reduced pyramid levels and channels are not frames.
    """

    def __init__(self, tiff: Any) -> None:
        full_size = [series for series in tiff.series if not series.keyframe.is_reduced]
        self._stacks = [_Stack(series) for series in full_size or tiff.series]
        _check_imagej_plane_count(tiff)
        frame_counts = [math.prod(stack.frame_shape) for stack in self._stacks]
        self._first_indices = [0, *accumulate(frame_counts)]
        self.frame_count = self._first_indices[-1]

    def list_channels(self, index: int) -> list[str]:
        """Return a name or "" for each measurement channel, if there are several."""
        stack, _ = self._locate_frame(index)
        return stack.list_channels()

    def read_pixel_spacing(self, index: int) -> PixelSpacing | None:
        """Return the spacing of the frame in its display orientation."""
        stack, _ = self._locate_frame(index)
        spacing = read_series_spacing(stack.series)
        if spacing and _is_transposed(stack.orientation):
            return PixelSpacing(spacing.y_um, spacing.x_um, spacing.source)
        return spacing

    def read_frame(self, index: int, channel: int | None) -> np.ndarray:
        """Return (H, W, C) grey or RGB pixels, followed by any alpha channel."""
        stack, stack_index = self._locate_frame(index)
        return stack.read_frame(stack_index, channel)

    def _locate_frame(self, index: int) -> tuple[_Stack, int]:
        """Return the stack that holds frame `index`, and the index within it."""
        position = bisect_right(self._first_indices, index) - 1
        return self._stacks[position], index - self._first_indices[position]


class _Stack:
    """One tifffile series, with its axes classified as frame, channel or image."""

    def __init__(self, series: Any) -> None:
        self.series = series
        self.page = series.keyframe
        self.orientation = self.page.tags.valueof("Orientation", 1)
        self.axes = _get_axis_codes(series)
        self.channel_axis = self.axes.find("C") if "C" in self.axes else None
        self.frame_axes = [
            axis for axis, code in enumerate(self.axes) if code not in "YXSC"
        ]
        self.frame_shape = [series.shape[axis] for axis in self.frame_axes]
        _reject_channels_as_columns(series)

    def list_channels(self) -> list[str]:
        """Return a name or "" for each measurement channel, if there are several."""
        if self.channel_axis is None or self.series.shape[self.channel_axis] == 1:
            return []
        channel_count = self.series.shape[self.channel_axis]
        labels = self.series.coords.get("C", [""] * channel_count)
        names = [" ".join(str(label).split()) for label in labels]
        # An OME channel without a name is labelled with its ID.
        return ["" if name.startswith("Channel:") else name for name in names]

    def read_frame(self, index: int, channel: int | None) -> np.ndarray:
        """Decode the one page that holds a frame, and return it as (H, W, C)."""
        selection: list[Any] = [slice(None)] * len(self.axes)
        coordinates = np.unravel_index(index, self.frame_shape)
        for axis, coordinate in zip(self.frame_axes, coordinates, strict=True):
            selection[axis] = coordinate
        has_channels = bool(self.list_channels())
        if self.channel_axis is not None:
            selection[self.channel_axis] = channel if has_channels else 0

        pixels = self._read_selection(selection)
        image_axes = [code for code in self.axes if code in "YXS"]
        source_axes = [image_axes.index("Y"), image_axes.index("X")]
        pixels = np.atleast_3d(np.moveaxis(pixels, source_axes, [0, 1]))
        # The palette of a measurement channel is only its display colour.
        if not (has_channels and self.page.photometric.name == "PALETTE"):
            pixels = _convert_to_grey_or_rgb(pixels, self.page)
        return _apply_orientation(pixels, self.orientation)

    def _read_selection(self, selection: list[Any]) -> np.ndarray:
        """Return `series[selection]`, where `selection` lies within one page."""
        check_frame_size(self.page.imagewidth, self.page.imagelength)
        if self.page.size > MAX_PAGE_SAMPLES:
            raise ValueError(
                f"a page of shape {self.page.shape} is over the limit of "
                f"{MAX_PAGE_SAMPLES} samples"
            )
        # The leading axes run over pages, and the others within a page.
        shape = self.series.shape
        page_index = 0
        axis = 0
        while math.prod(shape[axis:]) > self.page.size:
            page_index = page_index * shape[axis] + int(selection[axis])
            axis += 1
        pixels = self._read_page(page_index).reshape(shape[axis:])
        return pixels[tuple(selection[axis:])]

    def _read_page(self, page_index: int) -> np.ndarray:
        """Return the samples of one page of the series."""
        if self.series.is_truncated:
            # Only the first page has a header, as in an ImageJ stack over 4 GB.
            tiff = self.series.parent
            dtype = self.series.dtype.newbyteorder(tiff.byteorder)
            offset = self.series.dataoffset + page_index * self.page.nbytes
            return tiff.filehandle.read_array(dtype, self.page.size, offset)
        page = self.series[page_index]
        if page is None:
            raise ValueError(
                f"plane {page_index + 1} is missing; if the dataset has several "
                "files, keep them in one directory under their original names"
            )
        file = page.parent.filehandle
        if not file.closed:
            return self.series.asarray(key=page_index)
        file.open()  # tifffile keeps the other files of a dataset closed
        with closing(file):
            return self.series.asarray(key=page_index)


def _check_imagej_plane_count(tiff: Any) -> None:
    """Reject a truncated ImageJ stack, which tifffile would read as a shorter one."""
    if not tiff.is_imagej or tiff.series[0].kind not in ("generic", "uniform"):
        return
    plane_count = tiff.imagej_metadata.get("images", 1)
    # A plane that another program extracted may keep the stack's description. Its
    # file ends with its pixels or its header, not with further planes.
    last_page = tiff.pages[-1]
    data_end = last_page.dataoffsets[-1] + last_page.databytecounts[-1]
    has_further_data = last_page.offset < data_end < tiff.filehandle.size
    if len(tiff.pages) < plane_count and has_further_data:
        raise ValueError(f"it is truncated: its header declares {plane_count} planes")


def _reject_channels_as_columns(series: Any) -> None:
    """Reject an (H, W, C) array that tifffile has saved as H pages of C columns."""
    if series.kind != "shaped" or series.axes != "QYX":
        return
    page_count, _, column_count = series.shape
    if column_count < MIN_SIDE_PX <= page_count:
        raise ValueError(
            f"an array of shape {series.shape} was saved as {page_count} pages; if its "
            "last axis holds channels, save it with tifffile.imwrite(path, "
            "array.transpose(2, 0, 1), imagej=True, metadata={'axes': 'CYX'})"
        )


def _get_axis_codes(series: Any) -> str:
    """Return `series.axes`, with "S" for colour and alpha and "C" for channels."""
    page = series.keyframe
    axes = series.axes
    if page.samplesperpixel == 1:
        return axes
    if page.photometric.name in GREY_PHOTOMETRICS:
        is_grey_with_alpha = page.samplesperpixel == 2 and any(page.extrasamples)
        return axes if is_grey_with_alpha or "C" in axes else axes.replace("S", "C")
    # Some programs declare the samples of an RGB page as channels.
    if "S" not in axes and (series.kind == "imagej" or axes.endswith("C")):
        return axes.replace("C", "S")
    return axes


def _convert_to_grey_or_rgb(pixels: np.ndarray, page: Any) -> np.ndarray:
    """Apply the photometric interpretation of `page` to (H, W, C) `pixels`."""
    photometric = page.photometric.name
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8)
    if photometric == "PALETTE":
        shift = 8 if page.colormap.max() > 255 else 0
        palette = (page.colormap.T >> shift).astype(np.uint8)
        return palette[pixels[..., 0]]
    if photometric == "MINISWHITE":
        grey = _get_white_level(pixels, page) - pixels[..., :1]
        return np.dstack([grey, pixels[..., 1:]])
    if photometric == "SEPARATED":  # cyan, magenta, yellow and black
        white = _get_white_level(pixels, page)
        rgb = (white - pixels[..., :3]) * (1 - pixels[..., 3:4] / white)
        return rgb.astype(pixels.dtype)
    # The JPEG decoder has already converted YCbCr to RGB.
    if photometric not in ("MINISBLACK", "RGB") and "JPEG" not in page.compression.name:
        raise ValueError(f"its colour space is {photometric}; save it as RGB")
    has_alpha = any(page.extrasamples[:1])
    return pixels[..., :4] if has_alpha else pixels[..., :3]


def _get_white_level(pixels: np.ndarray, page: Any) -> Any:
    """Return the largest value of an unsigned type, or else that of `pixels`."""
    return pixels.max() if pixels.dtype.kind in "fi" else 2**page.bitspersample - 1


def _is_transposed(orientation: int) -> bool:
    """Return whether stored rows are displayed as columns (TIFF 6.0, tag 274)."""
    return orientation in (5, 6, 7, 8)


def _apply_orientation(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Transpose and flip `pixels` as the Orientation tag specifies."""
    if _is_transposed(orientation):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels
