"""Behaviour that all image formats share, PNG encoding, and overlays."""

import gzip
import struct
import warnings

import cv2
import numpy as np
import pydicom
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from vessellib import InputError, read_image
from vessellib.io.images import (
    ImageFile,
    encode_png,
    is_vessellib_png,
    read_pixel_spacing,
)
from vessellib.io.overlays import convert_to_rgb8, render_overlay

RGB = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
RGB_16 = RGB * np.uint16(250)
GREY = RGB[..., 1]


def write_with_pillow(path, pixels, **options):
    Image.fromarray(pixels).save(path, **options)


def write_with_opencv(path, pixels):
    cv2.imwrite(str(path), pixels[..., ::-1])


def write_with_exif_rotation(path, pixels):
    exif = Image.Exif()
    exif[0x0112] = 6
    write_with_pillow(path, np.rot90(pixels), exif=exif)


def write_opaque_rgba(path, pixels):
    Image.fromarray(pixels).convert("RGBA").save(path)


def write_big_endian_tiff(path, pixels):
    tifffile.imwrite(path, pixels, byteorder=">")


def write_dicom(path, pixels, photometric="RGB"):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.XRayAngiographicImageStorage
    dataset.set_pixel_data(pixels, photometric, 8 * pixels.itemsize)
    dataset.save_as(path, enforce_file_format=True)


def write_inverted_dicom(path, pixels):
    write_dicom(path, 255 - pixels, "MONOCHROME1")


FORMATS = {
    "colour.BMP": (write_with_pillow, RGB),
    "colour.ppm": (write_with_pillow, RGB),
    "colour.tif": (write_with_pillow, RGB),
    "grey.pgm": (write_with_pillow, GREY),
    "grey_16.png": (write_with_pillow, RGB_16[..., 1]),
    "alpha ü.png": (write_opaque_rgba, RGB),
    "colour_16.png": (write_with_opencv, RGB_16),
    "colour_16.ppm": (write_with_opencv, RGB_16),
    "big_endian.tif": (write_big_endian_tiff, RGB_16[..., 1]),
    "exif.png": (write_with_exif_rotation, RGB),
    "colour.dcm": (write_dicom, RGB),
    "IM0001": (write_inverted_dicom, GREY),
}


@pytest.mark.parametrize("name", FORMATS)
def test_format_round_trips_with_and_without_gzip(tmp_path, name):
    write, pixels = FORMATS[name]
    path = tmp_path / name
    write(path, pixels)
    assert_array_equal(read_image(path), pixels)
    gzip_path = tmp_path / f"{name}.gz"
    gzip_path.write_bytes(gzip.compress(path.read_bytes()))
    assert_array_equal(read_image(gzip_path), pixels)


def test_grey_gif_is_read_through_its_palette(tmp_path):
    write_with_pillow(tmp_path / "image.gif", GREY)
    assert_array_equal(np.atleast_3d(read_image(tmp_path / "image.gif"))[..., 0], GREY)


def test_transparent_pixels_are_black(tmp_path):
    is_opaque = GREY > 100
    write_with_pillow(tmp_path / "a.png", np.dstack([RGB, is_opaque * np.uint8(255)]))
    assert_array_equal(read_image(tmp_path / "a.png"), RGB * is_opaque[..., None])


def test_channel_selects_a_colour(tmp_path):
    write_with_pillow(tmp_path / "colour.png", RGB)
    write_with_pillow(tmp_path / "grey.png", GREY)
    assert_array_equal(read_image(tmp_path / "colour.png", channel=0), RGB[..., 0])
    assert_array_equal(read_image(tmp_path / "grey.png", channel=0), GREY)
    with pytest.raises(InputError, match=r"channel=1 .* 0 \(grey\)"):
        read_image(tmp_path / "grey.png", channel=1)


def test_png_resolution_is_not_pixel_spacing(tmp_path):
    write_with_pillow(tmp_path / "image.png", RGB, dpi=(300, 300))
    assert read_pixel_spacing(tmp_path / "image.png") is None


@pytest.mark.parametrize("name", ["stack.tif", "stack.dcm", "stack.png"])
def test_frame_must_be_selected(tmp_path, name):
    frames = np.moveaxis(RGB, 2, 0)
    tifffile.imwrite(tmp_path / "stack.tif", frames, photometric="minisblack")
    write_dicom(tmp_path / "stack.dcm", frames, "MONOCHROME2")
    later_images = [Image.fromarray(frame) for frame in frames[1:]]
    write_with_pillow(
        tmp_path / "stack.png", frames[0], save_all=True, append_images=later_images
    )
    with ImageFile(tmp_path / name) as image_file:
        for number in (2, 3, 1, 1):
            assert_array_equal(image_file.read(number), frames[number - 1])
        with pytest.raises(InputError, match="3 frames; pass frame="):
            image_file.read()
        for number in (0, 4):
            with pytest.raises(InputError, match=f"no frame {number}"):
                image_file.read(number)


