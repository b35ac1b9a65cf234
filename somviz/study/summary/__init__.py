"""The study's findings in plain sentences, for the Summary page, the report and the command line."""

from somviz.study.results import Results
from somviz.study.summary import classes, data, dimensions, gaps, leakage, objects, ranking, redundancy
from somviz.study.summary.base import Answer, Findings

__all__ = ["Answer", "answers"]

# In the order that they are read. Each returns None if it has nothing to say, or its results are not there yet.
_QUESTIONS = (
    objects.clusters_found,
    ranking.best_descriptor,
    objects.corrected_labels,
    leakage.what_would_flatter,
    gaps.telling_gaps,
    ranking.better_set,
    redundancy.redundant_descriptors,
    dimensions.fewest,
    dimensions.filled,
    classes.scattered_classes,
    classes.confused_classes,
    objects.doubtful_labels,
    data.what_was_scored,
    data.scaling_by_values,
    data.what_labels_add,
)


def answers(results: Results) -> list[Answer]:
    """Answers each question that the results so far can.

    Returns
    -------
    list of Answer
        Each has a `question`, a `headline` and a `text`.
    """
    findings = Findings(results)
    return [answer for question in _QUESTIONS if (answer := question(findings))]
