"""A pydicom plug-in that decodes JPEG, JPEG-LS and JPEG 2000 with imagecodecs.

Importing this module registers the plug-in.
"""

from typing import Any

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.pixels import get_decoder

PLUGIN_NAME = "vessellib"
END_MARKER = b"\xff\xd9"
TRANSFER_SYNTAXES = (
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEGLSNearLossless,
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.HTJ2K,
)


def is_available(transfer_syntax: str) -> bool:
    """Return whether the plug-in decodes `transfer_syntax`. pydicom calls this."""
    return transfer_syntax in TRANSFER_SYNTAXES


def get_plugin_name(transfer_syntax: str) -> str:
    """Return the `decoding_plugin` argument for pydicom, where "" means any."""
    return PLUGIN_NAME if is_available(transfer_syntax) else ""


def decode_frame(codestream: bytes, runner: Any) -> bytes:
    """Decode one frame, and describe the layout of the result to `runner`."""
    # imagecodecs fills the rest of a truncated frame without an error. A frame may
    # be padded to an even length after its end marker.
    if END_MARKER not in codestream.rstrip(b"\0")[-3:]:
        raise ValueError("the frame is truncated: it has no end marker")
    pixels = np.atleast_3d(_decode_codestream(codestream, runner))
    expected_shape = (runner.rows, runner.columns, runner.samples_per_pixel)
    if pixels.shape != expected_shape:
        raise ValueError(f"the frame has shape {pixels.shape}, not {expected_shape}")
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    runner.set_option("planar_configuration", 0)
    return pixels.tobytes()


def _decode_codestream(codestream: bytes, runner: Any) -> np.ndarray:
    """Return the samples of one frame, in the colour space that `runner` states."""
    # A codestream that declares a larger frame fails instead of allocating it.
    sample_count = runner.rows * runner.columns * runner.samples_per_pixel
    output: Any = bytearray(sample_count * max(2, runner.bits_allocated // 8))
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        return imagecodecs.jpegls_decode(codestream, out=output)
    if runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
        return imagecodecs.jpeg2k_decode(codestream, planar=False, out=output)
    # Equal colour spaces disable libjpeg's conversion, since pydicom applies its own.
    colour_space = "RGB" if runner.samples_per_pixel == 3 else None
    return imagecodecs.jpeg8_decode(
        codestream, colorspace=colour_space, outcolorspace=colour_space, out=output
    )


for _transfer_syntax in TRANSFER_SYNTAXES:
    get_decoder(_transfer_syntax).add_plugin(PLUGIN_NAME, (__name__, "decode_frame"))
