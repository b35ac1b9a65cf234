"""Puts the likeliest target first, and tells classes from a measured quantity."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from somviz.model import Descriptor, InputError, Labelling
from somviz.readers.columns.labels import Labels, check_classes
from somviz.readers.columns.parsed import ParsedTable
from somviz.readers.join.evidence import standardised
from somviz.readers.sources import ReadOptions
from somviz.readers.vocabulary import sounds_like
from somviz.text import counted, made_unique, quoted

KINDS = {"classes": "Classes", "quantity": "A measured quantity"}
FEW_VALUES = 10
BANDS = 5
_PAIRS = 1_000

Claim = tuple[ParsedTable | None, Labels]


def as_labellings(
    claims: Sequence[Claim], descriptors: Sequence[Descriptor], options: ReadOptions
) -> tuple[Labelling, ...]:
    """Returns the labellings, the likeliest target first. One with a single class comes last."""
    claims = [claim for claim in claims if claim[1].labelled.any()]
    claims.sort(key=lambda claim: (np.ptp(claim[1].codes[claim[1].labelled]) == 0, -claim[1].rank))
    names = made_unique(labels.name for _, labels in claims)
    if options.target and not names:
        raise InputError("There are no labels to read as the target. Give them, or name their column.")
    scored = options.labelling if options.labelling in names else next(iter(names), None)
    return tuple(
        _labelling(name, part, labels, descriptors, options.target if name == scored else None, name == scored)
        for name, (part, labels) in zip(names, claims, strict=True)
    )


def _labelling(
    name: str,
    part: ParsedTable | None,
    labels: Labels,
    descriptors: Sequence[Descriptor],
    wanted: str | None,
    scored: bool,
) -> Labelling:
    if labels.numbers is None or not (part and labels.column):
        if wanted == "quantity":
            raise InputError(f"{quoted(name)} is not a column of numbers, so it cannot be a quantity.")
        return labels.labelling(name)
    distinct = len(np.unique(labels.codes[labels.labelled]))
    key, guess = f"target:{labels.column.name}", wanted or _guess_kind(labels, descriptors)
    kind = part.log.ask(key, f"Read {quoted(name)} as", guess, KINDS)
    if scored and (kind == "quantity" or distinct > FEW_VALUES):
        said = f"{quoted(name)} is scored as " + (
            "a measured quantity, by R²." if kind == "quantity" else f"{counted(distinct, 'class')}."
        )
        doubtful = kind == "quantity" or len(labels.codes) < 10 * distinct
        other = ("classes", "Score as classes") if kind == "quantity" else ("quantity", "Score as a quantity")
        part.log.offer(said, other[1], key, other[0], f"--target {other[0]}", guessed=doubtful and not wanted)
    if kind == "quantity":
        return quantity_labelling(name, labels.numbers)
    check_classes(distinct, name)
    return labels.labelling(name)


def quantity_labelling(name: str, values: NDArray[np.float64]) -> Labelling:
    """Returns a measured target, with up to five quantile bands as its classes. Equal values share a band."""
    objects = np.flatnonzero(~np.isnan(values))
    known = values[objects]
    cuts = np.quantile(known, np.arange(1, BANDS) / BANDS, method="inverted_cdf")
    cuts = np.append(cuts, known[known < known.max()].max(initial=-np.inf)) if cuts[-1] == known.max() else cuts
    codes = np.unique(np.searchsorted(np.sort(cuts), known), return_inverse=True)[1]
    ends = [(known[codes == band].min(), known[codes == band].max()) for band in range(codes.max() + 1)]
    for digits in range(3, 18):  # as few as tell the bands apart
        names = [" to ".join(dict.fromkeys(_rounded(end, digits) for end in band)) for band in ends]
        if len({_rounded(low, digits) for low, _ in ends}) == len(ends):
            break
    return replace(Labelling.from_pairs(name, names, objects, codes), quantity=values)


def _rounded(value: float, digits: int) -> str:
    return f"{value:.0f}" if 100 <= abs(value) < 1e15 and digits == 3 else f"{value:.{digits + 2 * (digits > 3)}g}"


def _guess_kind(labels: Labels, descriptors: Sequence[Descriptor]) -> str:
    """Returns `classes` or `quantity`: by the number of values, by the header, by the descriptors, by the values."""
    assert labels.numbers is not None
    assert labels.column
    values, counts = np.unique(labels.numbers[labels.labelled], return_counts=True)
    header, whole = labels.column.header or "", bool((values == np.round(values)).all())
    recur = counts.mean() >= 2
    if len(values) <= FEW_VALUES and (whole or recur or len(values) == 1):
        return "classes"
    if labels.column.role == "label" and labels.column.block is None:  # the format says that they are categories
        return "classes"
    padded = any(re.match(r"0\d", "".join(classes)) for classes in labels.sets[:1_000])
    if padded or (sounds_like(header, "label", "id", "subject") and not sounds_like(header, "target")):
        return "classes" if whole or recur else "quantity"
    if not whole or sounds_like(labels.name, "quantity"):
        return "quantity"
    if kind := _kind_by_likeness(labels.numbers, descriptors):
        return kind
    filled = values[0] in (0, 1) and values[-1] - values[0] < 1.05 * len(values)
    designed = recur and (np.ptp(counts) == 0 or header.casefold() == "label")
    return "classes" if filled or designed else "quantity"


def _kind_by_likeness(numbers: NDArray[np.float64], descriptors: Sequence[Descriptor]) -> str | None:
    """Compares pairs of objects with equal values, with adjacent values and with any values.

    Codes make the equal pairs alone alike. A quantity makes the adjacent pairs nearly as alike as those.
    """
    rng = np.random.default_rng(0)
    order = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
    _, starts, levels, counts = np.unique(numbers[order], return_index=True, return_inverse=True, return_counts=True)
    places = rng.permutation(np.flatnonzero(counts[levels] > 1))[:_PAIRS]
    if len(places) < 30:
        return None
    own = levels[places]
    beside = own + rng.choice([-1, 1], len(own))
    beside = np.where((beside < 0) | (beside == len(counts)), 2 * own - beside, beside)
    partners = (
        starts[own] + (places - starts[own] + rng.integers(1, counts[own])) % counts[own],
        starts[beside] + rng.integers(counts[beside]),
        rng.integers(len(order), size=len(own)),
    )
    best, kind = 5.0, None  # in standard errors, below which a descriptor says nothing
    for descriptor in descriptors:
        first, *others = np.split(standardised(descriptor.values, order[np.concatenate([places, *partners])]), 4)
        distances = np.array([((first - other) ** 2).sum(axis=1) for other in others])
        distances = distances[:, distances[0] > 0]  # copies of one object say nothing of its value
        if distances.shape[1] < 30 or not (spread := np.std(distances[2] - distances[0])):
            continue
        equal, adjacent, any_pair = distances.mean(axis=1)
        if (strength := (any_pair - equal) * np.sqrt(distances.shape[1]) / spread) > best:
            step = (adjacent - equal) / (any_pair - equal)
            gradual = step < 0.3 and adjacent < 1.5 * equal
            best, kind = strength, "classes" if step > 0.5 else "quantity" if gradual else None
    return kind
