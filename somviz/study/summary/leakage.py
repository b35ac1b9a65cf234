"""What was kept from flattering the scores."""

from somviz.study.analyses.leakage import NOTABLE, UNGUARDED, guessed_group, leakage
from somviz.study.summary.base import Answer, Findings, sentences, series
from somviz.text import counted, score_text

_NOTICEABLE = 0.01


def what_would_flatter(findings: Findings) -> Answer | None:
    """Names the copies, subjects and leaked columns that were found, and the scores that they would have given."""
    results, table = findings.results, leakage(findings.results)
    if not (findings.is_ranked and results.all_finished(UNGUARDED)):
        return None
    copies = table[(table["kind"] == "copies") & (table["objects"] >= NOTABLE * len(results.sample))]
    columns, found = table[~table["kind"].isin(["copies", "group"])], {}
    if len(copies):
        most = copies.loc[copies["objects"].idxmax()]
        found["copies"] = (
            f"{counted(most['objects'], 'object')} have a copy or near copy in {most['descriptor']}, "
            "and copies do not vote for each other."
        )
    if group := guessed_group(results.manifest):
        found[group] = f"Objects with the same {group} do not vote for each other."
    if len(columns):
        named = series([f"“{row.column}” of {row.descriptor}" for row in columns.itertuples()])
        verbs = ("gives", "takes") if len(columns) == 1 else ("give", "take")
        how = " by counting rows that are sorted by it" if set(columns["kind"]) == {"row number"} else ""
        found[counted(len(columns), "leaked column")] = (
            f"{named} {verbs[0]} the target away{how}, and {verbs[1]} no part."
        )
    if not found:
        return None
    both = {name: part["score"] for name, part in results.parts(UNGUARDED, "score")}
    scores = findings.singles.set_index("a")["score"]
    changes = sorted(both, key=lambda name: scores.get(name, 0) - both[name])
    shown = [
        f"{name} would score {score_text(both[name], results.measure)}"
        + (f", not {score_text(scores[name], results.measure)}" if name in scores else "")
        for name in changes[:2]
        if not abs(both[name] - scores.get(name, 0)) < _NOTICEABLE
    ]
    effect = f"Otherwise {'; '.join(shown)}." if shown else "That changes no score by as much as a point."
    headline = series(list(found))
    return Answer(
        "What would flatter the scores?",
        headline[0].upper() + headline[1:] if len(copies) else headline,
        sentences(*found.values(), effect),
        "leakage",
    )
