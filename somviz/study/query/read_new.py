"""Reads new objects the way that their study's data was read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from somviz.descriptors import embedding
from somviz.model import Collection, Descriptor, InputError
from somviz.readers.arrays import LONE_NAME, read_arrays
from somviz.readers.files import read_files
from somviz.readers.formats.anndata import is_anndata
from somviz.readers.formats.numpy import as_array
from somviz.readers.sources import PICTURES, ColumnNames, Override, Reading, Source, TableReport
from somviz.study.pictures.describe import described_at_once
from somviz.study.query.matching import Known, NewObjects, is_name, known_descriptors, matched, titles, topics_of
from somviz.study.query.roles import described_by, with_study_roles
from somviz.study.results import Results
from somviz.text import quoted


def from_arrays(results: Results, arrays: Mapping[str, Any]) -> NewObjects:
    known = known_descriptors(results)
    named = {one.name: one for one in known} | {one.title: one for one in known}
    if any(map(is_anndata, arrays.values())) or (LONE_NAME in arrays and LONE_NAME not in named):
        return matched(read_arrays(arrays), known)  # as files are, by names, headers or widths
    if unknown := [name for name in arrays if name not in named]:
        raise InputError(f"There is no descriptor {quoted(str(unknown[0]))}. The study has {titles(known)}.")
    tables = {name: _as_table(values, named[name]) for name, values in arrays.items()}
    collection = read_arrays(tables)
    whole = [
        _with_empty_columns(new, tables[new.name], named[new.name]) if new.name in tables else new
        for new in collection.descriptors
    ]
    return matched(with_study_roles(replace(collection, descriptors=tuple(whole)), known, described_by(results)), known)


def from_files(results: Results, sources: Sequence[Source], most_pictures: int | None) -> NewObjects:
    """The first way of reading them that fits the study. If none does, the fault of the first is raised."""
    known, faults = known_descriptors(results), []
    for corrected, stems in _ways(results, sources):
        try:
            collection = _with_pictures(results, _read(corrected, known), corrected, most_pictures)
            renamed = [replace(one, name=one.name.replace(*stems, 1)) for one in collection.descriptors]
            collection = with_study_roles(replace(collection, descriptors=tuple(renamed)), known, described_by(results))
            return matched(collection, known)
        except InputError as fault:
            faults.append(fault)
    raise faults[0]


def _with_pictures(results: Results, collection: Collection, sources: list[Source], most: int | None) -> Collection:
    if not (collection.pictures and collection.pictures.described):
        return collection
    if not results.manifest.describes_pictures:
        raise InputError("This study has no descriptors of pictures. Give tables with the columns that it has.")
    if most and len(collection.ids) > most:
        raise InputError(f"The page places up to {most:,} pictures at once. For more, use the command somviz place.")
    mapped = [results.manifest.studied[title] for title in results.mapped]
    embedded = any(one.is_embedding for one in mapped)
    return described_at_once(collection, sources, embedded=embedded and embedding.available())


def _as_table(values: Any, target: Known) -> Any:
    """Texts as topics, and the values of one object as a row."""
    if hasattr(values, "detach"):
        values = as_array(values)
    elif hasattr(values, "schema") and hasattr(values, "__arrow_c_stream__") and not isinstance(values, pd.DataFrame):
        values = pa.table(values).to_pandas()
    is_pandas, width = isinstance(values, pd.Series | pd.DataFrame), len(target.columns)
    if hasattr(values, "toarray"):
        return values
    shape = values.shape if hasattr(values, "shape") else np.asarray(values, object).shape
    if target.texts is not None and shape[1:] in ((), (1,)):
        cells = np.asarray(values, object).ravel()
        if all(isinstance(cell, str) or pd.isna(cell) for cell in cells):
            topics = topics_of(cells, target.texts)
            return pd.DataFrame(topics, values.index) if is_pandas else topics
    if isinstance(values, pd.Series) and width > 1:
        return values.to_frame().T.infer_objects()
    return np.reshape(values, (1, -1)) if shape == (width,) and not is_pandas else values


def _with_empty_columns(new: Descriptor, given: Any, target: Known) -> Descriptor:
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
    identifier = next((name for name in chosen if isinstance(name, str) and name != "(none)" and is_name(name)), None)
    plain: dict[str, dict[str, Override]] = {"": {"id": identifier}} if identifier else {}
    if results.manifest.describes_pictures:
        plain[PICTURES] = {"use": "descriptor"}
    if names.group:  # or a column of numbered groups would be a feature
        plain[""] = plain.get("", {}) | {"group": names.group}
    yield [replace(source, corrections=own.get(source.name) or plain) for source in sources], ("", "")
    if any(own.get(source.name) for source in sources):
        yield [replace(source, corrections=plain) for source in sources], ("", "")
    described = [file for file in files if not (file.labels_only or file.annotations_only)]
    if len(described) == len(sources) == 1:
        (file,), (source,) = described, sources
        roles = {"id": names.id, "group": names.group, "labels": names.label}
        columns = {role: f"column {name}" if name.isdecimal() else name for role, name in roles.items() if name}
        named: dict[str, Override] = {role: [name] if role == "labels" else name for role, name in columns.items()}
        corrections = file.corrections | {"": named | file.corrections.get("", {})}
        yield [replace(source, corrections=corrections)], (PurePath(source.name).stem, PurePath(file.name).stem)


def _read(sources: list[Source], known: list[Known]) -> Collection:
    reading = read_files(sources, ColumnNames())
    mended = [_mended(source, index, reading, known) for index, source in enumerate(sources)]
    if mended != sources:
        reading = read_files(mended, ColumnNames())
    if not reading.collection:
        raise InputError(reading.problem)
    if reading.collection.sample is not None:
        raise InputError("These objects are too many to hold in memory at once. Place them a file at a time.")
    return reading.collection


def _mended(source: Source, index: int, reading: Reading, known: list[Known]) -> Source:
    corrections = dict(source.corrections)
    for table in (table for table in reading.tables if table.source == index):
        if answers := dict(_second_thoughts(table, known)):
            corrections[table.key] = answers | dict(corrections.get(table.key, {}))
    return replace(source, corrections=corrections)


def _second_thoughts(table: TableReport, known: list[Known]) -> Iterator[tuple[str, Override]]:
    """A few rows mislead the readers: a feature may be empty in all of them, and it or a caption look like an id."""
    features = {column for one in known for column in one.columns}
    worded = [one.name for one in known if one.texts is not None]
    header = {name for guess in table.guesses if guess.key == "id" for name in guess.options if is_name(name)}
    for guess in sorted(table.guesses, key=lambda guess: guess.key == "id"):  # a wrong id overturns other answers
        if guess.key == "orientation" and guess.answer == "columns" and len(table.preview) == 1:
            yield guess.key, "rows"
        elif guess.key == "use" and guess.answer in ("labels", "annotations") and header & features:
            yield guess.key, "descriptor"
        elif guess.key == "keywords":
            yield guess.key, worded if set(worded) & set(guess.options) else []
        elif guess.key == "id" and guess.answer in worded:
            yield from (("id", "(none)"), ("keywords", worded))
        elif guess.key == "id" and any(column.startswith(f"{guess.answer}=") for column in features):
            yield guess.key, "(none)"
        elif guess.key == "ignored" and features & set(guess.answer):
            yield guess.key, [name for name in guess.answer if name not in features]
        elif guess.key == "id" and isinstance(guess.answer, str) and guess.answer in features and is_name(guess.answer):
            yield from (("id", "(none)"), ("ignored", []))
