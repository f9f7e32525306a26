"""What every image reader takes from a header: size limits and the pixel spacing."""

from dataclasses import dataclass

MAX_PIXELS = 100_000_000
MAX_FRAMES = 100_000
# The largest accepted frame in 16-bit RGB is 600 MB.
MAX_DECOMPRESSED_BYTES = 640_000_000

PIXEL_LIMIT_MESSAGE = f"over the limit of {MAX_PIXELS // 10**6} megapixels"


@dataclass(frozen=True)
class PixelSpacing:
    """The distance between the centres of adjacent pixels.

    Attributes
    ----------
    x_um : float
        Between columns, in micrometres.
    y_um : float
        Between rows, in micrometres.
    source : str
        The metadata that state the spacing, such as ``"DICOM PixelSpacing"``.
    """

    x_um: float
    y_um: float
    source: str


def make_pixel_spacing(x_um: float, y_um: float, source: str) -> PixelSpacing | None:
    """Return the spacing, or None unless both values are positive and finite."""
    if not (0 < x_um < float("inf") and 0 < y_um < float("inf")):
        return None
    # Nine significant digits remove the rounding error of a unit conversion.
    return PixelSpacing(float(f"{x_um:.9g}"), float(f"{y_um:.9g}"), source)


def check_frame_size(width: int, height: int) -> None:
    """Raise ValueError if a frame has more than `MAX_PIXELS` pixels."""
    if width * height > MAX_PIXELS:
        raise ValueError(f"{width} x {height} pixels is {PIXEL_LIMIT_MESSAGE}")


def check_decompressed_size(byte_count: int) -> None:
    """Raise ValueError if `byte_count` exceeds `MAX_DECOMPRESSED_BYTES`."""
    if byte_count > MAX_DECOMPRESSED_BYTES:
        limit_mb = MAX_DECOMPRESSED_BYTES // 10**6
        raise ValueError(
            f"it decompresses to over {limit_mb} MB; save it without compression"
        )
