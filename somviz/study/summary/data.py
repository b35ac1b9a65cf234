"""What was scored and what was left out, and what a study with no target can still say of its data."""

from somviz.model import SCALING_WORDS
from somviz.study.analyses.ranking import class_scores
from somviz.study.analyses.scaling import BY_VALUES, scalings
from somviz.study.summary.base import Answer, Findings, sentences, series
from somviz.text import capitalised, counted

_REASONS = {
    "none": "the columns seem to share one unit",
    "standard": "the columns seem to be in different units",
    "clipped": "the columns seem to share one unit, but for a few wild values",
    "robust": "the columns seem to be in different units, and a few values are wild",
    "unit": "a row’s direction says more than its length",
}


def what_was_scored(findings: Findings) -> Answer | None:
    """Names the objects that were left out and the other possible targets, if there are any."""
    results, manifest = findings.results, findings.results.manifest
    if not findings.is_ranked or not (labelling := results.labelling):
        return None
    unlabelled = 0 if labelling.overlapping else results.objects - len(labelling.members)
    table, lacks = class_scores(results), "value" if results.measure == "r2" else "class"
    uncounted = table.loc[table["counted"].eq(False), "class"].unique().tolist()
    taken = labelling.name, manifest.groups and manifest.groups.name
    others = [f"“{one.name}”" for one in manifest.labellings if one.name not in taken]
    unjoined = len(results.reading.left_out)
    subjects = manifest.collection.groups if manifest.collection and not manifest.groups else None
    text = sentences(
        unjoined and f"Left out, since not every file has them: {counted(unjoined, 'object')}.",
        unlabelled and f"Not scored, since they have no {lacks}: {counted(unlabelled, 'object')}.",
        0 < len(uncounted) < len(labelling.classes)
        and f"Not in the score, since no classmate may vote on their members: {series(uncounted)}.",
        manifest.sample and f"A sample of {manifest.sample.objects:,} objects stands for all {results.objects:,}.",
        subjects
        and subjects.name != labelling.name
        and f"“{subjects.name}” has too few values to serve as groups, so the score may reflect it, not the target.",
        others and f"{series(others)} could be the target instead: choose on the Data page, or with --labelling.",
    )
    kind = "a quantity" if results.measure == "r2" else counted(len(labelling.classes), "class")
    return Answer("What was scored?", f"{results.target_name}: {kind}", text, "data") if text else None


def scaling_by_values(findings: Findings) -> Answer | None:
    """Says how the descriptors were scaled and why, where no target could choose."""
    table = scalings(findings.results)
    groups = table[table["chosen_by"] == BY_VALUES].groupby("scaling", sort=False)["descriptor"].agg(list)
    if groups.empty or not findings.results.mapped:
        return None
    text = " ".join(f"{series(names)}: {SCALING_WORDS[one]}, since {_REASONS[one]}." for one, names in groups.items())
    headline = capitalised(SCALING_WORDS[groups.index[0]]) if len(groups) == 1 else "Each by its values"
    return Answer("How was the data scaled?", headline, text, "scaling")


def what_labels_add(findings: Findings) -> Answer | None:
    """Says why there is no ranking."""
    results = findings.results
    if not (reason := results.manifest.why_no_scores) or not results.mapped:
        return None
    question = "Which descriptor is best?" if len(results.descriptors) > 1 else "What does the data predict?"
    return Answer(question, "Cannot be told", reason, "data")
