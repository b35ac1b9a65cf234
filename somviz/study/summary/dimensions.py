"""How few dimensions will do."""

from typing import Any

import pandas as pd

from somviz.study.analyses.intrinsic import FRACTALS, SELECTIONS
from somviz.study.analyses.reduction import CURVES, METHODS, SELECTION, curves, fewest_dimensions
from somviz.study.results import Results
from somviz.study.summary.base import Answer, Findings, sentences, series
from somviz.text import counted

UNSURE = 0.05
"""A loss that may be larger than this is not ruled out."""
_ESTIMATED_WELL = 5
_QUESTION = "How few dimensions will do?"
# What each curve's d counts, plainest first. The SOM comes apart, since its coordinates are no short vector.
_FEATURES = {"first": "first column", SELECTION: "selected column", "pca": "principal component", "afn": "AFN feature"}


def fewest(findings: Findings) -> Answer | None:
    """Gives the fewest dimensions that keep the leader's score."""
    if not findings.has_winner:
        return None
    results, name = findings.results, findings.leader.a
    points = curves(results).query("descriptor == @name")
    waiting = {point.descriptor for point in set(results.planned(CURVES)) - set(results.finished(CURVES))}
    if points.empty or name in waiting | (set(results.planned(SELECTIONS)) - set(results.finished(SELECTIONS))):
        return None
    columns = results.manifest.studied[name].varying_columns
    reached = fewest_dimensions(results)[["descriptor", "method", "d"]].dropna().merge(points)
    fewer = reached[reached["d"] < columns].set_index("method", drop=False)
    ways = sorted((fewer.loc[method] for method in _FEATURES if method in fewer.index), key=lambda way: way["d"])
    on_map = "som" in fewer.index and (
        f"{counted(fewer['d']['som'], 'SOM coordinate')} would do {'too' if ways else 'though'}, by pointing into a "
        "codebook of whole rows."
    )
    if not ways:
        headline, text = _none_keeps(results, points[points["method"] != "som"], columns)
        return Answer(_QUESTION, headline, sentences(text, on_map), "dimensions", name)
    best, *others = ways
    text = sentences(
        f"{name} keeps its {results.measure_name} with {_features(best)}: {_against(results, best, columns)}.",
        others and f"So it does with {', or '.join(map(_features, others))}.",
        on_map,
        best["largest_loss"] > UNSURE
        and f"The data is too few to be sure: the loss could be as large as {_points(results, best['largest_loss'])}.",
    )
    headline = f"{'About ' * bool(best['largest_loss'] > UNSURE)}{best['d']:,} of {columns:,}"
    return Answer(_QUESTION, headline, text, "dimensions", name)


def filled(findings: Findings) -> Answer | None:
    """Gives each descriptor's fractal dimension, where no target tells how few dimensions will do."""
    results = findings.results
    if not (results.manifest.why_no_scores and results.all_finished(FRACTALS)):
        return None
    found = {name: part["dimension"] for name, part in results.parts(FRACTALS, "dimension") if part["dimension"] > 0}
    if not found:
        return None
    each = [f"{name} {found[name]:.1f} of {results.manifest.studied[name].varying_columns:,}" for name in found]
    ends = dict.fromkeys(f"{end(found.values()):.0f}" for end in (min, max))
    text = sentences(
        f"Judged by how fast close pairs grow in number with distance: {series(each)}.",
        max(found.values()) > _ESTIMATED_WELL and f"Estimates above {_ESTIMATED_WELL} come out too low.",
    )
    return Answer("How many dimensions does the data fill?", f"About {' to '.join(ends)}", text, "dimensions")


def _none_keeps(results: Results, points: pd.DataFrame, columns: int) -> tuple[str, str]:
    """Returns the headline and the text where no d below all the columns keeps the score."""
    name, fewer = points["descriptor"].iloc[0], points[points["d"] < columns]
    if fewer.empty:
        return f"All {columns:,}", f"No d below the {counted(columns, 'column')} of {name} was tried."
    closest, largest = fewer.loc[fewer["accuracy"].idxmax()], points["d"].max()
    text = (
        f"No smaller d that was tried keeps the {results.measure_name} of {name}. The closest is "
        f"{METHODS[closest['method']]} at d = {closest['d']:,}: {_against(results, closest, columns)}."
    )
    return f"All {columns:,}" if largest == columns else f"More than {largest:,}", text


def _features(point: Any) -> str:
    if point["method"] == "first":
        return "simply its first " + ("column" if point["d"] == 1 else f"{point['d']:,} columns")
    return counted(point["d"], _FEATURES[point["method"]])


def _against(results: Results, point: Any, columns: int) -> str:
    both = f"{results.score_text(point['accuracy'])} against {results.score_text(point['all_columns'])}"
    return f"{both} with all {columns:,} columns" + (", on held-out objects" if point["held_out"] else "")


def _points(results: Results, loss: float) -> str:
    return f"{loss:.2f}" if results.measure == "r2" else f"{100 * loss:.0f} points"


def fewest_in_words(results: Results) -> pd.DataFrame:
    """Returns the fewest dimensions as they are printed: a row per descriptor and a column per reducer's title."""
    table = fewest_dimensions(results)
    words = [
        f"over\xa0{row.largest_tried:,}" if pd.isna(row.d) else f"{row.d:,}" + "?" * (row.largest_loss > UNSURE)
        for row in table.itertuples()
    ]
    grid = table.assign(words=words).pivot(index="descriptor", columns="method", values="words")
    grid = grid.reindex(index=table["descriptor"].unique(), columns=table["method"].unique())
    return grid.rename(columns=METHODS).fillna("–")


def fewest_rule(results: Results) -> str:
    """Says how to read `fewest_in_words`."""
    table = fewest_dimensions(results)
    if table["score"].isna().all():  # as an earlier release stored it
        return "The smallest d whose score is not significantly below that of all columns."
    unsure = (table["d"].notna() & (table["largest_loss"] > UNSURE)).any()
    return sentences(
        f"The smallest d tried whose {results.measure_name} is within "
        f"{'0.01' if results.measure == 'r2' else 'one point'} of that of all columns.",
        unsure and f"? means too few objects to rule out a loss of {_points(results, UNSURE)}.",
    )
