"""What there is to draw: a layer, made of panels, each with a colour for every unit of one map."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from plotly.colors import sample_colorscale, sequential

from somviz.compute.som.lattice import Lattice
from somviz.descriptors.decoding import THUMBNAIL_SIDE
from somviz.figures.style import CLASS_COLOURS

EMPTY, OTHER = "#808aa024", "#a3aab8"
NIGHT = "#0b0a1e"
OVERLAID = ("#ff8c1a", "#1a8cff")
"""They add up to near white."""
HITS_SCALE = [[(step / 9) ** 1.6, colour] for step, colour in enumerate([NIGHT, *sequential.Magma[1:]])]
"""Magma, stretched at its dark end so that a stray hit shows beside a tall peak."""
MAP_COLOURS = (*CLASS_COLOURS, "#332288", "#ffaabb", "#0d5c2e", "#c4e35a", "#7a1f45", "#a5ead8", "#cdb9fa", "#ffdfa8")
"""As many as can be told apart in a legend."""
_STEPS, _MIXES, _DIGIT_WIDTH = 64, 12, 6


def _hex(rgb: ArrayLike) -> list[str]:
    return ["#" + row.tobytes().hex() for row in np.rint(rgb).astype(np.uint8)]


HITS, LEVELS, ERRORS = (
    _hex(255 * np.array(sample_colorscale(scale, _STEPS, colortype="tuple")))
    for scale in (HITS_SCALE, "Viridis", "YlOrRd")
)


class ColourBar(NamedTuple):
    """The values that a panel's palette runs over."""

    low: float
    high: float
    whole: bool = False
    """They are counts."""

    @classmethod
    def over(cls, values: ArrayLike) -> "ColourBar":
        known = np.ravel(values)[np.isfinite(np.ravel(values))]
        return cls(known.min(), known.max()) if len(known) else cls(0, 0)

    def ticks(self, width: float) -> list[tuple[float, str]]:
        """Returns round values that fit a bar so many pixels wide, each as its share of the way and its text."""
        span = self.high - self.low
        if not span > 1e-9 * abs(self.high):
            return [(0, _figure(self.low))]
        for step in 10.0 ** math.floor(math.log10(span / 5)) * np.array([1, 2, 5, 10, 20, 50]):
            values = np.arange(math.ceil(self.low / step - 1e-6), math.floor(self.high / step + 1e-6) + 1) * step
            texts = [_figure(value, 10) for value in values]
            fits = step / span * width >= _DIGIT_WIDTH * max(map(len, texts), default=0) * 1.5 + 8
            if 2 <= len(values) <= 6 and fits and not (self.whole and step % 1):
                return list(zip((values - self.low) / span, texts, strict=True))
        digits = max(3, 2 + math.ceil(math.log10(max(-self.low, self.high) / span)))
        return [(0, _figure(self.low, digits)), (1, _figure(self.high, digits))]


@dataclass(frozen=True, eq=False)
class Panel:
    """One map, coloured."""

    title: str
    descriptor: str
    lattice: Lattice
    palette: Sequence[str]
    colours: NDArray[np.integer]
    """Each unit's place in the palette, or −1 to leave it empty."""
    note: Callable[[int], str] = lambda unit: ""
    """Puts a unit's colour into words."""
    caption: str = ""
    bar: ColourBar | None = None
    fills: NDArray[np.floating] | None = None
    """The share of each unit's cell that its colour covers."""
    patches: NDArray[np.integer] | None = None
    """Each unit's place among the `names`, or −1. Patches are parted by lines, and named where there is room."""
    names: Sequence[str] = ()
    legend: Sequence[tuple[str, str]] = ()
    """A name and a colour for each patch, where they differ from map to map."""
    pictures: tuple[Lattice, Mapping[int, str]] | None = None
    """Pictures by their cell on a lattice that covers the map, and is no finer than it."""


