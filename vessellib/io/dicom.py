"""Reader for DICOM files. Only pixels and their spacing leave this module."""

import os
import struct
import zlib
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

import numpy as np

from vessellib.io.dicom_attributes import (
    apply_display_transforms,
    collect_frame_attributes,
    get_pixel_spacing,
)
from vessellib.io.metadata import (
    MAX_DECOMPRESSED_BYTES,
    PixelSpacing,
    check_decompressed_size,
    check_frame_size,
)

PREAMBLE_BYTES = 128
SIGNATURE = b"DICM"
FILE_META_GROUP = 2
ITEM_HEADER_BYTES = 8
PIXEL_KEYWORDS = {
    (0x7FE0, 0x0010): "PixelData",
    (0x7FE0, 0x0008): "FloatPixelData",
    (0x7FE0, 0x0009): "DoubleFloatPixelData",
}
# The first bytes of a JPEG or JPEG-LS codestream, and of a JPEG 2000 codestream.
CODESTREAM_SIGNATURES = (b"\xff\xd8\xff", b"\xff\x4f\xff\x51")


def has_dicom_signature(header: bytes) -> bool:
    """Return whether the first bytes of a file are those of a DICOM file."""
    return header.startswith(SIGNATURE, PREAMBLE_BYTES)


def is_dicom(path: Path) -> bool:
    """Return whether a file has the DICOM signature. Many have no extension."""
    with path.open("rb") as file:
        return has_dicom_signature(file.read(PREAMBLE_BYTES + len(SIGNATURE)))


class DicomReader:
    """The frames of an open file. A structured report or a DICOMDIR has none."""

    def __init__(self, file: IO[bytes]) -> None:
        if find_spec("pydicom") is None:
            raise ValueError("DICOM needs vessellib's [dicom] extra")
        self._header, self._file = _read_header(file)
        self.frame_count = _get_frame_count(self._header)
        if self.frame_count == 0:
            return
        check_frame_size(self._header.Columns, self._header.Rows)
        self._header.NumberOfFrames = self.frame_count  # pydicom warns if it is empty
        self._syntax = self._header.file_meta.TransferSyntaxUID
        self._options = _read_decoder_options(self._file, self._header)
        self._data_offset = self._file.tell()
        if self._syntax.is_encapsulated:
            self._fragment_offsets = _index_fragments(self._file, self.frame_count)
            stored_count = len(self._fragment_offsets)
        else:
            stored_count = _count_native_frames(self._file, self._header)
        if stored_count < self.frame_count:
            raise ValueError(
                f"it is damaged or truncated: its header declares {self.frame_count} "
                f"frames, but its pixel data hold {stored_count}"
            )

    def list_channels(self, index: int) -> list[str]:
        """Return no names: a frame is grey or colour."""
        return []

    def read_pixel_spacing(self, index: int) -> PixelSpacing | None:
        """Return the pixel spacing of one frame, if the header states it."""
        return get_pixel_spacing(collect_frame_attributes(self._header, index))

    def read_frame(self, index: int, channel: int | None) -> np.ndarray:
        """Return one frame, after the file's lookup tables and window."""
        from pydicom.pixels import apply_color_lut

        stored = self._decode_frame(index)
        if self._header.PhotometricInterpretation == "PALETTE COLOR":
            return apply_color_lut(stored, self._header)
        if stored.ndim == 3:
            return stored
        attributes = collect_frame_attributes(self._header, index)
        return apply_display_transforms(stored, attributes)

    def _decode_frame(self, index: int) -> np.ndarray:
        """Return the stored values of one frame, without reading the others."""
        from pydicom.encaps import encapsulate, generate_fragments
        from pydicom.pixels import get_decoder

        from vessellib.io.dicom_jpeg import get_plugin_name

        decoder = get_decoder(self._syntax)
        if not self._syntax.is_encapsulated:
            self._file.seek(self._data_offset)
            return decoder.as_array(self._file, index=index, **self._options)[0]

        fragments = []
        for offset in self._fragment_offsets[index]:
            self._file.seek(offset)
            fragments.append(next(generate_fragments(self._file)))
        options: dict[str, Any] = self._options | {"number_of_frames": 1}
        return decoder.as_array(
            encapsulate([b"".join(fragments)]),
            index=0,
            decoding_plugin=get_plugin_name(self._syntax),
            **options,
        )[0]


