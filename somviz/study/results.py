"""A study's saved results, and the data that they are about."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.knn.target import MOST_SCORED, USUAL_K, Measure
from somviz.compute.som.lattice import Lattice, Side
from somviz.compute.som.space import Space, as_shown
from somviz.compute.som.tree import default_sides
from somviz.model import EVERYTHING, InputError, Labelling
from somviz.readers.sources import Reading, TableReport
from somviz.study.storage.arrays import Arrays
from somviz.study.storage.collection import load_labelling
from somviz.study.storage.manifest import Manifest
from somviz.study.storage.migrations import format1, format1_tables
from somviz.text import capitalised, score_text

if TYPE_CHECKING:
    from somviz.study.study import Study

K = TypeVar("K")

_UNITS_PER_CLASS, _FEWEST_UNITS = 4, 25  # that the usual map has, if any map has them


@dataclass(frozen=True)
class Output(Generic[K]):
    """A kind of saved result. There is one for each descriptor, pair or point that it is about."""

    name: str
    about: Callable[[Any], K] = lambda stored: stored
    """Restores what a result is about from its stored form: a string, or a tuple of strings and numbers."""


FLATTERED = "A score on corrected labels is flattered, since the descriptors that it judges proposed the corrections."

MAPS = Output[str]("maps")
SCORES = Output[str]("scores")


def sides_of(manifest: Manifest) -> tuple[Side, ...]:
    """Returns the sides of the maps that a run of this manifest would train."""
    return manifest.settings.sides or (default_sides(manifest.collection.objects) if manifest.collection else ())


class Results:
    """A study's last run, with the data and settings that it was made from. Later edits are in `draft`.

    `manifest` stands in for the study's own: one with no run gives its data alone.
    """

    def __init__(self, study: "Study", manifest: Manifest | None = None) -> None:
        self.study, self.draft = study, manifest or study.manifest()
        self.manifest, self.run = self.draft.as_run, self.draft.run
        self.sides = self.run.sides if self.run else sides_of(self.manifest)
        self._saved = study.parts.saved()
        self._keys: dict[str, dict[Any, str]] = {}
        for output, about, key in self.run.results if self.run else ():
            self._keys.setdefault(output, {})[about] = key

    def keys(self, output: Output[K]) -> dict[K, str]:
        """Returns the keys of an output's results, finished or not, by what each is about."""
        return {output.about(about): key for about, key in self._keys.get(output.name, {}).items()}

    def planned(self, output: Output[K]) -> list[K]:
        return list(self.keys(output))

    def finished(self, output: Output[K]) -> list[K]:
        return [about for about, key in self.keys(output).items() if key in self._saved]

    def all_finished(self, output: Output[K]) -> bool:
        return self._saved.issuperset(self.keys(output).values())

    def parts(self, output: Output[K], *names: str) -> Iterator[tuple[K, Arrays]]:
        """Yields an output's finished results, or just these arrays of them."""
        keys = self.keys(output)
        return ((about, self.study.parts.load(keys[about], *names)) for about in self.finished(output))

    def part(self, output: Output[K], about: K, what: str, *names: str) -> Arrays:
        """Returns one finished result. `what` names its kind, for the message if there is none."""
        require(about, self.finished(output), what)
        return self.study.parts.load(self.keys(output)[about], *names)

    @property
    def descriptors(self) -> list[str]:
        return list(self.manifest.studied)

    @property
    def mapped(self) -> list[str]:
        """The descriptors whose maps are finished."""
        return self.finished(MAPS)

    @property
    def share_finished(self) -> float:
        if not self.run or self.run.finished:
            return float(bool(self.run))
        return sum(result.key in self._saved for result in self.run.results) / (len(self.run.results) + 1)

    def progress(self, outputs: Sequence[Output] | None = None) -> list[object]:
        """Returns a value that changes as these outputs, or all, finish: about once for each descriptor."""
        chosen = [Output(name) for name in self._keys] if outputs is None else outputs
        shares = [len(self.finished(one)) * len(self.descriptors) // max(1, len(self.keys(one))) for one in chosen]
        return [self.run and self.run.tables, *shares]

    @property
    def builds_tables(self) -> bool:
        """Whether tables are built from the results so far, as they are until a run has finished."""
        return not (self.run and (self.run.tables or self.run.release == format1.RELEASE))

    def stored_table(self, name: str) -> pd.DataFrame | None:
        found = self._tables.get(name)
        return None if found is None else found.copy(deep=False)

    @cached_property
    def _tables(self) -> Arrays:
        assert self.run
        if self.run.tables:
            return self.study.parts.load(self.run.tables)
        return format1_tables.tables_of(self.run, self.study.parts)

    @property
    def notes(self) -> list[str]:
        """The guesses, repairs and doubts that could change the verdict. `somviz inspect` lists the rest too."""
        manifest = self.manifest
        collection = manifest.collection
        notes = [note for note in collection.notes if note not in collection.details] if collection else []
        notes += manifest.pictures.faults if manifest.pictures else ()
        used = (one for one in manifest.descriptors if one.name not in manifest.removed)
        notes += [f"{manifest.title(d)}: {warning}" for d in used for warning in manifest.warnings(d)]
        notes += [FLATTERED] if manifest.labelling and manifest.labelling.corrects else []
        return [*notes, manifest.why_no_scores] if manifest.why_no_scores else notes

    @property
    def reading(self) -> Reading:
        """The reports on the files' tables, and the ids that were left out."""
        part = self.manifest.reading_part
        if not part or self.manifest.unread:
            return Reading([], None)
        report = msgspec.json.decode(self.study.parts.load(part)["report"])
        return Reading(msgspec.convert(report["tables"], list[TableReport]), None, left_out=report["left_out"])

    @property
    def objects(self) -> int:
        return self.manifest.collection.objects if self.manifest.collection else 0

    @cached_property
    def ids(self) -> NDArray[np.object_]:
        collection = self.manifest.collection
        return self.study.parts.load(collection.ids_part)["ids"] if collection else np.array([], object)

    @cached_property
    def sample(self) -> NDArray[np.int64]:
        """The objects whose values the study holds: all of them, unless they are too many for memory."""
        stored = self.manifest.sample
        return self.study.parts.load(stored.part)["objects"] if stored else np.arange(self.objects)

    @cached_property
    def labelling(self) -> Labelling | None:
        stored = self.manifest.labelling
        return load_labelling(self.study.parts, stored) if stored else None

    @cached_property
    def class_sizes(self) -> dict[str, int]:
        """The whole collection first, then each class."""
        sizes = {EVERYTHING: self.objects}
        if self.labelling:
            sizes.update(zip(self.labelling.classes, self.labelling.sizes.tolist(), strict=True))
        return sizes

    @property
    def measure(self) -> Measure:
        """What the score of the ranking and the curves is."""
        stored = self.manifest.labelling
        return "r2" if stored and stored.is_quantity else "precision" if stored and stored.overlapping else "accuracy"

    @property
    def measure_name(self) -> str:
        """The score's name in a sentence. With equal classes, balanced accuracy is plain accuracy."""
        if self.measure == "accuracy" and self.manifest.settings.balance and self.labelling:
            return "balanced accuracy" if np.ptp(self.labelling.sizes) else "accuracy"
        return "R²" if self.measure == "r2" else self.measure

    @property
    def measure_title(self) -> str:
        return capitalised(self.measure_name)

    @property
    def target_name(self) -> str:
        return f"“{self.manifest.labelling.name}”" if self.manifest.labelling else "the target"

    def score_text(self, score: float, digits: int = 1) -> str:
        return score_text(score, self.measure, digits)

    def measured(self, score: float) -> str:
        """Writes a score with its name: `97.9% accuracy`, or `R² of 0.42`."""
        text = self.score_text(score)
        return f"R² of {text}" if self.measure == "r2" else f"{text} {self.measure_name}"

    @property
    def what_is_scored(self) -> str:
        groups = self.manifest.groups
        k = self.manifest.settings.k or next((part["k"] for _, part in self.parts(SCORES, "k") if "k" in part), USUAL_K)
        voters = f"{k} nearest neighbours" if k > 1 else "nearest neighbour"
        text = {
            "accuracy": f"Accuracy is the share of objects that a vote of their {voters} puts in the right class.",
            "balanced accuracy": f"Balanced accuracy is the share of a class that a vote of each member’s {voters} "
            "gets right, averaged over classes. Each vote is divided by the size of its class.",
            "precision": f"Precision is the share of a member’s {voters} in its class too, averaged over classes.",
            "R²": f"R² is the share of the target’s variance that the mean of an object’s {voters} explains.",
        }[self.measure_name]
        if groups:
            text += f" Objects with the same {groups.name} do not vote for each other."
        if sample := self.manifest.sample:
            text += f" Only a sample of {sample.objects:,} objects takes part."
        return text + (f" At most {MOST_SCORED:,} objects are scored." if len(self.sample) > MOST_SCORED else "")

    @cached_property
    def lattices(self) -> list[Lattice]:
        """The lattice of each of the `sides`, smallest first."""
        return [Lattice.of_side(side, self.manifest.settings.grid) for side in self.sides]

    @property
    def usual_side(self) -> Side:
        """The largest map that has two objects to a unit, or a larger one if the classes need the room."""
        sizes = [lattice.size for lattice in self.lattices]
        classes = self.manifest.labelling.classes if self.manifest.labelling else 0
        needed = max(_UNITS_PER_CLASS * classes, _FEWEST_UNITS)
        filled, cramped = sum(2 * size <= self.objects for size in sizes), sum(size < needed for size in sizes)
        return self.sides[min(max(filled - 1, cramped), len(sizes) - 1)] if sizes else 0

    def lattice(self, side: Side | tuple[int, int] | Lattice | None = None) -> Lattice:
        """Returns the lattice of the map with this side, by default the usual one."""
        side = self.usual_side if side is None else side
        with suppress(ValueError):
            found = side if isinstance(side, Lattice) else Lattice.of_side(side, self.manifest.settings.grid)
            if found in self.lattices:
                return found
        raise InputError(f"There is no side {side!r}. The study has: {', '.join(map(str, self.sides)) or 'none'}.")

    def values(self, descriptor: str) -> Arrays:
        """Its `values` as they were read, and the names of its `columns`."""
        require(descriptor, self.descriptors, "descriptor")
        return self.study.parts.load(self.manifest.studied[descriptor].part)

    def column_names(self, descriptor: str) -> list[str]:
        require(descriptor, self.descriptors, "descriptor")
        return self.study.parts.load(self.manifest.studied[descriptor].part, "columns")["columns"].tolist()

    def units_on(self, descriptor: str, side: Side | Lattice) -> NDArray[np.integer]:
        """Returns each object's unit on a map, numbered row × columns + column."""
        return self._of_map(descriptor, side, "units")

    def codebook(self, descriptor: str, side: Side | Lattice) -> NDArray[np.floating]:
        """Returns a map's unit vectors.

        Parameters
        ----------
        descriptor : str
        side : int or str
            The map, such as 16 or "10x14".

        Returns
        -------
        ndarray
            A row per unit, in the descriptor's scaling, with the columns that `codebook_columns` names.
        """
        return as_shown(self.space_of_maps(descriptor), self.unit_points(descriptor, side))

    def unit_points(self, descriptor: str, side: Side | Lattice) -> NDArray[np.floating]:
        """Returns a map's codebook in the space that it was trained in."""
        return self._of_map(descriptor, side, "codebook")

    def space_of_maps(self, descriptor: str) -> Space:
        """Returns the leading components that a descriptor's maps were trained on, if they were."""
        return self.part(MAPS, descriptor, "mapped descriptor", "centre", "axes")

    def codebook_columns(self, descriptor: str) -> list[str]:
        """Returns the names of a codebook's columns: the descriptor's own that vary, or its leading components."""
        part = self.part(MAPS, descriptor, "mapped descriptor", "kept", "axes")
        if "axes" in part and not part.get("own_columns"):
            return [f"PC{axis + 1}" for axis in range(len(part["axes"]))]
        return self.values(descriptor)["columns"][part["kept"]].tolist()

    def _of_map(self, descriptor: str, side: Side | Lattice, what: str) -> NDArray:
        name = f"{what}_{self.lattice(side)}"
        return self.part(MAPS, descriptor, "mapped descriptor", name)[name]


def on_map(table: pd.DataFrame, lattice: Lattice) -> pd.DataFrame:
    """Returns the rows of a table whose `side` is this map's."""
    return table[table["side"].isin([lattice.side, str(lattice)])]


def require(value: K, known: Sequence[K], what: str) -> None:
    if value not in known:
        some = ", ".join(map(repr, known[:12])) + (", …" if len(known) > 12 else "")
        raise InputError(f"There is no {what} {value!r}. The study has: {some or 'none'}.")
