"""Reads new objects, and tells which of their tables and columns are which of a study's."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.descriptors import embedding
from somviz.descriptors.keywords import latent_semantics
from somviz.model import Collection, Descriptor, InputError
from somviz.readers.arrays import read_arrays
from somviz.readers.files import read_files
from somviz.readers.sources import PICTURES, Answer, ColumnNames, Reading, Source, TableReport
from somviz.readers.wording import counted, listed, quoted
from somviz.study.describing import described_at_once
from somviz.study.manifest import EMBEDDING
from somviz.study.results import Results

_UNNAMED = re.compile(r"column \d+")


@dataclass(frozen=True)
class Newcomers:
    ids: NDArray[np.object_]
    values: dict[str, NDArray[np.floating]]
    """By the name that the study read the descriptor under, with its columns in the study's order."""
    notes: list[str]


@dataclass(frozen=True)
class _Known:
    name: str
    title: str
    columns: tuple[str, ...]
    texts: NDArray[np.object_] | None


def from_arrays(results: Results, arrays: Mapping[str, Any]) -> Newcomers:
    known = _known(results)
    named = {one.name: one for one in known} | {one.title: one for one in known}
    if unknown := [name for name in arrays if name not in named]:
        raise InputError(f"There is no descriptor {quoted(str(unknown[0]))}. The study has {_titles(known)}.")
    tables = {name: _as_table(values, named[name]) for name, values in arrays.items()}
    collection = read_arrays(tables)
    whole = [
        _with_empty_columns(new, tables[new.name], named[new.name]) if new.name in tables else new
        for new in collection.descriptors
    ]
    return _matched(replace(collection, descriptors=tuple(whole)), known)


def from_files(results: Results, sources: Sequence[Source], most_pictures: int | None) -> Newcomers:
    """The first way of reading them that fits the study. If none does, the fault of the first is raised."""
    known, faults = _known(results), []
    for corrected, stems in _ways(results, sources):
        try:
            collection = _with_pictures(results, _read(corrected, known), corrected, most_pictures)
            renamed = [replace(one, name=one.name.replace(*stems, 1)) for one in collection.descriptors]
            return _matched(replace(collection, descriptors=tuple(renamed)), known)
        except InputError as fault:
            faults.append(fault)
    raise faults[0]


def _known(results: Results) -> list[_Known]:
    manifest = results.manifest
    return [
        _Known(stored.name, manifest.title(stored), tuple(part["columns"]), part.get("texts"))
        for stored in manifest.descriptors
        if stored.part and not stored.twin_of
        for part in [results.study.parts.load(stored.part, "columns", "texts")]
    ]


def _with_pictures(results: Results, collection: Collection, sources: list[Source], most: int | None) -> Collection:
    if not (collection.pictures and collection.pictures.described):
        return collection
    if not (results.manifest.pictures and results.manifest.pictures.described):
        raise InputError("This study has no descriptors of pictures. Give tables with the columns that it has.")
    if most and len(collection.ids) > most:
        raise InputError(f"The page places up to {most:,} pictures at once. For more, use the command somviz place.")
    mapped = [results.manifest.studied[title] for title in results.finished(results.plan.maps)]
    embedded = any(one.of_pictures and (one.twin_of or one.name) == EMBEDDING for one in mapped)
    return described_at_once(collection, sources, embedded=embedded and embedding.available())


def _topics(texts: NDArray[np.object_], own: NDArray[np.object_]) -> NDArray[np.floating]:
    """Texts are projected on the study's topics. Topics of their own would mean something else."""
    return latent_semantics(own.tolist(), of=["" if pd.isna(text) else str(text) for text in texts])


def _as_table(values: Any, target: _Known) -> Any:
    """Texts as topics, and the values of one object as a row."""
    is_pandas, width = isinstance(values, pd.Series | pd.DataFrame), len(target.columns)
    if hasattr(values, "toarray"):
        return values
    shape = values.shape if hasattr(values, "shape") else np.asarray(values, object).shape
    if target.texts is not None and shape[1:] in ((), (1,)):
        cells = np.asarray(values, object).ravel()
        if all(isinstance(cell, str) or pd.isna(cell) for cell in cells):
            topics = _topics(cells, target.texts)
            return pd.DataFrame(topics, values.index) if is_pandas else topics
    if isinstance(values, pd.Series) and width > 1:
        return values.to_frame().T.infer_objects()
    return np.reshape(values, (1, -1)) if shape == (width,) and not is_pandas else values


