"""Which classes are scattered, and which are taken for each other."""

from somviz.study.analyses.ranking import FEWEST_CONFUSED, class_scores, confusions, contenders, small_classes
from somviz.study.summary.base import Answer, Findings, be, sentences, series
from somviz.text import counted

CONFUSED = 0.1
"""The share of two classes' objects from which they are said to be confused."""


def scattered_classes(findings: Findings) -> Answer | None:
    """Names the classes that can be judged and are above chance on no descriptor."""
    results = findings.results
    if not findings.has_winner or results.measure == "r2":
        return None
    question, table, small = "Which classes are scattered?", class_scores(results), small_classes(results)
    table = table[table["descriptor"].isin(contenders(results.manifest)) & ~table["class"].isin(small)]
    judged = table.groupby("class", sort=False)[["count", "above_chance"]].max()
    aside = small and f"{counted(len(small), 'class')} {be(small)} too small to judge."
    if judged.empty:
        return Answer(question, "Cannot be told", sentences(aside), "classes")
    scattered = judged[~judged["above_chance"]].sort_values("count", ascending=False, kind="stable").index.tolist()
    if not scattered:
        every = "Every class that can be judged" if small else "Every class"
        where = " on some descriptor" if len(results.descriptors) > 1 else ""
        return Answer(question, "None", sentences(f"{every} is clearly above chance{where}.", aside), "classes")
    if len(scattered) == len(judged):
        text = "The classes are above chance together, but each has too few objects to show it alone."
        return Answer(question, "Cannot be told", text, "classes")
    text = f"No descriptor holds {series(scattered, 'or')} together clearly above chance."
    return Answer(question, f"{len(scattered):,} of {len(judged):,}", sentences(text, aside), "classes")


def confused_classes(findings: Findings) -> Answer | None:
    """Names the leader's worst confusion and who shares it, or else the worst of the other descriptors."""
    results = findings.results
    if not findings.has_winner or results.measure != "accuracy":
        return None
    question, leader, table = "Which classes are confused?", findings.leader.a, confusions(results)
    table = table[table["share"] >= CONFUSED]
    own, others = table[table["descriptor"] == leader], table[table["descriptor"] != leader]
    if own.empty:
        text = f"Of any two classes, {leader} mixes up under {CONFUSED:.0%} of the objects, or fewer than "
        text += f"{FEWEST_CONFUSED}."
        if others.empty:
            return Answer(question, "None", text, "classes")
        worst = others.iloc[0]
        text += (
            f" {worst['descriptor']} confuses {worst['class']} with {worst['confused_with']} ({worst['share']:.0%})."
        )
        return Answer(question, f"None by {leader}", text, "confusions")
    worst = own.iloc[0]
    pair = f"{worst['class']} with {worst['confused_with']}"
    same = others[(others["class"] == worst["class"]) & (others["confused_with"] == worst["confused_with"])]
    named = [f"{row.descriptor} ({row.share:.0%})" for row in same.itertuples()]
    text = sentences(
        f"{leader} confuses {pair}: {worst['share']:.0%} of their objects are taken for the other.",
        named and f"So {'does' if len(named) == 1 else 'do'} {series(named)}.",
        len(own) > 1 and f"{leader} confuses {counted(len(own) - 1, 'more pair')}.",
    )
    return Answer(question, pair, text, "confusions")
