"""The DICOM attributes of one frame: its grayscale pipeline and its pixel spacing.

Section numbers refer to part PS3.3 of the DICOM standard.
"""

from typing import Any

import numpy as np

from vessellib.io.metadata import PixelSpacing, make_pixel_spacing

type Attributes = dict[str, Any]

# The storage classes of X-ray angiography and fluoroscopy.
X_RAY_UID_PREFIX = "1.2.840.10008.5.1.4.1.1.12."
MICROMETRES_PER_MILLIMETRE = 1000

FUNCTIONAL_GROUP_KEYWORDS = (
    "PixelValueTransformationSequence",
    "FrameVOILUTSequence",
    "PixelMeasuresSequence",
    "FramePixelDataPropertiesSequence",
    "ProjectionPixelCalibrationSequence",
)
ATTRIBUTE_KEYWORDS = (
    "SOPClassUID",
    "PhotometricInterpretation",
    "PresentationLUTShape",
    "BitsStored",
    "PixelPaddingValue",
    "PixelPaddingRangeLimit",
    "ModalityLUTSequence",
    "RescaleSlope",
    "RescaleIntercept",
    "VOILUTSequence",
    "VOILUTFunction",
    "WindowCenter",
    "WindowWidth",
    "PixelSpacing",
    "ImagerPixelSpacing",
    "ObjectPixelSpacingInCenterOfBeam",
    "EstimatedRadiographicMagnificationFactor",
)


def collect_frame_attributes(header: Any, index: int) -> Attributes:
    """Return the non-empty attributes that apply to frame `index`, by keyword.

    An enhanced multi-frame file stores them in functional groups (C.7.6.16). A
    per-frame value overrides a shared one, which overrides a top-level one.
    """
    shared = header.get("SharedFunctionalGroupsSequence") or []
    per_frame = header.get("PerFrameFunctionalGroupsSequence") or []
    datasets = [header]
    for groups in [*shared[:1], *per_frame[index : index + 1]]:
        for keyword in FUNCTIONAL_GROUP_KEYWORDS:
            if groups.get(keyword):
                datasets.append(groups[keyword][0])
    return {
        keyword: dataset[keyword].value
        for dataset in datasets
        for keyword in ATTRIBUTE_KEYWORDS
        if keyword in dataset and not dataset[keyword].is_empty
    }


def apply_display_transforms(stored: np.ndarray, attributes: Attributes) -> np.ndarray:
    """Convert the stored values of a grey frame to float32, where black is 0."""
    is_inverted = (
        attributes["PhotometricInterpretation"] == "MONOCHROME1"
        or attributes.get("PresentationLUTShape") == "INVERSE"
    )
    is_padding = _find_padding(stored, attributes)
    if is_padding.all():
        return np.zeros(stored.shape, np.float32)
    if is_padding.any():  # a padding value must not extend the intensity range
        black = _get_black_level(stored[~is_padding], attributes, is_inverted)
        stored = np.where(is_padding, black, stored)

    rescaled = _apply_modality_lut(stored, attributes)
    display = _apply_voi_lut(rescaled, attributes).astype(np.float32)
    if np.ptp(display[~is_padding]) == 0:  # the window excludes every value
        display = rescaled.astype(np.float32)
    display = display.max() - display if is_inverted else display - display.min()
    display[is_padding] = 0
    return display


def get_pixel_spacing(attributes: Attributes) -> PixelSpacing | None:
    """Return the spacing in the patient if it is known, or else at the detector."""
    detector_spacing = attributes.get("ImagerPixelSpacing")
    for keyword in ("PixelSpacing", "ObjectPixelSpacingInCenterOfBeam"):
        # A PixelSpacing that equals ImagerPixelSpacing is uncalibrated (10.7.1.1).
        if keyword in attributes and attributes[keyword] != detector_spacing:
            return _convert_spacing(attributes[keyword], f"DICOM {keyword}")
    if detector_spacing is None:
        return None
    magnification = attributes.get("EstimatedRadiographicMagnificationFactor")
    if magnification:
        source = "DICOM ImagerPixelSpacing, corrected for magnification"
        return _convert_spacing(detector_spacing, source, float(magnification))
    source = "DICOM ImagerPixelSpacing, not corrected for magnification"
    return _convert_spacing(detector_spacing, source)


