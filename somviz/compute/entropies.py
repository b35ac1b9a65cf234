"""The entropy of many groups of hits at once, in bits, before and after convolution.

Group `g` has its hits on `units[starts[g]:starts[g + 1]]`. With n_i hits on unit i, and n in all,

    H = −Σ (n_i / n) log₂(n_i / n) = log₂ n − Σ n_i log₂ n_i / n.

The mask has whole weights, so the n_i stay whole under convolution and n_i log₂ n_i can be looked up.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from somviz.compute.parallel import kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def hit_entropies(units: Ints, starts: Ints) -> Floats:
    """H of each group's hits. NaN for an empty group."""
    tally = np.zeros(units.max(initial=0) + 1, np.int64)
    return entropy_from_sums(np.diff(starts), _hit_sums(units, starts, tally, _n_log_n_table()))


def convolved_entropies(units: Ints, starts: Ints, mask: Floats, radius: int) -> Floats:
    """H of M F Mᵀ for each group's field F, where the matrix M applies the mask along one axis."""
    lines, row = np.zeros(mask.shape), np.zeros(len(mask))
    spans = np.zeros((len(mask), 2), np.int64)
    sums = _convolved_sums(units, starts, mask, radius, lines, spans, row, _n_log_n_table())
    return entropy_from_sums(np.diff(starts) * mask[0].sum() ** 2, sums)


def entropy_from_sums(totals: NDArray[np.number], sums: Floats) -> Floats:
    """H from n and Σ n_i log₂ n_i."""
    n = np.where(totals > 0, totals, np.nan)
    bits = np.log2(n) - sums / n
    return np.where(bits < 1e-13, 0, bits)  # hits on a single unit give 0, whichever way the rounding fell


@cache
def _n_log_n_table() -> Floats:
    n = np.arange(2.0**16)
    return n * np.log2(np.maximum(n, 1))


@kernel
def _n_log_n(n: float, table: Floats) -> float:
    return table[np.uint32(n)] if n < len(table) else n * np.log2(n)


@kernel
def _hit_sums(units: Ints, starts: Ints, tally: Ints, table: Floats) -> Floats:
    sums = np.zeros(len(starts) - 1)
    for group in range(len(sums)):
        hits = units[starts[group] : starts[group + 1]]
        for unit in hits:
            tally[unit] += 1
        for unit in hits:
            sums[group] += _n_log_n(float(tally[unit]), table)
            tally[unit] = 0
    return sums


@kernel
def _convolved_sums(
    units: Ints, starts: Ints, mask: Floats, radius: int, lines: Floats, spans: Ints, row: Floats, table: Floats
) -> Floats:
    """`lines` holds F Mᵀ, and `spans` the columns in use on each line, so a small group costs little on a large map."""
    side = len(mask)
    sums = np.zeros(len(starts) - 1)
    for group in range(len(sums)):
        for i in range(side):
            spans[i, 0], spans[i, 1] = side, 0
        for unit in units[starts[group] : starts[group + 1]]:
            i, j = divmod(unit, side)
            left, right = max(j - radius + 1, 0), min(j + radius, side)
            _add(lines[i], mask[j], 1.0, left, right)
            spans[i, 0], spans[i, 1] = min(spans[i, 0], left), max(spans[i, 1], right)

        total = 0.0
        for i in range(side):
            left, right = side, 0
            for near in range(max(i - radius + 1, 0), min(i + radius, side)):
                if spans[near, 1]:
                    _add(row, lines[near], mask[i, near], spans[near, 0], spans[near, 1])
                    left, right = min(left, spans[near, 0]), max(right, spans[near, 1])
            for n in row[left:right]:
                total += _n_log_n(n, table)
            row[left:right] = 0
        sums[group] = total

        for i in range(side):
            lines[i, spans[i, 0] : spans[i, 1]] = 0
    return sums


@kernel
def _add(target: Floats, source: Floats, weight: float, start: int, stop: int) -> None:
    for j in range(np.uint64(start), np.uint64(stop)):  # unsigned, or the check for a negative index prevents SIMD
        target[j] += weight * source[j]
