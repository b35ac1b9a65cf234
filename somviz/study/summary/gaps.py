"""Whether missing values give the target away."""

from somviz.study.analyses.gaps import gaps
from somviz.study.summary.base import Answer, Findings, series


def telling_gaps(findings: Findings) -> Answer | None:
    """Names the descriptors whose pattern of missing values alone is clearly above chance."""
    results, table = findings.results, gaps(findings.results)
    telling = table[table["above_chance"].astype(bool)].sort_values("score", ascending=False, kind="stable")
    if telling.empty or not findings.is_ranked:
        return None
    names, top = telling["descriptor"].tolist(), telling.iloc[0]
    text = (
        f"Merely which values are missing in {series(names)} predicts {results.target_name}, with "
        f"{'up to ' * (len(names) > 1)}{results.measured(top['score'])} where chance is "
        f"{results.score_text(top['chance'])}. Part of {'its score' if len(names) == 1 else 'their scores'} may come "
        "from how the data was collected, and not from what was measured."
    )
    return Answer("Do missing values give the target away?", f"Yes, in {series(names)}", text, "data")
