"""Which descriptors are redundant."""

from itertools import combinations
from typing import Any

import pandas as pd

from somviz.compute.ranking import SIGNIFICANT
from somviz.study.analyses.ranking import SCORES, SETS, WORSE
from somviz.study.analyses.redundancy import BOTH, redundancy
from somviz.study.summary.base import Answer, Findings, sentences, series
from somviz.study.summary.evidence import winning_set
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
        alike = len(table) > 1 and f"The most alike are {top.a} and {top.b}."
        return Answer(_QUESTION, "None", sentences("No descriptor can stand in for another.", alike), "redundancy")
    said = _grouped(pairs)
    more = len(said) - _SPELLED_OUT
    text = "; ".join(said[:_SPELLED_OUT]) + (f"; and {more} more." if more > 0 else ".")
    spare = _spare(pairs, findings.singles["a"].tolist() or results.descriptors, _recommended(findings, pairs))
    advice = (
        spare and f"You can drop {series(spare)}: the rest hold what {'it says' if len(spare) == 1 else 'they say'}."
    )
    singles = findings.singles
    same = {name for pair in pairs if str(pair.contained) == BOTH for name in (pair.a, pair.b)}
    differs = (singles["verdict"] == WORSE) | (singles["linear_p"] < SIGNIFICANT)
    either = spare and same and not same & set(singles.loc[differs, "a"])
    advice = sentences(advice, either and "Of those that say the same, any one will do.")
    headline = series(spare) if 0 < len(spare) <= 3 else said[0] if len(pairs) == 1 else counted(len(pairs), "pair")
    if not spare and pd.notna(pairs[0].contained):
        advice = "None can go, since the other answers rest on those that are held."
    return Answer(_QUESTION, headline, sentences(text, advice), "redundancy")


def _grouped(pairs: list[Any]) -> list[str]:
    """Words the pairs, with a clause for descriptors that all say the same, and one for those with the same holders."""
    same = {frozenset((pair.a, pair.b)) for pair in pairs if pair.contained == BOTH}
    families: list[list[str]] = []
    holders: dict[str, list[str]] = {}
    for pair in pairs:
        if pair.contained in (pair.a, pair.b):
            holders.setdefault(pair.contained, []).append(pair.a if pair.contained == pair.b else pair.b)
        elif pair.contained == BOTH:
            for family in families:
                joined = list(dict.fromkeys([*family, pair.a, pair.b]))
                if same >= set(map(frozenset, combinations(joined, 2))):
                    family[:] = joined
                    break
            else:
                families.append([pair.a, pair.b])
    said = [f"{series(family)} say the same" for family in families]
    held_by: dict[tuple[str, ...], list[str]] = {}
    for held, names in holders.items():
        held_by.setdefault(tuple(names), []).append(held)
    for group, all_held in held_by.items():
        said.append(f"{series(list(group))} {'holds' if len(group) == 1 else 'each hold'} {series(all_held)}")
    return said or list(map(relation, pairs))


def _recommended(findings: Findings, pairs: list[Any]) -> set[str]:
    """Lists the descriptors that other answers name: the leader, a linear model's clear one, and the best set."""
    if not findings.leader:
        return set()
    singles = findings.singles
    ahead = singles[(singles["linear"] > findings.leader.linear) & (singles["linear_p"] < SIGNIFICANT)].nlargest(
        1, "linear"
    )
    # A member of the set can give its weight to a descriptor that says the same.
    replaceable = {name for pair in pairs if pair.contained == BOTH for name in (pair.a, pair.b)}
    return {findings.leader.a, *ahead["a"], *set(winning_set(findings.results)["descriptor"]) - replaceable}


def _spare(pairs: list[Any], best_first: list[str], kept: set[str]) -> list[str]:
    """Lists descriptors that can all be dropped at once, since each is held by one that stays."""
    holders: dict[str, set[str]] = {name: set() for name in best_first}
    for pair in pairs:
        for held, holder in ((pair.a, pair.b), (pair.b, pair.a)):
            if isinstance(pair.contained, str) and pair.contained in (held, BOTH):
                holders[held].add(holder)
    spare: list[str] = []
    for name in reversed(best_first):
        if name not in kept and all(holders[one] - {*spare, name} for one in (*spare, name)):
            spare.append(name)
    return spare[::-1]
