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
    return entropy_from_sums(np.diff(starts), _hit_sums(units, starts, units.max(initial=0) + 1, _n_log_n_table()))


def convolved_entropies(units: Ints, starts: Ints, mask: Floats, radius: int) -> Floats:
    """H of M F Mᵀ for each group's field F, where the matrix M applies the mask along one axis."""
    sums = _convolved_sums(units, starts, mask, radius, _n_log_n_table())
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
def _hit_sums(units: Ints, starts: Ints, unit_count: int, table: Floats) -> Floats:
    sums, tally = np.zeros(len(starts) - 1), np.zeros(unit_count, np.int64)
    for group in range(len(sums)):
        hits = units[starts[group] : starts[group + 1]]
        for unit in hits:
            tally[unit] += 1
        for unit in hits:
            sums[group] += _n_log_n(float(tally[unit]), table)
            tally[unit] = 0
    return sums


@kernel
def _convolved_sums(units: Ints, starts: Ints, mask: Floats, radius: int, table: Floats) -> Floats:
    """Only the columns from `lefts[i]` to `rights[i]` of line i are visited, so a small group costs little."""
    side = len(mask)
    sums, tally = np.zeros(len(starts) - 1), np.zeros(side * side, np.int64)
    lines, row = np.zeros((side, side)), np.zeros(side)  # F Mᵀ, and one row of M F Mᵀ
    lefts, rights = np.zeros(side, np.int64), np.zeros(side, np.int64)
    for group in range(len(sums)):
        for i in range(side):
            for j in _span(lefts[i], rights[i]):
                lines[i, j] = 0
            lefts[i], rights[i] = side, 0

        hits = units[starts[group] : starts[group + 1]]
        for unit in hits:
            tally[unit] += 1
        for unit in hits:
            if tally[unit]:
                i, column = divmod(unit, side)
                left, right = max(column - radius + 1, 0), min(column + radius, side)
                weight, tally[unit] = tally[unit], 0
                for j in _span(left, right):
                    lines[i, j] += weight * mask[column, j]
                lefts[i], rights[i] = min(lefts[i], left), max(rights[i], right)
        sums[group] = _sum_down_columns(lines, lefts, rights, mask, radius, row, table)
    return sums


@kernel
def _sum_down_columns(
    lines: Floats, lefts: Ints, rights: Ints, mask: Floats, radius: int, row: Floats, table: Floats
) -> float:
    """Σ n log₂ n over M · `lines`, which is formed one `row` at a time."""
    side, total = len(mask), 0.0
    for i in range(side):
        left, right = side, 0
        for near in range(max(i - radius + 1, 0), min(i + radius, side)):
            weight = mask[i, near]
            for j in _span(lefts[near], rights[near]):
                row[j] += weight * lines[near, j]
            left, right = min(left, lefts[near]), max(right, rights[near])
        for j in _span(left, right):
            total += _n_log_n(row[j], table)
            row[j] = 0
    return total


@kernel
def _span(start: int, stop: int) -> range:
    return range(np.uint64(start), np.uint64(stop))  # unsigned, or the check for a negative index prevents SIMD
