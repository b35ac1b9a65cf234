"""Which picture shows each object of the tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.model import InputError, Pictures
from somviz.readers.columns.contents import counts_rows, sample_cells, tidy_cells
from somviz.readers.columns.labels import Labels
from somviz.readers.columns.parsed import Alignment, ParsedTable
from somviz.readers.formats.members import is_picture
from somviz.readers.pictures.listing import PictureSet
from somviz.readers.pictures.names import bare_name, match, parts_of
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import sounds_like
from somviz.text import counted, listed, quoted


@dataclass(frozen=True)
class Attachment:
    listing: PictureSet
    places: NDArray[np.int64]
    """Of each object's picture, or −1."""
    left_out: Sequence[str] = ()
    by_row_number: bool = False

    @property
    def described(self) -> bool:
        return self.listing.use == "descriptor"

    def pictures(self, objects: NDArray[np.integer]) -> Pictures:
        return Pictures(tuple(self.listing.files), self.places[objects], self.described)

    def folders(self, known: Sequence[Labels], ids: NDArray[np.object_]) -> list[Labels]:
        """Returns the labellings by folder that say more than those `known` from the tables."""
        found = [labels for one in self.listing.folders if len((labels := one.at(self.places)).sizes()) > 1]
        found = [labels for labels in found if not any(self._repeats(labels, other, ids) for other in known)]
        if found:
            self.listing.log.notes.append("Read the names of the folders as labels.")
        return found

    def _repeats(self, folders: Labels, labels: Labels, ids: NDArray[np.object_]) -> bool:
        """Tells whether the folders repeat a table's classes, and checks the join by those that do."""
        classes = folders.sizes().keys() & labels.sizes().keys()
        if len(classes) < 2 or labels.overlapping:
            return False
        inside, given = (np.array(list(map("".join, one.sets)), object)[one.codes] for one in (folders, labels))
        differing = np.flatnonzero((inside != given) & (inside != "") & (given != ""))
        if len(differing):
            row = differing[0]
            clash = f"{quoted(ids[row])} is labelled {quoted(given[row])}, but its picture is in {quoted(inside[row])}"
            if self.by_row_number:
                raise InputError(f"{self.listing.title}: The rows do not line up: {clash}. {_give_names(self.listing)}")
            self.listing.log.warn(f"Labels and folders differ for {counted(len(differing), 'object')}: {clash}.")
        return bool(((inside == given) | (inside == "")).all())


def complete_paths(table: Table, pictures: PictureSet) -> None:
    """Puts the folders that other columns give before the file names that several pictures have."""
    columns = [] if table.matrix else [column for column in table.columns[:100] if not column.item_of]
    named = (c for c in columns if not c.numeric or (sounds_like(c.name, "picture") and c.whole))
    files = next((c for c in named if any(_namesakes(pictures, cell) for cell in sample_cells(c))), None)
    if files is None or pictures.share_naming(files) <= 0.5:
        return
    paths = cells = tidy_cells(files)
    others = [column for column in columns if column is not files and (not column.numeric or column.whole)]
    for level in range(2, max(map(len, pictures.paths)) + 1):
        folders = pa.array({path[-level] for path in pictures.paths if len(path) >= level}, pa.string())
        fitting = [c for c in others if 2 * pc.is_in(tidy_cells(c), folders).true_count > table.rows]
        longer = (pc.binary_join_element_wise(tidy_cells(column), paths, "/") for column in fitting)
        paths = max(longer, key=lambda names: _count_matches(pictures, names), default=paths)
    if paths is not cells and _count_matches(pictures, paths) > _count_matches(pictures, cells):
        table.columns[table.columns.index(files)] = Column(files.header, text=paths, role=files.role, name=files.name)


def _count_matches(pictures: PictureSet, names: pa.Array) -> int:
    return len(set(match(pictures.paths, names.to_pylist()).tolist()) - {-1})


def _namesakes(pictures: PictureSet, name: str) -> bool:
    """Tells whether the name has no folder, and several pictures have it."""
    path = parts_of(name)
    return len(path) == 1 and pictures.bare_names[bare_name(path)] > 1


def _ambiguity(pictures: PictureSet, name: str) -> str:
    bare = bare_name(parts_of(name))
    alike = [own for own, path in zip(pictures.ids, pictures.paths, strict=True) if bare_name(path) == bare]
    return f"{quoted(name)} could be any of {listed(alike, 3)}."


def pictures_alone(pictures: PictureSet) -> tuple[Alignment, Attachment]:
    """Returns an object per picture, for pictures that came with no table."""
    alignment = Alignment(pa.array(pictures.ids, pa.string()), {})
    return alignment, Attachment(pictures, np.arange(len(pictures.ids)))


