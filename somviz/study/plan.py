"""The list of analyses, and the tasks, tables and versions that follow from it."""

from somviz.study.analyses import (
    copies,
    entropy,
    gaps,
    information,
    intrinsic,
    leakage,
    maps,
    objects,
    predictions,
    probe,
    ranking,
    reduction,
    redundancy,
    scaling,
    sets,
)
from somviz.study.analyses.base import Plan
from somviz.study.pictures import steps as picture_steps
from somviz.study.storage.arrays import ArrayStore
from somviz.study.storage.manifest import Manifest, StoredRun

# In the order that they run. Each may use the tasks of those before it.
ANALYSES = (
    copies.ANALYSIS,
    scaling.ANALYSIS,
    ranking.ANALYSIS,
    leakage.ANALYSIS,
    gaps.ANALYSIS,
    redundancy.ANALYSIS,
    maps.ANALYSIS,
    entropy.ANALYSIS,
    information.ANALYSIS,
    probe.ANALYSIS,
    sets.ANALYSIS,
    predictions.ANALYSIS,
    reduction.ANALYSIS,
    intrinsic.ANALYSIS,
    objects.ANALYSIS,
)

TABLES = {f"{table.name}.csv": table for analysis in ANALYSES for table in analysis.tables}
STEPS = (*picture_steps.STEPS, *(step for analysis in ANALYSES for step in analysis.steps))
VERSIONS = {f"{analysis.id} analysis": analysis.version for analysis in ANALYSES} | {s.id: s.version for s in STEPS}


def plan_study(manifest: Manifest, parts: ArrayStore) -> Plan:
    """Collects the tasks of every analysis."""
    plan = Plan(manifest, parts)
    for analysis in ANALYSES:
        analysis.plan(plan)
    return plan


def outdated_note(run: StoredRun | None) -> str | None:
    """Says that a run's results come from methods that have since changed, if they do."""
    if not run or run.versions == VERSIONS:
        return None
    return (
        f"These results are those of somviz {run.release}, whose methods have since changed. "
        "Run the study again to bring them up to date."
    )
