"""DICOM compression, the grayscale pipeline, pixel spacing and damaged files."""

from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydicom import uid
from pydicom.data import get_testdata_file
from pydicom.encaps import encapsulate

from vessellib import InputError, read_image
from vessellib.io.images import count_frames, read_pixel_spacing

# Frames of 12-bit values whose minimum is 0, so that they are displayed as stored.
FRAMES = np.random.default_rng(0).integers(0, 4096, (3, 24, 32), np.uint16)
FRAMES[:, 0, 0] = 0
FRAME = FRAMES[0]

ENCODERS = {
    uid.JPEGLosslessSV1: partial(
        imagecodecs.jpeg8_encode, lossless=True, bitspersample=12
    ),
    uid.JPEGExtended12Bit: partial(
        imagecodecs.jpeg8_encode, level=100, bitspersample=12
    ),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: partial(imagecodecs.jpeg2k_encode, codecformat="j2k"),
}


def make_dataset(**attributes):
    dataset = pydicom.Dataset()
    dataset.update(attributes)
    return dataset


@pytest.fixture
def write_dicom(tmp_path):
    def write(pixels, syntax=None, encapsulated=None, **attributes):
        dataset = make_dataset(SOPClassUID=uid.XRayAngiographicImageStorage)
        dataset.set_pixel_data(pixels, "MONOCHROME2", 12)
        if syntax:
            dataset.file_meta.TransferSyntaxUID = syntax
        if encapsulated:
            dataset.add_new("PixelData", "OB", encapsulated)
            dataset["PixelData"].is_undefined_length = True
        dataset.update(attributes)
        dataset.save_as(tmp_path / "image.dcm", enforce_file_format=True)
        return tmp_path / "image.dcm"

    return write


def get_sample_path(name):
    return Path(get_testdata_file(name, download=False))


@pytest.mark.parametrize("fragments_per_frame", [1, 3])
@pytest.mark.parametrize("syntax", ENCODERS, ids=lambda syntax: syntax.keyword)
def test_compressed_frames_are_decoded(write_dicom, syntax, fragments_per_frame):
    codestreams = [bytes(ENCODERS[syntax](frame)) for frame in FRAMES]
    encapsulated = encapsulate(codestreams, fragments_per_frame, has_bot=False)
    path = write_dicom(FRAMES, syntax, encapsulated)
    tolerance = 4 if syntax == uid.JPEGExtended12Bit else 0
    for number, expected in enumerate(FRAMES, start=1):
        assert_allclose(read_image(path, number), expected, atol=tolerance)


@pytest.mark.parametrize(
    "syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian]
)
def test_native_frames_are_decoded(write_dicom, syntax):
    assert_array_equal(read_image(write_dicom(FRAMES, syntax), 3), FRAMES[2])


@pytest.mark.parametrize(
    ("name", "reference_name", "tolerance"),
    [
        ("SC_rgb_jpeg_gdcm.dcm", "SC_rgb_rle.dcm", 0),
        ("SC_rgb_jls_lossy_line.dcm", "SC_rgb_rle.dcm", 2),
        ("SC_rgb_dcmtk_+eb+cy+n1.dcm", "SC_rgb_rle.dcm", 6),
        ("MR_small_jpeg_ls_lossless.dcm", "MR_small.dcm", 0),
        ("MR_small_jp2klossless.dcm", "MR_small.dcm", 0),
        ("MR_small_bigendian.dcm", "MR_small.dcm", 0),
    ],
)
def test_other_encoders_match_their_reference(name, reference_name, tolerance):
    actual = read_image(get_sample_path(name)).astype(float)
    expected = read_image(get_sample_path(reference_name))
    assert np.abs(actual - expected).mean() <= tolerance


def test_structured_report_has_no_frames():
    assert count_frames(get_sample_path("test-SR.dcm")) == 0


@pytest.mark.parametrize("syntax", ENCODERS, ids=lambda syntax: syntax.keyword)
def test_truncated_codestream_is_rejected(write_dicom, syntax):
    codestream = bytes(ENCODERS[syntax](FRAME))[:-100]
    with pytest.raises(InputError, match="no end marker"):
        read_image(write_dicom(FRAME, syntax, encapsulate([codestream])))


@pytest.mark.parametrize("syntax", ENCODERS, ids=lambda syntax: syntax.keyword)
@pytest.mark.parametrize("shape", [(32, 24), (48, 64)])
def test_codestream_of_another_shape_is_rejected(write_dicom, syntax, shape):
    codestream = bytes(ENCODERS[syntax](np.resize(FRAME, shape)))
    with pytest.raises(InputError, match="cannot be read"):
        read_image(write_dicom(FRAME, syntax, encapsulate([codestream])))


def test_stray_bytes_in_a_jpeg_header_are_skipped(write_dicom):
    codestream = bytes(ENCODERS[uid.JPEGLosslessSV1](FRAME))
    damaged = codestream.replace(b"\xff\xda", b"\0\0\xff\xda", 1)
    path = write_dicom(FRAME, uid.JPEGLosslessSV1, encapsulate([damaged]))
    assert_array_equal(read_image(path), FRAME)


@pytest.mark.parametrize("syntax", [None, uid.JPEGLSLossless])
def test_impossible_frame_count_is_rejected_from_the_header(write_dicom, syntax):
    encapsulated = encapsulate([bytes(ENCODERS[syntax](FRAME))]) if syntax else None
    path = write_dicom(FRAME, syntax, encapsulated, NumberOfFrames=20_000_000)
    with pytest.raises(InputError, match="declares 20000000 frames.* hold 1"):
        count_frames(path)


def test_oversized_frame_is_rejected_from_the_header(write_dicom):
    with pytest.raises(InputError, match="100 megapixels"):
        count_frames(write_dicom(FRAME, Rows=60_000, Columns=60_000))


