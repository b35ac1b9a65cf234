"""What sets some objects apart from others: columns, words and annotations."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from somviz.compute.explain.markers import Contrast, RankedColumns, share_z
from somviz.compute.sampling import seeded_rows
from somviz.descriptors.keywords import words_of
from somviz.model import InputError
from somviz.study.analyses.base import table
from somviz.study.objects.filters import Mask, Objects, marked
from somviz.study.objects.table import Column, object_columns
from somviz.study.query.search import objects_called
from somviz.study.query.selections import members_of
from somviz.study.results import Results
from somviz.study.storage.collection import load_labelling

MOST_COMPARED = 2_000
"""Objects on each side. The standard error of an AUC is then below 0.01."""
CLEAR = 3.5
"""Standard errors from which a word or an annotation is said to differ."""
PER_CLASS = 10
_TEXT_LENGTH, _NAMES_READ = 2_000, 200
_COLUMNS = ["descriptor", "column", "inside", "outside", "auc"]


class Sides(NamedTuple):
    """Two sets of objects to compare, with none in both."""

    inside: Objects
    outside: Objects

    @classmethod
    def of(cls, results: Results, inside: Mask, outside: Mask | None = None) -> Self:
        """Samples each side among the objects whose values the study holds. By default, the rest is outside."""
        sides = [
            results.sample[mask[results.sample]] for mask in (inside, ~inside if outside is None else outside & ~inside)
        ]
        return cls(*(side[seeded_rows(len(side), MOST_COMPARED, results.manifest.settings.seed)] for side in sides))

    @property
    def both(self) -> Objects:
        return np.append(self.inside, self.outside)


def markers(results: Results, of: Any, against: Any = None) -> pd.DataFrame:
    """Finds the columns that set some objects apart. Up to 2,000 objects on each side are compared.

    Parameters
    ----------
    of : str or list
        A class, or the ids of some objects.
    against : str or list, optional
        Another class or other ids. By default, all other objects.

    Returns
    -------
    DataFrame
        A row per `descriptor` and `column`, strongest first. `inside` and `outside` are the means in original units,
        and `auc` is the chance that an object inside has the higher value: near 1 or near 0 for a marker.
    """

    def mask(named: Any) -> Mask:
        is_class = pd.api.types.is_scalar(named)
        return marked(results, members_of(results, str(named)) if is_class else objects_called(results, named))

    sides = Sides.of(results, mask(of), None if against is None else mask(against))
    if not all(map(len, sides)):
        raise InputError("A comparison needs at least one object on each side.")
    return column_markers(results, sides)[_COLUMNS]


def column_markers(results: Results, sides: Sides) -> pd.DataFrame:
    """Returns every column of every descriptor, by how far its `auc` lies from a half. `place` is its index."""
    found = [
        _marker_rows(name, columns, ranked.contrast(np.arange(len(sides.inside))))
        for name, columns, ranked in _ranked(results, sides.both, _distinct(results))
    ]
    rows = pd.concat(found)
    return rows.iloc[_strongest_first(rows["auc"].to_numpy())].reset_index(drop=True)


def column_values(results: Results, descriptor: str, places: list[int], objects: Objects) -> NDArray[np.floating]:
    """Returns these objects' values in some columns of a descriptor, as they were read."""
    return np.asarray(results.values(descriptor)["values"][np.searchsorted(results.sample, objects)][:, places])


@table("markers", f"The {PER_CLASS} columns of each descriptor that set each class apart", stored=False)
def class_markers(results: Results) -> pd.DataFrame:
    """Returns each class's strongest columns in each descriptor, as `markers` gives them."""
    labelling = results.labelling
    classes = {name: labelling.members_of(index) for index, name in enumerate(labelling.classes)} if labelling else {}
    return markers_of_each(results, classes, _distinct(results) if classes and results.mapped else [])


def markers_of_each(results: Results, sets: Mapping[Any, Objects], descriptors: Sequence[str]) -> pd.DataFrame:
    """Returns the strongest columns of each descriptor for each set against the rest, from one ranking of a sample."""
    objects = results.sample[seeded_rows(len(results.sample), 2 * MOST_COMPARED, results.manifest.settings.seed)]
    rows, found = {of: np.flatnonzero(marked(results, members)[objects]) for of, members in sets.items()}, []
    for name, columns, ranked in _ranked(results, objects, descriptors):
        for of, inside in rows.items():
            contrast = ranked.contrast(inside)
            strongest = _strongest_first(contrast.auc)[:PER_CLASS]
            found += [(of, name, columns[at], *(part[at] for part in contrast[:3])) for at in strongest]
    numbers = dict.fromkeys(_COLUMNS[2:], float)  # even with no row
    return pd.DataFrame(found, columns=["class", *_COLUMNS]).astype(numbers).dropna(subset="auc", ignore_index=True)


