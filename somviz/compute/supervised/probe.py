"""A linear model, scored on folds that keep groups whole.

Classes get linear discriminant analysis with equal priors. A quantity gets ridge regression, and so does each of
overlapping classes. All solve one matrix of products per fold, for each of a few shrinkages, and a fold is
scored under the shrinkage that did best on the others.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, qr
from scipy.sparse import csr_array
from scipy.special import log_softmax, softmax

from somviz.compute.folds import deal_folds
from somviz.compute.knn.distances import space_of
from somviz.compute.knn.points import Floats, Ints
from somviz.compute.knn.scores import Score, merit_weights, merits, no_score, pool
from somviz.compute.knn.tally import Outcome
from somviz.compute.knn.target import MOST_SCORED, Target, take_rows
from somviz.compute.matrices import Matrix, SparseMatrix, products
from somviz.compute.parallel import Progress, all_cores, chunks, quiet, stage
from somviz.compute.pca import STRIP

SHRINKAGES = (1.0, 0.1, 10.0, 1e-2, 1e-5)
"""What is added to each variance, as a share of their mean. The first wins a tie."""
WIDEST = 2_048  # columns; a wider table is probed on its leading components
COMPONENTS = 1_024
MOST_CLASSES = 16  # that keep a probability, for each object


@dataclass(frozen=True, eq=False)
class Probe:
    score: Score
    """Where classes overlap, it is R-precision: the share of a class's m members among its m highest objects."""
    classes: Ints
    """For each scored object, its likeliest classes, in falling order. No columns unless each has one class."""
    probabilities: Floats
    """Of those classes, by a model that did not see the object."""


class _Prediction(NamedTuple):
    """One fold's, under one shrinkage."""

    tested: Target
    outcome: Outcome
    classes: Ints
    logits: Floats


def linear_probe(X: Matrix, target: Target, progress: Progress = quiet) -> Probe:
    """Cross-validates a linear model among the target's scored objects. X has a row for each object."""
    target = target.sample(MOST_SCORED) if target.overlapping else target.among(target.objects)
    if not target.can_be_scored or not X.shape[1]:
        return Probe(no_score(target), np.empty((0, 0), np.int64), np.empty((0, 0)))
    own = target.renumbered()
    folds = deal_folds(own)
    held = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    with all_cores() as cores:
        features = _features(take_rows(X, target.voters), target.seed)
        scatters = cores.map(lambda rows: _scatter(features[rows]), held, stage(progress, 0, 0.3))
        total = sum(scatters)
        trials = cores.map(
            lambda fold: _fit(features, own, held[fold], total - scatters[fold]),
            [fold for fold, rows in enumerate(held) if own.marks(own.objects)[rows].any()],
            stage(progress, 0.3, 1),
        )
    weights = merit_weights(own)
    earned = np.array([[weights[one.tested.scored] @ merits(one.tested, one.outcome) for one in row] for row in trials])
    picks = np.argmax(np.round(earned.sum(axis=0) - earned, 9), axis=1)
    picked = [row[pick] for row, pick in zip(trials, picks, strict=True)]
    order = np.argsort(np.concatenate([one.tested.objects for one in picked]))
    return Probe(
        pool(target, [(target.voters[one.tested.objects], one.outcome) for one in picked]),
        np.concatenate([one.classes for one in picked])[order],
        np.concatenate([_calibrated(one) for one in picked])[order],
    )


def _features(X: Matrix, seed: int) -> NDArray[np.floating]:
    """Returns the rows near the origin. Of a wide table, their coordinates in the span of its leading components."""
    rows = space_of(X).rows
    if X.shape[1] <= min(len(X), WIDEST):
        return np.asarray(rows)

    def times_gram(columns: NDArray[np.float32]) -> NDArray[np.float32]:
        with all_cores() as cores:
            blocks = chunks(columns.shape[1], STRIP if isinstance(rows, SparseMatrix) else 128)
            return np.hstack(cores.map(lambda block: rows @ (columns[:, block].T @ rows).T, blocks))

    basis = np.eye(len(X), dtype=np.float32) if len(X) <= COMPONENTS else None
    if basis is None:
        start = np.random.default_rng(seed).standard_normal((len(X), COMPONENTS), np.float32)
        basis = qr(times_gram(start), mode="economic", check_finite=False)[0]
    # Nyström's factor of the Gram matrix, which is exact if the basis is whole.
    image = times_gram(basis)
    values, vectors = np.linalg.eigh((basis.T @ image).astype(np.float64))
    kept = values > 1e-6 * values[-1]
    return (
        image @ (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32) if kept.any() else np.asarray(rows[:, :1])
    )


