"""What a study's page is made of."""

from collections.abc import Callable
from dataclasses import dataclass

import dash_mantine_components as dmc
from dash import MATCH, ClientsideFunction, Input, Output, State, clientside_callback, html

from somviz.compute.som.lattice import Lattice
from somviz.study.results import Output as ResultOutput
from somviz.study.results import Results
from somviz.web.components.widgets import Children, options_of
from somviz.web.navigation import View

_MOST_SEGMENTS = 12
_SEGMENT_CHARACTERS = 44


@dataclass(frozen=True)
class Choice:
    """A control whose value lives in the address."""

    name: str
    label: str
    options: dict[str, str]
    default: str | None = None
    listed: bool = False
    """A drop-down list, even if the options would fit side by side."""

    def value_in(self, view: View) -> str:
        chosen = view.get(self.name)
        return chosen if chosen in self.options else self.default or next(iter(self.options), "")

    def control(self, view: View) -> html.Div:
        shared = {
            "id": {"view": self.name},
            "data": options_of(self.options),
            "value": self.value_in(view),
        }
        shared |= {"aria-label": self.label, "size": "xs"}
        fits = len(self.options) <= _MOST_SEGMENTS and sum(map(len, self.options.values())) <= _SEGMENT_CHARACTERS
        if fits and not self.listed:
            control = dmc.SegmentedControl(**shared)
        else:
            width = f"min(300px, 60px + {max(map(len, self.options.values()))} * var(--letter))"
            # A field that can be typed in brings up a phone's keyboard, which a short list does not need.
            shared |= {"searchable": len(self.options) > _MOST_SEGMENTS, "clearSearchOnFocus": True}
            control = dmc.Select(**shared, allowDeselect=False, limit=500, style={"width": width})
        return html.Div([html.Span(self.label), control], className="choice")


@dataclass(frozen=True)
class Page:
    title: str
    lead: str
    body: Callable[[Results, View], Children]
    choices: Callable[[Results, View], list[Choice]] = lambda results, view: []
    watches: tuple[ResultOutput, ...] | None = None
    """During a run, the body is drawn again as these results finish. By default, as any do."""
    more: Callable[[Results, View], Children] | None = None
    """Cards below the body that are slow to draw, and follow it so that it need not wait."""

    def settled(self, results: Results, view: View) -> View:
        """Returns the view with a valid value for each choice."""
        return view | {choice.name: choice.value_in(view) for choice in self.choices(results, view)}


def side_choice(results: Results, name: str = "side", label: str = "Map", default: Lattice | None = None) -> Choice:
    sides = {str(lattice): lattice.title for lattice in results.lattices}
    return Choice(name, label, sides, str(default or results.usual_side))


def descriptor_choice(results: Results, label: str = "Descriptor") -> Choice:
    return Choice("descriptor", label, {name: name for name in results.descriptors}, listed=True)


clientside_callback(
    ClientsideFunction("somviz", "choose"),
    Output({"view": MATCH}, "data-chosen"),
    Input({"view": MATCH}, "value"),
    State({"view": MATCH}, "id"),
    prevent_initial_call=True,
)
