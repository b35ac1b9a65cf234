"""Draws one map. Every map that somviz shows is drawn here."""

import io
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor
from scipy.spatial.distance import cdist

from somviz.compute.som.lattice import Lattice
from somviz.figures.maps.drawing import BLACK, WHITE, Picture, Shape, Text, data_address, text_width
from somviz.figures.maps.panels import EMPTY, MAP_COLOURS, Panel
from somviz.text import distinct_parts

MOST_CELLS = 64**2
"""A map with more units is drawn as a bitmap."""
_TINT = "38"  # the opacity of the part of a cell that its colour does not fill
_VEIL = "#c8ccd699"
_NAME_SIZE, _CROWDED_SIZE, _NAME_LENGTH = 12, 10, 20
_OUTLINED = 4  # pixels across the smallest cell that gets an outline of its own
_MOST_NAMES, _NAME_PLACES = 150, 120

Mark = Shape | Text | Picture


class Box(NamedTuple):
    """Where a lattice is drawn: the top left corner and the width, in pixels."""

    lattice: Lattice
    x: float
    y: float
    width: float

    @property
    def cell(self) -> float:
        return float(self.width / self.lattice.bounds[1][1])

    @property
    def height(self) -> float:
        return float(self.cell * self.lattice.bounds[1][0])

    def centres(self, units: NDArray | None = None) -> np.ndarray:
        """Returns the x and y of these units, or of all."""
        return (self.lattice.positions(units) - self.lattice.bounds[0])[:, ::-1] * self.cell + [self.x, self.y]

    def cells(self, units: NDArray, scale: NDArray | float = 1) -> np.ndarray:
        """Returns the x and y of the corners of these units' cells, each shrunk by a `scale`."""
        return self.centres(units)[:, None] + self.lattice.corners[:, ::-1] * self.cell * np.reshape(scale, (-1, 1, 1))


def draw_map(
    panel: Panel, box: Box, selected: NDArray[np.bool_] | None = None, *, sharpness: float | None = None
) -> list[Mark]:
    """Draws a panel's cells, its patches with their names, and an outline around the `selected` units.

    With a `sharpness`, the cells become one bitmap with about that many dots to a pixel.
    """
    marks: list[Mark] = [_bitmap(panel, box, sharpness)] if sharpness else [*_cells(panel, box)]
    if panel.pictures:
        cells, sources = box._replace(lattice=panel.pictures[0]), panel.pictures[1]
        side = 0.96 * cells.cell * cells.lattice.spacing.min()
        corners = cells.centres() - side / 2
        marks += [Picture(corners[cell, 0], corners[cell, 1], side, side, source) for cell, source in sources.items()]
    if panel.patches is not None and box.lattice.size <= MOST_CELLS:
        beyond = np.append(panel.patches, -1)[_across_edges(box.lattice)]
        marks += _edges(box, (beyond >= 0) & (beyond < panel.patches[:, None]), (WHITE, min(box.cell / 7, 2.2)))
    if selected is not None:
        marks += _outline(box, selected, None if panel.patches is None else panel.colours >= 0)
    return marks + list(_names(panel, box))


def _cells(panel: Panel, box: Box) -> Iterator[Shape]:
    # Large cells get a hairline between them, where it helps to see their shape. Others overlap, or seams would show.
    parted = box.cell >= 12 and (box.lattice.grid == "hex" or not panel.bar)
    scale = 1 + (-0.7 if parted else 0.9 if (panel.colours >= 0).all() else 0.4) / box.cell
    fills = np.ones(box.lattice.size) if panel.fills is None else panel.fills
    whole, filled = box.cells(np.arange(len(fills)), scale), box.cells(np.arange(len(fills)), scale * np.sqrt(fills))
    for index in np.unique(panel.colours):
        own, colour = panel.colours == index, [*panel.palette, EMPTY][index]
        if index >= 0 and (mixed := own & (fills < 1)).any():
            yield Shape(whole[mixed], colour + _TINT)
        yield Shape((filled if index >= 0 else whole)[own], colour)


def _bitmap(panel: Panel, box: Box, sharpness: float) -> Picture:
    units, inside = raster(box.lattice, math.ceil(sharpness * box.cell))
    palette = ["#00000000", EMPTY, *panel.palette]
    dots = np.append(panel.colours + 2, 0).astype(np.uint8)[units]
    if panel.fills is not None:
        dots[(dots > 1) & (inside > panel.fills[units])] += len(panel.palette)
        palette += [colour + _TINT for colour in panel.palette]
    image, file = Image.fromarray(dots), io.BytesIO()
    image.putpalette(np.array([ImageColor.getcolor(colour, "RGBA") for colour in palette], np.uint8).tobytes(), "RGBA")
    image.save(file, "png", compress_level=1)
    return Picture(box.x, box.y, box.width, box.height, data_address(file.getvalue(), "png"), of_units=True)


