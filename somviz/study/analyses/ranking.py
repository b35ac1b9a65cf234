"""Which descriptors, and which pairs, keep the classes together."""

import numpy as np
import pandas as pd

from somviz.compute.knn import Score
from somviz.compute.ranking import by_class, holm, interval, p_value
from somviz.study.results import SATURATED, Results

SIGNIFICANT = 0.05
SHARED = 0.5
"""The adjusted mutual information from which two descriptors may be called redundant."""
FEWEST_CONFUSED = 5
"""Objects, below which a confusion is an accident."""
LEADER, BETTER, LEVEL, WORSE, SAW_LABELS = "leader", "better", "not distinguishable", "worse", "saw the labels"


def ranking(results: Results) -> pd.DataFrame:
    """Descriptors and pairs, best first, each compared with the leading single descriptor.

    `p` has Holm's correction over all those comparisons. A descriptor that saw the labels comes last.
    """
    scores = _scores(results)
    rows = [("+".join(names), found.score, *interval(found), found.recall, found.chance, len(names))
            for names, found in scores.items()]  # fmt: skip
    table = pd.DataFrame(rows, columns=["descriptors", "score", "low", "high", "recall", "chance", "size"])
    fair = [names for names in scores if names[0] in results.plan.contenders]
    leader = max((names for names in fair if len(names) == 1), key=lambda names: scores[names].score, default=None)
    rivals = [names for names in fair if names != leader]
    raw = [p_value(scores[names], scores[leader]) for names in rivals] if leader else []
    p = dict(zip(rivals, holm(raw), strict=True)) if raw else {}

    def verdict(names: tuple[str, ...]) -> str:
        if not leader or names not in p:
            return LEADER if names == leader else SAW_LABELS
        if not p[names] < SIGNIFICANT:
            return LEVEL
        return BETTER if scores[names].score > scores[leader].score else WORSE

    table = table.assign(p=[p.get(names, np.nan) for names in scores], verdict=list(map(verdict, scores)))
    table = table.assign(a=[names[0] for names in scores], b=[[*names, None][1] for names in scores])
    order = np.lexsort((-table["score"], table["verdict"] == SAW_LABELS))
    return table.iloc[order].reset_index(drop=True).assign(measure=results.measure)


def class_scores(results: Results) -> pd.DataFrame:
    """Each class's own score on each descriptor. A class that is not `judgeable` is too small to clear chance."""
    columns = ["score", "chance", "above_chance", "judgeable"]
    classes = list(results.class_sizes.items())[1:]
    rows = [
        (descriptor, *named, *values)
        for descriptor, part in results.parts(results.plan.full_scores)
        for found in [by_class(Score(**part))]
        for named, *values in zip(classes, *(getattr(found, name) for name in columns), strict=True)
    ]
    return pd.DataFrame(rows, columns=["descriptor", "class", "count", *columns])


def confusions(results: Results) -> pd.DataFrame:
    """Pairs of classes, by the `share` of their objects that the vote gives to the other. Worst first."""
    names = list(results.class_sizes)[1:]
    rows = []
    for descriptor, part in results.parts(results.plan.full_scores):
        scored = np.bincount(part["classes"], minlength=len(names))
        source, target = part["confused_from"], part["confused_to"]
        mistaken = pd.Series(part["confused_share"] * scored[source])
        for (a, b), objects in mistaken.groupby([np.minimum(source, target), np.maximum(source, target)]).sum().items():
            if round(objects, 6) >= FEWEST_CONFUSED:
                rows.append((descriptor, names[a], names[b], objects / (scored[a] + scored[b]), objects))
    table = pd.DataFrame(rows, columns=["descriptor", "class", "confused_with", "share", "objects"])
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def redundancy(results: Results) -> pd.DataFrame:
    """What each pair shares on the smallest map, and its `gain` over its better member. Most alike first.

    `redundant` is empty for a pair that was not scored: shared information alone does not show it.
    """
    table = results.mutual_information()
    table = table[table["side"] == min(results.plan.sides, default=0)]
    shared = table["adjusted"].where(table["chance"] <= SATURATED)
    scores = _scores(results)

    def compared(pair: tuple[str, str]) -> tuple[float, float]:
        if pair not in scores:
            return np.nan, np.nan
        better = max((scores[name,] for name in pair), key=lambda found: found.score)
        return scores[pair].score - better.score, p_value(scores[pair], better)

    gain, p = np.reshape([compared(pair) for pair in zip(table["a"], table["b"], strict=True)], (-1, 2)).T
    redundant = ((shared >= SHARED) & ~((gain > 0) & (p < SIGNIFICANT))).astype("boolean")
    table = table[["a", "b", "side"]].assign(shared=shared, gain=gain, p=p)
    table = table.assign(redundant=redundant.mask(np.isnan(gain) | shared.isna()))
    return table.sort_values("shared", ascending=False, kind="stable", ignore_index=True)


def _scores(results: Results) -> dict[tuple[str, ...], Score]:
    singles = {(name,): task for name, task in results.plan.full_scores.items()}
    # A pair is only ever shown beside its members.
    pairs = results.plan.pair_scores if results.all_finished(singles) else {}
    return {names: Score(**part) for names, part in results.parts({**singles, **pairs})}
