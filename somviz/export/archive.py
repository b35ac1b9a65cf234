"""A study as a zip of its folder, and back."""

import hashlib
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from somviz.export.files import zip_blocks
from somviz.fileutils import BLOCK_BYTES, draft_in, durable, rename
from somviz.model import InputError
from somviz.readers import limits
from somviz.study.edits import checked_name
from somviz.study.results import MAPS, Results
from somviz.study.storage.manifest import MANIFEST, Manifest, encode_manifest
from somviz.study.study import Study

MOST_MEMBERS = 1_000_000
_MANIFEST_BYTES = 200 * 10**6
_DIGEST = "[0-9a-f]{64}"
_KEY = "[a-z_]{1,40}-[0-9a-f]{24}"
_MEMBER = re.compile(rf"study\.json|study\.files/{_DIGEST}|study\.parts/{_KEY}/\w{{1,60}}\.[a-z]{{1,10}}", re.ASCII)
"""The only names that are unpacked. None of them can lead out of a study."""
_AGAIN = "Download it again from the study’s Export page."


def archive_blocks(results: Results) -> Iterator[bytes]:
    """The zip, a block at a time: the manifest, the user's files, and the parts that the study calls for."""
    study, manifest = results.study, results.draft
    paths = sorted(study.files / digest for digest in manifest.all_files | study.parts.linked_files(manifest.all_parts))
    for key in sorted(manifest.all_parts & study.parts.saved()):
        paths += sorted((study.parts.folder / key).glob("[!.]*"))
    members = [(path.relative_to(study.folder).as_posix(), path) for path in paths]
    return zip_blocks([(MANIFEST, encode_manifest(_as_uploaded(manifest))), *members])


def _as_uploaded(manifest: Manifest) -> Manifest:
    """Marks the files as uploads and drops their paths, so that the study names and opens none on another machine."""
    files = tuple(
        replace(file, uploaded=True, folder=file.folder and file.name, shared=file.shared and file.name)
        for file in manifest.files
    )
    run = manifest.run and replace(manifest.run, inputs=_as_uploaded(manifest.run.inputs))
    return replace(manifest, files=files, run=run, exported={})


def holds_study(path: Path) -> bool:
    """Whether the file is a zip of a study. Other data may have a study.json too, but not beside a study's files."""
    try:
        with zipfile.ZipFile(path) as archive:
            return len(_members(archive)) > 1 or archive.namelist() == [MANIFEST]
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def unpacked_size(path: Path) -> int:
    """The bytes that importing a zip which `holds_study` adds."""
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in _members(archive).values())


