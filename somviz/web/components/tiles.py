"""Maps as tiles of pictures, on which select.js lets the user pick objects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from dash import html
from numpy.typing import NDArray

from somviz.compute.fields import hit_field
from somviz.figures.pictures import category_picture, class_colours, field_picture, highlight_picture, largest_classes
from somviz.study.query.layers import dominant_classes
from somviz.study.results import Results
from somviz.web.components.widgets import Children

_ALWAYS_FITS = 20
_TAIL = 8


@dataclass(frozen=True)
class Canvas:
    """One descriptor's map at one side, with the objects that are selected, if any are."""

    results: Results
    descriptor: str
    side: int
    selected: NDArray[np.int64] | None = None
    selectable: bool = True

    @property
    def units(self) -> NDArray[np.integer]:
        return self.results.units_on(self.descriptor, self.side)

    def picture(self, what: str, source: str, caption: Children = None, *, filled: bool = True) -> html.Figure:
        images = [html.Img(src=source, alt=f"{what} on {self.descriptor}", draggable="false")]
        if self.selected is not None:
            lit = highlight_picture(hit_field(self.units[self.selected], self.side), filled=filled)
            images.append(html.Img(src=lit, alt="The selected objects", draggable="false", className="lit"))
        handle: dict[str, Any] = {"data-map": self.descriptor, "data-side": self.side, "tabIndex": 0}
        surface = html.Div(images, className="map", **(handle if self.selectable else {}))
        return html.Figure([surface, html.Figcaption(caption) if caption else None])

    def all_objects(self) -> html.Figure:
        hits = hit_field(self.units, self.side)
        caption = f"{np.mean(hits > 0):.0%} of units used, up to {hits.max() * self.results.objects:,.0f} on one"
        return self.picture("All objects", field_picture(hits), caption)

    def dominant_class(self, colours: Sequence[str]) -> html.Figure:
        winners, shares = dominant_classes(self.results, self.descriptor, self.side)
        return self.picture("The dominant class", category_picture(winners, colours, shares))


def tile(title: str, href: str | None, *figures: Children, aside: Children = None, inspected: bool = False) -> html.Div:
    # Where there is no room the middle gives way, since long names tend to differ at their ends.
    parts = [html.Span(title[:-_TAIL]), html.Span(title[-_TAIL:])] if len(title) > _ALWAYS_FITS else html.Span(title)
    label: dict[str, Any] = {"aria-label": title}
    name = html.A(parts, href=href, title=title, **label) if href else html.Span(parts, title=title)
    heading = html.H3([name, html.Span(aside, className="aside") if aside else None])
    return html.Div([heading, *figures], className="tile inspected" if inspected else "tile")


def tiles(children: Iterable[Children], kind: str) -> html.Div:
    """`kind` is `pairs`, `singles`, `sheet` or `whole`, by the room that each tile needs."""
    return html.Div(list(children), className=f"tiles {kind}")


def legend(colours: Iterable[tuple[str, str]], more: str = "") -> html.Ul:
    items = [html.Li([html.I(style={"background": colour}), name]) for name, colour in colours]
    return html.Ul([*items, html.Li(more) if more else None], className="legend")


def class_key(results: Results) -> tuple[list[str], html.Ul]:
    """A colour for each class, and a legend of the largest."""
    assert results.labelling
    classes = results.labelling.classes
    colours = class_colours(results.labelling.sizes)
    largest = largest_classes(results.labelling.sizes)
    more = f"and {len(classes) - len(largest):,} more" if len(classes) > len(largest) else ""
    return colours, legend([(classes[index], colours[index]) for index in largest], more)
