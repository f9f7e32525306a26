"""Error messages for array formats that are often mistaken for image files."""

import io
from pathlib import Path

import numpy as np

from vessellib.errors import InputError

NIFTI_1_HEADER_BYTES = 348  # the last four are the signature
NIFTI_1_SHAPE_OFFSET = 40


def reject_array_formats(path: Path, header: bytes) -> None:
    """Raise InputError if the first bytes of a file are those of NumPy or NIfTI."""
    if header.startswith(b"\x93NUMPY"):
        description = f"a NumPy array ({_describe_npy(header)})"
        loader = "numpy.load(path)"
    elif header.startswith(b"PK") and path.suffix.lower() == ".npz":
        description = "an archive of NumPy arrays"
        loader = "numpy.load(path)[name]"
    elif _has_nifti_signature(header):
        description = f"a NIfTI volume{_describe_nifti(header)}"
        loader = "nibabel.load(path).get_fdata().T"
    else:
        return
    raise InputError(
        f"{path}: is {description}, not an image file; convert it to TIFF in Python "
        f"with tifffile.imwrite('converted.tif', {loader})"
    )


def _has_nifti_signature(header: bytes) -> bool:
    """Return whether `header` is that of a NIfTI-1 or a NIfTI-2 file."""
    signature = header[NIFTI_1_HEADER_BYTES - 4 : NIFTI_1_HEADER_BYTES]
    return signature in (b"n+1\0", b"ni1\0") or header[4:8] == b"n+2\0"


def _describe_npy(header: bytes) -> str:
    """Return the shape and data type in the header of a .npy file."""
    file = io.BytesIO(header)
    if np.lib.format.read_magic(file) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    return f"shape {shape}, {dtype}"


def _describe_nifti(header: bytes) -> str:
    """Return the shape in a NIfTI-1 header, or nothing for NIfTI-2."""
    for byte_order in "<>":
        header_size = np.frombuffer(header, f"{byte_order}i4", count=1)[0]
        if header_size == NIFTI_1_HEADER_BYTES:
            dimensions = np.frombuffer(
                header, f"{byte_order}i2", count=8, offset=NIFTI_1_SHAPE_OFFSET
            )
            axis_count, *shape = dimensions.tolist()
            return f" (shape {tuple(shape[:axis_count])})"
    return ""
