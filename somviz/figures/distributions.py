"""Two distributions in a picture as small as a word."""

from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

INSIDE, OUTSIDE = "#e0701a", "#8790a5"
_BINS, _STEP, _HEIGHT = 28, 5, 26
_TAIL = 0.01
_SKEW = 20
"""Positive values that reach this many times their median are drawn on a logarithmic axis."""


def histograms_address(inside: NDArray[np.floating], outside: NDArray[np.floating]) -> tuple[str, tuple[float, float]]:
    """Returns an SVG data address of two histograms, each scaled to its own peak, and the range that they span.

    The few values beyond that range fall in its end bins.
    """
    sides = [values[~np.isnan(values)].astype(np.float64) for values in (outside, inside)]
    ends = np.array([np.quantile(values, [_TAIL, 1 - _TAIL]) for values in sides])
    low, high = (ends.min(), ends.max()) if np.ptp(ends) else (min(map(np.min, sides)), max(map(np.max, sides)))
    is_skewed = low > 0 and high > _SKEW * np.median(np.concatenate(sides))
    edges, paths = (np.geomspace if is_skewed else np.linspace)(low, high, _BINS + 1), []
    for values, colour in zip(sides, (OUTSIDE, INSIDE), strict=True):
        bins = np.searchsorted(edges[1:-1], values)
        counts = np.bincount(bins, minlength=_BINS)
        steps = "".join(f"V{_HEIGHT - height:.1f}h{_STEP}" for height in counts / counts.max() * (_HEIGHT - 1))
        paths.append(f'<path d="M0 {_HEIGHT}{steps}V{_HEIGHT}" fill="{colour}" fill-opacity=".45" stroke="{colour}"/>')
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{_BINS * _STEP}" height="{_HEIGHT}">{"".join(paths)}</svg>'
    return f"data:image/svg+xml,{quote(svg)}", (float(low), float(high))
