"""Fields as small pictures with a pixel per unit, which a page draws far quicker than plots."""

import base64
import colorsys
import io
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageOps
from plotly.colors import sample_colorscale, sequential
from scipy.ndimage import maximum_filter

from somviz.figures.style import CLASS_COLOURS

EMPTY = "#0b0a1e"
# Magma, stretched at its dark end so that a stray hit shows beside a tall peak.
HITS = [[(step / 9) ** 1.6, colour] for step, colour in enumerate([EMPTY, *sequential.Magma[1:]])]
OVERLAID = ("#ff8c1a", "#1a8cff")
"""They add up to near white."""
SELECTED = "#3dffe0"
MOST_MOSAIC_CELLS = 32
_MOSAIC_PIXELS = 1024
_SHOWN_PIXELS = 96
_HITS, _LEVELS = (
    np.rint(255 * np.array(sample_colorscale(scale, 256, colortype="tuple"))).astype(np.uint8).tobytes()
    for scale in (HITS, "Cividis")
)


def field_picture(field: NDArray[np.floating]) -> str:
    """Brightest at the field's own peak."""
    # Rounded up, so that no unit with a hit looks like an empty one.
    return _with_palette(np.ceil(255 * _to_peak(field)), _HITS)


def level_picture(field: NDArray[np.floating]) -> str:
    """From blue at its lowest to yellow at its highest."""
    return _with_palette(np.rint(255 * _to_peak(field - field.min())), _LEVELS)


def category_picture(codes: NDArray[np.integer], colours: Sequence[str], strength: NDArray[np.floating]) -> str:
    """Each unit in its code's colour, darker as its `strength` falls from 1, and empty where the code is −1."""
    rgb = np.array([ImageColor.getrgb(colour) for colour in (*colours, EMPTY)])
    mixed = rgb[-1] + (rgb[codes] - rgb[-1]) * (0.4 + 0.6 * strength[..., None])
    return _address(Image.fromarray(mixed.astype(np.uint8)))


def overlay_picture(first: NDArray[np.floating], second: NDArray[np.floating]) -> str:
    return _lit(np.dstack([_to_peak(first), _to_peak(second)]))


def signed_picture(field: NDArray[np.floating], peak: float) -> str:
    """In the first overlaid colour above 0 and the second below, at full strength at ±`peak`."""
    return _lit(np.dstack([field, -field]).clip(0) / (peak or 1))


def highlight_picture(hits: NDArray[np.floating], *, filled: bool = True) -> str:
    """To lay over a map: lights up the units with hits, or leaves them clear, and dims the rest."""
    # A unit of a large map is smaller than a pixel on the page.
    lit = maximum_filter(_to_peak(hits), len(hits) // _SHOWN_PIXELS + 1)
    rgba = np.where(lit[..., None] > 0, (*ImageColor.getrgb(SELECTED), 0), (*ImageColor.getrgb(EMPTY), 150))
    rgba[lit > 0, 3] = filled * (120 + 135 * lit[lit > 0])
    return _address(Image.fromarray(rgba.astype(np.uint8)))


def mosaic_picture(objects: NDArray[np.integer], jpeg: Callable[[int], bytes | None]) -> str:
    """The picture of each cell's object, where that is not −1."""
    cell = _MOSAIC_PIXELS // len(objects)
    mosaic = Image.new("RGB", (cell * len(objects),) * 2, EMPTY)
    for (row, column), index in np.ndenumerate(objects):
        if index >= 0 and (data := jpeg(int(index))):
            mosaic.paste(
                ImageOps.fit(Image.open(io.BytesIO(data)), (cell - 2,) * 2), (column * cell + 1, row * cell + 1)
            )
    return _address(mosaic, "jpeg", quality=88)


def distinct_colours(count: int) -> list[str]:
    """Colours for colour-blind eyes while they last; beyond that, hues a golden angle apart."""
    found, step = dict.fromkeys(CLASS_COLOURS[:count]), 0
    while len(found) < count:
        step += 1
        hue, lightness, saturation = np.modf(step * np.array([0.381966011, 0.754877666, 0.569840291]))[0]
        rgb = colorsys.hls_to_rgb(hue, 0.4 + 0.35 * lightness, 0.5 + 0.45 * saturation)
        found["#" + bytes(round(255 * part) for part in rgb).hex()] = None
    return list(found)


def class_colours(sizes: NDArray[np.integer]) -> list[str]:
    """A colour for each class, the plainest going to the largest."""
    order = np.argsort(-sizes, kind="stable")
    order[: len(CLASS_COLOURS)].sort()
    return np.array(distinct_colours(len(sizes)))[np.argsort(order)].tolist()


def largest_classes(sizes: NDArray[np.integer]) -> NDArray[np.integer]:
    """Those that get the plainest colours, in their own order."""
    return np.sort(np.argsort(-sizes, kind="stable")[: len(CLASS_COLOURS)])


def jpeg_address(jpeg: bytes) -> str:
    return _data_address(jpeg, "jpeg")


def _lit(strengths: NDArray[np.floating]) -> str:
    lights = np.sqrt(strengths) @ [ImageColor.getrgb(colour) for colour in OVERLAID]
    return _address(Image.fromarray(np.clip(lights, ImageColor.getrgb(EMPTY), 255).astype(np.uint8)))


def _to_peak(field: NDArray[np.floating]) -> NDArray[np.floating]:
    return field / (field.max() or 1)


def _with_palette(levels: NDArray[np.floating], palette: bytes) -> str:
    image = Image.fromarray(levels.astype(np.uint8))
    image.putpalette(palette)
    return _address(image)


def _address(image: Image.Image, kind: str = "png", **options: int) -> str:
    file = io.BytesIO()
    image.save(file, kind, compress_level=1, **options)
    return _data_address(file.getvalue(), kind)


def _data_address(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
