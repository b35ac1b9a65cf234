"""The study's findings in plain sentences, for the Summary page, the report and the command line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from somviz.study.analyses import ranking as ranked
from somviz.study.analyses.information import INFORMATION
from somviz.study.analyses.ranking import PAIR_SCORES, SCORES
from somviz.study.analyses.reduction import METHODS, POINTS, SELECTION, curves, fewest_dimensions
from somviz.study.analyses.redundancy import SHARED, redundancy
from somviz.study.results import Results
from somviz.text import counted

Evidence = Literal["ranking", "classes", "confusions", "redundancy", "dimensions", "data"]
CONFUSED = 0.1
"""The share of two classes' objects from which they are said to be confused."""
_NAMED = 5
_CODEBOOK = " SOM coordinates index a codebook, which is why so few can do so well."


@dataclass(frozen=True)
class Answer:
    question: str
    headline: str
    text: str
    evidence: Evidence
    descriptor: str | None = None


def answers(results: Results) -> list[Answer]:
    """One for each question whose results are all there."""
    manifest = results.manifest
    if not results.mapped:
        return []
    compared = len(results.descriptors) > 1 and results.all_finished(INFORMATION)
    if manifest.why_no_scores:
        unranked = Answer("Which descriptor is best?", "Cannot be told", manifest.why_no_scores, "data")
        return [unranked, *([_redundant(results)] if compared else [])]
    if not (results.all_finished(SCORES) and results.all_finished(PAIR_SCORES)):
        return []
    table = ranked.ranking(results)
    leader = next(table[table["verdict"] == ranked.LEADER].itertuples(), None)
    found = [_best(table, leader, results)]
    if results.planned(PAIR_SCORES):
        found.append(_pair(table, leader))
    if compared:
        found.append(_redundant(results))
    if leader and leader.low > leader.chance:
        own = {point for point in results.planned(POINTS) if point.descriptor == leader.a}
        if own and own <= set(results.finished(POINTS)):
            found.append(_fewest(results, leader.a))
    found.append(_scattered(results))
    return [*found, _confused(results)] if results.measure == "accuracy" else found


def _best(table: pd.DataFrame, leader: Any, results: Results) -> Answer:
    question, singles = "Which descriptor is best?", table[table["size"] == 1]
    barred = singles.loc[singles["verdict"] == ranked.SAW_LABELS, "a"].tolist()
    aside = f" {_listed(barred)} saw the labels, and cannot win." if barred else ""
    if not leader:
        return Answer(question, "Cannot be told", aside.strip(), "ranking")
    if pd.isna(leader.score):
        return Answer(question, "Cannot be told", "Too few objects share a class for any to be scored.", "data")
    figures = f"{leader.score:.1%} {results.measure} (95% interval {leader.low:.1%} to {leader.high:.1%})"
    if leader.low <= leader.chance:
        text = f"No descriptor is clearly above chance, which is {leader.chance:.1%}. {leader.a} is highest: {figures}."
        return Answer(question, "None stands out", text + aside, "ranking")
    if len(singles) - len(barred) == 1:
        text = f"{leader.a} is the only descriptor ranked. It reaches {figures}, where chance is {leader.chance:.1%}."
        return Answer(question, leader.a, text + aside, "ranking")
    level = singles.loc[singles["verdict"] == ranked.LEVEL, "a"].tolist()
    rest = f"{_listed(level)} {_be(level)} not distinguishable from it." if level else "Every other is clearly worse."
    return Answer(
        question, leader.a, f"{leader.a} leads the single descriptors, with {figures}. {rest}{aside}", "ranking"
    )


def _pair(table: pd.DataFrame, leader: Any) -> Answer:
    question, pairs = "Does a pair beat it?", table[table["size"] == 2]
    better = pairs[pairs["verdict"] == ranked.BETTER]
    best = next((pairs if better.empty else better).itertuples())
    name = f"{best.a} + {best.b}"
    if better.empty:
        text = f"No pair is clearly better than {leader.a} alone. The highest, {name}, reaches {best.score:.1%}."
        return Answer(question, "No", text, "ranking")
    others = [f"{pair.a} + {pair.b}" for pair in better.iloc[1:].itertuples()]
    text = f"{name} is clearly better than {leader.a} alone: {best.score:.1%} against {leader.score:.1%}."
    return Answer(
        question, f"Yes: {name}", text + (f" So {_be(others)} {_listed(others)}." if others else ""), "ranking"
    )


