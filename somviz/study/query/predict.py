"""Predicts the target for new objects, and flags those that are unlike any that was studied."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.explain.strangers import far_from_all, out_of_scale
from somviz.compute.knn import prepare_target
from somviz.compute.matrices import Matrix, in_form_of
from somviz.compute.sampling import seeded_rows
from somviz.compute.scaling import fit_scaler
from somviz.compute.supervised.sets import predict
from somviz.study.analyses.ranking import ranking
from somviz.study.analyses.scaling import scaler_of
from somviz.study.analyses.sets import best_set
from somviz.study.objects.filters import marked
from somviz.study.results import SCORES, Results
from somviz.text import listed

FALSE_ALARMS = 0.01
"""The share of objects like the studied ones that are flagged, over all descriptors."""
_MOST_KNOWN = 50_000


def predictions(results: Results, given: Mapping[str, Matrix]) -> tuple[pd.DataFrame, list[str]]:
    """Returns the new objects' `predicted`, `confidence` and `unfamiliar`, and notes. `given` has their values."""
    given = {name: in_form_of(values, results.values(name)["values"]) for name, values in given.items()}
    strange = {name: _unfamiliar(results, name, values, FALSE_ALARMS / len(given)) for name, values in given.items()}
    unfamiliar, notes = np.any(list(strange.values()), axis=0), []
    if unfamiliar.any():
        where = listed([name for name, flags in strange.items() if flags.any()])
        notes.append(
            f"{unfamiliar.sum():,} of {len(unfamiliar):,} {'is' if unfamiliar.sum() == 1 else 'are'} marked "
            f"unfamiliar: unlike any studied object in {where}. Check their units, and doubt what is said of them."
        )
    weights, remark = _voting(results, list(given))
    columns = _vote(results, given, weights) if weights else {"predicted": None, "confidence": np.nan}
    return pd.DataFrame({**columns, "unfamiliar": unfamiliar}), notes + remark


def _voting(results: Results, given: list[str]) -> tuple[dict[str, float], list[str]]:
    """Returns the weights of the best set or, if it was not all given, of the best descriptor that was."""
    members, ranked = best_set(results), ranking(results)
    if len(members) and members["descriptor"].isin(given).all():
        return dict(zip(members["descriptor"], members["weight"], strict=True)), []
    singles = ranked.loc[(ranked["size"] == 1) & ranked["score"].notna() & ranked["a"].isin(given), "a"].tolist()
    if not (singles and len(members)):
        return dict.fromkeys(singles[:1], 1.0), []
    absent = [name for name in members["descriptor"] if name not in given]
    return {singles[0]: 1.0}, [f"Predicted by {listed(singles[:1])} alone. The best set also needs {listed(absent)}."]


def _vote(results: Results, given: Mapping[str, Matrix], weights: dict[str, float]) -> dict[str, Any]:
    assert results.labelling
    labelling, settings = results.labelling.among(marked(results, results.sample)), results.manifest.settings
    k = next((part["k"] for _, part in results.parts(SCORES, "k") if "k" in part), settings.k)
    about: dict[str, Any] = {"overlapping": labelling.overlapping, "quantity": labelling.quantity, "k": k}
    target = prepare_target(
        len(results.sample), labelling.starts, labelling.members, **about, balanced=settings.balance
    )
    scalers = {name: scaler_of(results, name) for name in weights}
    known = [scaler.apply(results.values(name)["values"]) for name, scaler in scalers.items()]
    new = [scaler.apply(given[name]) for name, scaler in scalers.items()]
    predicted, sureness = predict(known, new, list(weights.values()), target)
    if labelling.quantity is None:
        classes = pd.Categorical.from_codes(predicted, pd.Index(labelling.classes))
        return {"predicted": pd.Series(classes).astype("str"), "confidence": sureness}
    confidence = np.maximum(1 - sureness**2 / np.nanvar(labelling.quantity), 0)
    return {"predicted": predicted, "confidence": confidence, "spread": sureness}


def _unfamiliar(results: Results, descriptor: str, new: Matrix, rate: float) -> NDArray[np.bool_]:
    seed, groups = results.manifest.settings.seed, np.arange(len(results.sample))
    for name, score in results.parts(SCORES, "owners", "clusters"):
        if name == descriptor and "clusters" in score:  # named groups and copies, as the score had them
            groups[score["owners"]] = len(groups) + score["clusters"]
    rows = seeded_rows(len(groups), _MOST_KNOWN, seed)
    known, scaler = results.values(descriptor)["values"][rows], scaler_of(results, descriptor)
    if scaler.stages.values in ("clip", "rank"):  # which would pull a wild value back among the others
        scaler = fit_scaler(known, "none" if scaler.scaling == "clipped" else "standard")
    plain = fit_scaler(known, "none")
    far = far_from_all(scaler.apply(known), scaler.apply(new), groups[rows], rate, seed)
    return far | out_of_scale(plain.apply(known), plain.apply(new))
