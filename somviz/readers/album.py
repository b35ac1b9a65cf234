"""All the pictures of a collection: their ids, the classes that their folders give, and which object each shows."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.model import Collection, InputError, PictureFile, Pictures
from somviz.readers import limits
from somviz.readers.alignment import Part
from somviz.readers.clues import counts_rows
from somviz.readers.form import PREVIEW_ROWS, Form
from somviz.readers.labels import Labels, natural_order
from somviz.readers.members import PICTURE_ENDING
from somviz.readers.sources import PICTURES, Answer, PreviewColumn, TableReport
from somviz.readers.table import Column, Table
from somviz.readers.wording import counted, listed, made_unique, quoted

USES = {"descriptor": "Descriptors and thumbnails", "thumbnails": "Thumbnails only", "none": "Left out"}
_ENDING = re.compile(f"{PICTURE_ENDING}$", re.IGNORECASE)
_SPLIT = re.compile(r"train(ing)?|test(ing)?|val(id(ation)?)?|dev", re.IGNORECASE)
_DEEPEST_MATCH = 4

Path = tuple[str, ...]


@dataclass(eq=False)
class Album:
    title: str
    files: list[PictureFile]
    paths: list[Path]
    """Without the folders that all have in common."""
    form: Form
    ids: pa.Array
    use: str = "descriptor"
    folders: list[Labels] = field(default_factory=list)

    @classmethod
    def of(cls, found: Mapping[PictureFile, str], title: str, corrections: Mapping[str, Answer]) -> "Album":
        """`found` holds each picture's path, starting with the name of the file that it came in."""
        limits.check_pictures(len(found))
        files = sorted(found, key=lambda file: natural_order(found[file]))
        paths = [_parts(found[file]) for file in files]
        shared = len(
            list(takewhile(lambda names: len(set(names)) == 1, zip(*(path[:-1] for path in paths), strict=False)))
        )
        paths = [path[shared:] for path in paths]
        ids = pa.array(made_unique("/".join(path) for path in paths), pa.string())
        return cls(title, files, paths, Form(corrections), ids, folders=_folder_labels(paths))

    def choose_use(self, *, beside_features: bool) -> None:
        self.use = self.form.ask("use", "Use as", "thumbnails" if beside_features else "descriptor", USES)
        if self.use == "none":
            self.form.notes.append("The pictures were left out.")

    def as_part(self, others: Sequence[Part]) -> Part:
        """To be joined like a table, once its ids are spelled as the tables spell them."""
        if bare := next((part for part in others if part.ids is None), None):
            raise InputError(
                f"{bare.title} has no ids, so its rows cannot be matched with the pictures. Give it a column of "
                f"file names, such as {quoted(self.ids[0].as_py())}."
            )
        if others:
            self.match(others[0].ids.to_pylist())  # type: ignore[union-attr]
        table = Table([Column("file", text=self.ids, role="id")], len(self.ids))
        return Part(self.title, table, self.form, ids=self.ids, pictured=True)

    def match(self, ids: Sequence[str]) -> None:
        """Takes the ids that name these pictures, in the fullest spelling that leaves no doubt and finds the most."""
        theirs, best = [_parts(text) for text in ids], [None] * len(self.paths)
        for key in _spellings(max(map(len, self.paths))):
            given, own = _unambiguous(theirs, key), _unambiguous(self.paths, key)
            found: list = [None] * len(self.paths)
            for name in own.keys() & given.keys():
                if not _contradict(self.paths[own[name]], theirs[given[name]]):
                    found[own[name]] = ids[given[name]]
            best = min(best, found, key=lambda matches: matches.count(None))
            if len(best) - best.count(None) == min(len(ids), len(best)):
                break
        unmatched = [own for own, given in zip(self.ids.to_pylist(), best, strict=True) if given is None]
        if len(unmatched) == 1 < len(ids) == len(best) and counts_rows(Column(None, text=pa.array(ids))):
            raise InputError(
                f"{self.title}: The ids count the rows from {ids[0]}, and only {quoted(unmatched[0])} is not among "
                "them, so a join may be off by one row. Give the table a column of file names."
            )
        spare = iter(made_unique(unmatched, reserved=ids))
        self.ids = pa.array([next(spare) if given is None else given for given in best], pa.string())

    def added_to(self, collection: Collection, *, has_ids: bool) -> Collection:
        if self.use == "thumbnails" and has_ids:
            self.match(collection.ids.tolist())
        rows = pc.index_in(pa.array(collection.ids, pa.string()), self.ids).fill_null(-1).to_numpy().astype(np.int64)
        shown = int((rows >= 0).sum()) if has_ids else 0
        if not shown:
            why = f"their ids look like {quoted(collection.ids[0])}" if has_ids else "no table has an id column"
            self.form.warn(
                f"The pictures were left out, because none is named after an object: {why}, and the pictures "
                f"have names like {quoted(self.ids[0].as_py())}."
            )
            return collection
        if self.use == "thumbnails":
            self.form.notes.append(
                f"Found a picture for {shown:,} of the {counted(len(rows), 'object')}. They are shown, and not "
                "described: the Data page or --describe changes that."
            )
        folders = [labels for labels in (_padded(one).at(rows) for one in self.folders) if len(labels.sizes()) > 1]
        known = [labelling.name for labelling in collection.labellings]
        names = made_unique((labels.name for labels in folders), reserved=known)
        if folders:
            self.form.notes.append(f"Read the names of the folders as labels, called {listed(names)}.")
        return replace(
            collection,
            labellings=(*collection.labellings, *map(Labels.labelling, folders, names)),
            pictures=Pictures(tuple(self.files), rows, described=self.use == "descriptor"),
        )

    def notes(self) -> list[str]:
        return [f"{self.title}: {note}" for note in self.form.notes]

    def report(self) -> TableReport:
        preview = [PreviewColumn("file", "id", self.ids[:PREVIEW_ROWS].to_pylist())]
        preview += [
            PreviewColumn(labels.name, "label", ["".join(labels.sets[code]) for code in labels.codes[:PREVIEW_ROWS]])
            for labels in self.folders
        ]
        summary = counted(len(self.files), "picture")
        summary += f" in {counted(len(self.folders[0].sizes()), 'folder')}" if self.folders else ""
        source, guesses = min(file.source for file in self.files), list(self.form.guesses.values())
        return TableReport(source, PICTURES, self.title, summary, preview, guesses, self.form.warnings)


