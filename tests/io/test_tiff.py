"""TIFF layouts, channels, pixel spacing and large stacks."""

import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

from vessellib import InputError, read_image
from vessellib.io.images import (
    ImageFile,
    count_frames,
    read_pixel_spacing,
)
from vessellib.io.metadata import PixelSpacing
from vessellib.io.ome import find_first_part

RGB = np.random.default_rng(0).integers(0, 2**16, (24, 32, 3), np.uint16)
GREY = RGB[..., 1]
PLANES = np.moveaxis(RGB, 2, 0)
GREY_OPTIONS = {"photometric": "minisblack"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "image.tif"


LAYOUTS = {
    "planar": (PLANES, {"photometric": "rgb", "planarconfig": "separate"}, RGB),
    "white is zero": (~GREY, {"photometric": "miniswhite"}, GREY),
    "float64": (GREY / 7, {}, GREY / 7),
    "tiled": (RGB, {"tile": (16, 16), "compression": "lzw", "bigtiff": True}, RGB),
    "OME colour": (RGB, {"ome": True, "photometric": "rgb"}, RGB),
    "ImageJ colour": (RGB.astype(np.uint8), {"imagej": True}, RGB.astype(np.uint8)),
    "colour as C": (RGB, {"photometric": "rgb", "metadata": {"axes": "YXC"}}, RGB),
    "one channel": (GREY[None], {"metadata": {"axes": "CYX"}}, GREY),
    "unspecified extra sample": (
        np.dstack([RGB, GREY]),
        {"photometric": "rgb", "extrasamples": ["unspecified"]},
        RGB,
    ),
    "grey with alpha": (
        np.dstack([GREY, np.full_like(GREY, 65535)]),
        GREY_OPTIONS | {"extrasamples": ["unassalpha"]},
        GREY,
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout_reads_as_displayed(path, name):
    stored, options, expected = LAYOUTS[name]
    tifffile.imwrite(path, stored, **options)
    assert_array_equal(read_image(path), expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_matches_pillow(path, orientation):
    pixels = GREY.astype(np.uint8)
    image = Image.fromarray(pixels)
    image.getexif()[274] = orientation
    tifffile.imwrite(path, pixels, extratags=[(274, "H", 1, orientation)])
    assert_array_equal(read_image(path), ImageOps.exif_transpose(image))


def test_thumbnail_is_not_a_frame(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(RGB)
        writer.write(RGB[::4, ::4], subfiletype=1)
    assert_array_equal(read_image(path), RGB)


def test_frames_are_numbered_across_series(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(PLANES, **GREY_OPTIONS)
        writer.write(GREY[:20])
    assert count_frames(path) == 4
    assert_array_equal(read_image(path, frame=3), PLANES[2])
    assert_array_equal(read_image(path, frame=4), GREY[:20])


CHANNEL_LAYOUTS = {
    "ImageJ": {"imagej": True, "metadata": {"axes": "CYX"}},
    "OME": GREY_OPTIONS | {"ome": True, "metadata": {"axes": "CYX"}},
    "tifffile": GREY_OPTIONS | {"metadata": {"axes": "CYX"}},
    "planar samples": GREY_OPTIONS | {"planarconfig": "separate", "metadata": None},
    "interleaved samples": GREY_OPTIONS | {"planarconfig": "contig", "metadata": None},
}


@pytest.mark.parametrize("channel_count", [2, 3, 4])
@pytest.mark.parametrize("name", CHANNEL_LAYOUTS)
def test_measurement_channel_must_be_selected(path, name, channel_count):
    channels = np.stack([*PLANES, ~GREY])[:channel_count]
    stored = np.moveaxis(channels, 0, 2) if name == "interleaved samples" else channels
    tifffile.imwrite(path, stored, **CHANNEL_LAYOUTS[name])
    assert count_frames(path) == 1
    with pytest.raises(InputError, match=f"{channel_count} channels: 0, 1.*channel="):
        read_image(path)
    for channel, expected in enumerate(channels):
        assert_array_equal(read_image(path, channel=channel), expected)
    for channel in (-1, channel_count):
        with pytest.raises(InputError, match=f"channel={channel} does not exist"):
            read_image(path, channel=channel)


def test_error_lists_channel_names(path):
    metadata = {"axes": "CYX", "Channel": {"Name": ["DAPI", "CD31"]}}
    tifffile.imwrite(path, PLANES[:2], ome=True, metadata=metadata)
    with pytest.raises(InputError, match=r"0 \(DAPI\), 1 \(CD31\)"):
        read_image(path)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ("TZCYX", GREY_OPTIONS | {"truncate": True}),
        ("CTZYX", GREY_OPTIONS | {"ome": True, "compression": "zlib"}),
        ("TCZYX", GREY_OPTIONS | {"ome": True}),
    ],
)
def test_hyperstack_gives_every_plane(path, axes, options):
    stack = np.random.default_rng(1).integers(0, 2**16, (2, 4, 3, 24, 32), np.uint16)
    stored = np.moveaxis(stack, 2, axes.index("C"))
    tifffile.imwrite(path, stored, metadata={"axes": axes}, **options)
    with ImageFile(path) as image_file:
        assert image_file.frame_count == 8
        for index, channel in np.ndindex(8, 3):
            expected = stack.reshape(8, 3, 24, 32)[index, channel]
            assert_array_equal(image_file.read(index + 1, channel), expected)


def write_single_header_stack(path, stack):
    """Write a stack as ImageJ does above 4 GB: only the first page has a header."""
    tifffile.imwrite(path, stack, imagej=True, truncate=True, metadata={"axes": "TYX"})


def test_one_frame_of_a_large_stack_allocates_one_frame(path):
    stack = np.zeros((500, 200, 200), np.uint8)
    stack[321] = 7
    write_single_header_stack(path, stack)
    tracemalloc.start()
    frame = read_image(path, frame=322)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_array_equal(frame, stack[321])
    assert peak_bytes < stack.nbytes / 20


def test_truncated_stack_is_rejected(path):
    write_single_header_stack(path, np.stack([GREY] * 9))
    path.write_bytes(path.read_bytes()[: 5 * GREY.nbytes])
    with pytest.raises(InputError, match="truncated.*9 planes"):
        count_frames(path)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_extracted_plane_may_keep_the_stack_description(path, compression):
    description = "ImageJ=1.54f\nimages=9\nslices=9\n"
    Image.fromarray(GREY).save(path, description=description, compression=compression)
    assert_array_equal(read_image(path), GREY)


def test_threads_can_share_an_open_file(path):
    stack = np.random.default_rng(2).integers(0, 256, (200, 64, 64), np.uint8)
    write_single_header_stack(path, stack)
    with ImageFile(path) as image_file, ThreadPoolExecutor(4) as executor:
        frames = list(executor.map(image_file.read, range(1, 201)))
    assert_array_equal(frames, stack)


def write_ome_parts(directory, metadata_file=None):
    """Write `PLANES` as a time series with one file per plane, and return the paths.

    With `metadata_file`, only that file holds the metadata of the dataset.
    """
    paths = [directory / f"t{index}.ome.tif" for index in range(3)]
    references = "".join(
        f'<TiffData FirstT="{index}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{path.name}">urn:uuid:{path.name}</UUID></TiffData>'
        for index, path in enumerate(paths)
    )
    image = (
        '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYZCT" '
        'Type="uint16" SizeX="32" SizeY="24" SizeZ="1" SizeC="1" SizeT="3">'
        f"{references}</Pixels></Image>"
    )

    def make_xml(name):
        body = image
        if metadata_file not in (None, name):
            body = f'<BinaryOnly MetadataFile="{metadata_file}"/>'
        return (
            '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/'
            f'OME/2016-06" UUID="urn:uuid:{name}">{body}</OME>'
        )

    (directory / "t.companion.ome").write_text(make_xml("t.companion.ome"))
    for path, plane in zip(paths, PLANES, strict=True):
        tifffile.imwrite(path, plane, description=make_xml(path.name), metadata=None)
    return paths


@pytest.mark.parametrize("metadata_file", [None, "t1.ome.tif", "t.companion.ome"])
def test_multi_file_ome_is_one_dataset(tmp_path, metadata_file):
    paths = write_ome_parts(tmp_path, metadata_file)
    for path in paths:
        assert find_first_part(path) == paths[0]
        assert count_frames(path) == 3
        assert_array_equal([read_image(path, frame) for frame in (1, 2, 3)], PLANES)


def test_missing_ome_part_is_an_error_and_not_a_black_frame(tmp_path):
    paths = write_ome_parts(tmp_path)
    paths[0].unlink()
    assert find_first_part(paths[2]) == paths[1]
    assert_array_equal(read_image(paths[2], frame=2), PLANES[1])
    with pytest.raises(InputError, match="plane 1 is missing"):
        read_image(paths[2], frame=1)


def test_copied_or_damaged_file_is_its_own_first_part(tmp_path, path):
    original = write_ome_parts(tmp_path)[0]
    shutil.copy(original, path)
    assert find_first_part(path) == path
    path.write_bytes(b"II*\0")
    assert find_first_part(path) == path


def make_imagej_options(resolution, **metadata):
    return {"imagej": True, "resolution": resolution, "metadata": metadata}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (make_imagej_options((1, 0.5), unit="um"), (1, 2, "ImageJ calibration")),
        (
            make_imagej_options((4, 4), unit="micron"),
            (0.25, 0.25, "ImageJ calibration"),
        ),
        (
            make_imagej_options((2, 2), unit=r"\u00B5m"),
            (0.5, 0.5, "ImageJ calibration"),
        ),
        (
            make_imagej_options((50, 2), unit="mm", yunit="um"),
            (20, 0.5, "ImageJ calibration"),
        ),
        (
            {"resolution": (5000, 2500), "resolutionunit": "centimeter"},
            (2, 4, "TIFF resolution"),
        ),
        (
            {"resolution": (5080, 2540), "extratags": [(274, "H", 1, 6)]},
            (10, 5, "TIFF resolution"),
        ),
        (
            {
                "ome": True,
                "metadata": {
                    "PhysicalSizeX": 0.3,
                    "PhysicalSizeY": 700,
                    "PhysicalSizeYUnit": "nm",
                },
            },
            (0.3, 0.7, "OME PhysicalSize"),
        ),
    ],
)
def test_calibration_gives_pixel_spacing(path, options, expected):
    tifffile.imwrite(path, GREY, **options)
    assert read_pixel_spacing(path) == PixelSpacing(*expected)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ome": True},
        {"imagej": True},
        {"resolution": (72, 72)},
        {"resolution": (300, 300)},
        {"resolution": (2400, 2400)},
        {"resolution": (118, 118), "resolutionunit": "centimeter"},
        {"resolution": (5000, 5000), "resolutionunit": "none"},
        {"ome": True, "resolution": (96, 96)},
        make_imagej_options((300, 300), unit="inch"),
        make_imagej_options((1, 1), unit="pixel"),
    ],
)
def test_print_resolution_is_not_pixel_spacing(path, options):
    tifffile.imwrite(path, GREY, **options)
    assert read_pixel_spacing(path) is None


def test_high_resolution_in_dots_per_inch_is_a_calibration(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, GREY, resolution=(25_400, 12_700), resolutionunit="INCH")
    assert read_pixel_spacing(path) == PixelSpacing(1, 2, "TIFF resolution")


def test_channels_saved_as_columns_give_one_error(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", RGB[..., :2])
    with pytest.raises(InputError, match=r"shape \(24, 32, 2\) .* 'CYX'"):
        count_frames(tmp_path / "a.tif")
