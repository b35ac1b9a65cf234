"""Which descriptor is best, whether a linear model agrees, and whether a set does better."""

import pandas as pd

from somviz.compute.ranking import SIGNIFICANT
from somviz.study.analyses.ranking import BETTER, LEVEL, PROBES, SAW_LABELS, SETS, WORSE
from somviz.study.analyses.sets import AS_GOOD
from somviz.study.results import Results
from somviz.study.summary.base import Answer, Findings, be, sentences, series
from somviz.study.summary.evidence import winning_set

FEW_GROUPS = 10


def best_descriptor(findings: Findings) -> Answer | None:
    """Names the leader and those level with it. Of one table alone, says how well it does."""
    if not findings.is_ranked:
        return None
    results, singles, leader = findings.results, findings.singles, findings.leader
    barred = singles.loc[singles["verdict"] == SAW_LABELS, "a"].tolist()
    alone, target, text_of = len(singles) - len(barred) == 1, results.target_name, results.score_text
    question = f"How well is {target} predicted?" if alone else "Which descriptor is best?"
    aside = barred and f"{series(barred)} saw the labels, and cannot win."
    if not leader:
        return Answer(question, "Cannot be told", sentences(aside), "ranking")
    if pd.isna(leader.score):
        return Answer(question, "Cannot be told", _why_unscored(results), "data")
    score = results.measured(leader.score)
    figures = f"{score} (95% interval {text_of(leader.low)} to {text_of(leader.high)})"
    chance = f"the mean alone gives {text_of(0)}" if results.measure == "r2" else f"chance is {text_of(leader.chance)}"
    if not findings.has_winner:
        return _no_winner(findings, question, f"{figures}, where {chance}", sentences(aside), alone=alone)
    level = singles.loc[singles["verdict"] == LEVEL, "a"].tolist()
    worse = singles.loc[singles["verdict"] == WORSE, "a"].tolist()
    rest = sentences(
        level and f"{series(level)} {be(level)} not distinguishable from it.",
        worse and f"{series(worse)} {be(worse)} clearly worse.",
    )
    differs = pd.notna(leader.accuracy) and text_of(leader.accuracy) != text_of(leader.score)
    text = sentences(
        f"{leader.a} predicts {target}{'' if alone else ' best,'} with {figures}, where {chance}.",
        differs and f"Its plain accuracy is {text_of(leader.accuracy)}.",
        rest,
        _linear(findings, alone=alone),
        aside,
    )
    return Answer(question, score if alone else leader.a, text, "ranking")


def _why_unscored(results: Results) -> str:
    if results.measure == "r2":
        return f"{results.target_name} needs two different values, on objects that may vote for each other."
    groups = results.manifest.groups
    apart = f", in different groups of “{groups.name}”" if groups else ""
    return f"A score needs two classes of {results.target_name} with at least two objects each{apart}."


def _no_winner(findings: Findings, question: str, figures: str, aside: str, *, alone: bool) -> Answer:
    results, leader = findings.results, findings.leader
    if alone:
        text = f"The vote on {leader.a} is not clearly above chance for {results.target_name}: it has {figures}."
    else:
        text = f"No descriptor’s vote is clearly above chance for {results.target_name}"
        text += ", allowing for the choice among them." if leader.low > leader.chance else "."
        text += f" {leader.a} is highest, with {figures}."
    if (groups := results.manifest.groups) and groups.count < FEW_GROUPS:
        text += f" Only {groups.count} groups of “{groups.name}” are independent, which can prove little."
    probes = _probes(findings)
    if not probes.empty and pd.notna((top := probes.iloc[0])["linear_above_chance"]) and top["linear_above_chance"]:
        linear = f"A linear model on {top['a']} does predict it, with {results.score_text(top['linear'])}."
        return Answer(question, f"{top['a']}, by a linear model only", sentences(text, linear, aside), "ranking")
    return Answer(question, "No better than chance" if alone else "None stands out", sentences(text, aside), "ranking")


def _probes(findings: Findings) -> pd.DataFrame:
    """Returns the rows of the descriptors that may win, best probe first, or none until all are probed."""
    singles = findings.singles
    probed = singles[(singles["verdict"] != SAW_LABELS) & findings.results.all_finished(PROBES)].dropna(subset="linear")
    return probed.sort_values("linear", ascending=False, kind="stable")


def _linear(findings: Findings, *, alone: bool) -> str:
    probes, leader, text_of = _probes(findings), findings.leader, findings.results.score_text
    if probes.empty or pd.isna(leader.linear):
        return ""
    top = probes.iloc[0]
    if text_of(top["linear"]) == text_of(leader.linear):
        return f"A linear model {'reaches' if alone else 'agrees, with'} {text_of(leader.linear)}."
    if top["linear"] - leader.linear < AS_GOOD and not top["linear_p"] < SIGNIFICANT:
        return f"A linear model reaches {text_of(leader.linear)} with it, and about as much with {top['a']}."
    clear = "clearly ahead" if top["linear_p"] < SIGNIFICANT else "ahead, though not clearly,"
    return f"A linear model disagrees: it puts {top['a']} {clear} with {text_of(top['linear'])} against " + (
        f"{text_of(leader.linear)}."
    )


def better_set(findings: Findings) -> Answer | None:
    """Says whether descriptors together clearly beat the leader. Only then does it give the set's score."""
    results, leader, members = findings.results, findings.leader, winning_set(findings.results)
    pairs = findings.ranking[findings.ranking["size"] == 2]
    if not leader or pd.isna(leader.score) or pairs.empty or not results.all_finished(SETS):
        return None
    question, text_of = "Do descriptors do better together?", results.score_text
    if not members.empty:
        best = members.iloc[0]
        names, smaller = members["descriptor"].tolist(), members[members["smaller_weight"] > 0]["descriptor"].tolist()
        weighted = [f"{name} ({weight:.0%})" for name, weight in zip(names, members["weight"], strict=True)]
        text = sentences(
            f"With these weights, {', '.join(weighted[:-1])} and {weighted[-1]} reach {text_of(best['score'])} for",
            f"{results.target_name}, clearly above the {text_of(leader.score)} of {leader.a} alone.",
            smaller and f"{series(smaller)} are as good without the rest: {text_of(best['smaller_score'])}.",
        )
        return Answer(
            question, f"Yes: {' + '.join(names) if len(names) < 4 else f'a set of {len(names)}'}", text, "set"
        )
    better = pairs[(pairs["verdict"] == BETTER) & (pairs["low"] > leader.chance)]
    if pair := next(better.itertuples(), None):
        text = f"{pair.a} and {pair.b}, with equal weights, reach {text_of(pair.score)} for {results.target_name}, "
        text += f"clearly above the {text_of(leader.score)} of {leader.a} alone."
        return Answer(question, f"Yes: {pair.a} + {pair.b}", text, "ranking")
    if not findings.has_winner:
        return None
    tried = "weighted set or pair" if results.planned(SETS) else "pair"
    text = f"No {tried} is clearly better than {leader.a} alone at predicting {results.target_name}."
    return Answer(question, "Not clearly", text, "ranking")
