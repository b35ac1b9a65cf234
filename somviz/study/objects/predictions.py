"""What each studied object is taken for when it is left out, how wrong that is, and how doubtful its label."""

import numpy as np
from numpy.typing import NDArray

from somviz.study.analyses.predictions import ALL_BY_SET, ALL_VOTES, DOUBTS
from somviz.study.analyses.ranking import SETS, contenders
from somviz.study.results import SCORES, Results
from somviz.study.storage.arrays import Arrays

FIRM_DOUBT = 0.5
WRONG = 0.5
"""The error above which an object counts as wrong."""


def predicting(results: Results) -> list[str]:
    """Lists the descriptors whose predictions are there. A study of an earlier release kept none."""
    return results.finished(SCORES) if results.planned(DOUBTS) or results.measure == "precision" else []


def predicted_by(results: Results, descriptor: str | None) -> NDArray:
    """Returns each object's predicted class, or value, by a descriptor or by the best set. −1 or NaN is none."""
    predicted = np.full(results.objects, np.nan if results.measure == "r2" else -1)
    # The set may have scored fewer objects than its best member did.
    parts = _votes(results, descriptor or _leader(results))
    if not descriptor:
        parts += [part for _, part in results.parts(ALL_BY_SET, "owners", "predicted")]
        parts += [part for _, part in results.parts(SETS, "owners", "predicted")]
    for part in parts:
        predicted[results.sample[part["owners"]]] = part["predicted"]
    return predicted


def errors(results: Results, descriptor: str | None) -> NDArray[np.float64]:
    """Returns how wrong a descriptor, or the best set, is on each object: from 0 to 1, or NaN if that is not scored.

    A wrong class is 1. Where classes overlap, it is the share of neighbours that lack the object's classes. For a
    quantity, a miss by one standard deviation is a half.
    """
    found, labelling = np.full(results.objects, np.nan), results.labelling
    if not (labelling and predicting(results)):
        return found
    if labelling.overlapping:
        for part in _votes(results, descriptor or _leader(results)):
            objects = results.sample[part["owners"]]
            found[objects] = 1 - np.bincount(objects, part["scores"])[objects] / np.bincount(objects)[objects]
        return found
    predicted = predicted_by(results, descriptor)
    if labelling.quantity is not None:
        return np.minimum(np.abs(predicted - labelling.quantity) / (2 * np.nanstd(labelling.quantity)), 1)
    found[labelling.members] = predicted[labelling.members] != np.repeat(range(len(labelling.classes)), labelling.sizes)
    return np.where(predicted < 0, np.nan, found)


def doubts(results: Results) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Returns each object's doubt, or NaN, and the class that is likelier than its own, or −1."""
    doubt, likelier = np.full(results.objects, np.nan), np.full(results.objects, -1)
    for _, part in results.parts(DOUBTS):
        objects = results.sample[part["objects"]]
        doubt[objects], likelier[objects] = part["doubt"], np.where(part["doubt"] > 0, part["rival"], -1)
    return doubt, likelier


def _votes(results: Results, descriptor: str) -> list[Arrays]:
    """Returns the votes on all objects, if they were asked for, and then those that the score comes from."""
    names = "owners", "predicted", "scores"
    outputs = [output for output in (ALL_VOTES, SCORES) if descriptor in results.finished(output)]
    return [results.part(output, descriptor, "descriptor", *names) for output in outputs]


def _leader(results: Results) -> str:
    scores = {name: part["score"] for name, part in results.parts(SCORES, "score")}
    return max([name for name in contenders(results.manifest) if name in scores] or scores, key=scores.__getitem__)
