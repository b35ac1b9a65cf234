"""Tells which tables and columns of new objects are which of a study's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.matrices import Matrix
from somviz.descriptors.keywords import latent_semantics
from somviz.model import Collection, Descriptor, InputError
from somviz.study.results import Results
from somviz.text import counted, listed, quoted

_UNNAMED = re.compile(r"column \d+")


@dataclass(frozen=True)
class NewObjects:
    ids: NDArray[np.object_]
    values: dict[str, Matrix]
    """By the name that the study read the descriptor under, with its columns in the study's order."""
    notes: list[str]


@dataclass(frozen=True)
class Known:
    name: str
    title: str
    columns: tuple[str, ...]
    texts: NDArray[np.object_] | None
    leaked: tuple[str, ...] = ()
    """Columns that gave the target away. They were not trained on, so new objects may lack them."""


def known_descriptors(results: Results) -> list[Known]:
    manifest = results.manifest
    return [
        Known(stored.name, manifest.title(stored), tuple(part["columns"]), part.get("texts"), leaked)
        for stored in manifest.descriptors
        if stored.part and not stored.twin_of
        for part in [results.study.parts.load(stored.part, "columns", "texts")]
        for leaked in [tuple(manifest.leaks[stored.read_as].columns) if stored.read_as in manifest.leaks else ()]
    ]


def topics_of(texts: NDArray[np.object_], own: NDArray[np.object_]) -> NDArray[np.floating]:
    """Texts are projected on the study's topics. Topics of their own would mean something else."""
    return latent_semantics(own.tolist(), of=["" if pd.isna(text) else str(text) for text in texts])


def matched(collection: Collection, known: list[Known]) -> NewObjects:
    values: dict[str, Matrix] = {}
    given_as: dict[str, str] = {}
    notes = list(collection.notes)
    widths = {len(one.columns) for one in known}
    texts = {one.name: one.texts for one in known if one.texts is not None}
    for new in collection.descriptors:
        if new.texts is not None:
            values |= {new.name: topics_of(new.texts, texts[new.name])} if new.name in texts else {}
            continue
        if len(new.columns) == 1 and 1 not in widths and len(new.values) in widths:
            raise InputError(f"{quoted(new.name)} is one column. If it holds one object, save it as a row.")
        targets = _targets(new, known)
        for target in targets:
            if target.name in values:
                raise InputError(
                    f"Both {quoted(given_as[target.name])} and {quoted(new.name)} fit the descriptor "
                    f"{quoted(target.title)}. Stack them into one table, or place them one at a time."
                )
            values[target.name], given_as[target.name] = _aligned(new, target), new.name
            if new.name not in (target.name, target.title):
                notes.append(f"Took {quoted(new.name)} for the descriptor {quoted(target.title)}.")
        if all(_has_header_of(new, target) for target in targets):
            notes += _spare_columns(new, targets)
    return NewObjects(collection.ids, values, notes)


def _targets(new: Descriptor, known: list[Known]) -> list[Known]:
    """By name, else by header, else by the number of columns. One wide table may hold several descriptors."""
    if named := _namesakes(new.name, known):
        return named
    headed = [one for one in known if _has_header_of(new, one)]
    columns = list(chain.from_iterable(one.columns for one in headed))
    if headed and len(set(columns)) == len(columns):
        return headed
    as_wide = [one for one in headed or known if len(one.columns) == len(new.columns)]
    fitting = as_wide if headed else [one for one in as_wide if _goes_by_position(new, one)]
    if len(fitting) == 1:
        return fitting
    if fitting or headed:
        raise InputError(
            f"{quoted(new.name)} could be any of {titles(fitting or headed)}. Name the file after its descriptor."
        )
    names = set(filter(is_name, new.columns))
    shared, nearest = max((len(names & set(one.columns)), place) for place, one in enumerate(known))
    if shared or len(known) == 1 or len(as_wide) == 1:
        return [known[nearest]] if shared else as_wide or known  # for `_aligned` to say what does not fit
    widths = ", ".join(f"{quoted(one.title)} {len(one.columns):,}" for one in known[:12])
    raise InputError(
        f"{quoted(new.name)}, with {counted(len(new.columns), 'column')}, fits no descriptor by name, header or "
        f"number of columns. The study’s have: {widths}. Name the file after its descriptor."
    )


def _namesakes(name: str, known: list[Known]) -> list[Known]:
    """The descriptor of that name, or the only one that a name such as `colour-new` mentions."""
    if same := [one for one in known if one.title == name] or [one for one in known if one.name == name]:
        return same
    words = _words(name)
    mentions = {found: one for one in known for found in map(_words, (one.name, one.title)) if found in words}
    longest = [one for found, one in mentions.items() if not any(found in other for other in mentions.keys() - {found})]
    return longest if len(longest) == 1 else []


def _words(name: str) -> str:
    return " ".join(["", *(re.findall(r"[^\W_]+", name.casefold()) or [name]), ""])


def _aligned(new: Descriptor, target: Known) -> Matrix:
    if new.columns == target.columns:
        return new.values
    if _has_header_of(new, target):
        positions = {column: position for position, column in enumerate(new.columns)}
        return new.values[:, [positions[column] for column in target.columns]]
    if not _goes_by_position(new, target):
        present = set(new.columns)
        absent = [column for column in target.columns if column not in present]
        raise InputError(
            f"{quoted(new.name)} lacks {counted(len(absent), 'column')} of the descriptor {quoted(target.title)}: "
            f"{listed(absent)}. Give it the header that the study’s file has."
        )
    if len(new.columns) != len(target.columns):
        raise InputError(
            f"{quoted(new.name)} has {counted(len(new.columns), 'feature column')}, but the descriptor "
            f"{quoted(target.title)} has {len(target.columns):,}. Give the same columns, in the same order."
        )
    return new.values


def _spare_columns(new: Descriptor, targets: list[Known]) -> list[str]:
    used = {column for target in targets for column in target.columns}
    spare = [column for column in new.columns if column not in used]
    series = {re.sub(r"\d+", "#", column) for column in used}
    if more := [column for column in spare if re.sub(r"\d+", "#", column) in series]:
        raise InputError(
            f"{quoted(new.name)} has more numbered columns than {titles(targets)}, so it seems to be another "
            f"descriptor. If it is not, remove {listed(more)}."
        )
    return [f"{new.name}: Ignored {listed(spare)}, which the study’s maps do not have."] if spare else []


def _has_header_of(new: Descriptor, known: Known) -> bool:
    is_numbering = new.columns == _numbering(new.columns) and known.columns == _numbering(known.columns)
    return any(map(is_name, known.columns)) and not is_numbering and set(known.columns) <= set(new.columns)


def _goes_by_position(new: Descriptor, known: Known) -> bool:
    return any(c == _numbering(c) or not any(map(is_name, c)) for c in (new.columns, known.columns))


def _numbering(columns: tuple[str, ...]) -> tuple[str, ...]:
    """The header that pandas gives an array."""
    return tuple(map(str, range(len(columns))))


def is_name(column: str) -> bool:
    return not _UNNAMED.fullmatch(column)


def titles(known: Sequence[Known]) -> str:
    return listed([one.title for one in known], 12)
