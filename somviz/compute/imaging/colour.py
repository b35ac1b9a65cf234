"""Colour Structure and Scalable Colour. Both take roots of shares, so that Euclidean distance is Hellinger's."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from somviz.compute.imaging.layout import (
    DIFFERENCES,
    HAAR_ORDER,
    HSV_BINS,
    SHELL_HUES,
    SHELL_LIGHTNESSES,
    haar_support,
)
from somviz.compute.parallel import kernel

Values = NDArray[np.float32]

WINDOW = 8
COLOURS = 256


def colour_structure(rgb: Values) -> Values:
    """For each of 256 HMMD colours, the root of the share of 8×8 windows in which it occurs."""
    return np.sqrt(_window_shares(_hmmd_colours(rgb))).astype(np.float32)


def scalable_colour(rgb: Values) -> Values:
    """The Haar transform of the roots of a 16×4×4 HSV histogram."""
    roots = np.sqrt(_hsv_shares(rgb)).ravel()
    return np.einsum("ij,j->i", _haar_basis(), roots).astype(np.float32)


@kernel
def _hue_and_extremes(red: float, green: float, blue: float) -> tuple[float, int, int]:
    """The hue in turns from red, and the lowest and highest of the three, from 0 to 255."""
    r, g, b = int(red * 255 + 0.5), int(green * 255 + 0.5), int(blue * 255 + 0.5)
    low, high = min(r, g, b), max(r, g, b)
    span = high - low
    if high == r:
        sixths = g - b + 6 * span
    elif high == g:
        sixths = b - r + 2 * span
    else:
        sixths = r - g + 4 * span
    return sixths / (6 * max(span, 1)), low, high


@kernel
def _hue_bin(hue: float, bins: int) -> int:
    # Centred on red, which noise would otherwise split between the first bin and the last. `bins` is a power of 2.
    return int(hue * bins + 0.5) & (bins - 1)


@kernel
def _hmmd_colours(rgb: Values) -> NDArray[np.uint8]:
    colours = np.empty(rgb.shape[:2], np.uint8)
    for y in range(rgb.shape[0]):
        for x in range(rgb.shape[1]):
            hue, low, high = _hue_and_extremes(rgb[y, x, 0], rgb[y, x, 1], rgb[y, x, 2])
            shell = first = 0
            while shell < len(SHELL_HUES) - 1 and high - low >= DIFFERENCES[shell + 1]:
                first += SHELL_HUES[shell] * SHELL_LIGHTNESSES[shell]
                shell += 1
            # A colourful shell reaches neither black nor white, so its levels divide the range that it has.
            inner, levels = DIFFERENCES[shell], SHELL_LIGHTNESSES[shell]
            lightness = int(levels * (low + high - inner) / (2 * (256 - inner)))
            colours[y, x] = first + _hue_bin(hue, SHELL_HUES[shell]) * levels + lightness
    return colours


@kernel
def _window_shares(colours: NDArray[np.uint8]) -> NDArray[np.float64]:
    """In each band of rows, a pixel adds the windows that hold it and no earlier pixel of its colour."""
    height, width = colours.shape
    tall, wide = min(WINDOW, height), min(WINDOW, width)
    down, across = height - tall + 1, width - wide + 1
    windows = np.zeros(COLOURS, np.int64)
    counted = np.empty(COLOURS, np.int64)
    for top in range(down):
        counted[:] = 0
        for x in range(width):
            start, stop = x - wide + 1, min(x + 1, across)
            for y in range(top, top + tall):
                colour = colours[y, x]
                windows[colour] += stop - max(start, counted[colour])
                counted[colour] = stop
    return windows / (down * across)


@kernel
def _hsv_shares(rgb: Values) -> NDArray[np.float64]:
    hues, saturations, values = HSV_BINS
    counts = np.zeros(HSV_BINS)
    for y in range(rgb.shape[0]):
        for x in range(rgb.shape[1]):
            hue, low, high = _hue_and_extremes(rgb[y, x, 0], rgb[y, x, 1], rgb[y, x, 2])
            value = min(high * values // 256, values - 1)
            if high - low < DIFFERENCES[1]:  # the hue and saturation of a grey are only noise
                counts[0, 0, value] += 1
            else:
                saturation = min(int(saturations * (high - low) / high), saturations - 1)
                counts[_hue_bin(hue, hues), saturation, value] += 1
    return counts / (rgb.shape[0] * rgb.shape[1])


@cache
def _haar_basis() -> NDArray[np.float64]:
    basis = np.einsum("ai,bj,ck->abcijk", *map(_haar_functions, HSV_BINS))
    return np.array([basis[index].ravel() for index in HAAR_ORDER])


def _haar_functions(bins: int) -> NDArray[np.float64]:
    functions = np.zeros((bins, bins))
    functions[0] = 1
    for index in range(1, bins):
        start, middle, stop = haar_support(index, bins)
        functions[index, start:middle], functions[index, middle:stop] = 1, -1
    return functions / np.linalg.norm(functions, axis=1, keepdims=True)