def _parts(path: str) -> Path:
    return tuple(part for part in re.split(r"[/\\]", unicodedata.normalize("NFC", path)) if part not in ("", "."))


def _folder_labels(paths: list[Path]) -> list[Labels]:
    """A labelling for each level of folders. One that only parts training from test pictures comes last."""
    levels = []
    for level in range(max(map(len, paths)) - 1):
        encoded = pa.array([path[level] if level < len(path) - 1 else "" for path in paths]).dictionary_encode()
        names = encoded.dictionary.to_pylist()
        if 1 < len(set(names) - {""}) <= min(limits.CLASSES, len(paths) - 1):
            levels.append((encoded.indices.to_numpy(), names))
    levels.sort(key=lambda level: all(_SPLIT.fullmatch(name) for name in level[1] if name))
    return [
        Labels(title, codes, [(name,) if name else () for name in names])
        for title, (codes, names) in zip(made_unique(["folder"] * len(levels)), levels, strict=True)
    ]


def _padded(labels: Labels) -> Labels:
    """With a last row that has no class, for the objects that have no picture."""
    return replace(labels, codes=np.append(labels.codes, len(labels.sets)), sets=[*labels.sets, ()])


def _spellings(depth: int) -> Iterator[Callable[[Path], Path]]:
    for loose in (False, True):
        for length in range(min(depth, _DEEPEST_MATCH), 0, -1):
            yield partial(_spelled, length=length, loose=loose)


def _spelled(path: Path, length: int, loose: bool) -> Path:
    """The end of a path. Loosely, a name loses its ending, its capitals and its leading zeros."""
    if not (loose and path):
        return path[-length:]
    return (*path[-length:-1], re.sub(r"^0+(?=\d+$)", "", _ENDING.sub("", path[-1]).casefold()))


def _unambiguous(paths: Sequence[Path], key: Callable[[Path], Path]) -> dict[Path, int]:
    places: dict[Path, int] = {}
    for place, name in enumerate(map(key, paths)):
        places[name] = -1 if name in places else place
    return {name: place for name, place in places.items() if place >= 0}


def _contradict(a: Path, b: Path) -> bool:
    """As cat/1.png and dog/1.png do."""
    return len(a) > 1 and len(b) > 1 and a[-2].casefold() != b[-2].casefold()
