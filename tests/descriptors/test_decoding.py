import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from somviz.descriptors.decoding import decode
from somviz.descriptors.pictures import describe, thumbnail
from somviz.model import InputError

COLOURS = np.array([[[255, 0, 0], [0, 160, 0], [0, 0, 255]], [[250, 250, 0], [30, 30, 30], [200, 200, 200]]], np.uint8)
PATCHES = COLOURS.repeat(16, axis=0).repeat(16, axis=1)
RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16)


def saved(picture, kind="PNG", **options):
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def tiff(values, **options):
    tifffile.imwrite(file := BytesIO(), values, **options)
    return file.getvalue()


def levels(data):
    return decode(data) * 255


def png_claiming(width, height):
    data = saved(RAMP)
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("RGB", "PNG", {}),
        ("RGBA", "PNG", {}),
        ("P", "PNG", {}),
        ("RGB", "WEBP", {"lossless": True}),
        ("RGB", "TIFF", {"compression": "tiff_lzw"}),
        ("P", "TIFF", {}),
        ("CMYK", "TIFF", {}),
        ("LAB", "TIFF", {}),
        ("RGB", "JPEG", {"quality": 100, "subsampling": 0, "progressive": True}),
        ("CMYK", "JPEG", {"quality": 100}),
        ("RGB", "PNG", {"icc_profile": b"damaged"}),
        ("RGB", "PNG", {"exif": b"Exif\0\0damaged"}),
        ("RGB", "TIFF", {"save_all": True, "append_images": [Image.new("RGB", (48, 32))]}),
        ("RGB", "WEBP", {"lossless": True, "save_all": True, "append_images": [Image.new("RGB", (48, 32))]}),
    ],
)
def test_every_way_of_saving_gives_the_same_colours(mode, kind, options):
    image = Image.fromarray(PATCHES).convert(mode, palette=Image.Palette.ADAPTIVE)
    slack = 25 if mode == "LAB" else 2 if kind == "JPEG" else 1e-3  # 8 bits of Lab are coarse at the edge of sRGB
    np.testing.assert_allclose(levels(saved(image, kind, **options)), PATCHES, atol=slack)


@pytest.mark.parametrize(
    "data",
    [
        saved(RAMP),
        saved(Image.fromarray(RAMP).convert("LA")),
        saved(RAMP * np.uint16(257)),
        tiff(RAMP * np.uint16(257), byteorder=">"),
        tiff(np.dstack([RAMP * np.uint16(257)] * 3), photometric="rgb"),
        tiff(~RAMP, photometric="miniswhite"),
        tiff(~RAMP * np.uint16(257), photometric="miniswhite"),
        tiff(RAMP / np.float32(255)),
        tiff(RAMP * np.float32(40) - 1000),
        tiff(RAMP * np.int16(8) - 1000),
        tiff(np.where(RAMP, RAMP / np.float32(255), np.float32("nan"))),
    ],
    ids=range(11),
)
def test_every_depth_gives_the_same_greys(data):
    np.testing.assert_allclose(levels(data), np.dstack([RAMP] * 3), atol=1e-3)


def test_a_dim_16_bit_picture_keeps_its_levels():
    assert len(np.unique(decode(saved(RAMP.astype(np.uint16))))) == 256


