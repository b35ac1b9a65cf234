"""Lays out a layer for print: its title, its maps with their names and colour bars, and its legend."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somviz.figures.maps.cells import MOST_CELLS, Box, draw_map
from somviz.figures.maps.drawing import BLACK, GREY, WHITE, Drawing, Shape, Text, text_width, wrapped
from somviz.figures.maps.panels import Group, Layer, Panel
from somviz.figures.style import plain

Selected = Callable[[Panel], NDArray[np.bool_] | None]
"""Gives the units to outline on a panel."""

_WIDTH, _SINGLE_WIDTH, _MARGIN, _GAP = 720, 500, 14, 18  # 720 pixels are 7.5 inches, where 11 are 8 points
_TALLEST = 640
_SMALL, _TITLE = 10, 15
_SHARPNESS = 3.5  # dots to a pixel: over 300 to the inch


@dataclass(frozen=True)
class Sheet:
    """A layer as drawn, and where each of its panels lies."""

    drawing: Drawing
    placed: list[tuple[Panel, Box]]

    def plotly(self) -> dict[str, Any]:
        """Returns the figure, with a note on each unit of the maps that have real cells."""
        small = [(panel, box) for panel, box in self.placed if panel.lattice.size <= MOST_CELLS]
        notes = [
            f"{plain(panel.title)}, unit {unit}<br>{plain(panel.note(unit))}"
            for panel, _ in small
            for unit in range(panel.lattice.size)
        ]
        return self.drawing.plotly(np.vstack([np.empty((0, 2)), *(box.centres() for _, box in small)]), notes)


def draw_layer(layer: Layer, selected: Selected = lambda panel: None) -> Sheet:
    """Draws a whole layer on a white sheet that is no larger than it needs."""
    across = len(layer.groups[0].panels)
    columns = layer.columns(5 if layer.many else 2 if len(layer.groups) == 4 or across > 1 else 3)
    aspect = max(Box(panel.lattice, 0, 0, 1).height for panel in layer.panels)
    alone = len(layer.panels) == 1 and aspect > 0.6 and not layer.sharp_width
    room = min((_SINGLE_WIDTH if alone else _WIDTH) - 2 * _MARGIN, layer.sharp_width or _WIDTH)
    room = max(min(room, round(columns * across * _TALLEST / aspect)), 260)
    sheet, width = Sheet(Drawing(room + 2 * _MARGIN), []), (room + _GAP) / columns - _GAP
    drawing = sheet.drawing

    y = _write(drawing, layer.title, _MARGIN, _MARGIN, room, _TITLE, bold=True)
    y = _write(drawing, layer.subtitle, _MARGIN, y, room, 11, GREY) - _GAP / 2
    for start in range(0, len(layer.groups), columns):
        row = layer.groups[start : start + columns]
        left = _MARGIN + (columns - len(row)) * (width + _GAP) / 2
        lefts, size = left + (width + _GAP) * np.arange(len(row)), _SMALL if layer.many else 12
        lines = [len(wrapped(group.title, size * 1.08, width)) if group.title else 0 for group in row]
        top = y + _GAP + 1.3 * size * max(lines)
        for group, x, count in zip(row, lefts, lines, strict=True):
            _write(drawing, group.title, x, top - 1.3 * size * count - 3, width, size, bold=True)
        y = max(_draw_group(sheet, group, x, top, width, selected) for group, x in zip(row, lefts, strict=True))
    y = _draw_legend(drawing, layer.legend, _MARGIN, y + 8, room)
    reading = layer.reading + " Outlined units hold the selected objects." * (selected(layer.panels[0]) is not None)
    drawing.height = math.ceil(_write(drawing, reading, _MARGIN, y + 4, room, _SMALL, GREY) + _MARGIN)
    drawing.marks.insert(0, Shape.box(0, 0, drawing.width, drawing.height, WHITE))
    return sheet


def _draw_group(sheet: Sheet, group: Group, x: float, top: float, width: float, selected: Selected) -> float:
    """Draws the panels side by side, and returns the height at which they end."""
    drawing, each, bottom = sheet.drawing, (width + 8) / len(group.panels) - 8, top
    for index, panel in enumerate(group.panels):
        box = Box(panel.lattice, x + index * (each + 8), top, each)
        box = box._replace(width=each * min(_TALLEST / box.height, 1))
        sharpness = _SHARPNESS if panel.lattice.size > MOST_CELLS else None
        drawing.marks += draw_map(panel, box, selected(panel), sharpness=sharpness)
        sheet.placed.append((panel, box))
        y = _draw_bar(drawing, panel, box.x, top + box.height + 5, each)
        y = _draw_legend(drawing, panel.legend, box.x, y, each)
        bottom = max(bottom, _write(drawing, panel.caption, box.x, y, each, _SMALL, GREY))
    return _write(drawing, group.aside, x, bottom, width, _SMALL)


def _draw_bar(drawing: Drawing, panel: Panel, x: float, y: float, width: float) -> float:
    if not panel.bar:
        return y
    step = width / len(panel.palette)
    for index, colour in enumerate(panel.palette):  # each reaches under the next, or seams would show
        drawing.marks.append(Shape.box(x + index * step, y, min(2 * step, width - index * step), 6, colour))
    for share, text in panel.bar.ticks(width):
        at, half = x + share * width, text_width(text, _SMALL) / 2
        middle = float(np.clip(at, x + half, x + width - half))
        drawing.marks.append(Shape(np.array([[[at, y + 6], [at, y + 9]]]), GREY, 0.7))
        drawing.marks.append(Text(middle, y + 15, text, _SMALL, GREY, "middle"))
    return y + 22


def _draw_legend(drawing: Drawing, legend: Sequence[tuple[str, str]], left: float, y: float, room: float) -> float:
    x, bottom = 0.0, y
    for name, colour in legend:
        width = text_width(name, 11) + 14
        if x and x + width > room:
            x, y = 0, bottom + 2
        drawing.marks.append(Shape.box(left + x, y + 2, 10, 10, colour))
        bottom = _write(drawing, name, left + x + 14, y, room - 14, 11)
        x += width + 12
    return bottom + 2 * bool(legend)


def _write(
    drawing: Drawing, text: str, x: float, y: float, width: float, size: int, colour: str = BLACK, *, bold: bool = False
) -> float:
    """Writes a text whole, on as many lines as it needs, and returns the height at which it ends."""
    for line in wrapped(text, size * (1.08 if bold else 1), width) if text else []:
        drawing.marks.append(Text(x, y + 0.65 * size, line, size, colour, bold=bold))
        y += 1.3 * size
    return y
