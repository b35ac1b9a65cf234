"""The user's decisions on doubtful labels, and the corrected labels that follow. The originals never change."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.model import InputError, Labelling
from somviz.study.edits import change_settings
from somviz.study.identity import numbers_of
from somviz.study.results import Results
from somviz.study.storage.collection import load_labelling, store_labelling
from somviz.study.storage.manifest import Manifest
from somviz.study.storage.records import StoredLabelling
from somviz.text import made_unique


def decisions(results: Results) -> dict[int, str]:
    """Returns the class that the user gave or confirmed, by object. A class that is gone is left out."""
    decided = results.draft.decisions.get(_original(results).name, {})
    classes = set(_load(results).classes) if decided else set()
    rows = pd.Index(numbers_of(results)).get_indexer(list(decided)) if decided else []
    return {int(row): name for row, name in zip(rows, decided.values(), strict=True) if row >= 0 and name in classes}


def decide(results: Results, number: int, name: str) -> None:
    """Records that the object with this lasting number is of this class or, if that is on record, takes it back."""
    labelling = _original(results).name
    if name not in _load(results).classes:
        raise InputError(f"There is no class “{name}” any more. Reload the page.")

    def change(manifest: Manifest) -> Manifest:
        decided = dict(manifest.decisions.get(labelling, {}))
        if decided.pop(number, None) != name:
            decided[number] = name
        return replace(manifest, decisions=manifest.decisions | {labelling: decided})

    results.study.edit(change)


def corrected_labels(results: Results) -> pd.DataFrame:
    """Returns each object's `id`, its class with the accepted corrections, and its `original` class."""
    classes, (before, after) = pd.Index(_load(results).classes), _codes(results)
    names = made_unique(["id", "original", _original(results).name])
    columns = results.ids, pd.Categorical.from_codes(before, classes), pd.Categorical.from_codes(after, classes)
    return pd.DataFrame(dict(zip(names, columns, strict=True))).iloc[:, [0, 2, 1]]


def correction_count(results: Results) -> int:
    return int(np.not_equal(*_codes(results)).sum())


def scoring_corrected(results: Results, manifest: Manifest) -> Manifest:
    """For use in an edit: saves the corrected labels as a further labelling, and makes that the target."""
    original, (before, after) = _original(results), _codes(results)
    if np.array_equal(before, after):
        raise InputError("No correction has been accepted yet.")
    if original not in manifest.labellings:
        raise InputError("The labels have changed since this run. Run the study again first.")
    taken = [one.name for one in manifest.labellings if not one.corrects]
    (name,), objects = made_unique([f"{original.name} (corrected)"], taken), np.flatnonzero(after >= 0)
    labelling = Labelling.from_pairs(name, _load(results).classes, objects, after[objects])
    labelling = labelling.among(np.ones(results.objects, bool))  # which drops a class that was emptied
    stored = replace(store_labelling(results.study.parts, labelling), corrects=original.name)
    return change_settings(replace(manifest, corrected=manifest.corrected | {original.part: stored}), labelling=name)


def _original(results: Results) -> StoredLabelling:
    scored = results.manifest.labelling
    if not scored or scored.overlapping or scored.is_quantity:
        raise InputError("Labels can be corrected only where each object has one class.")
    return next(one for one in results.manifest.labellings if one.name == scored.origin)


def _load(results: Results) -> Labelling:
    return load_labelling(results.study.parts, _original(results))


def _codes(results: Results) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns each object's class, or −1, before and after the corrections."""
    labelling, decided = _load(results), decisions(results)
    before = np.full(results.objects, -1)
    before[labelling.members] = np.repeat(range(len(labelling.classes)), labelling.sizes)
    after = before.copy()
    after[list(decided)] = pd.Index(labelling.classes).get_indexer(list(decided.values()))
    return before, after
