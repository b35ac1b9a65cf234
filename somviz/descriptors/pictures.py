"""The descriptors of a picture. Importing this module does not load numba: describing a picture does."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from somviz.compute.imaging import layout
from somviz.descriptors import wavelets
from somviz.descriptors.decoding import Pixels, decode, thumbnail_of
from somviz.model import InputError, Scaling

if TYPE_CHECKING:
    from somviz.compute.parallel import Progress

COLUMNS: dict[str, tuple[str, ...]] = {
    "colour structure": layout.STRUCTURE_COLUMNS,
    "scalable colour": layout.SCALABLE_COLUMNS,
    "edge histogram": layout.EDGE_COLUMNS,
    "homogeneous texture": layout.TEXTURE_COLUMNS,
    "wavelet rings": tuple(
        f"{part} at {wavelength:.1f} px"
        for part, wavelength in product(("energy", "stripes", "grid"), wavelets.WAVELENGTHS)
    ),
    "colour wavelets": tuple(
        f"{plane} level {level + 1} {band}"
        for plane, level, band in product(
            ("red", "green", "blue"), range(wavelets.LEVELS), ("horizontal", "vertical", "diagonal", "coarser")
        )
    ),
}
SCALINGS: dict[str, Scaling] = {
    # The bins of a histogram share one unit, and standardising would blow up the rarest.
    "colour structure": "none",
    "scalable colour": "none",
    "edge histogram": "none",
    "homogeneous texture": "standard",
    "wavelet rings": "standard",
    "colour wavelets": "standard",
}


class Described(NamedTuple):
    vectors: dict[str, NDArray[np.float32]]
    thumbnail: bytes


def describe(data: bytes) -> Described:
    """A vector for each name in `COLUMNS`, and the thumbnail. An unreadable picture raises InputError."""
    from somviz.compute.imaging.colour import colour_structure, scalable_colour
    from somviz.compute.imaging.edges import edge_histogram
    from somviz.compute.imaging.gabor import homogeneous_texture

    decoded = decode(data)
    rgb = _large_enough(decoded)
    red, green, blue = np.moveaxis(rgb, 2, 0)
    grey = green + 0.299 * (red - green) + 0.114 * (blue - green)  # luma, in a form that leaves a grey exact
    vectors = {
        "colour structure": colour_structure(rgb),
        "scalable colour": scalable_colour(rgb),
        "edge histogram": edge_histogram(grey),
        "homogeneous texture": homogeneous_texture(grey),
        "wavelet rings": wavelets.ring_energies(grey),
        "colour wavelets": wavelets.colour_energies(rgb),
    }
    return Described(vectors, thumbnail_of(decoded))


def describe_all(
    pictures: Iterable[bytes], count: int, progress: "Progress", *, thumbnails_only: bool = False
) -> Iterator[Described | InputError]:
    """Describes `count` pictures in order, on all cores. An unreadable one gives its error in its place."""
    from somviz.descriptors.batches import map_pictures

    return map_pictures(partial(_described_or_error, thumbnails_only), pictures, count, progress)


def thumbnail(data: bytes) -> bytes:
    """The same JPEG as `describe` gives: at most 96 pixels a side, and never enlarged."""
    return thumbnail_of(decode(data))


def _large_enough(rgb: Pixels) -> Pixels:
    for axis, side in enumerate(rgb.shape[:2]):
        if side < wavelets.SMALLEST:
            rgb = rgb.repeat(math.ceil(wavelets.SMALLEST / side), axis)
    return rgb


def _described_or_error(thumbnails_only: bool, data: bytes) -> Described | InputError:
    try:
        return Described({}, thumbnail(data)) if thumbnails_only else describe(data)
    except InputError as error:
        return InputError(str(error))  # a new one, since the traceback holds on to the file and its pixels
