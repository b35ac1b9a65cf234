"""How few dimensions will do."""

from somviz.study.analyses.reduction import METHODS, POINTS, SELECTION, curves, fewest_dimensions
from somviz.study.summary.base import Answer, Findings, series

_CODEBOOK = " SOM coordinates index a codebook, which is why so few can do so well."


def fewest(findings: Findings) -> Answer | None:
    """Gives the fewest dimensions that keep the leader's score."""
    if not findings.has_winner:
        return None
    results, descriptor = findings.results, findings.leader.a
    own = {point for point in results.planned(POINTS) if point.descriptor == descriptor}
    if not own or not own <= set(results.finished(POINTS)):
        return None
    table = fewest_dimensions(results)
    table = table[table["descriptor"] == descriptor].assign(method=lambda rows: rows["method"].str.upper())
    reached, largest = table.dropna(subset="d").sort_values("d", kind="stable"), table["largest_tried"].max()
    question, subject = "How few dimensions will do?", f"the {results.measure_name} of {descriptor}"
    if reached.empty:
        points = curves(results)
        points = points[(points["descriptor"] == descriptor) & (points["method"] != SELECTION)]
        best = points.loc[points["accuracy"].idxmax()]
        text = (
            f"No reducer fully keeps {subject} at any d tried, up to {largest}. The closest is "
            f"{METHODS[best['method']]} at d = {best['d']}, with {results.score_text(best['accuracy'])} against "
            f"{results.score_text(best['all_columns'])}."
        )
        text += _CODEBOOK if best["method"] == "som" else ""
        return Answer(question, f"Not reached by d = {largest}", text, "dimensions", descriptor)
    ways = [f"{d} by {series(rows['method'].tolist())}" for d, rows in reached.groupby("d")]
    text = f"The fewest dimensions that keep {subject}: {', '.join(ways)}."
    if missed := table.loc[table["d"].isna(), "method"].tolist():
        text += f" Not reached by {series(missed, 'or')} up to d = {largest}."
    if "SOM" in set(reached["method"]):
        text += _CODEBOOK
    return Answer(question, ways[0], text, "dimensions", descriptor)
