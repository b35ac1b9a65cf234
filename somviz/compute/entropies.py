"""The entropy of many groups of hits at once, in bits, before and after convolution.

Group `g` has its hits on `units[starts[g]:starts[g + 1]]`. With n_i hits on unit i, and n in all,

    H = −Σ (n_i / n) log₂(n_i / n) = log₂ n − Σ n_i log₂ n_i / n.

The square mask has whole weights, so the n_i stay whole under convolution and n_i log₂ n_i can be looked up.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from somviz.compute.parallel import kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def hit_entropies(units: Ints, starts: Ints) -> Floats:
    """Returns H of each group's hits, or NaN for an empty group."""
    return entropy_from_sums(np.diff(starts), _hit_sums(units, starts, units.max(initial=0) + 1, _n_log_n_table()))


def separable_entropies(units: Ints, starts: Ints, down: Floats, across: Floats, radius: int) -> Floats:
    """Returns H of A F Bᵀ for each group's field F, where A and B apply the mask `down` the rows and `across` them."""
    sums = _convolved_sums(units, starts, down, across, radius, _n_log_n_table())
    return entropy_from_sums(np.diff(starts) * down[0].sum() * across[0].sum(), sums)


def stamped_entropies(cells: Ints, starts: Ints, offsets: Ints, weights: Floats, gains: Floats) -> Floats:
    """Returns H for each group once every hit has added `weights`, which sum to 1, at `offsets` from its cell.

    What passes between two cells is multiplied by the `gains` of both, which must keep the sum.
    """
    return entropy_from_sums(np.diff(starts), _stamped_sums(cells, starts, offsets, weights, gains))


def entropy_from_sums(totals: NDArray[np.number], sums: Floats) -> Floats:
    """Returns H from n and Σ n_i log₂ n_i."""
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
def _stamped_sums(cells: Ints, starts: Ints, offsets: Ints, weights: Floats, gains: Floats) -> Floats:
    sums, canvas = np.zeros(len(starts) - 1), np.zeros(len(gains))
    tally, touched = np.zeros(len(gains), np.int64), np.zeros(len(gains) + 1, np.int64)
    for group in range(len(sums)):
        hits, count = cells[starts[group] : starts[group + 1]], 0
        for cell in hits:
            tally[cell] += 1
        for cell in hits:
            amount, tally[cell] = tally[cell] * gains[cell], 0
            for tap in range(len(offsets) if amount else 0):
                near = np.uint64(cell + offsets[tap])
                touched[np.uint64(count)] = near
                count += canvas[near] == 0
                canvas[near] += amount * weights[tap]
        for cell in touched[:count]:
            n, canvas[cell] = canvas[cell] * gains[cell], 0
            sums[group] += n * np.log2(n) if n else 0
    return sums


@kernel
def _convolved_sums(units: Ints, starts: Ints, down: Floats, across: Floats, radius: int, table: Floats) -> Floats:
    """Returns Σ n log₂ n for each group. It visits line i from `lefts[i]` to `rights[i]`, so few hits cost little."""
    height, width = len(down), len(across)
    sums, tally = np.zeros(len(starts) - 1), np.zeros(height * width, np.int64)
    lines, row = np.zeros((height, width)), np.zeros(width)  # F Bᵀ, and one row of A F Bᵀ
    lefts, rights = np.zeros(height, np.int64), np.zeros(height, np.int64)
    for group in range(len(sums)):
        for i in range(height):
            for j in _span(lefts[i], rights[i]):
                lines[i, j] = 0
            lefts[i], rights[i] = width, 0

        hits = units[starts[group] : starts[group + 1]]
        for unit in hits:
            tally[unit] += 1
        for unit in hits:
            if tally[unit]:
                i, column = divmod(unit, width)
                left, right = max(column - radius + 1, 0), min(column + radius, width)
                weight, tally[unit] = tally[unit], 0
                for j in _span(left, right):
                    lines[i, j] += weight * across[column, j]
                lefts[i], rights[i] = min(lefts[i], left), max(rights[i], right)
        sums[group] = _sum_down_columns(lines, lefts, rights, down, radius, row, table)
    return sums


@kernel
def _sum_down_columns(
    lines: Floats, lefts: Ints, rights: Ints, mask: Floats, radius: int, row: Floats, table: Floats
) -> float:
    """Returns Σ n log₂ n over `mask` · `lines`, which is formed one `row` at a time."""
    total = 0.0
    for i in range(len(mask)):
        left, right = len(row), 0
        for near in range(max(i - radius + 1, 0), min(i + radius, len(mask))):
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
