"""A study as a cell's value: its answers, ranking and maps, in HTML that needs no script and no server."""

from somviz.study.analyses.ranking import ranking
from somviz.study.results import Results
from somviz.study.summary import answers
from somviz.study.summary.evidence import ranking_in_words
from somviz.text import counted

_MOST_MAPS = 12


def summary_html(results: Results) -> str:
    """Returns a fragment whose styles are inline, since notebooks strip a style sheet from what they do not trust."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(loader=PackageLoader("somviz.notebook"), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("summary.html").render(
        results=results,
        size=size_of(results),
        answers=answers(results),
        ranking=None if ranking(results).empty else ranking_in_words(results, 1),
        maps=_maps(results) if results.mapped else None,
        maps_left_out=len(results.mapped[_MOST_MAPS:]),
    )


def _maps(results: Results) -> dict[str, str]:
    from somviz.figures.maps import layers
    from somviz.figures.maps.printing import draw_layer

    names = results.mapped[:_MOST_MAPS]
    maps = layers.Maps(results, results.lattice(), names, names[0])
    layer = layers.target(maps) if results.labelling else layers.distances(maps)
    return {"title": layer.title, "source": draw_layer(layer).drawing.address()}


def size_of(results: Results) -> str:
    """Returns the numbers of objects and descriptors, in words."""
    return f"{counted(results.objects, 'object')} and {counted(len(results.descriptors), 'descriptor')}"