def _with_empty_columns(new: Descriptor, given: Any, target: _Known) -> Descriptor:
    """The readers drop a column with no value, which any gap in a single row is."""
    if hasattr(given, "toarray") or np.ndim(given) != 2:
        return new
    is_empty = pd.DataFrame(given).isna().all().to_numpy()
    names = pd.Index(getattr(given, "columns", [f"column {n + 1}" for n in range(len(is_empty))])).map(str)
    is_wanted = names.isin(target.columns)
    lost = is_empty & is_wanted if is_wanted.any() else is_empty
    if not lost.any():
        return new
    columns = list(dict.fromkeys([*names[lost | names.isin(new.columns)], *new.columns]))
    values = pd.DataFrame(new.values, columns=new.columns).reindex(columns=columns).to_numpy()
    return replace(new, values=values, columns=tuple(columns))


def _ways(results: Results, sources: Sequence[Source]) -> Iterator[tuple[list[Source], tuple[str, str]]]:
    """With the corrections of the study's files of the same names, with none, and as if each were another file."""
    files, names = results.manifest.files, results.manifest.column_names
    own = {file.name: file.corrections for file in files}
    chosen = [names.id, *(answers.get("id") for file in files for answers in file.corrections.values())]
    identifier = next((name for name in chosen if isinstance(name, str) and name != "(none)" and _is_name(name)), None)
    plain: dict[str, dict[str, Answer]] = {"": {"id": identifier}} if identifier else {}
    if results.manifest.pictures and results.manifest.pictures.described:
        plain[PICTURES] = {"use": "descriptor"}
    if names.group:  # or a column of numbered groups would be a feature
        plain[""] = plain.get("", {}) | {"group": names.group}
    yield [replace(source, corrections=own.get(source.name) or plain) for source in sources], ("", "")
    if any(own.get(source.name) for source in sources):
        yield [replace(source, corrections=plain) for source in sources], ("", "")
    described = [file for file in files if not file.labels_only]
    if len(described) == len(sources) == 1:
        (file,), (source,) = described, sources
        roles = {"id": names.id, "group": names.group, "labels": names.label}
        columns = {role: f"column {name}" if name.isdecimal() else name for role, name in roles.items() if name}
        named: dict[str, Answer] = {role: [name] if role == "labels" else name for role, name in columns.items()}
        corrections = file.corrections | {"": named | file.corrections.get("", {})}
        yield [replace(source, corrections=corrections)], (PurePath(source.name).stem, PurePath(file.name).stem)


def _read(sources: list[Source], known: list[_Known]) -> Collection:
    reading = read_files(sources, ColumnNames())
    mended = [_mended(source, index, reading, known) for index, source in enumerate(sources)]
    if mended != sources:
        reading = read_files(mended, ColumnNames())
    if not reading.collection:
        raise InputError(reading.problem)
    if reading.collection.sample is not None:
        raise InputError("These objects are too many to hold in memory at once. Place them a file at a time.")
    return reading.collection


def _mended(source: Source, index: int, reading: Reading, known: list[_Known]) -> Source:
    corrections = dict(source.corrections)
    for table in (table for table in reading.tables if table.source == index):
        if answers := dict(_second_thoughts(table, known)):
            corrections[table.key] = answers | dict(corrections.get(table.key, {}))
    return replace(source, corrections=corrections)


