"""One HTML file with a study's answers and their evidence. It needs no server and no network."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import pandas as pd

from somviz.compute.fields import hit_field
from somviz.export.command import command_line, why_it_differs
from somviz.model import EVERYTHING
from somviz.study.analyses import ranking, reduction
from somviz.study.analyses.entropy import entropy
from somviz.study.analyses.information import INFORMATION, mutual_information
from somviz.study.analyses.ranking import SCORES
from somviz.study.analyses.reduction import POINTS
from somviz.study.plan import TABLES
from somviz.study.query.layers import dominant_classes
from somviz.study.results import Results
from somviz.study.summary import answers, evidence

MOST_CLASSES = 60


def report_blocks(results: Results) -> Iterator[bytes]:
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from plotly.offline import get_plotlyjs

    templates = Environment(loader=PackageLoader("somviz.export"), autoescape=True, undefined=StrictUndefined)
    sizes = pd.Series(results.class_sizes).drop(EVERYTHING)
    shown = sizes.index[sizes.index.isin(sizes.nlargest(MOST_CLASSES).index)]
    entropies, scores = entropy(results), ranking.class_scores(results)
    page = templates.get_template("report.html").render(
        results=results,
        version=results.run.release if results.run else version("somviz"),
        tables={table.holds: table(results).head(MOST_CLASSES) for table in TABLES.values() if table.reported},
        answers=answers(results),
        figures=_figures(results),
        evidence=evidence,
        **_maps(results),
        classes_left_out=len(sizes) - len(shown),
        scores=_by_class(scores, "score", shown),
        compactness=_by_class(entropies[entropies["side"] == results.usual_side], "compactness", shown),
        confusions=evidence.leading_confusions(results, 10).to_dict("records"),
        fewest=_fewest(results),
        command=command_line(results),
        caveat=why_it_differs(results.manifest),
        plotly=get_plotlyjs(),
    )
    yield page.encode()


def _figures(results: Results) -> dict[str, str]:
    """As JSON, by name."""
    from somviz.figures.curves import curves_figure
    from somviz.figures.ranking import ranking_figure
    from somviz.figures.redundancy import default_triangles, information_figure

    figures = {}
    if results.finished(SCORES):
        figures["ranking"] = ranking_figure(evidence.plotted_ranking(results), results.measure_title)
    if results.finished(INFORMATION):
        pairs = mutual_information(results)
        figures["redundancy"] = information_figure(
            pairs, results.descriptors, *default_triangles(results.sides), "relative"
        )
    if results.finished(POINTS):
        figures["dimensions"] = curves_figure(reduction.curves(results), results.descriptors)
    return {name: figure.to_json() for name, figure in figures.items()}


def _maps(results: Results) -> dict[str, Any]:
    from somviz.figures.pictures import category_picture, class_colours, field_picture, largest_classes

    side, labelling = results.usual_side, results.labelling
    names = results.mapped
    if not labelling:
        return {
            "maps": {name: field_picture(hit_field(results.units_on(name, side), side)) for name in names},
            "legend": [],
        }
    colours, maps = class_colours(labelling.sizes), {}
    for name in names:
        winners, shares = dominant_classes(results, name, side)
        maps[name] = category_picture(winners, colours, shares)
    return {"maps": maps, "legend": [(labelling.classes[i], colours[i]) for i in largest_classes(labelling.sizes)]}


def _fewest(results: Results) -> pd.DataFrame:
    """In words: a row per descriptor and a column per reducer."""
    table = reduction.fewest_dimensions(results)
    words = [f"not reached by {row.largest_tried}" if pd.isna(row.d) else str(row.d) for row in table.itertuples()]
    grid = table.assign(words=words).pivot(index="descriptor", columns="method", values="words")
    return grid.reindex(index=table["descriptor"].unique(), columns=table["method"].unique()).fillna("–")


def _by_class(table: pd.DataFrame, value: str, classes: pd.Index) -> pd.DataFrame:
    grid = table.pivot(index="class", columns="descriptor", values=value)
    return grid.reindex(index=classes, columns=table["descriptor"].unique())