@pytest.mark.parametrize("name", [*FORMATS, "colour.jpg"])
def test_truncated_file_is_rejected(tmp_path, name):
    write, pixels = FORMATS.get(name, (write_with_pillow, RGB))
    path = tmp_path / name
    write(path, pixels)
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match=name):
        read_image(path)


def test_oversized_image_is_rejected_from_its_header(tmp_path):
    (tmp_path / "image.pgm").write_bytes(b"P5 20000 10000 255 ")
    with pytest.raises(InputError, match="100 megapixels"):
        read_image(tmp_path / "image.pgm")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_oversized_gzip_is_rejected_before_decompression(tmp_path):
    # Decompressing to the end would fail on the trailing bytes, with another message.
    content = gzip.compress(b"P5 10001 10000 255 " + bytes(2**20)) + b"not gzip"
    (tmp_path / "image.pgm.gz").write_bytes(content)
    with pytest.raises(InputError, match="100 megapixels"):
        read_image(tmp_path / "image.pgm.gz")


def test_gzip_is_not_decompressed_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("vessellib.io.metadata.MAX_DECOMPRESSED_BYTES", 2**20)
    content = gzip.compress(b"P5 16 16 255 " + bytes(2**22)) + b"not gzip"
    (tmp_path / "image.pgm.gz").write_bytes(content)
    with pytest.raises(InputError, match="decompresses to over"):
        read_image(tmp_path / "image.pgm.gz")


def test_numpy_file_is_described(tmp_path):
    np.save(tmp_path / "mask.npy", GREY > 0)
    np.savez(tmp_path / "masks.npz", mask=GREY > 0)
    with pytest.raises(InputError, match=r"NumPy.*\(48, 64\), bool.*tifffile.imwrite"):
        read_image(tmp_path / "mask.npy")
    with pytest.raises(InputError, match="archive of NumPy arrays.*tifffile.imwrite"):
        read_image(tmp_path / "masks.npz")


@pytest.mark.parametrize("byte_order", "<>")
def test_nifti_file_is_described(tmp_path, byte_order):
    header = bytearray(352)
    struct.pack_into(f"{byte_order}i", header, 0, 348)
    struct.pack_into(f"{byte_order}4h", header, 40, 3, 64, 48, 5)
    header[344:348] = b"n+1\0"
    (tmp_path / "mask.nii").write_bytes(header)
    (tmp_path / "mask.nii.gz").write_bytes(gzip.compress(header))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=r"NIfTI.*\(64, 48, 5\).*nibabel"):
            read_image(path)


def test_open_file_does_not_change_the_warning_filters(tmp_path):
    write_with_pillow(tmp_path / "image.png", RGB)
    filters = list(warnings.filters)
    with ImageFile(tmp_path / "image.png") as image_file:
        image_file.read()
        assert warnings.filters == filters


@pytest.mark.parametrize("pixels", [RGB, RGB_16[..., 0], GREY > 100])
def test_encoded_png_round_trips_and_is_recognised(tmp_path, pixels):
    path = tmp_path / "image.png"
    path.write_bytes(encode_png(pixels))
    expected = pixels * 255 if pixels.dtype == bool else pixels
    assert_array_equal(Image.open(path), expected)
    assert is_vessellib_png(path)
    write_with_pillow(path, pixels)
    assert not is_vessellib_png(path)


def test_deep_image_is_stretched_to_8_bits():
    rgb = convert_to_rgb8(np.uint16([[1000, 1200, 2000]]))
    assert rgb[0].tolist() == [[0] * 3, [51] * 3, [255] * 3]


def test_overlay_tints_only_the_vessels():
    image = np.full((40, 80, 3), 100, np.uint8)
    mask = np.zeros((40, 80), bool)
    mask[:20] = True
    overlay = render_overlay(image, mask)
    assert (overlay[mask] == [40, 180, 193]).all()
    assert (overlay[~mask] == 100).all()
    assert (image == 100).all()
    assert render_overlay(image, mask, max_side=20).shape == (10, 20, 3)
