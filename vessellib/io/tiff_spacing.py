"""The pixel spacing in OME, ImageJ and baseline TIFF metadata."""

from typing import Any

from vessellib.io.metadata import PixelSpacing, make_pixel_spacing

MICROMETRES_PER_UNIT = {
    "nm": 1e-3,
    "um": 1.0,
    "µm": 1.0,  # the micro sign
    "μm": 1.0,  # the Greek letter
    r"\u00b5m": 1.0,  # as ImageJ escapes it
    "micron": 1.0,
    "microns": 1.0,
    "micrometer": 1.0,
    "micrometers": 1.0,
    "micrometre": 1.0,
    "micrometres": 1.0,
    "mm": 1e3,
    "millimeter": 1e3,
    "millimetre": 1e3,
    "cm": 1e4,
    "centimeter": 1e4,
    "inch": 25_400.0,
}
RESOLUTION_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "um"}  # values of tag 296
CENTIMETRES_PER_INCH = 2.54

# Set by hand, from the common settings of screens, printers and scanners.
MAX_PRINT_DPI = 1200
MAX_SCANNER_DPI = 9600  # above it, 25,400 dpi is a calibration of 1 µm
COMMON_PRINT_DPI = (72, 96, 150, 300, 600, 1200)


def read_series_spacing(series: Any) -> PixelSpacing | None:
    """Return the spacing of a tifffile series, in its stored orientation."""
    if series.kind == "ome" and series.mpp:
        x_um, y_um = series.mpp
        return make_pixel_spacing(x_um, y_um, "OME PhysicalSize")

    tags = series.keyframe.tags
    imagej_metadata = series.parent.imagej_metadata or {}
    if "unit" in imagej_metadata:
        source = "ImageJ calibration"
        x_unit = imagej_metadata["unit"]
    else:
        source = "TIFF resolution"
        x_unit = RESOLUTION_UNITS.get(tags.valueof("ResolutionUnit", 2))
    y_unit = imagej_metadata.get("yunit", x_unit)
    x_um = _convert_resolution(tags.valueof("XResolution"), str(x_unit).lower())
    y_um = _convert_resolution(tags.valueof("YResolution"), str(y_unit).lower())
    if x_um is None or y_um is None:
        return None
    return make_pixel_spacing(x_um, y_um, source)


def _convert_resolution(rational: Any, unit: str) -> float | None:
    """Convert pixels per `unit` to micrometres per pixel, if it is a calibration."""
    is_rational = isinstance(rational, tuple) and len(rational) == 2
    if not is_rational or not all(rational) or unit not in MICROMETRES_PER_UNIT:
        return None
    numerator, denominator = rational
    pixels_per_unit = numerator / denominator
    if _is_print_resolution(pixels_per_unit, unit):
        return None
    return MICROMETRES_PER_UNIT[unit] / pixels_per_unit


def _is_print_resolution(pixels_per_unit: float, unit: str) -> bool:
    """Return whether a resolution describes paper or a screen, not the specimen."""
    if unit == "inch":
        is_round = round(pixels_per_unit) % 100 == 0
        is_scanner_setting = is_round and pixels_per_unit <= MAX_SCANNER_DPI
        return pixels_per_unit <= MAX_PRINT_DPI or is_scanner_setting
    if unit == "cm":
        # Programs round the converted value to a whole number, or write 1 as "unset".
        return pixels_per_unit == 1 or any(
            abs(pixels_per_unit - dpi / CENTIMETRES_PER_INCH) < 1
            for dpi in COMMON_PRINT_DPI
        )
    return False
