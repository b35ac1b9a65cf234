"""Which descriptors are redundant."""

from typing import Any

import pandas as pd

from somviz.study.analyses.ranking import SCORES, SETS
from somviz.study.analyses.redundancy import BOTH, redundancy
from somviz.study.summary.base import Answer, Findings, sentences, series
from somviz.text import counted

_QUESTION = "Which are redundant?"
_SPELLED_OUT = 4


def relation(pair: Any) -> str:
    """Words a redundant row of the table."""
    if pd.isna(pair.contained):  # an earlier release did not say which holds which
        return f"{pair.a} and {pair.b} are redundant"
    if pair.contained == BOTH:
        return f"{pair.a} and {pair.b} say the same"
    return f"{pair.a if pair.contained == pair.b else pair.b} holds {pair.contained}"


def redundant_descriptors(findings: Findings) -> Answer | None:
    """Names the descriptors that say the same as another, or that another holds."""
    results = findings.results
    if not (results.all_finished(SCORES) and results.all_finished(SETS)) or (table := redundancy(results)).empty:
        return None
    pairs = list(table[table["redundant"].fillna(False)].itertuples())
    if not pairs:
        top = next(table.itertuples())
        text = f"No descriptor can stand in for another. The most alike are {top.a} and {top.b}."
        return Answer(_QUESTION, "None", text, "redundancy")
    said = [relation(pair) for pair in pairs]
    more = len(said) - _SPELLED_OUT
    text = "; ".join(said[:_SPELLED_OUT]) + (f"; and {counted(more, 'further pair')}." if more > 0 else ".")
    spare = _spare(pairs, findings.singles["a"].tolist() or results.descriptors)
    advice = (
        spare
        and f"You can drop {series(spare)}, since what {'it says' if len(spare) == 1 else 'they say'} is in the rest."
    )
    headline = said[0] if len(said) == 1 else series(spare) if 0 < len(spare) <= 3 else counted(len(said), "pair")
    return Answer(_QUESTION, headline, sentences(text, advice), "redundancy")


def _spare(pairs: list[Any], best_first: list[str]) -> list[str]:
    """Lists descriptors that can all be dropped at once, since each is held by one that stays."""
    holders: dict[str, set[str]] = {name: set() for name in best_first}
    for pair in pairs:
        for held, holder in ((pair.a, pair.b), (pair.b, pair.a)):
            if isinstance(pair.contained, str) and pair.contained in (held, BOTH):
                holders[held].add(holder)
    spare: list[str] = []
    for name in reversed(best_first):
        if all(holders[one] - {*spare, name} for one in (*spare, name)):
            spare.append(name)
    return spare[::-1]
