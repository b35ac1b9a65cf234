"""Homogeneous Texture: the power spectrum seen through Gabor filters of five octaves and six directions."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from somviz.compute.imaging.layout import DIRECTIONS, FREQUENCIES
from somviz.compute.parallel import kernel

Values = NDArray[np.float32]

SHORTEST_TRANSFORM = 48
"""Smaller pictures are padded, or no frequency would fall in the lowest octave."""


class Bank(NamedTuple):
    """What all pictures of one shape share. A channel's gain in power is `radial` times `angular`."""

    taper: Values
    padded: tuple[int, int]
    radial: Values
    angular: Values
    copies: Values
    """2 for a frequency whose mirror image the real transform leaves out, and otherwise 1."""


def homogeneous_texture(grey: Values) -> Values:
    """Mean and standard deviation in grey levels, then log₁₀(1 + x) of 30 energies and of their 30 deviations."""
    bank = _bank(*grey.shape)
    mean, spread, tapered = _taper(grey, bank.taper)
    spectrum = fft.rfft2(tapered, bank.padded).ravel()
    frequencies = bank.padded[0] * bank.padded[1]
    energies, squares = _channel_sums(spectrum, bank.radial, bank.angular, bank.copies) / frequencies
    deviations = np.sqrt(np.maximum(squares - energies**2, 0) / grey.size)
    return np.concatenate([[mean, spread], np.log10(1 + energies), np.log10(1 + deviations)], dtype=np.float32)


@kernel
def _taper(grey: Values, taper: Values) -> tuple[float, float, Values]:
    levels = grey.astype(np.float64) * 255
    centre = (levels * taper).sum() / taper.astype(np.float64).sum()
    return levels.mean(), levels.std(), ((levels - centre) * taper).astype(np.float32)


@kernel
def _channel_sums(spectrum: NDArray[np.complex64], radial: Values, angular: Values, copies: Values) -> NDArray:
    """Over all frequencies, the sum of each channel's filtered power, and of its square."""
    sums = np.zeros((2, len(FREQUENCIES), len(DIRECTIONS)))
    for place in range(len(spectrum)):
        power = np.float64(spectrum[place].real) ** 2 + np.float64(spectrum[place].imag) ** 2
        for octave in range(len(FREQUENCIES)):
            if radial[place, octave]:
                for direction in range(len(DIRECTIONS)):
                    passed = power * radial[place, octave] * angular[place, direction]
                    sums[0, octave, direction] += copies[place] * passed
                    sums[1, octave, direction] += copies[place] * passed * passed
    return sums.reshape(2, -1)


@lru_cache(maxsize=16)
def _bank(height: int, width: int) -> Bank:
    tall, wide = (fft.next_fast_len(max(side, SHORTEST_TRANSFORM), real=True) for side in (height, width))
    down, across = (axis.reshape(-1, 1) for axis in np.meshgrid(fft.fftfreq(tall), fft.rfftfreq(wide), indexing="ij"))
    centres = np.array(FREQUENCIES)
    turn = (np.degrees(np.arctan2(across, down)) - DIRECTIONS + 90) % 180 - 90
    taper = np.outer(_fade(height), _fade(width))
    return Bank(
        taper=(taper / np.sqrt((taper**2).sum())).astype(np.float32),  # the mean power is then the variance
        padded=(tall, wide),
        radial=_gain((np.hypot(down, across) - centres) / (centres / 3)),
        angular=_gain(turn / 15),
        copies=np.where(np.isin(across.ravel(), (0, 0.5)), 1, 2).astype(np.float32),
    )


def _gain(half_widths: NDArray[np.float64]) -> Values:
    """The square of a Gaussian that falls to a half where it meets the next channel, cut off where it is negligible."""
    return np.where(np.abs(half_widths) < 4, np.exp2(-2 * np.minimum(half_widths**2, 16)), 0).astype(np.float32)


def _fade(length: int) -> NDArray[np.float64]:
    """Tukey's window over the outer quarters. Without it, opposite borders would meet in a false edge."""
    inward = 0.5 - np.abs((np.arange(length) + 0.5) / length - 0.5)
    return np.sin(np.pi / 2 * np.minimum(4 * inward, 1)) ** 2
