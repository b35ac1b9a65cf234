"""One HTML file with a study's answers and their evidence. It needs no server and no network."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version

import pandas as pd

from somviz.export.command import command_line, why_it_differs
from somviz.model import EVERYTHING
from somviz.study.analyses import ranking, reduction
from somviz.study.analyses.entropy import entropy
from somviz.study.analyses.information import INFORMATION, mutual_information
from somviz.study.analyses.ranking import SCORES
from somviz.study.plan import TABLES
from somviz.study.results import Results
from somviz.study.summary import answers, evidence
from somviz.study.summary.dimensions import fewest_in_words, fewest_rule

MOST_CLASSES = 60
MOST_PLANES, MOST_WITH_PLANES = 15, 8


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
        maps=_maps(results),
        classes_left_out=len(sizes) - len(shown),
        scores=_by_class(scores, "score", shown),
        compactness=_by_class(entropies[entropies["side"] == results.usual_side], "compactness", shown),
        confusions=evidence.leading_confusions(results, 10).to_dict("records"),
        fewest=fewest_in_words(results),
        fewest_rule=fewest_rule(results),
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
            pairs, results.descriptors, *default_triangles(results.lattices), "adjusted"
        )
    if len(points := reduction.curves(results)):
        figures["dimensions"] = curves_figure(points, results.descriptors)
    return {name: figure.to_json() for name, figure in figures.items()}


def _maps(results: Results) -> list[tuple[str, str]]:
    """Returns the title and the source of each figure of maps."""
    from somviz.figures.maps import layers, sheets
    from somviz.figures.maps.printing import draw_layer

    if not (names := results.mapped):
        return []
    maps = layers.Maps(results, results.lattice(), names, names[0])
    shown = [layers.target(maps)] if results.labelling else []
    shown += [layers.distances(maps), layers.clusters(maps)]
    page = slice(MOST_PLANES if len(names) == 1 else MOST_PLANES // 3)
    shown += [sheets.planes(replace(maps, descriptor=name, page=page)) for name in names[:MOST_WITH_PLANES]]
    return [(layer.title, draw_layer(layer).drawing.address()) for layer in shown]


def _by_class(table: pd.DataFrame, value: str, classes: pd.Index) -> pd.DataFrame:
    grid = table.pivot(index="class", columns="descriptor", values=value)
    return grid.reindex(index=classes, columns=table["descriptor"].unique())