def attach(pictures: PictureSet, parts: list[ParsedTable], alignment: Alignment) -> Attachment | None:
    """Finds each object's picture by a column that names it, or else by its id. Files have no order to go by."""
    part = next((part for part in parts if part.files), None) or alignment.named_by
    if part is None:
        _give_up(pictures, f"{parts[0].title} has no ids, so its rows cannot be matched with the pictures.")
        return None
    cells = alignment.cells(part, tidy_cells(part.files)) if part.files else alignment.ids
    names: list[str] = cells.to_pylist()
    places = match(pictures.paths, names)
    by_row_number = part.numbered and not part.files
    if doubt := _doubt_numbers(pictures, cells, places, by_row_number) or _too_few(pictures, names, places):
        _give_up(pictures, f"{part.title} does not fit the pictures. {doubt}")
        return None
    _remark(pictures, part, names, places)
    if by_row_number:
        pictures.log.warn(f"The row numbers of {part.title} were taken for the numbers in the pictures' names.")
    unsure = [name for name, place in zip(names, places, strict=True) if place < 0 and _namesakes(pictures, name)]
    if unsure:
        pictures.log.warn(
            f"{counted(len(unsure), 'name')} could mean several pictures, and so match none: "
            f"{_ambiguity(pictures, unsure[0])} Give the table a column of folders."
        )
    attachment = Attachment(pictures, places, by_row_number=by_row_number)
    if not attachment.described:
        pictures.log.notes.append(
            f"Found a picture for {np.count_nonzero(places >= 0):,} of the {counted(len(places), 'object')}. They "
            "are shown, and not described: the Data page or --describe changes that."
        )
        return attachment
    _check_once_each(part, names, places, alignment)
    unlisted = [pictures.ids[place] for place in np.setdiff1d(np.arange(len(pictures.ids)), places)]
    absent = alignment.ids.filter(places < 0).to_pylist()
    which = "no picture, or several" if unsure else "no picture"
    if unlisted:
        pictures.log.highlight(f"Left out {counted(len(unlisted), 'picture')} with no row: {listed(unlisted)}.")
    if absent:
        pictures.log.highlight(f"Left out {counted(len(absent), 'object')} with {which}: {listed(absent)}.")
    return replace(attachment, left_out=unlisted + absent)


def _give_up(pictures: PictureSet, cause: str) -> None:
    """Refuses the pictures, or only warns if they are thumbnails, without which the tables can be studied."""
    if pictures.use == "descriptor":
        raise InputError(f"{pictures.title}: {cause} {_give_names(pictures)}")
    pictures.log.warn(f"The pictures were left out. {cause} {_give_names(pictures)}")


def _give_names(pictures: PictureSet) -> str:
    return (
        f"Give the table a column of file names, such as {quoted(pictures.ids[0])}, or choose it as the Picture "
        "column on the Data page."
    )


def _doubt_numbers(pictures: PictureSet, cells: pa.Array, places: NDArray[np.int64], by_row_number: bool) -> str | None:
    """Returns why numbers that count the rows may not mean the numbered pictures that they match, if so."""
    column = Column(None, text=cells)
    numbers = [int(name) for name in pictures.bare_names if name.isdecimal() and len(name) < 19]
    if not numbers:
        return None
    if counts_rows(column, in_order=False):
        first, last = int(column.values.min()), int(column.values.max())
        if min(numbers) == 1 - first and (by_row_number or max(numbers) - last == min(numbers) - first):
            return f"Its rows count from {first} and the pictures from {min(numbers)}, so a join may be off by one."
    if by_row_number and np.count_nonzero(places >= 0) < min(len(places), len(pictures.ids)):
        return "It has only row numbers, and they are not the numbers in the pictures' names."
    return None


def _too_few(pictures: PictureSet, names: list[str], places: NDArray[np.int64]) -> str | None:
    found = len(np.unique(places[places >= 0]))
    if found and (pictures.use != "descriptor" or 2 * found >= len(pictures.ids)):
        return None
    cause = f"It names {found:,} of the {len(pictures.ids):,}."
    if places.min() >= 0:
        return f"{cause} List at least half of them, or remove the others."
    name = names[int(places.argmin())]
    if _namesakes(pictures, name):
        return f"{cause} {_ambiguity(pictures, name)}"
    return f"{cause} No picture is surely {quoted(name)}."


def _remark(pictures: PictureSet, part: ParsedTable, names: list[str], places: NDArray[np.int64]) -> None:
    pairs = [(name, place) for name, place in zip(names, places.tolist(), strict=True) if place >= 0]
    name, place = pairs[0]
    pictures.log.notes.append(f"Matched by name with {part.title}: {quoted(name)} is {quoted(pictures.ids[place])}.")
    odd = [
        (name, place) for name, place in pairs if is_picture(name) and parts_of(name)[-1] != pictures.paths[place][-1]
    ]
    if 0 < len(odd) < len(pairs):
        name, place = odd[0]
        pictures.log.warn(
            f"For {counted(len(odd), 'object')} the file's name is spelled differently: {quoted(name)} was taken "
            f"for {quoted(pictures.ids[place])}."
        )


def _check_once_each(part: ParsedTable, names: list[str], places: NDArray[np.int64], alignment: Alignment) -> None:
    """Refuses objects that share a picture, which would be each other's nearest neighbours."""
    place, count = Counter(places[places >= 0].tolist()).most_common(1)[0]
    if count > 1:
        first, second = np.flatnonzero(places == place)[:2]
        lines = [part.table.line(alignment.rows[part][row]) for row in (first, second)]
        raise InputError(
            f"{part.title}: Row {lines[1]:,}: the picture {quoted(names[first])} is repeated from row {lines[0]:,}. "
            "Give each picture one row, with several labels written as sky;sea."
        )
