"""What was kept from flattering the scores."""

from typing import NamedTuple

import numpy as np

from somviz.study.analyses.leakage import NOTABLE, UNGUARDED, guessed_group, leakage
from somviz.study.results import SCORES, Results
from somviz.study.summary.base import Answer, Findings, sentences, series
from somviz.text import capitalised, counted

_NOTICEABLE = 0.01


class Guard(NamedTuple):
    kind: str
    """One of `copies`, `group` and `leaks`."""
    title: str
    text: str


def guards(results: Results) -> list[Guard]:
    """Words what was found. A handful of copies is left to the table."""
    table, found = leakage(results), []
    copies = table[(table["kind"] == "copies") & (table["objects"] >= NOTABLE * len(results.sample))]
    if len(copies):
        most = copies.loc[copies["objects"].idxmax()]
        text = f"{most['objects']:,} objects have a copy or near copy in {most['descriptor']}."
        found.append(Guard("copies", "copies", f"{text} Copies do not vote for each other."))
    if group := guessed_group(results.manifest):
        found.append(Guard("group", f"a shared {group}", f"Objects with the same {group} do not vote for each other."))
    if len(columns := table[~table["kind"].isin(["copies", "group"])]):
        named = series([f"“{row.column}” of {row.descriptor}" for row in columns.itertuples()])
        s = "s" if len(columns) == 1 else ""
        how = " by counting rows that are sorted by it" if set(columns["kind"]) == {"row number"} else ""
        text = f"{named} give{s} the target away{how}, and take{s} no part."
        found.append(Guard("leaks", counted(len(columns), "leaked column"), text))
    return found


def both_scores(results: Results) -> list[tuple[str, float, float]]:
    """Lists descriptors with their scores as ranked and with no guard, the most flattered first."""
    ranked = {name: part["score"] for name, part in results.parts(SCORES, "score")}
    rows = [(name, ranked.get(name, np.nan), part["score"]) for name, part in results.parts(UNGUARDED, "score")]
    return sorted(rows, key=lambda row: np.nan_to_num(row[1]) - row[2])


def what_would_flatter(findings: Findings) -> Answer | None:
    """Names the copies, subjects and leaked columns that were found, and the scores that they would have given."""
    results, text_of = findings.results, findings.results.score_text
    if not (findings.is_ranked and results.all_finished(UNGUARDED) and (found := guards(results))):
        return None
    shown = [
        f"{name} would score {text_of(unguarded)}" + ("" if np.isnan(score) else f", not {text_of(score)}")
        for name, score, unguarded in both_scores(results)[:2]
        if not unguarded - score < _NOTICEABLE
    ]
    effect = f"Otherwise {'; '.join(shown)}." if shown else "That costs no descriptor as much as a point."
    headline = capitalised(series([one.title for one in found]))
    return Answer(
        "What would flatter the scores?", headline, sentences(*(one.text for one in found), effect), "leakage"
    )
