"""The bins and channels of each descriptor, and the name of each value. Importable without numba."""

from itertools import product

DIFFERENCES = (0, 6, 20, 60, 110, 256)
"""HMMD is cut by max − min into five shells, each with its own number of hues and of lightnesses."""
SHELL_HUES = (1, 4, 16, 16, 16)
SHELL_LIGHTNESSES = (32, 8, 4, 4, 4)

HSV_BINS = (16, 4, 4)
HSV_SCALES = ((4, 2, 2), (8, 2, 2), (8, 2, 4), (8, 4, 4), HSV_BINS)
HAAR_ORDER = tuple(dict.fromkeys(index for bins in HSV_SCALES for index in product(*map(range, bins))))
"""The Haar function along each axis, coarse to fine: the first 16, 32, 64 or 128 describe a coarser histogram."""

GRID = 4
EDGES = ("vertical", "horizontal", "45°", "135°", "non-directional")

FREQUENCIES = tuple(0.375 / 2**octave for octave in range(5))
"""In cycles per pixel."""
DIRECTIONS = tuple(range(0, 180, 30))
"""Of the stripes, in degrees anticlockwise from the horizontal."""


def haar_support(index: int, bins: int) -> tuple[int, int, int]:
    """Haar function `index`, from 1 up, adds the bins start:middle and subtracts middle:stop."""
    siblings = 1 << index.bit_length() - 1
    width = bins // siblings
    start = (index - siblings) * width
    return start, start + width // 2, start + width


def _haar_name(axis: str, index: int, bins: int) -> str:
    if not index:
        return f"any {axis}"
    start, middle, stop = haar_support(index, bins)
    if stop - start == 2:
        return f"{axis} {middle} vs {stop}"
    return f"{axis} {start + 1}-{middle} vs {middle + 1}-{stop}"


STRUCTURE_COLUMNS = tuple(
    (f"chroma {shell} hue {360 * hue / hues:g}°" if shell else "grey") + f" lightness {lightness + 1}"
    for shell, (hues, lightnesses) in enumerate(zip(SHELL_HUES, SHELL_LIGHTNESSES, strict=True))
    for hue, lightness in product(range(hues), range(lightnesses))
)
SCALABLE_COLUMNS = tuple(
    " × ".join(map(_haar_name, ("hue", "saturation", "value"), index, HSV_BINS)) for index in HAAR_ORDER
)
EDGE_COLUMNS = tuple(
    f"row {row + 1} column {column + 1} {edge}" for row, column, edge in product(range(GRID), range(GRID), EDGES)
)
TEXTURE_COLUMNS = (
    "mean",
    "standard deviation",
    *(
        f"{measure} at {1 / frequency:.0f} px {direction}°"
        for measure, frequency, direction in product(("energy", "deviation"), FREQUENCIES, DIRECTIONS)
    ),
)
