"""Reads a study of any released format as one of today's. Nothing on disk changes until the study is edited."""

from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from somviz.fileutils import read_latest
from somviz.model import InputError
from somviz.study.storage.arrays import ArrayStore, key_of
from somviz.study.storage.manifest import FORMAT, MANIFEST, Manifest, format_of
from somviz.study.storage.migrations import format1, format1_tables


def read_manifest(folder: Path, parts: ArrayStore) -> Manifest:
    """Returns the manifest in a folder, migrated if an earlier release wrote it."""
    try:
        text = read_latest(folder / MANIFEST)
        if (version := format_of(text)) > FORMAT:
            raise InputError(f"{folder.name}: this study has format {version}. Upgrade somviz to open it.")
        return format1.migrate(text, parts) if version == 1 else msgspec.json.decode(text, type=Manifest)
    except FileNotFoundError:
        raise InputError(f"{folder.name}: there is no study in this folder.") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{folder.name}: {MANIFEST} is damaged ({error}). Restore it from a backup.") from None


def with_tables_stored(manifest: Manifest, parts: ArrayStore) -> Manifest:
    """Completes a migration: saves the tables that format 1 worked out on opening, and its selections by row."""
    run = manifest.run
    if not run or run.tables or run.release != format1.RELEASE:
        return manifest
    parts.save(key := key_of("tables", run), format1_tables.tables_of(run, parts))
    assert run.inputs.collection
    ids, selections = pd.Index(parts.load(run.inputs.collection.ids_part)["ids"]), dict(manifest.selections)
    for name, part in manifest.selections.items():
        if "numbers" not in (saved := parts.load(part)):
            selections[name] = parts.add("picked", {"numbers": np.flatnonzero(ids.isin(saved["ids"]))})
    return replace(manifest, run=replace(run, tables=key), selections=selections)
