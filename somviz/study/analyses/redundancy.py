"""Tells which descriptors say the same thing."""

import numpy as np
import pandas as pd

from somviz.compute.ranking import p_value
from somviz.study.analyses.base import AnalysisSpec, table
from somviz.study.analyses.information import SATURATED, mutual_information
from somviz.study.analyses.ranking import SIGNIFICANT, scores_of
from somviz.study.results import Results

SHARED = 0.5
"""The adjusted mutual information from which two descriptors may be called redundant."""


@table("redundancy", "Which pairs are redundant, and what they gain together")
def redundancy(results: Results) -> pd.DataFrame:
    """What each pair shares on the smallest map, and its `gain` over its better member. Most alike first.

    `redundant` is empty for a pair that was not scored: shared information alone does not show it.
    """
    found = mutual_information(results)
    found = found[found["side"] == min(results.sides, default=0)]
    shared = found["adjusted"].where(found["chance"] <= SATURATED)
    scores = scores_of(results)

    def compared(pair: tuple[str, str]) -> tuple[float, float]:
        if pair not in scores:
            return np.nan, np.nan
        better = max((scores[name,] for name in pair), key=lambda one: one.score)
        return scores[pair].score - better.score, p_value(scores[pair], better)

    gain, p = np.reshape([compared(pair) for pair in zip(found["a"], found["b"], strict=True)], (-1, 2)).T
    redundant = ((shared >= SHARED) & ~((gain > 0) & (p < SIGNIFICANT))).astype("boolean")
    found = found[["a", "b", "side"]].assign(shared=shared, gain=gain, p=p)
    found = found.assign(redundant=redundant.mask(np.isnan(gain) | shared.isna()))
    return found.sort_values("shared", ascending=False, kind="stable", ignore_index=True)


ANALYSIS = AnalysisSpec("redundancy", 1, lambda plan: None, (), (redundancy,))
