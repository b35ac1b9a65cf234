"""From the bytes of a picture file to small, upright, opaque sRGB pixels."""

import math
import threading
from contextlib import nullcontext
from functools import lru_cache
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from somviz.model import InputError

Pixels = NDArray[np.float32]
"""Of shape (height, width, 3), from 0 to 1."""

FORMATS = ("JPEG", "PNG", "TIFF", "WEBP")
PIXEL_LIMIT = 250_000_000
SIDE_LIMIT = 1_000_000
WORKING_PIXELS = 256 * 256
THUMBNAIL_SIDE = 96

_DAMAGED = "The picture is damaged or cut short. Copy or save it again."
_LARGE_PIXELS = 16_000_000
_few_large_pictures = threading.BoundedSemaphore(4)  # so that memory does not grow with the number of cores
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow's own limit is process-wide, and below what phones take.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, PIXEL_LIMIT)


def decode(data: bytes, pixels: int = WORKING_PIXELS) -> Pixels:
    """The file's first picture as a viewer shows it, reduced to about `pixels` if it has more."""
    try:
        small = _read(data, pixels)
    except (InputError, MemoryError):
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise _too_large() from None
    except UnidentifiedImageError:
        raise InputError(_why_unidentified(data)) from None
    except Exception as error:  # Pillow's decoders raise errors of many kinds
        raise InputError(_DAMAGED) from error
    if small.mode == "F":
        return np.repeat(np.asarray(small).clip(0, 1)[:, :, None], 3, axis=2)
    values = np.array(small if small.mode == "RGBA" else small.convert("RGB"), np.float32)
    values /= 255
    return _flatten(values) if small.mode == "RGBA" else values


def as_image(rgb: Pixels) -> Image.Image:
    return Image.fromarray((rgb * 255 + 0.5).astype(np.uint8))


def thumbnail_of(rgb: Pixels) -> bytes:
    image, file = as_image(rgb), BytesIO()
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.save(file, "JPEG", quality=85)
    return file.getvalue()


def _read(data: bytes, pixels: int) -> Image.Image:
    with Image.open(BytesIO(data), formats=FORMATS) as image:
        if image.width * image.height > PIXEL_LIMIT or max(image.size) > SIDE_LIMIT:
            raise _too_large()
        size = _reduced_size(image.size, pixels)
        drafted = image.draft(None, (2 * size[0], 2 * size[1]))  # a JPEG decodes straight to a half, quarter or eighth
        with _few_large_pictures if image.width * image.height > _LARGE_PIXELS else nullcontext():
            image.load()
            small = _resizable(image).resize(size, Image.Resampling.BICUBIC, drafted and drafted[1], reducing_gap=3)
            turn, profile = _upright_turn(image), image.info.get("icc_profile")
            image.close()
    if isinstance(profile, bytes) and (to_srgb := _srgb_transform(profile, small.mode)):
        small = to_srgb.apply(small)
    return small if turn is None else small.transpose(turn)


def _reduced_size(size: tuple[int, int], pixels: int) -> tuple[int, int]:
    factor = min(1, math.sqrt(pixels / math.prod(size)))
    width, height = (min(max(1, round(side * factor)), pixels) for side in size)
    return width, height


def _resizable(image: Image.Image) -> Image.Image:
    """In a mode whose values can be averaged: L, RGB, RGBA, CMYK, or F from 0 to 1."""
    if image.mode[0] in "IF":
        return Image.fromarray(_deep_grey(image))
    mode = "RGBA" if image.has_transparency_data else {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    return image if image.mode == mode else image.convert(mode)


def _deep_grey(image: Image.Image) -> NDArray[np.float32]:
    """Greys of more than 8 bits, which Pillow's own conversion would clip to white."""
    values, tags = np.array(image, np.float32), getattr(image, "tag_v2", {})
    if image.mode.startswith("I;16"):
        white = 2 ** tags.get(ExifTags.Base.BitsPerSample, (16,))[0] - 1
        if "transparency" in image.info:
            values[values == image.info["transparency"]] = white
        values /= white
    else:  # signed and floating-point files name no white
        known = np.isfinite(values)
        low, high = values.min(where=known, initial=np.inf), values.max(where=known, initial=-np.inf)
        if low < 0 or high > 1:
            values = (values / 2 - low / 2) / (high / 2 - low / 2 or 1)  # halved, so that no difference overflows
        values[~known] = 0
    return 1 - values if tags.get(ExifTags.Base.PhotometricInterpretation) == 0 else values


def _upright_turn(image: Image.Image) -> Image.Transpose | None:
    """What is left to do after loading, during which Pillow turns a TIFF itself."""
    try:
        return _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # noqa: BLE001  viewers show a picture whose EXIF is damaged as it is stored
        return None


@lru_cache(maxsize=8)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    if mode not in ("RGB", "RGBA", "CMYK"):
        return None
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(BytesIO(profile), srgb, mode, "RGB" if mode == "CMYK" else mode)
    except ImageCms.PyCMSError:  # damaged, or meant for another mode: viewers ignore it too
        return None


def _flatten(rgba: NDArray[np.float32]) -> Pixels:
    """On white, or on black if it is a white shape that would vanish."""
    alpha = rgba[:, :, 3:]
    on_black = rgba[:, :, :3] * alpha
    on_white = on_black + (1 - alpha)
    return on_black if on_white.min() > 0.95 and alpha.any() else on_white.clip(0, 1)


def _too_large() -> InputError:
    return InputError(
        f"The picture is larger than the limit of {PIXEL_LIMIT // 10**6} megapixels, or {SIDE_LIMIT:,} pixels a side. "
        "Save a smaller copy."
    )


def _why_unidentified(data: bytes) -> str:
    if not data:
        return "The file is empty."
    if data.startswith((b"\xff\xd8", b"\x89PNG")):
        return _DAMAGED
    if data.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return "The TIFF is damaged, or stores its pixels in an unusual way. Save it again as PNG or JPEG."
    return "It is not a JPEG, PNG, TIFF or WebP picture. Save it as one of these."
