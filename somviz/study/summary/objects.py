"""The answers that lead to single objects: clusters, and doubtful labels."""

import numpy as np

from somviz.study.analyses.predictions import DOUBTS
from somviz.study.objects.clusters import clearest, object_clusters, suggested_count
from somviz.study.objects.predictions import FIRM_DOUBT, doubts
from somviz.study.objects.profiles import cluster_profiles
from somviz.study.results import FLATTERED, MAPS
from somviz.study.summary.base import Answer, Findings, sentences, series
from somviz.text import counted

_DESCRIBED = 3


def clusters_found(findings: Findings) -> Answer | None:
    """Says, where there is nothing to score, which clusters the objects fall into."""
    results = findings.results
    if not (results.manifest.why_no_scores and results.mapped and results.all_finished(MAPS)):
        return None
    question, name = "Do the objects fall into clusters?", clearest(results)
    found, on = suggested_count(results, name), f" on {name}" * (len(results.mapped) > 1)
    measured = f"a silhouette of {found.silhouette:.2f}, against {found.chance:.2f} for data with none"
    if not found.is_clear:
        text = f"No gap parts them clearly. The best cut, into {found.count}{on}, has {measured}."
        return Answer(question, "Not clearly", text, "clusters", name)
    sizes = np.bincount(object_clusters(results, name))[1:]
    profiles = cluster_profiles(results, name, results.lattice(), found.count)
    text = sentences(
        f"They hold {series([f'{size:,}' for size in sizes])} objects, with {measured}.",
        *(f"Cluster {n}: {'; '.join(lines)}." for n, lines in profiles.items() if lines and n <= _DESCRIBED),
    )
    return Answer(question, counted(len(sizes), "cluster") + on, text, "clusters", name)


def corrected_labels(findings: Findings) -> Answer | None:
    """Warns where the scores are on labels that the user corrected."""
    scored = findings.results.manifest.labelling
    if not (scored and scored.corrects and findings.is_ranked):
        return None
    text = f"{FLATTERED} To compare descriptors, go by “{scored.corrects}”, which the Data page can score again."
    return Answer("Can these scores be quoted?", "They are flattered", text, "data")


def doubtful_labels(findings: Findings) -> Answer | None:
    """Counts the labels that the descriptors together contradict strongly, if there are any."""
    results = findings.results
    if not (results.measure == "accuracy" and results.finished(DOUBTS) and findings.has_winner):
        return None
    doubt = doubts(results)[0]
    if not (strong := int(np.sum(doubt >= FIRM_DOUBT))):
        return None
    text = (
        f"Of {np.isfinite(doubt).sum():,} objects, {strong:,} {'is' if strong == 1 else 'are'} put firmly in another "
        f"class{' by the descriptors together' * (len(results.descriptors) > 1)}. {'It' if strong == 1 else 'Each'} "
        "has a wrong label or is a hard case, and a look at it tells which."
    )
    return Answer("Which labels are doubtful?", counted(strong, "label"), text, "doubts")