def named_descriptors(results: Results) -> list[str]:
    """Lists the descriptors whose columns have names of their own, as genes do, and are no numbered series."""

    def is_named(name: str) -> bool:
        columns = results.values(name)["columns"][:_NAMES_READ]
        return len(columns) == 1 or len({re.sub(r"\d+", "", column) for column in columns}) > 1

    return [name for name in _distinct(results) if not results.manifest.studied[name].of_pictures and is_named(name)]


def typical_words(results: Results, sides: Sides) -> pd.DataFrame:
    """Returns the words that are clearly commoner inside, with the share of each side's objects that have them."""
    texts = [one.values for one in object_columns(results).values() if (one.kind, one.role) == ("text", "annotation")]

    def counts(objects: Objects) -> pd.Series:
        cells = zip(*(values.iloc[objects].fillna("").str[:_TEXT_LENGTH] for values in texts), strict=True)
        return pd.Series(Counter(word for row in cells for word in words_of(" ".join(row))), dtype=float)

    inside = counts(sides.inside).sort_index()
    shares = _shares(inside, counts(sides.outside).reindex(inside.index, fill_value=0), sides)
    return (
        shares[shares["z"] >= CLEAR].sort_values("z", ascending=False, kind="stable").rename(columns={"value": "word"})
    )


def differing_annotations(results: Results, sides: Sides) -> pd.DataFrame:
    """Returns the medians of the numbers that clearly differ, and the shares of the clearly commoner values."""
    found = [pd.DataFrame(columns=["annotation", "value", "inside", "outside", "z"])]
    for column in object_columns(results).values():
        if column.role in ("class", "annotation") and column.kind == "category":
            inside, outside = (value_counts(results, column, side) for side in sides)
            shares = _shares(inside, outside, sides)
            found.append(shares[shares["z"] >= CLEAR].assign(annotation=column.name))
        elif column.role == "annotation" and column.kind == "number":
            ranked = RankedColumns(column.values.to_numpy()[sides.both, None])
            if abs(z := ranked.contrast(np.arange(len(sides.inside))).z[0]) >= CLEAR:
                medians = (column.values.iloc[side].median() for side in sides)
                found.append(pd.DataFrame([(column.name, None, *medians, abs(z))], columns=found[0].columns))
    return pd.concat(found).sort_values("z", ascending=False, kind="stable", ignore_index=True)


def memberships(results: Results, column: Column, objects: Objects) -> tuple[csr_array, pd.Index]:
    """Returns a 1 for each of these objects and each of its values in a category, and the values."""
    if column.labelling and column.labelling.overlapping:
        labelling = load_labelling(results.study.parts, column.labelling)
        rows = np.ones(len(labelling.members)), labelling.members, labelling.starts
        return csr_array(rows, (len(labelling.classes), results.objects)).T.tocsr()[objects], pd.Index(
            labelling.classes
        )
    values = column.values.cat
    codes = values.codes.to_numpy()[objects]
    known = np.flatnonzero(codes >= 0)
    return csr_array(
        (np.ones(len(known)), (known, codes[known])), (len(objects), len(values.categories))
    ), values.categories


def value_counts(results: Results, column: Column, objects: Objects) -> pd.Series:
    """Counts these objects by their values in a category."""
    members, names = memberships(results, column, objects)
    return pd.Series(members.sum(axis=0), names)


def _shares(inside: pd.Series, outside: pd.Series, sides: Sides) -> pd.DataFrame:
    hits, other_hits, sizes = inside.to_numpy(), outside.to_numpy(), (len(sides.inside), len(sides.outside))
    z = np.where(hits > 1, share_z(hits, sizes[0], other_hits, sizes[1]), 0)
    return pd.DataFrame({"value": inside.index, "inside": hits / sizes[0], "outside": other_hits / sizes[1], "z": z})


def _distinct(results: Results) -> list[str]:
    """Lists the descriptors, but for those that are another's values under a further scaling."""
    read_as = {stored.name for stored in results.manifest.studied.values()}
    return [name for name, stored in results.manifest.studied.items() if stored.twin_of not in read_as]


def _ranked(
    results: Results, objects: Objects, descriptors: Sequence[str]
) -> Iterator[tuple[str, NDArray[np.object_], RankedColumns]]:
    for name in descriptors:
        rows = results.values(name)["values"][np.searchsorted(results.sample, objects)]
        yield name, results.values(name)["columns"], RankedColumns(rows)


def _marker_rows(descriptor: str, columns: NDArray[np.object_], contrast: Contrast) -> pd.DataFrame:
    return pd.DataFrame(
        {"descriptor": descriptor, "column": columns, **contrast._asdict(), "place": range(len(columns))}
    )


def _strongest_first(auc: NDArray[np.floating]) -> Objects:
    # Among columns that part the sides fully, a higher value inside says more than a lower one.
    return np.lexsort((-auc, -np.abs(auc - 0.5).round(12)))