def _read_header(file: IO[bytes]) -> tuple[Any, Any]:
    """Return the dataset without pixels, and a stream positioned at the pixels."""
    from pydicom import dcmread
    from pydicom.filereader import read_dataset
    from pydicom.uid import DeflatedExplicitVRLittleEndian

    file.seek(PREAMBLE_BYTES + len(SIGNATURE))
    file_meta = read_dataset(
        file,  # type: ignore[arg-type]
        is_implicit_VR=False,
        is_little_endian=True,
        stop_when=lambda tag, *_: tag.group != FILE_META_GROUP,
    )
    is_deflated = file_meta.get("TransferSyntaxUID") == DeflatedExplicitVRLittleEndian
    if is_deflated:  # pydicom inflates the whole dataset, without a limit
        decompressor = zlib.decompressobj(-zlib.MAX_WBITS)
        size = len(decompressor.decompress(file.read(), MAX_DECOMPRESSED_BYTES + 1))
        check_decompressed_size(size)
    file.seek(0)
    header = dcmread(file, stop_before_pixels=True)  # type: ignore[arg-type]
    return header, header.buffer if is_deflated else file


def _get_frame_count(header: Any) -> int:
    """Return the number of frames that `header` declares."""
    if "Rows" in header:
        return max(1, int(header.get("NumberOfFrames") or 1))
    sop_class = header.get("SOPClassUID") or header.file_meta.MediaStorageSOPClassUID
    if "Image" in sop_class.name:
        raise ValueError("it is truncated")
    return 0


def _read_decoder_options(file: IO[bytes], header: Any) -> dict[str, Any]:
    """Advance `file` to the pixel values, and return pydicom's decoding options."""
    from pydicom.pixels import as_pixel_options

    element_header = file.read(8)  # the tag, then a VR or a length (PS3.5, 7.1)
    is_little_endian = header.file_meta.TransferSyntaxUID.is_little_endian
    tag_format = "<HH" if is_little_endian else ">HH"
    if len(element_header) < 8:
        raise ValueError("it is truncated, or has no pixel data")
    tag = struct.unpack_from(tag_format, element_header)
    options = as_pixel_options(header, pixel_keyword=PIXEL_KEYWORDS[tag])
    options.pop("extended_offsets", None)
    # Some files contradict their transfer syntax on whether the VR is explicit.
    value_representation = element_header[4:6]
    if value_representation in (b"OB", b"OW", b"OF", b"OD", b"UN"):
        options["pixel_vr"] = value_representation.decode()
        file.read(4)  # the length
    return options


def _count_native_frames(file: IO[bytes], header: Any) -> int:
    """Return the number of uncompressed frames that fit in the rest of `file`."""
    samples_per_pixel = header.SamplesPerPixel
    if header.PhotometricInterpretation == "YBR_FULL_422":
        samples_per_pixel = 2  # the chroma is subsampled
    frame_bits = header.Rows * header.Columns * samples_per_pixel * header.BitsAllocated
    start = file.tell()
    file.seek(0, os.SEEK_END)
    return 8 * (file.tell() - start) // frame_bits


def _index_fragments(file: Any, frame_count: int) -> list[list[int]]:
    """Return the file offsets of each compressed frame's fragments (PS3.5, A.4)."""
    from pydicom.encaps import parse_basic_offsets, parse_fragments

    parse_basic_offsets(file)  # skips the offset table, which may be empty
    fragment_count, offsets = parse_fragments(file)
    if fragment_count <= frame_count:
        return [[offset] for offset in offsets]
    if frame_count == 1:
        return [offsets]
    frames = [offsets[:1]]
    for offset in offsets[1:]:
        file.seek(offset + ITEM_HEADER_BYTES)
        if file.read(4).startswith(CODESTREAM_SIGNATURES):
            frames.append([])
        frames[-1].append(offset)
    return frames