def _convert_spacing(
    spacing_mm: Any, source: str, magnification: float = 1
) -> PixelSpacing | None:
    """Convert a (row spacing, column spacing) pair in millimetres (10.7.1.3)."""
    try:
        y_mm, x_mm = map(float, spacing_mm)
    except TypeError, ValueError:  # a malformed optional attribute is ignored
        return None
    scale = MICROMETRES_PER_MILLIMETRE / magnification
    return make_pixel_spacing(x_mm * scale, y_mm * scale, source)


def _find_padding(stored: np.ndarray, attributes: Attributes) -> np.ndarray:
    """Return the mask of stored values in the padding range (C.7.5.1.1.2)."""
    if "PixelPaddingValue" not in attributes:
        return np.zeros(stored.shape, bool)
    value = attributes["PixelPaddingValue"]
    limits = np.array([value, attributes.get("PixelPaddingRangeLimit", value)])
    if stored.dtype.kind == "i":  # some devices write a signed value as unsigned
        limits = limits.astype(np.int16)
    return (stored >= limits.min()) & (stored <= limits.max())


def _get_black_level(
    values: np.ndarray, attributes: Attributes, is_inverted: bool
) -> Any:
    """Return the stored value that is displayed as black."""
    if not is_inverted:
        return min(0, values.min())
    magnitude_bits = attributes["BitsStored"]
    if values.dtype.kind == "i":
        magnitude_bits -= 1
    return 2**magnitude_bits - 1


def _apply_modality_lut(stored: np.ndarray, attributes: Attributes) -> np.ndarray:
    """Apply the modality lookup table, or else the rescale slope and intercept."""
    if "ModalityLUTSequence" not in attributes:
        slope = float(attributes.get("RescaleSlope") or 1)
        return stored * slope + float(attributes.get("RescaleIntercept", 0))
    if attributes.get("SOPClassUID", "").startswith(X_RAY_UID_PREFIX):
        return stored  # the table converts to dose, not to display (C.8.7.1.1.2)
    return _apply_lookup_table(stored, attributes["ModalityLUTSequence"][0])


def _apply_voi_lut(values: np.ndarray, attributes: Attributes) -> np.ndarray:
    """Apply the first value-of-interest lookup table or window (C.11.2.1)."""
    if "VOILUTSequence" in attributes:
        return _apply_lookup_table(values, attributes["VOILUTSequence"][0])
    if "WindowCenter" not in attributes or "WindowWidth" not in attributes:
        return values
    centre = float(np.ravel(attributes["WindowCenter"])[0])
    width = float(np.ravel(attributes["WindowWidth"])[0])
    function = attributes.get("VOILUTFunction", "LINEAR")
    if function not in ("LINEAR_EXACT", "SIGMOID"):
        centre -= 0.5
        width -= 1
    if width <= 0:
        return values
    offset = (values - centre) / width
    if function == "SIGMOID":
        brightness = 0.5 + 0.5 * np.tanh(2 * offset)  # 1 / (1 + exp(-4 offset))
    else:
        brightness = np.clip(0.5 + offset, 0, 1)
    return brightness * (2 ** attributes.get("BitsStored", 16) - 1)


def _apply_lookup_table(values: np.ndarray, table: Any) -> np.ndarray:
    """Apply one item of a LUT sequence. pydicom's own overflows on 8-bit entries."""
    entry_count, first_value, _ = table.LUTDescriptor
    entry_count = entry_count or 2**16
    entries = table.LUTData
    if isinstance(entries, bytes):
        dtype = "u1" if len(entries) < 2 * entry_count else "<u2"
        entries = np.frombuffer(entries, dtype)
    return np.take(entries, np.rint(values).astype(int) - first_value, mode="clip")