def test_deflated_file_is_not_inflated_past_the_limit(write_dicom, monkeypatch):
    monkeypatch.setattr("vessellib.io.metadata.MAX_DECOMPRESSED_BYTES", FRAME.nbytes)
    with pytest.raises(InputError, match="decompresses to over"):
        count_frames(write_dicom(FRAMES, uid.DeflatedExplicitVRLittleEndian))


def make_lookup_table(entries, bit_count):
    item = pydicom.Dataset()
    item.add_new("LUTDescriptor", "US", [len(entries), 0, bit_count])
    item.add_new("LUTData", "OW", np.asarray(entries, "<u2").tobytes())
    return [item]


@pytest.mark.parametrize(
    "attributes",
    [
        {"ModalityLUTSequence": make_lookup_table(np.arange(4096) ** 3 >> 24, 16)},
        {"WindowCenter": 0, "WindowWidth": 0},
        {"WindowCenter": 9000, "WindowWidth": 10},
        {"WindowCenter": [2048, 9], "WindowWidth": [4096, 9]},
        {"WindowCenter": 2048, "WindowWidth": 4096, "VOILUTFunction": None},
        {"WindowCenter": None, "WindowWidth": None, "VOILUTSequence": []},
        {"RescaleSlope": None, "RescaleIntercept": None, "NumberOfFrames": None},
        {"PresentationLUTShape": None, "ModalityLUTSequence": []},
    ],
)
def test_empty_or_inapplicable_attributes_are_ignored(write_dicom, attributes):
    assert_allclose(read_image(write_dicom(FRAME, **attributes)), FRAME, atol=0.01)


def test_voi_lookup_table_with_8_bit_entries(write_dicom):
    table = make_lookup_table(np.arange(4096) // 16, 8)
    path = write_dicom(FRAME, VOILUTSequence=table)
    assert_array_equal(read_image(path), FRAME // 16)


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
def test_window_matches_pydicom(write_dicom, function):
    path = write_dicom(
        FRAME, WindowCenter=900, WindowWidth=500, VOILUTFunction=function
    )
    expected = pydicom.pixels.apply_windowing(FRAME, pydicom.dcmread(path))
    assert_allclose(read_image(path), expected - expected.min(), atol=0.01)


def test_enhanced_file_uses_shared_and_per_frame_groups(write_dicom):
    shared = make_dataset(
        PixelValueTransformationSequence=[
            make_dataset(RescaleSlope=2, RescaleIntercept=-1000)
        ],
        PixelMeasuresSequence=[make_dataset(PixelSpacing=[0.2, 0.1])],
    )
    centres = (0, 2000, 4000)
    per_frame = [
        make_dataset(
            FrameVOILUTSequence=[make_dataset(WindowCenter=centre, WindowWidth=1001)]
        )
        for centre in centres
    ]
    path = write_dicom(
        FRAMES,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=per_frame,
    )
    for index, centre in enumerate(centres):
        limits = [centre - 500.5, centre + 499.5]
        expected = np.interp(2.0 * FRAMES[index] - 1000, limits, [0, 4095])
        assert_allclose(read_image(path, index + 1), expected, atol=0.01)
    spacing = read_pixel_spacing(path, 2)
    assert (spacing.x_um, spacing.y_um) == (100, 200)


@pytest.mark.parametrize(
    ("photometric", "dtype", "black", "padding"),
    [
        ("MONOCHROME2", np.uint16, 0, (4095, 4095)),
        ("MONOCHROME2", np.uint16, 0, (4000, 4095)),
        ("MONOCHROME2", np.int16, 0, (-2000, -2000)),
        ("MONOCHROME1", np.uint16, 4095, (0, 0)),
    ],
)
def test_padding_reads_as_black(write_dicom, photometric, dtype, black, padding):
    pixels = (FRAME // 4 + 500).astype(dtype)
    pixels[:2] = black
    expected = read_image(write_dicom(pixels, PhotometricInterpretation=photometric))
    pixels[0] = padding[0]
    pixels[1] = padding[1]
    attributes = {"PixelPaddingValue": padding[0]}
    if padding[1] != padding[0]:
        attributes["PixelPaddingRangeLimit"] = padding[1]
    path = write_dicom(pixels, PhotometricInterpretation=photometric, **attributes)
    assert_array_equal(read_image(path), expected)
    assert not expected[:2].any()


@pytest.mark.parametrize(
    ("attributes", "expected_um", "source"),
    [
        ({"PixelSpacing": [0.02, 0.01]}, (10, 20), "DICOM PixelSpacing"),
        (
            {"PixelSpacing": [0.2, 0.2], "ImagerPixelSpacing": [0.3, 0.3]},
            (200, 200),
            "DICOM PixelSpacing",
        ),
        (
            {"PixelSpacing": [0.3, 0.3], "ImagerPixelSpacing": [0.3, 0.3]},
            (300, 300),
            "not corrected for magnification",
        ),
        (
            {
                "ImagerPixelSpacing": [0.3, 0.3],
                "EstimatedRadiographicMagnificationFactor": 1.5,
            },
            (200, 200),
            ", corrected for magnification",
        ),
    ],
)
def test_pixel_spacing_and_its_source(write_dicom, attributes, expected_um, source):
    spacing = read_pixel_spacing(write_dicom(FRAME, **attributes))
    assert (spacing.x_um, spacing.y_um) == expected_um
    assert spacing.source.endswith(source)


@pytest.mark.parametrize("value", [None, [0, 0], 0.2])
def test_invalid_pixel_spacing_is_ignored(write_dicom, value):
    assert read_pixel_spacing(write_dicom(FRAME, PixelSpacing=value)) is None
