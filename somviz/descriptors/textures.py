"""Stand-ins for the two texture sets of the feature-extraction paper, whose images are not available.

They are cut from pictures that come with scikit-image, which `docs/paper-table.md` credits. No two
patches share a pixel, so no patch has a near copy among its neighbours.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from somviz.descriptors.wavelets import Singles, colour_energies, ring_energies

Pictures = NDArray[np.uint8]
Box = tuple[int, int, int, int]  # top, bottom, left, right
Sources = dict[str, tuple[str, list[Box]]]  # for each class, a picture and the parts of it that show the texture

WHOLE = [(0, 512, 0, 512)]
PLAIN: Sources = {name: (f"{name}.png", WHOLE) for name in ("brick", "grass", "gravel", "moon")}
GREY: Sources = PLAIN | {"tissue": ("ihc.png", WHOLE)}
COLOUR: Sources = PLAIN | {
    "concrete": ("motorcycle_left.png", [(404, 500, 0, 504)]),
    "engine": ("motorcycle_left.png", [(220, 388, 200, 464)]),
    "fur": ("chelsea.png", [(0, 72, 100, 340), (156, 300, 40, 232)]),
    "galaxies": ("hubble_deep_field.jpg", [(0, 872, 0, 1000)]),
    "girders": ("rocket.jpg", [(0, 408, 36, 84), (0, 408, 572, 620)]),
    "glands": ("ihc.png", [(0, 240, 24, 240)]),
    "retina": ("retina.jpg", [(300, 1100, 400, 1100)]),
    "shelves": ("motorcycle_left.png", [(0, 120, 345, 705)]),
    "sky": ("rocket.jpg", [(0, 120, 100, 556)]),
    "spacesuit": ("astronaut.png", [(260, 500, 36, 276)]),
    "stroma": ("ihc.png", [(272, 512, 392, 512), (272, 320, 176, 392)]),
    "wood": ("coffee.png", [(0, 400, 480, 600)]),
}


@dataclass(frozen=True, eq=False)
class Patches:
    pictures: Pictures
    """Of shape (n, h, w), or (n, h, w, 3) in colour."""
    classes: list[str]
    features: Singles


def grey_textures(seed: int = 0) -> Patches:
    """Data set 2: 49 patches of 64×64 from each of 5 textures, with their 39 ring energies."""
    return _patches(GREY, "L", size=64, count=49, describe=ring_energies, seed=seed)


def colour_textures(seed: int = 0) -> Patches:
    """Data set 3: 64 patches of 24×24 from each of 16 textures, with their 48 colour wavelet energies."""
    return _patches(COLOUR, "RGB", size=24, count=64, describe=colour_energies, seed=seed)


def _patches(
    sources: Sources, mode: str, *, size: int, count: int, describe: Callable[[Singles], Singles], seed: int
) -> Patches:
    rng = np.random.default_rng(seed)
    pictures: list[Pictures] = []
    for file, boxes in sources.values():
        picture = _bundled(file, mode)
        corners = [corner for box in boxes for corner in _corners(box, size)]
        pictures += [picture[y : y + size, x : x + size] for y, x in rng.choice(corners, count, replace=False)]
    features = np.array([describe(np.divide(patch, 255, dtype=np.float32)) for patch in pictures])
    return Patches(np.array(pictures), [name for name in sources for _ in range(count)], features)


def _corners(box: Box, size: int) -> list[tuple[int, int]]:
    top, bottom, left, right = box
    return list(product(range(top, bottom - size + 1, size), range(left, right - size + 1, size)))


def _bundled(name: str, mode: str) -> Pictures:
    """Read as a file, because the functions of `skimage.data` download what they do not find."""
    with (files("skimage") / "data" / name).open("rb") as file, Image.open(file) as picture:
        return np.asarray(picture.convert(mode))