class Group(NamedTuple):
    """Panels under one heading. On the page, the heading links to the view with the controls in `link`."""

    title: str
    panels: Sequence[Panel]
    link: Mapping[str, str] | None = None
    aside: str = ""


@dataclass(frozen=True, eq=False)
class Layer:
    """A figure of maps, with the sentences on how to read it and the colours that its legend names."""

    title: str
    reading: str
    groups: Sequence[Group]
    legend: Sequence[tuple[str, str]] = ()
    many: bool = False
    """The panels are small, as on a sheet of planes."""
    about: str = ""
    """What is on the maps, such as "80 objects"."""

    @property
    def panels(self) -> list[Panel]:
        return [panel for group in self.groups for panel in group.panels]

    @property
    def subtitle(self) -> str:
        """Such as "80 objects on 10×14 hexagons"."""
        lattice = self.panels[0].lattice
        return (
            f"{self.about} on " * bool(self.about)
            + f"{lattice.title} {'hexagons' if lattice.grid == 'hex' else 'units'}"
        )

    @property
    def sharp_width(self) -> int | None:
        """The width past which its pictures would have to be enlarged, if it has any."""
        pictures = self.panels[0].pictures
        return pictures and THUMBNAIL_SIDE * pictures[0].shape[1]

    def columns(self, most: int) -> int:
        """Returns how many groups to put in a row, at most `most`, so that the last row is nearly full too."""
        return math.ceil(len(self.groups) / math.ceil(len(self.groups) / max(most, 1)))


def shaded(
    title: str,
    descriptor: str,
    lattice: Lattice,
    values: ArrayLike,
    palette: Sequence[str] = LEVELS,
    *,
    bar: ColourBar | None = None,
    words: str = "{}",
    caption: str = "",
) -> Panel:
    """Returns a panel of a number per unit, NaN for none. `words` says what it is, with {} in its place."""
    field = np.ravel(values).astype(np.float64)
    bar = bar or ColourBar.over(field)
    # Rounded up, so that no unit with a hit looks like one without.
    steps = np.ceil(np.nan_to_num((field - bar.low) / (bar.high - bar.low or 1)).clip(0, 1) * (len(palette) - 1))

    def note(unit: int) -> str:
        return "" if np.isnan(field[unit]) else words.replace("{}", _figure(field[unit]), 1)

    return Panel(
        title, descriptor, lattice, palette, np.where(np.isnan(field), -1, steps).astype(int), note, caption, bar
    )


def overlaid(
    title: str, descriptor: str, lattice: Lattice, first: NDArray, second: NDArray, caption: str = ""
) -> Panel:
    """Returns a panel of two fields from 0 to 1, as lights in the `OVERLAID` colours."""
    lights = np.array([list(bytes.fromhex(colour[1:])) for colour in (*OVERLAID, NIGHT)])
    mixes = np.indices((_MIXES, _MIXES)).reshape(2, -1).T / (_MIXES - 1)
    a, b = np.rint(np.sqrt([first, second]).reshape(2, -1) * (_MIXES - 1)).astype(int)
    palette = _hex(np.clip(mixes @ lights[:2], lights[2], 255))
    return Panel(title, descriptor, lattice, palette, a * _MIXES + b, caption=caption)


def class_colours(sizes: NDArray[np.integer]) -> list[str]:
    """Returns a colour for each of the largest classes, the plainest for the largest, and `OTHER` for the rest."""
    order = np.argsort(-sizes, kind="stable")[: len(MAP_COLOURS)]
    order[: len(CLASS_COLOURS)].sort()
    own = dict(zip(order.tolist(), MAP_COLOURS, strict=False))
    return [own.get(index, OTHER) for index in range(len(sizes))]


def _figure(value: float, digits: int = 4) -> str:
    """Writes a number to so many significant digits, with an exponent only if it is very large or small."""
    return f"{float(f'{value:.{digits}g}'):z,.{10 if abs(value) < 1e7 else digits}g}".replace("-", "−")
