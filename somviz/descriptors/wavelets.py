"""Texture as the energy of wavelet coefficients, scale by scale.

Each energy is given by its square root, in the units of the picture, so that a few pictures of high
contrast do not outweigh the rest.
"""

import math
from functools import cache, lru_cache

import numpy as np
import pywt
from numpy.typing import NDArray
from scipy.fft import rfft2

Singles = NDArray[np.float32]

SMALLEST = 16  # pixels a side
TILE = 64
PADDED = 2 * TILE  # a finer grid of frequencies, or the smallest rings would be too square to tell directions
WAVELENGTHS = 2.5 * 2 ** (np.arange(13) / 3)  # in pixels, from 2.5 to 40
RING_WIDTH = 1 / 3  # the deviation of a wavelet's spectrum, in octaves
HARMONICS = (2, 4)  # of the energy as a function of direction: stripes repeat twice in a turn, and a grid four times
LEVELS = 4


def ring_energies(grey: Singles) -> Singles:
    """39 features that turning the picture or changing its brightness leaves as they are.

    The first 13 are the energies of a continuous wavelet transform whose spectrum is a ring, from
    fine to coarse. The next 13 tell how much of each lies along one direction, and the last 13 how
    much along two at right angles. By Parseval's theorem, all are sums over the power spectrum.
    """
    _check(grey, (), "a grey picture of shape (h, w)")
    power = _power_spectrum(grey).ravel()
    sums = np.vecdot(_rings(), power).reshape(-1, len(WAVELENGTHS))  # `@` would wake threads that cost far more
    strength = np.sqrt(sums[0])
    directed = np.hypot(sums[1::2], sums[2::2]) / np.where(strength > 0, strength, 1)
    return np.append(strength, directed)


def colour_energies(rgb: Singles) -> Singles:
    """48 features of a discrete wavelet transform (Daubechies 2) of the red, green and blue planes.

    They run by plane, then by level from fine to coarse, then over the horizontal, vertical and
    diagonal details and all that is coarser. A plane's mean counts in none of them.
    """
    _check(rgb, (3,), "a colour picture of shape (h, w, 3)")
    coarse = np.ascontiguousarray(np.moveaxis(rgb - rgb[0, 0], -1, 0), np.float32)
    energies = np.empty((LEVELS, 4, 3), np.float32)
    for level in range(LEVELS):
        coarse, details = pywt.dwt2(coarse, "db2", "symmetric")
        coarse -= coarse.mean(axis=(1, 2), keepdims=True)
        bands = np.reshape([*details, coarse], (4, 3, -1))
        energies[level] = np.vecdot(bands, bands) / (bands.shape[-1] * 4 ** (level + 1))  # a level has a gain of 2
    return np.sqrt(energies).transpose(2, 0, 1).ravel()


def _check(picture: Singles, planes: tuple[int, ...], kind: str) -> None:
    shaped = picture.ndim >= 2 and picture.shape[2:] == planes
    if not shaped or min(picture.shape[:2]) < SMALLEST or picture.dtype.kind != "f":
        found = f"{picture.dtype} of shape {picture.shape}"
        raise ValueError(f"Expected {kind}, in floats and at least {SMALLEST} pixels a side, not {found}.")


def _power_spectrum(grey: Singles) -> Singles:
    """The mean over tiles that overlap by half or more, which gives a picture of any size the same frequencies."""
    height, width = (min(length, TILE) for length in grey.shape)
    window, tops, lefts = _window(height, width), _starts(grey.shape[0]), _starts(grey.shape[1])
    power = np.zeros((PADDED, PADDED // 2 + 1), np.float32)
    for top in tops:
        tiles = np.array([grey[top : top + height, left : left + width] for left in lefts], np.float32)
        tiles -= tiles[:, :1, :1].copy()  # which leaves a flat tile at exactly 0
        tiles -= (tiles * window).sum(axis=(1, 2), keepdims=True) / window.sum()
        power += np.square(np.abs(rfft2(tiles * window, (PADDED, PADDED)))).sum(axis=0)
    power /= len(tops) * len(lefts)
    return power


def _starts(length: int) -> list[int]:
    spare = max(length - TILE, 0)
    steps = math.ceil(2 * spare / TILE)
    return [round(spare * step / max(steps, 1)) for step in range(steps + 1)]


@lru_cache(maxsize=64)
def _window(height: int, width: int) -> Singles:
    """Round, and fading to nothing, since the straight borders of a tile would count as stripes."""
    down, across = ((2 * np.arange(length) + 1) / length - 1 for length in (height, width))
    window = np.sin(np.pi / 2 * np.clip(2 - 2 * np.hypot(down[:, None], across), 0, 1)) ** 2
    return (window / np.linalg.norm(window)).astype(np.float32)


@cache
def _rings() -> Singles:
    """Weights over half of the spectrum: each ring, then each times the cosine and the sine of each harmonic."""
    down, across = np.meshgrid(np.fft.fftfreq(PADDED), np.fft.rfftfreq(PADDED), indexing="ij")
    frequency, angle = np.hypot(down, across).ravel(), np.arctan2(down, across).ravel()
    in_disc = (frequency > 0) & (frequency < 0.5)  # the corners beyond it hold some directions only
    octaves = np.log2(np.where(in_disc, frequency, 1) * WAVELENGTHS[:, None])
    rings = np.exp(-((octaves / RING_WIDTH) ** 2)) * in_disc * np.where(across.ravel() > 0, 2, 1) / PADDED**2
    waves = [wave(harmonic * angle) for harmonic in HARMONICS for wave in (np.cos, np.sin)]
    weights = np.vstack([rings, *(rings * wave for wave in waves)])
    return np.where(np.abs(weights) > 1e-15, weights, 0).astype(np.float32)  # subnormal products are slow