def import_study(path: Path, study: Study) -> None:
    """Fills an empty study from such a zip, or raises InputError and leaves it empty."""
    draft = draft_in(study.folder)
    unpacked = Study(draft / "The zip")  # messages name a study by its folder
    try:
        try:
            _unpack(path, unpacked)
            arrived = _checked(unpacked)
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"The zip is damaged ({error}). {_AGAIN}") from None

        def fill(manifest: Manifest) -> Manifest:
            if manifest.files or manifest.collection:
                raise InputError("This zip holds a whole study. Drop it on the Studies page, which adds it as one.")
            for source, target in ((unpacked.files, study.files), (unpacked.parts.folder, study.parts.folder)):
                for entry in list(source.iterdir()):
                    rename(entry, target / entry.name)
            return replace(_as_uploaded(arrived), created=manifest.created)

        study.edit(fill)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By their names within the study, which lies in a folder if it was unpacked and packed again."""
    manifests = [name for name in archive.namelist() if name.rpartition("/")[2] == MANIFEST]
    if not manifests:
        return {}
    top = min(manifests, key=len).removesuffix(MANIFEST)
    inside = {m.filename.removeprefix(top): m for m in archive.infolist() if m.filename.startswith(top)}
    return {name: member for name, member in inside.items() if _MEMBER.fullmatch(name)}


def _unpack(path: Path, study: Study) -> None:
    with zipfile.ZipFile(path) as archive:
        if not (members := _members(archive)):
            raise InputError(f"The zip holds no {MANIFEST}, so it is no study. {_AGAIN}")
        # zipfile holds each member to the size that it declares.
        size, packed = sum(member.file_size for member in members.values()), path.stat().st_size
        try:
            limits.check_unpacked_size(size, packed)
            limits.check_count(len(members), MOST_MEMBERS, "files", "")
            limits.check_count(members[MANIFEST].file_size, _MANIFEST_BYTES, f"bytes in {MANIFEST}", "")
        except InputError as error:
            cause = str(error).partition(". ")[0]
            raise InputError(f"The zip is too large. {cause}. Unpack it into a folder in the data folder.") from None
        study.files.mkdir(parents=True)
        study.parts.folder.mkdir()
        for name in sorted(members, key=lambda name: name != MANIFEST):
            (study.folder / name).parent.mkdir(exist_ok=True)
            with archive.open(members[name]) as source, durable(study.folder / name) as target:
                shutil.copyfileobj(source, target, BLOCK_BYTES)
            if name == MANIFEST:
                study.manifest()  # a newer format is refused before the rest is unpacked


def _checked(study: Study) -> Manifest:
    manifest = study.manifest()
    # Looked up among what was unpacked, never joined to a path.
    digests = {path.name for path in study.files.iterdir()}
    run = manifest.run
    needed = manifest.all_parts - {result.key for result in (run.results if run and not run.finished else ())}
    if not (manifest.all_files <= digests and needed <= study.parts.saved()):
        raise InputError(f"The zip is damaged: {MANIFEST} names files that are not in it. {_AGAIN}")
    for digest in digests:
        with (study.files / digest).open("rb") as file:
            _demand(hashlib.file_digest(file, "sha256").hexdigest() == digest, "a data file has changed")
    _check_arrays(Results(study))
    _check_arrays(Results(study, replace(manifest, run=None)))
    return replace(manifest, name=checked_name(manifest.name))


def _check_arrays(results: Results) -> None:
    """The compiled kernels take sizes and indices on trust."""
    manifest, parts, objects = results.manifest, results.study.parts, results.objects
    _demand(len(results.ids) == objects, "the ids do not fit")
    _demand(_indexes(results.sample, len(results.sample), objects), "the sample does not fit")
    for descriptor in (descriptor for descriptor in manifest.descriptors if descriptor.part):
        _demand(
            parts.load(descriptor.part)["values"].shape == (len(results.sample), descriptor.columns),
            "values do not fit",
        )
    for labelling in manifest.labellings:
        part = parts.load(labelling.part)
        starts, members = part["starts"], part["members"]
        fits = _indexes(members, len(members), objects) and _indexes(starts, labelling.classes + 1, len(members) + 1)
        fits = fits and len(part["classes"]) == labelling.classes and bool((np.diff(starts) >= 0).all())
        _demand(fits and (starts[0], starts[-1]) == (0, len(members)), "the classes do not fit")
    if manifest.pictures and manifest.pictures.thumbnails:
        part = parts.load(manifest.pictures.thumbnails)
        fits = set(part["batches"]) <= set(manifest.pictures.batches)  # or a name there could lead out of the study
        _demand(fits and _indexes(part["index"][:, 0], objects, len(part["batches"])), "the thumbnails do not fit")
    if groups := manifest.groups:
        _demand(parts.load(groups.part)["codes"].shape == (objects,), "the groups do not fit")
    for _, part in results.parts(MAPS):
        if "axes" in part or "own_columns" in part:
            shapes = {np.shape(part.get("axes", 0))[1:], np.shape(part.get("centre", 0)), part["kept"].shape}
            _demand(len(shapes) == 1, "a map’s components do not fit")
        for lattice in results.lattices:
            fits = part[f"codebook_{lattice}"].shape == (lattice.size, len(part.get("axes", part["kept"])))
            _demand(fits and _indexes(part[f"units_{lattice}"], objects, lattice.size), "a map does not fit")


def _indexes(values: NDArray, count: int, end: int) -> bool:
    return values.dtype.kind == "i" and values.shape == (count,) and bool(((values >= 0) & (values < end)).all())


def _demand(holds: bool, fault: str) -> None:
    if not holds:
        raise InputError(f"The zip is damaged: {fault}. {_AGAIN}")
