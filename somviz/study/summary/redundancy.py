"""Which descriptors are redundant."""

from somviz.study.analyses.information import INFORMATION
from somviz.study.analyses.ranking import SCORES, SETS
from somviz.study.analyses.redundancy import SHARED, redundancy
from somviz.study.summary.base import Answer, Findings, series
from somviz.text import counted


def redundant_descriptors(findings: Findings) -> Answer | None:
    """Names the pairs of descriptors that say the same thing."""
    results = findings.results
    is_scored = results.all_finished(SCORES) and results.all_finished(SETS)
    if not (is_scored and results.finished(INFORMATION) and results.all_finished(INFORMATION)):
        return None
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
    text = f"Redundant: {series(names)}. {'This' if len(names) == 1 else 'Each'} pair {rule}."
    return Answer(question, headline, text + aside, "redundancy")