def test_black_and_white_dots_are_averaged_when_reduced():
    dots = np.indices((1024, 1024)).sum(axis=0) % 2 == 0
    np.testing.assert_allclose(levels(saved(dots)), 127.5, atol=3)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    upright = ImageOps.exif_transpose(Image.open(BytesIO(saved(PATCHES, exif=exif))))
    data = saved(PATCHES, kind, exif=exif, quality=100, subsampling=0) if kind == "JPEG" else None
    data = data or saved(PATCHES, kind, exif=exif, lossless=True)
    np.testing.assert_allclose(levels(data), upright, atol=2)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_a_large_turned_photo_is_reduced_and_upright(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    seen = levels(saved(PATCHES.repeat(43, axis=0).repeat(43, axis=1), kind, exif=exif))
    assert seen.shape == (314, 209, 3)
    np.testing.assert_allclose(seen[52::105, 52::105], np.rot90(COLOURS, -1), atol=3)


def test_what_lies_under_transparency_does_not_show():
    alpha = np.full(PATCHES.shape[:2], 255, np.uint8)
    alpha[:16, :16] = 0
    expected = np.where(alpha[:, :, None], PATCHES, 255)
    np.testing.assert_allclose(levels(saved(np.dstack([PATCHES, alpha]))), expected, atol=1e-3)
    np.testing.assert_allclose(levels(saved(PATCHES, transparency=(255, 0, 0))), expected, atol=1e-3)
    palette = Image.fromarray(PATCHES).quantize()
    np.testing.assert_allclose(levels(saved(palette, transparency=palette.getpixel((0, 0)))), expected, atol=1e-3)
    assert decode(saved(RAMP * np.uint16(257), transparency=0))[0, 0, 0] == 1


@pytest.mark.parametrize(("ink", "expected"), [(0, ~RAMP), (255, RAMP)])
def test_a_shape_drawn_in_alpha_stays_visible(ink, expected):
    np.testing.assert_allclose(levels(saved(np.dstack([np.full_like(RAMP, ink), RAMP])))[:, :, 0], expected, atol=1e-3)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_colour_profile_is_honoured(mode):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    data = saved(Image.fromarray(PATCHES).convert(mode), icc_profile=red_for_blue)
    np.testing.assert_allclose(levels(data), PATCHES[:, :, ::-1], atol=2)


@pytest.mark.parametrize(("size", "expected"), [((28, 28), (28, 28)), ((600, 400), (96, 64)), ((1, 900), (1, 96))])
def test_thumbnails_are_small_jpegs_and_never_enlarged(size, expected):
    data = saved(Image.new("RGB", size, (200, 30, 30)))
    image = Image.open(BytesIO(thumbnail(data)))
    assert (image.format, image.size) == ("JPEG", expected)
    np.testing.assert_allclose(image.getpixel((0, 0)), (200, 30, 30), atol=3)
    assert describe(data).thumbnail == thumbnail(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a JPEG, PNG, TIFF or WebP"),
        (saved(PATCHES, "GIF"), "not a JPEG, PNG, TIFF or WebP"),
        (saved(RAMP, "JPEG", quality=100)[:-20], "cut short"),
        (saved(PATCHES)[:-60], "cut short"),
        (saved(PATCHES, "WEBP")[:-60], "cut short"),
        (saved(PATCHES)[:20], "damaged"),
        (tiff(RAMP / 255), "unusual way"),
        (png_claiming(16_000, 16_000), "limit of 250 megapixels"),
        (png_claiming(100_000, 100_000), "limit of 250 megapixels"),
        (png_claiming(1, 2_000_000), "1,000,000 pixels a side"),
    ],
    ids=range(11),
)
def test_an_unreadable_picture_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        decode(data)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_the_limit_holds_where_pillow_only_warns():
    with pytest.raises(InputError, match="limit"):
        decode(png_claiming(16_000, 16_000))


def test_a_photo_of_200_megapixels_is_within_the_limit():
    assert decode(saved(Image.new("1", (16_320, 12_240)), "JPEG")).shape == (222, 296, 3)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP"]), st.integers(0, 400), st.integers(0, 255))
def test_a_damaged_byte_gives_a_picture_or_a_plain_error(kind, place, byte):
    data = bytearray(saved(PATCHES, kind))
    data[place % len(data)] = byte
    try:
        rgb = decode(bytes(data))
    except InputError:
        return
    assert rgb.shape[2] == 3
    assert 0 <= rgb.min() <= rgb.max() <= 1
