"""Shapes, text and pictures at fixed places, which can be written as SVG or handed to Plotly."""

import base64
import html
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from somviz.figures.style import TEMPLATE, plain

BLACK, GREY, WHITE = "#1b2130", "#5d6679", "#ffffff"
_FONT = "Helvetica, Arial, sans-serif"
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_BREAKS = re.compile(r"(?<=[\s_/,;:-])")


class Shape(NamedTuple):
    """Polygons in one colour, or lines if they have a `stroke` width. A colour is #rrggbb or #rrggbbaa."""

    points: np.ndarray
    """Of shape (polygons, corners, 2), as x and y."""
    colour: str
    stroke: float = 0

    @classmethod
    def box(cls, x: float, y: float, width: float, height: float, colour: str) -> "Shape":
        return cls(np.array([[[x, y], [x + width, y], [x + width, y + height], [x, y + height]]]), colour)

    @property
    def path(self) -> str:
        one = "M" + "L".join(["%.1f,%.1f"] * self.points.shape[1]) + ("" if self.stroke else "Z")
        return one * len(self.points) % tuple(self.points.ravel().tolist())

    @property
    def opacity(self) -> float:
        return round(int(self.colour[7:] or "ff", 16) / 255, 2)


class Text(NamedTuple):
    """One line, whose middle is at height `y`."""

    x: float
    y: float
    text: str
    size: float
    colour: str = BLACK
    anchor: str = "start"
    bold: bool = False
    halo: bool = False
    """It has a white rim, to be read on any colour."""


class Picture(NamedTuple):
    """A bitmap, stretched over a box if its pixels are units, and otherwise fitted whole inside it."""

    x: float
    y: float
    width: float
    height: float
    source: str
    of_units: bool = False


@dataclass
class Drawing:
    """Marks in the order in which they are drawn. Lengths are in pixels, from the top left."""

    width: float
    height: float = 0
    marks: list[Shape | Text | Picture] = field(default_factory=list)

    def svg(self) -> str:
        size = f'width="{self.width:.0f}" height="{self.height:.0f}" viewBox="0 0 {self.width:.1f} {self.height:.1f}"'
        spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
        return f'<svg {spaces} {size} font-family="{_FONT}">\n' + "\n".join(map(_element, self.marks)) + "\n</svg>\n"

    def address(self) -> str:
        """Returns the SVG as the source of an image."""
        return data_address(self.svg().encode(), "svg+xml")

    def plotly(self, points: ArrayLike, notes: list[str]) -> dict[str, Any]:
        """Returns a Plotly figure, in which hovering one of the `points` shows its note."""
        x, y = np.reshape(points, (-1, 2)).round(1).T.tolist()
        hover = {"type": "scatter", "x": x, "y": y, "mode": "markers", "opacity": 0, "hoverinfo": "text"}
        layout = {
            "template": TEMPLATE,
            "width": round(self.width),
            "height": round(self.height),
            "margin": dict.fromkeys("lrtb", 0),
            "font": {"family": _FONT},
            "xaxis": {"visible": False, "range": [0, self.width]},
            "yaxis": {"visible": False, "range": [self.height, 0], "scaleanchor": "x"},
            "shapes": [_shape(mark) for mark in self.marks if isinstance(mark, Shape)],
            "annotations": [_annotation(mark) for mark in self.marks if isinstance(mark, Text)],
            "images": [_image(mark) for mark in self.marks if isinstance(mark, Picture)],
        }
        return {"data": [hover | {"hovertext": notes}], "layout": layout}


def data_address(data: bytes, kind: str) -> str:
    """Returns the bytes of an image as a data: URL."""
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def text_width(text: str, size: float) -> float:
    """Estimates the width of a line in Helvetica, erring on the wide side."""

    def share(letter: str) -> float:
        if letter in "mwMW@%…—" or unicodedata.east_asian_width(letter) in "WF":
            return 1.0
        return 0.31 if letter in " ijltfrI.,:;'’|/()-" else 0.72 if letter.isupper() else 0.57

    return size * sum(map(share, text))


def wrapped(text: str, size: float, width: float) -> list[str]:
    """Breaks a text into lines that fit, after a space or a mark where it can, and leaves nothing out."""
    lines = [""]
    for word in _BREAKS.split(text):
        for piece in [word] if text_width(word, size) <= width else word:
            if lines[-1] and text_width(lines[-1] + piece.rstrip(), size) > width:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _element(mark: Shape | Text | Picture) -> str:
    if isinstance(mark, Shape):
        line = f'fill="none" stroke-width="{mark.stroke:.2g}" stroke-linecap="round" stroke' if mark.stroke else "fill"
        faint = f' opacity="{mark.opacity}"' if mark.opacity < 1 else ""
        return f'<path {line}="{mark.colour[:7]}"{faint} d="{mark.path}"/>'
    if isinstance(mark, Text):
        look = f'font-size="{mark.size}" fill="{mark.colour}" text-anchor="{mark.anchor}"'
        look += ' font-weight="bold"' * mark.bold
        text = html.escape(_NOT_XML.sub(" ", mark.text))
        start = f'<text x="{mark.x:.1f}" y="{mark.y + 0.35 * mark.size:.1f}" {look}'
        # A copy beneath, since not every editor knows paint-order.
        rim = f'{start} stroke="{WHITE}" stroke-width="3" stroke-linejoin="round">{text}</text>' * mark.halo
        return f"{rim}{start}>{text}</text>"
    box = f'x="{mark.x:.1f}" y="{mark.y:.1f}" width="{mark.width:.1f}" height="{mark.height:.1f}"'
    fit = ' preserveAspectRatio="none" style="image-rendering:pixelated"' * mark.of_units
    return f'<image {box}{fit} xlink:href="{mark.source}"/>'


def _shape(shape: Shape) -> dict[str, Any]:
    line, fill = {"width": shape.stroke, "color": shape.colour[:7]}, None if shape.stroke else shape.colour[:7]
    look = {"line": line, "fillcolor": fill, "opacity": shape.opacity, "layer": "below"}
    return {"type": "path", "path": shape.path, "xref": "x", "yref": "y"} | look


def _annotation(text: Text) -> dict[str, Any]:
    font = {"size": text.size, "color": text.colour, "weight": "bold" if text.bold else "normal"}
    font["shadow"] = ", ".join([f"0 0 2px {WHITE}"] * 6) if text.halo else "none"
    anchor = {"start": "left", "middle": "center", "end": "right"}[text.anchor]
    place = {"x": text.x, "y": text.y, "xanchor": anchor, "yanchor": "middle", "borderpad": 0, "borderwidth": 0}
    return place | {"text": plain(text.text), "font": font, "showarrow": False}


def _image(picture: Picture) -> dict[str, Any]:
    middle = {"x": picture.x + picture.width / 2, "y": picture.y + picture.height / 2, "xref": "x", "yref": "y"}
    size = {"sizex": picture.width, "sizey": picture.height, "sizing": "stretch" if picture.of_units else "contain"}
    return middle | size | {"xanchor": "center", "yanchor": "middle", "source": picture.source, "layer": "below"}
