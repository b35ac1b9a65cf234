"""Lists what was kept from flattering the scores, and scores each descriptor as if it had not been."""

from dataclasses import replace

import numpy as np
import pandas as pd

from somviz.study.analyses import ranking, scaling
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.voters import COPIES
from somviz.study.results import SCORES, Output, Results
from somviz.study.storage.manifest import Manifest

NOTABLE = 0.01
"""The share of objects with a copy from which scores are worked out both ways."""

UNGUARDED = Output[str]("unguarded_scores")


def guessed_group(manifest: Manifest) -> str | None:
    """Returns the name of the column that was taken for the group, unless the user named it."""
    return manifest.groups.name if manifest.groups and manifest.groups.guessed else None


def _plan(plan: Plan) -> None:
    manifest, collection = plan.manifest, plan.manifest.collection
    if not (collection and plan[SCORES]) or plan.awaited:
        return
    objects = manifest.sample.objects if manifest.sample else collection.objects
    copied = any(plan.parts.load(task.key, "count")["count"] >= NOTABLE * objects for task in plan[COPIES].values())
    undone = replace(
        manifest,
        settings=replace(plan.settings, group_copies=False, drop_leaks=False),
        collection=replace(collection, groups=None) if guessed_group(manifest) else collection,
    )
    unguarded = Plan(undone, plan.parts)
    for analysis in (scaling.ANALYSIS, ranking.ANALYSIS):
        analysis.plan(unguarded)
    for name, task in unguarded[SCORES].items():
        if copied or guessed_group(manifest) or undone.studied[name].read_as in manifest.leaks:
            plan.add(UNGUARDED, name, replace(task, label=f"{name}: the vote, unguarded"))


_COLUMNS = ["descriptor", "kind", "column", "objects", "score", "unguarded"]


@table("leakage", "Copies, subjects and leaked columns, and the scores that they would have given", _COLUMNS)
def leakage(results: Results) -> pd.DataFrame:
    """Returns a row for each descriptor and each thing that was kept from flattering its score.

    `kind` is `copies`, `group`, or how a `column` gives the target away. `unguarded` is the score with none of them.
    """
    manifest = results.manifest
    found: list[tuple[str, str, str | None, int]] = []
    found += [(name, "copies", None, part["count"]) for name, part in results.parts(COPIES, "count") if part["count"]]
    if group := guessed_group(manifest):
        found += [(name, "group", group, results.objects) for name in results.planned(SCORES)]
    for stored in manifest.descriptors:
        if (leak := manifest.leaks.get(stored.read_as)) and stored.name not in manifest.removed:
            found += [(manifest.title(stored), kind, name, results.objects) for name, kind in leak.columns.items()]
    scores = [{name: part["score"] for name, part in results.parts(one, "score")} for one in (SCORES, UNGUARDED)]
    return pd.DataFrame([(*row, *(one.get(row[0], np.nan) for one in scores)) for row in found], columns=_COLUMNS)


ANALYSIS = AnalysisSpec("leakage", 1, _plan, (), (leakage,))
