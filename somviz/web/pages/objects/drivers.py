"""What drives each descriptor: its association with each annotation, beside chance."""

from typing import Any

from dash import html

from somviz.study.objects.associations import MOST_OBJECTS, associations
from somviz.study.results import Results
from somviz.web.components.widgets import Children, card, download, number, table
from somviz.web.navigation import View, address


def draw(results: Results, view: View) -> Children:
    found = associations(results)
    found = found.assign(strength=((found["score"] - found["chance"]) / (1 - found["chance"])).clip(0, 1))
    rows = []
    for name in found.groupby("annotation")["strength"].max().sort_values(ascending=False, kind="stable").index:
        own = found[found["annotation"] == name].set_index("descriptor")
        measure, chance = own["measure"].iloc[0], own["chance"].iloc[0]
        form = ".2f" if measure == "r2" else ".0%"
        cells = [_cell(view, name, one, own.loc[one], form) if one in own.index else "" for one in results.mapped]
        rows.append([name, "R²" if measure == "r2" else "precision", number(chance, form), *cells])
    reading = (
        "How well an object’s nearest neighbours tell each annotation. Precision is the share of them with the same "
        "value, and R² the share of a number’s variance, by rank, that their mean explains. Deeper cells lie further "
        "above chance: a deep one for a batch or a size shows that it shapes the descriptor. A cell opens its map."
    )
    if len(results.sample) > MOST_OBJECTS:
        reading += f" It is measured among {MOST_OBJECTS:,} objects."
    content = table(["Annotation", "Measure", "Chance", *results.mapped], rows, "drivers")
    return card("What drives each descriptor", reading, content, csv=download(view, "associations.csv"))


def _cell(view: View, annotation: str, descriptor: str, row: Any, form: str) -> html.A:
    href = address(view["study"], "maps", layer="colour", by=annotation, descriptor=descriptor)
    return html.A(number(row["score"], form), href=href, style={"--shade": round(row["strength"], 2)})
