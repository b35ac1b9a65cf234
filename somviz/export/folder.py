"""Writes a study's tables and report into its folder, and replaces no file that somviz did not write."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from operator import call
from pathlib import Path

from somviz.compute.parallel import all_cores
from somviz.export.report import report_blocks
from somviz.export.tables import csv_blocks
from somviz.fileutils import draft_in, durable, rename
from somviz.model import InputError
from somviz.study.analyses.base import Table
from somviz.study.plan import TABLES
from somviz.study.results import Results
from somviz.study.storage.manifest import MANIFEST, Manifest
from somviz.study.storage.migrations import format1
from somviz.study.study import Study

REPORT = "report.html"
_WAY_OUT = "Move it, or choose another folder for the study."


def check_outputs(study: Study, inputs: Iterable[Path] = ()) -> None:
    """Raises InputError if the study, a table or the report would replace an input, or a file of the user's."""
    if study.folder.is_file():
        raise InputError(f"{study.folder} is a file, and a study needs a folder.")
    manifest = study.folder / MANIFEST
    is_study = manifest.exists() and study.parts.folder.exists()
    for path in () if is_study else (manifest, study.files, study.parts.folder):
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise InputError(f"{path} is no part of a whole study, and would be replaced. {_WAY_OUT}")
    exported = study.manifest().exported if is_study else {}
    for path in (study.folder / name for name in (*TABLES, REPORT)):
        if not path.exists():
            continue
        check_not_input(path, inputs)
        is_ours = path.is_file() and (
            format1.is_export(path) if exported is None else _digest(path) in exported.get(path.name, ())
        )
        if not is_ours:
            raise InputError(
                f"{path} would be replaced by a result of that name, and it is not as somviz wrote it. {_WAY_OUT}"
            )


def check_not_input(output: Path, inputs: Iterable[Path]) -> None:
    """Raises InputError if writing a file would replace one of the inputs, under whatever name."""
    if output.exists() and any(path.exists() and path.samefile(output) for path in inputs):
        raise InputError(f"{output} is one of the inputs, and the results would replace it. Write them elsewhere.")


def write_outputs(results: Results) -> None:
    """Writes every table and the report. Their digests are recorded first, so that a crash orphans none."""
    study = results.study
    builds: list[Callable[[], Iterable[bytes]]] = [
        lambda: list(report_blocks(results)),
        *(partial(_table_blocks, one, results) for one in TABLES.values()),
    ]
    with all_cores() as cores:
        contents = dict(zip((REPORT, *TABLES), cores.map(call, builds), strict=True))
    drafts = {name: draft_in(study.folder) for name in contents}
    try:
        for name, blocks in contents.items():
            with durable(drafts[name]) as file:
                file.writelines(blocks)
        check_outputs(study)
        versions = {name: (draft, study.folder / name) for name, draft in drafts.items()}
        digests = {name: tuple(_digest(path) for path in paths if path.exists()) for name, paths in versions.items()}

        def record(manifest: Manifest) -> Manifest:
            return replace(manifest, exported=digests)

        study.edit(record)
        for draft, path in versions.values():
            rename(draft, path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _table_blocks(table: Table, results: Results) -> Iterable[bytes]:
    return csv_blocks(table.read(results))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
