"""Makes files on this machine, or arrays, the data of a study."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Self

import msgspec

from somviz.compute.parallel import all_cores
from somviz.fileutils import file_blocks
from somviz.model import InputError, Scaling, ScalingSetting
from somviz.readers.sources import ColumnNames, Override, Reading, Source
from somviz.settings import Settings
from somviz.study.edits import rename_descriptor
from somviz.study.storage.manifest import MANIFEST, Manifest, unused_descriptors
from somviz.study.storage.records import StoredFile
from somviz.study.study import Received, Study


@dataclass(frozen=True)
class Edits:
    """What was changed on the Data page, in a form that fits a command line."""

    corrections: dict[str, dict[str, dict[str, Override]]] = field(default_factory=dict)
    """By file name."""
    renamed: dict[str, str] = field(default_factory=dict)
    removed: tuple[str, ...] = ()
    scales: dict[str, ScalingSetting] = field(default_factory=dict)
    twins: dict[str, tuple[Scaling, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        corrections = {file.name: file.corrections for file in manifest.files if file.corrections}
        settings = manifest.settings
        return cls(corrections, manifest.renamed, manifest.removed, dict(settings.scales), dict(settings.twins))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads JSON, or JSON in single quotes, since Windows PowerShell drops double ones from an argument."""
        try:
            return msgspec.json.decode(text.replace("'", '"') if text.startswith("{'") else text, type=cls)
        except msgspec.DecodeError as error:
            raise InputError(f"The edits cannot be read ({error}). Copy them again from the Export page.") from None

    @property
    def unused(self) -> list[str]:
        """The removed descriptors, but for those that are studied under another scaling."""
        return unused_descriptors(self.removed, self.twins)

    def write(self) -> str:
        return msgspec.json.encode({name: value for name, value in vars(self).items() if value}).decode()

    def correcting(self, sources: Sequence[Source]) -> list[Source]:
        return [
            replace(source, corrections={**source.corrections, **self.corrections.get(source.name, {})})
            for source in sources
        ]


@contextmanager
def opened_for_run(study: Study, fill: Callable[[], None]) -> Iterator[None]:
    """Takes the study's lock, and only then makes and fills it. A new study that cannot be filled is removed."""
    study.folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as lock:
        lock.enter_context(study.locked())
        is_new = not (study.folder / MANIFEST).exists()
        Study.create(study.folder, study.folder.name)
        try:
            fill()
        except BaseException:
            if is_new:
                lock.close()
                study.delete()
            raise
        yield


def refill(
    study: Study, sources: Sequence[Source], names: ColumnNames, reading: Reading, settings: Settings, edits: Edits
) -> None:
    """The files are copied in, so that the dashboard can read them again."""
    settings = replace(settings, scales={**edits.scales, **settings.scales}, twins={**edits.twins, **settings.twins})
    with ExitStack() as stack:
        copies = _received(study, sources, stack)

        def change(manifest: Manifest) -> Manifest:
            if any(file.uploaded for file in manifest.files):
                raise InputError(f"{study.folder.name}: this study holds uploaded files. Choose another folder.")
            for copy in copies:  # before the values are stored, which may be found in them
                copy.keep()
            files = tuple(map(_stored, copies, sources))
            manifest = replace(manifest, files=files, column_names=names, renamed={})
            manifest = replace(
                study.with_reading(manifest, reading), settings=settings, removed=edits.removed, absent_edits={}
            )
            manifest = replace(manifest, renamed=edits.renamed)  # all at once, since two names may have been swapped
            for descriptor, title in edits.renamed.items():
                manifest = rename_descriptor(manifest, descriptor, title)
            _check_names(manifest)
            if settings.embedding and not manifest.describes_pictures:
                raise InputError("An embedding needs pictures to describe. Give a folder or a zip of them.")
            if manifest.obstacle:
                raise InputError(manifest.obstacle)
            return manifest

        study.edit(change)


def add_sources(study: Study, sources: Sequence[Source], names: ColumnNames) -> Manifest:
    """Copies files into an empty study, and leaves them to be read, and corrected if need be, as uploads are."""
    with ExitStack() as stack:
        copies = _received(study, sources, stack)

        def change(manifest: Manifest) -> Manifest:
            for copy in copies:
                copy.keep()
            return replace(manifest, files=tuple(map(_stored, copies, sources)), column_names=names, unread=True)

        return study.edit(change)


def _received(study: Study, sources: Sequence[Source], stack: ExitStack) -> list[Received]:
    """Copies the files, several at a time, so that one is hashed while another waits for the disk."""
    with all_cores() as cores:
        return cores.map(lambda one: stack.enter_context(study.receiving(one.name, file_blocks(one.path))), sources)


def _stored(copy: Received, source: Source) -> StoredFile:
    return replace(
        copy.file,
        labels_only=source.labels_only,
        annotations_only=source.annotations_only,
        corrections={key: dict(answers) for key, answers in source.corrections.items()},
        folder=str(source.folder) if source.folder else None,
        shared=str(source.shared) if source.shared else None,
    )


def _check_names(manifest: Manifest) -> None:
    settings = manifest.settings
    descriptors = [descriptor.name for descriptor in manifest.descriptors]
    labellings = [labelling.name for labelling in manifest.labellings]
    for what, asked, known in (
        ("descriptor", [*settings.scales, *settings.twins, *manifest.renamed, *manifest.removed], descriptors),
        ("labelling", [settings.labelling] if settings.labelling else [], labellings),
    ):
        if unknown := [name for name in asked if name not in known]:
            raise InputError(f"There is no {what} “{unknown[0]}”. The data has: {', '.join(known) or 'none'}.")