def _scatter(rows: NDArray[np.floating]) -> NDArray:
    columns = rows.astype(np.float64).T
    return products(columns, columns)


def _fit(features: NDArray[np.floating], target: Target, held: Ints, scatter: Floats) -> list[_Prediction]:
    """Predicts the `held` rows under each shrinkage. `scatter` holds the products of the others."""
    training = ~target.marks(held)
    known = training[target.owners]
    members = csr_array(
        (np.ones(known.sum()), (target.classes[known], target.owners[known])), (target.class_count, len(features))
    )
    count, sizes = training.sum(), members.sum(axis=1)
    sums = sum(members[:, block] @ features[block] for block in chunks(len(features), 2_048))
    mean = features.sum(axis=0, dtype=np.float64, where=training[:, None]) / count
    sums, scatter = sums - np.outer(sizes, mean), scatter - count * np.outer(mean, mean)
    floor = 1e-9 * np.trace(scatter) + 1e-30  # keeps the matrix positive if each class lies on one point
    if target.quantity is not None:
        level = target.quantity[training].mean()
        sums = np.einsum("i,ij->j", np.where(training, target.quantity - level, 0), features)[None]
    elif not target.overlapping:
        sums /= np.maximum(sizes, 1)[:, None]
        scatter -= (sums.T * sizes) @ sums
    unseen, tested = features[held] - mean, replace(target, objects=np.intersect1d(held, target.objects))
    predictions = []
    for shrinkage in SHRINKAGES:
        shrunk = scatter + np.diag(np.full(len(scatter), shrinkage * abs(np.trace(scatter)) / len(scatter) + floor))
        directions = cho_solve(cho_factor(shrunk, overwrite_a=True, check_finite=False), sums.T, check_finite=False)
        outputs = unseen @ directions
        if target.quantity is not None:
            predictions.append(_without_classes(level + outputs[:, 0], tested))
        elif target.overlapping:
            predictions.append(_without_classes(_retrieved(outputs, tested, held), tested))
        else:
            logits = count * (outputs - np.einsum("ij,ji->i", sums, directions) / 2)
            predictions.append(_classify(np.where(sizes > 0, logits, -np.inf), tested, sizes))
    return predictions


def _without_classes(shares: Floats, tested: Target) -> _Prediction:
    none = np.empty((len(tested.objects), 0))
    return _Prediction(tested, Outcome.empty(len(shares), 0)._replace(share=shares), none.astype(np.int64), none)


def _retrieved(outputs: Floats, tested: Target, held: Ints) -> Floats:
    """Returns, for each scored membership, whether its object is among the m highest for a class of m. Ties share."""
    rows, classes = np.searchsorted(held, tested.owners[tested.scored]), tested.classes[tested.scored]
    sizes = np.bincount(classes, minlength=outputs.shape[1])
    lowest = np.sort(outputs, axis=0)[-np.maximum(sizes, 1), np.arange(len(sizes))]
    shares = (sizes - (outputs > lowest).sum(axis=0)) / (outputs == lowest).sum(axis=0)
    own = outputs[rows, classes]
    return np.where(own == lowest[classes], shares[classes], own > lowest[classes])


def _classify(logits: Floats, tested: Target, sizes: Floats) -> _Prediction:
    """Gives each row its likeliest class: with equal priors if the target is balanced, and else by the class sizes."""
    classes, plain = tested.classes[tested.scored], logits + np.log(np.maximum(sizes, 1))
    logits = np.where(tested.counted, logits, -np.inf) if tested.balanced else plain
    likeliest = np.argsort(-logits, axis=1, kind="stable")[:, :MOST_CLASSES]
    credit, plain_credit = (likeliest[:, 0] == classes) * 1.0, (plain.argmax(axis=1) == classes) * 1.0
    outcome = Outcome(credit, credit, plain_credit, likeliest[:, :1])
    return _Prediction(tested, outcome, likeliest, np.take_along_axis(logits, likeliest, 1))


def _calibrated(prediction: _Prediction) -> Floats:
    """Returns probabilities at the temperature that suits the fold best, since the model's own are too sure."""
    tested, _, classes, logits = prediction
    if not logits.shape[1]:
        return logits
    logits = np.maximum(logits, -1e100)
    right = classes == tested.classes[tested.scored][:, None]
    factors = np.geomspace(1e-4, 30, 25)
    # With a floor, or a few wrong labels would flatten all the rest.
    likelihoods = [np.maximum(log_softmax(factor * logits, axis=1)[right], -7).sum() for factor in factors]
    return softmax(factors[np.argmax(likelihoods)] * logits, axis=1)