def _second_thoughts(table: TableReport, known: list[_Known]) -> Iterator[tuple[str, Answer]]:
    """A few rows mislead the readers: a feature may be empty in all of them, and it or a caption look like an id."""
    features = {column for one in known for column in one.columns}
    worded = [one.name for one in known if one.texts is not None]
    for guess in sorted(table.guesses, key=lambda guess: guess.key == "id"):  # a wrong id overturns other answers
        if guess.key == "orientation" and guess.answer == "columns" and len(table.preview) == 1:
            yield guess.key, "rows"
        elif guess.key == "keywords":
            yield guess.key, worded if set(worded) & set(guess.options) else []
        elif guess.key == "id" and guess.answer in worded:
            yield from (("id", "(none)"), ("keywords", worded))
        elif guess.key == "ignored" and features & set(guess.answer):
            yield guess.key, [name for name in guess.answer if name not in features]
        elif (
            guess.key == "id" and isinstance(guess.answer, str) and guess.answer in features and _is_name(guess.answer)
        ):
            yield from (("id", "(none)"), ("ignored", []))


def _matched(collection: Collection, known: list[_Known]) -> Newcomers:
    values: dict[str, NDArray[np.floating]] = {}
    given_as: dict[str, str] = {}
    notes = list(collection.notes)
    widths = {len(one.columns) for one in known}
    texts = {one.name: one.texts for one in known if one.texts is not None}
    for new in collection.descriptors:
        if new.texts is not None:
            values |= {new.name: _topics(new.texts, texts[new.name])} if new.name in texts else {}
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
    return Newcomers(collection.ids, values, notes)


def _targets(new: Descriptor, known: list[_Known]) -> list[_Known]:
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
            f"{quoted(new.name)} could be any of {_titles(fitting or headed)}. Name the file after its descriptor."
        )
    names = set(filter(_is_name, new.columns))
    shared, nearest = max((len(names & set(one.columns)), place) for place, one in enumerate(known))
    if shared or len(known) == 1 or len(as_wide) == 1:
        return [known[nearest]] if shared else as_wide or known  # for `_aligned` to say what does not fit
    widths = ", ".join(f"{quoted(one.title)} {len(one.columns):,}" for one in known[:12])
    raise InputError(
        f"{quoted(new.name)}, with {counted(len(new.columns), 'column')}, fits no descriptor by name, header or "
        f"number of columns. The study’s have: {widths}. Name the file after its descriptor."
    )


def _namesakes(name: str, known: list[_Known]) -> list[_Known]:
    """The descriptor of that name, or the only one that a name such as `colour-new` mentions."""
    if same := [one for one in known if one.title == name] or [one for one in known if one.name == name]:
        return same
    words = _words(name)
    mentions = {found: one for one in known for found in map(_words, (one.name, one.title)) if found in words}
    longest = [one for found, one in mentions.items() if not any(found in other for other in mentions.keys() - {found})]
    return longest if len(longest) == 1 else []


def _words(name: str) -> str:
    return " ".join(["", *(re.findall(r"[^\W_]+", name.casefold()) or [name]), ""])


def _aligned(new: Descriptor, target: _Known) -> NDArray[np.floating]:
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


def _spare_columns(new: Descriptor, targets: list[_Known]) -> list[str]:
    used = {column for target in targets for column in target.columns}
    spare = [column for column in new.columns if column not in used]
    series = {re.sub(r"\d+", "#", column) for column in used}
    if more := [column for column in spare if re.sub(r"\d+", "#", column) in series]:
        raise InputError(
            f"{quoted(new.name)} has more numbered columns than {_titles(targets)}, so it seems to be another "
            f"descriptor. If it is not, remove {listed(more)}."
        )
    return [f"{new.name}: Ignored {listed(spare)}, which the study’s maps do not have."] if spare else []


def _has_header_of(new: Descriptor, known: _Known) -> bool:
    is_numbering = new.columns == _numbering(new.columns) and known.columns == _numbering(known.columns)
    return any(map(_is_name, known.columns)) and not is_numbering and set(known.columns) <= set(new.columns)


def _goes_by_position(new: Descriptor, known: _Known) -> bool:
    return any(c == _numbering(c) or not any(map(_is_name, c)) for c in (new.columns, known.columns))


def _numbering(columns: tuple[str, ...]) -> tuple[str, ...]:
    """The header that pandas gives an array."""
    return tuple(map(str, range(len(columns))))


def _is_name(column: str) -> bool:
    return not _UNNAMED.fullmatch(column)


def _titles(known: Sequence[_Known]) -> str:
    return listed([one.title for one in known], 12)