@lru_cache(maxsize=8)
def raster(lattice: Lattice, dots_per_unit: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Returns for each dot of a bitmap its unit or −1, and the least share of that cell that would cover the dot."""
    corner, size = lattice.bounds
    shape = np.rint(size * dots_per_unit).astype(int)
    points = corner + (np.moveaxis(np.indices(shape), 0, -1) + 0.5) * size / shape
    units, normals = lattice.units_at(points), lattice.corners + np.roll(lattice.corners, -1, axis=0)
    inside = (2 * (points - lattice.positions()[units]) @ normals.T).max(axis=-1) ** 2
    return units.astype(np.int32), inside.astype(np.float32).clip(max=1)


_across_edges = lru_cache(maxsize=8)(Lattice.across_edges)


def _edges(box: Box, drawn: NDArray[np.bool_], *pens: tuple[str, float]) -> list[Shape]:
    """Returns lines along the chosen edges of the cells, once for each colour and width."""
    units, edges = np.nonzero(drawn)
    ends = np.column_stack([edges, (edges + 1) % drawn.shape[1]])
    lines = box.cells(units)[np.arange(len(units))[:, None], ends]
    return [Shape(lines, colour, width) for colour, width in pens if len(lines)]


def _outline(box: Box, selected: NDArray[np.bool_], paled: NDArray[np.bool_] | None) -> list[Shape]:
    """Returns a dark line on a white one around the units, or around larger cells if these are too small to see.

    The other units among the `paled` are veiled, since an outline is lost among the lines between patches.
    """
    lattice = box.lattice
    while lattice.size > MOST_CELLS or (lattice.size > MOST_CELLS / 4 and box.width < _OUTLINED * lattice.shape[1]):
        lattice = lattice.coarser()

    def holding(units: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.bincount(box.lattice.units_on(lattice)[units], minlength=lattice.size + 1) > 0

    inside, cells = holding(selected), box._replace(lattice=lattice)
    width = float(np.clip(cells.cell / 9, 0.9, 2))
    veil = [] if paled is None else [Shape(cells.cells(np.flatnonzero(holding(paled) & ~inside)), _VEIL)]
    edges = inside[:-1, None] & ~inside[_across_edges(lattice)]
    return veil + _edges(cells, edges, (WHITE, 2.2 * width), (BLACK, width))


def _names(panel: Panel, box: Box) -> Iterator[Mark]:
    """Writes each name where its units lie thickest, largest first, if it covers no other and not too much."""
    if panel.patches is None:
        return
    centres, areas = box.centres(), np.bincount(panel.patches[panel.patches >= 0])
    largest = np.argsort(-areas, kind="stable")[: min(np.count_nonzero(areas), _MOST_NAMES)]
    names = dict(zip(largest, distinct_parts([panel.names[patch] for patch in largest], _NAME_LENGTH), strict=True))
    size = _NAME_SIZE if np.count_nonzero(areas) <= len(MAP_COLOURS) else _CROWDED_SIZE
    occupied_cell = box.width * box.height / max(areas.sum(), 1)
    low, high = np.array([box.x, box.y]), np.array([box.x + box.width, box.y + box.height])
    taken = np.empty((0, 2, 2))  # the middle and half the size of each name so far
    for patch in largest:
        half, area = np.array([0.54 * text_width(names[patch], size) + 2, 0.6 * size]), areas[patch] * occupied_cell
        if area < 2 * half.prod() or 2 * half[0] > box.width:
            continue
        own = centres[panel.patches == patch][:: math.ceil(areas[patch] / _NAME_PLACES)]
        density = np.exp(-8 * cdist(own, own, "sqeuclidean") / area).sum(axis=1)
        thickest = np.argsort(-density, kind="stable")[: np.count_nonzero(density > 0.6 * density.max())]
        places = own[thickest].clip(low + half, high - half)
        free = (np.abs(places[:, None] - taken[:, 0]) > half + taken[:, 1] + 1).any(axis=2).all(axis=1)
        if free.any():
            x, y = place = places[free][0]
            taken = np.append(taken, [[place, half]], axis=0)
            yield Text(x, y, names[patch], size, anchor="middle", bold=True, halo=True)
