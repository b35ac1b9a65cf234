"""All the pictures of a collection: their ids, what they are used for, and the report on them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from somviz.model import PictureFile
from somviz.readers import limits
from somviz.readers.columns.contents import sample_cells
from somviz.readers.columns.labels import Labels
from somviz.readers.pictures.folder_labels import folder_labels
from somviz.readers.pictures.names import Path, bare_name, parts_of, shared_depth
from somviz.readers.read_log import PREVIEW_ROWS, ReadLog
from somviz.readers.sources import PICTURES, Override, PreviewColumn, TableReport
from somviz.readers.table import Column
from somviz.text import counted, made_unique, natural_order

USES = {"descriptor": "Descriptors and thumbnails", "thumbnails": "Thumbnails only", "none": "Left out"}


@dataclass(eq=False)
class PictureSet:
    """The pictures that came with a collection, listed and not yet opened."""

    title: str
    files: list[PictureFile]
    paths: list[Path]
    """Each starts with the name of the zip or folder that the picture came in."""
    ids: list[str]
    """The paths, less the folders that all have in common."""
    folders: list[Labels]
    log: ReadLog
    use: str = "descriptor"

    @classmethod
    def of(cls, found: Mapping[PictureFile, str], title: str, corrections: Mapping[str, Override]) -> Self:
        limits.check_pictures(len(found))
        files = sorted(found, key=lambda file: natural_order(found[file]))
        paths = _unwrapped(files, [parts_of(found[file]) for file in files])
        shared = shared_depth(paths)
        inner = [path[shared:] for path in paths]
        return cls(title, files, paths, made_unique(map("/".join, inner)), folder_labels(inner), ReadLog(corrections))

    @cached_property
    def bare_names(self) -> Counter[str]:
        """The number of pictures that have each name, without folders or ending."""
        return Counter(map(bare_name, self.paths))

    def share_naming(self, column: Column) -> float:
        """Returns the share of the column's cells that may be names of these pictures."""
        sample = sample_cells(column)
        return sum(bare_name(parts_of(cell)) in self.bare_names for cell in sample) / max(len(sample), 1)

    def choose_use(self, *, beside_features: bool) -> None:
        self.use = self.log.ask("use", "Use as", "thumbnails" if beside_features else "descriptor", USES)
        if self.use == "none":
            self.log.notes.append("The pictures were left out.")

    def notes(self) -> dict[str, bool]:
        """Returns the notes on the pictures, and for each whether it could change the verdict."""
        return self.log.titled(self.title)

    def report(self) -> TableReport:
        shown = self.ids[:PREVIEW_ROWS]
        preview = [PreviewColumn("file", "id", shown)]
        preview += [
            PreviewColumn(labels.name, "label", ["".join(labels.sets[code]) for code in labels.codes[: len(shown)]])
            for labels in self.folders
        ]
        summary = counted(len(self.files), "picture")
        summary += f" in {counted(len(self.folders[0].sizes()), 'folder')}" if self.folders else ""
        source, guesses = min(file.source for file in self.files), list(self.log.guesses.values())
        return TableReport(source, PICTURES, self.title, summary, preview, guesses, self.log.warnings)


def _unwrapped(files: list[PictureFile], paths: list[Path]) -> list[Path]:
    """Drops the one folder `cats` that `cats.zip` often holds, which is no level of its own."""
    wrapped: dict[int, bool] = defaultdict(lambda: True)
    for file, path in zip(files, paths, strict=True):
        wrapped[file.source] &= len(path) > 2 and path[0] == path[1]
    return [path[1:] if wrapped[file.source] else path for file, path in zip(files, paths, strict=True)]
