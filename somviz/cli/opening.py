"""Makes a study of the files that `somviz serve` is given."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from somviz.export.archive import holds_study, import_study
from somviz.model import InputError
from somviz.readers.sources import PICTURES, ColumnNames, Source
from somviz.study.directory import StudyDirectory
from somviz.study.intake import add_sources
from somviz.study.storage.manifest import Manifest


def study_of(directory: StudyDirectory, sources: Sequence[Source], names: ColumnNames) -> str:
    """Returns the id of a study of these files: a new one, unless an earlier command gave the very same."""
    first, more = sources[0], len(sources) - 1
    study_id = directory.create(Path(first.name).stem + (f" and {more} more" if more else ""))
    study = directory.open(study_id)
    try:
        if not more and first.name.lower().endswith(".zip") and holds_study(first.path):
            import_study(first.path, study)
            return study_id
        given = _as_given(add_sources(study, sources, names))
    except BaseException:
        directory.delete(study_id)
        raise
    for other in set(directory.ids()) - {study_id}:
        with suppress(InputError, OSError):  # one that cannot be opened
            if _as_given(directory.open(other).manifest()) == given:
                directory.delete(study_id)
                return other
    return study_id


def _as_given(manifest: Manifest) -> object:
    """Returns what the command line said, --describe included, without the other corrections of the Data page."""
    files = [(replace(file, corrections={}), file.corrections.get(PICTURES, {}).get("use")) for file in manifest.files]
    return files, manifest.column_names
