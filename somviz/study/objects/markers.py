"""What sets some objects apart from others: columns, words and annotations."""

from collections import Counter
from collections.abc import Iterator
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
_TEXT_LENGTH = 2_000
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
        if not all(map(len, sides)):
            raise InputError("A comparison needs at least one object on each side.")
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

    return column_markers(results, Sides.of(results, mask(of), None if against is None else mask(against)))[_COLUMNS]


def column_markers(results: Results, sides: Sides) -> pd.DataFrame:
    """Returns every column of every descriptor, by how far its `auc` lies from a half. `place` is its index."""
    found = [
        _marker_rows(name, columns, ranked.contrast(np.arange(len(sides.inside))))
        for name, columns, ranked in _ranked(results, sides.both)
    ]
    return _strongest_first(pd.concat(found))


def column_values(results: Results, descriptor: str, places: list[int], objects: Objects) -> NDArray[np.floating]:
    """Returns these objects' values in some columns of a descriptor, as they were read."""
    values = results.values(descriptor)["values"][np.searchsorted(results.sample, objects)][:, places]
    return np.asarray(values)


@table("markers", f"The {PER_CLASS} columns of each descriptor that set each class apart", stored=False)
def class_markers(results: Results) -> pd.DataFrame:
    """Returns each class's strongest columns in each descriptor, as `markers` gives them."""
    labelling, found = results.labelling, []
    objects = results.sample[seeded_rows(len(results.sample), 2 * MOST_COMPARED, results.manifest.settings.seed)]
    for name, columns, ranked in _ranked(results, objects) if labelling and results.mapped else ():
        assert labelling
        for index, of in enumerate(labelling.classes):
            contrast = ranked.contrast(np.flatnonzero(marked(results, labelling.members_of(index))[objects]))
            strongest = np.argsort(-np.abs(contrast.auc - 0.5), kind="stable")[:PER_CLASS]
            found += [(of, name, columns[at], *(part[at] for part in contrast[:3])) for at in strongest]
    return pd.DataFrame(found, columns=["class", *_COLUMNS]).dropna(subset="auc", ignore_index=True)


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
            shares = _shares(*(value_counts(results, column, side) for side in sides), sides)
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


def _ranked(results: Results, objects: Objects) -> Iterator[tuple[str, NDArray[np.object_], RankedColumns]]:
    """Yields each descriptor's name, its columns' names and these objects' ranks. A twin has no values of its own."""
    rows, studied = np.searchsorted(results.sample, objects), results.manifest.studied
    read_as = {stored.name for stored in studied.values()}
    for name in (name for name, stored in studied.items() if stored.twin_of not in read_as):
        part = results.values(name)
        yield name, part["columns"], RankedColumns(part["values"][rows])


def _marker_rows(descriptor: str, columns: NDArray[np.object_], contrast: Contrast) -> pd.DataFrame:
    return pd.DataFrame(
        {"descriptor": descriptor, "column": columns, **contrast._asdict(), "place": range(len(columns))}
    )


def _strongest_first(rows: pd.DataFrame) -> pd.DataFrame:
    # Among columns that part the sides fully, a higher value inside says more than a lower one.
    order = np.lexsort((-rows["auc"], -(rows["auc"] - 0.5).abs().round(12)))
    return rows.iloc[order].reset_index(drop=True)