def _redundant(results: Results) -> Answer:
    question, table = "Which are redundant?", redundancy(results).dropna(subset="shared")
    if table.empty:
        text = "The maps hold too few objects per unit, or too few occupied units, to compare."
        return Answer(question, "Cannot be told", text, "redundancy")
    top, redundant = next(table.itertuples()), table[table["redundant"].fillna(False)]
    alike = f"{top.a} and {top.b} share the most, with an adjusted mutual information of {top.shared:.2f}."
    if table["redundant"].isna().all():
        text = f"{alike} Whether they are redundant cannot be told without a ranking."
        return Answer(question, f"Most alike: {top.a} and {top.b}", text, "redundancy")
    unscored = table["redundant"].isna() & (table["shared"] >= SHARED)
    aside = f" {counted(unscored.sum(), 'pair')} outside the ranking may be redundant too." if unscored.any() else ""
    rule = f"shares at least {SHARED:.0%} of its information and is no better than its better member"
    if redundant.empty:
        return Answer(
            question, "None clearly", f"A pair is redundant if it {rule}, and none is. {alike}{aside}", "redundancy"
        )
    names = [f"{pair.a} + {pair.b}" for pair in redundant.itertuples()]
    headline = names[0] if len(names) == 1 else counted(len(names), "pair")
    text = f"Redundant: {_listed(names)}. {'This' if len(names) == 1 else 'Each'} pair {rule}."
    return Answer(question, headline, text + aside, "redundancy")


def _fewest(results: Results, descriptor: str) -> Answer:
    table = fewest_dimensions(results)
    table = table[table["descriptor"] == descriptor].assign(method=lambda rows: rows["method"].str.upper())
    reached, largest = table.dropna(subset="d").sort_values("d", kind="stable"), table["largest_tried"].max()
    question, subject = "How few dimensions will do?", f"the {results.measure} of {descriptor}"
    if reached.empty:
        points = curves(results)
        points = points[(points["descriptor"] == descriptor) & (points["method"] != SELECTION)]
        best = points.loc[points["accuracy"].idxmax()]
        text = (
            f"No reducer fully keeps {subject} at any d tried, up to {largest}. The closest is "
            f"{METHODS[best['method']]} at d = {best['d']}, with {best['accuracy']:.1%} against "
            f"{best['all_columns']:.1%}."
        )
        text += _CODEBOOK if best["method"] == "som" else ""
        return Answer(question, f"Not reached by d = {largest}", text, "dimensions", descriptor)
    ways = [f"{d} by {_listed(rows['method'].tolist())}" for d, rows in reached.groupby("d")]
    text = f"The fewest dimensions that keep {subject}: {', '.join(ways)}."
    if missed := table.loc[table["d"].isna(), "method"].tolist():
        text += f" Not reached by {_listed(missed, 'or')} up to d = {largest}."
    if "SOM" in set(reached["method"]):
        text += _CODEBOOK
    return Answer(question, ways[0], text, "dimensions", descriptor)


def _scattered(results: Results) -> Answer:
    question, table = "Which classes are scattered?", ranked.class_scores(results)
    table = table[table["descriptor"].isin(ranked.contenders(results.manifest) or results.descriptors)]
    classes = table.groupby("class", sort=False)[["count", "above_chance", "judgeable"]].max()
    held, judged = classes["above_chance"], classes["judgeable"] | classes["above_chance"]
    scattered = classes[judged & ~held].sort_values("count", ascending=False, kind="stable").index.tolist()
    small = classes.index[~judged]
    aside = f" {counted(len(small), 'class')} {_be(small)} too small to judge." if len(small) else ""
    if not judged.any():
        return Answer(question, "Cannot be told", aside.strip(), "classes")
    if not scattered:
        every = "Every class that can be judged" if aside else "Every class"
        return Answer(question, "None", f"{every} is clearly above chance on some descriptor.{aside}", "classes")
    text = f"No descriptor holds {_listed(scattered, 'or')} together clearly above chance."
    return Answer(question, f"{len(scattered):,} of {judged.sum():,}", text + aside, "classes")


def _confused(results: Results) -> Answer:
    question, table = "Which classes are confused?", ranked.confusions(results)
    table = table[table["share"] >= CONFUSED]
    if table.empty:
        text = (
            f"Two classes are confused if {CONFUSED:.0%} of their objects, and at least {ranked.FEWEST_CONFUSED}, "
            "are taken for the other. No descriptor does that."
        )
        return Answer(question, "None", text, "confusions")
    worst = table.iloc[0]
    pair = f"{worst['class']} with {worst['confused_with']}"
    same = table[(table["class"] == worst["class"]) & (table["confused_with"] == worst["confused_with"])].iloc[1:]
    text = f"{worst['descriptor']} confuses {pair}: {worst['share']:.0%} of their objects are taken for the other."
    if others := [f"{row.descriptor} ({row.share:.0%})" for row in same.itertuples()]:
        text += f" So {'does' if len(others) == 1 else 'do'} {_listed(others)}."
    return Answer(question, pair, text, "confusions")


def _be(things: Sequence[object] | pd.Index) -> str:
    return "is" if len(things) == 1 else "are"


def _listed(names: Sequence[str], last: str = "and") -> str:
    if len(names) > _NAMED + 1:
        names = [*names[:_NAMED], f"{len(names) - _NAMED:,} others"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else names[0]
