"""What a study has computed so far, as tables and fields."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.fields import class_entropies, convolve, default_radius, hit_field
from somviz.model import EVERYTHING, InputError, Labelling
from somviz.readers.sources import Reading, TableReport
from somviz.study.collection import load_labelling
from somviz.study.folder import Study
from somviz.study.parts import Part
from somviz.study.plan import Plan, Point
from somviz.study.tasks import Task

K = TypeVar("K")

SMALLEST_JUDGED = 2
"""One object sits on one unit whatever the descriptor, so a smaller class says nothing."""
_ENTROPIES = ["entropy", "entropy_chance", "convolved", "convolved_chance"]


@dataclass(frozen=True)
class ClassMap:
    """One class on one map, before and after convolution."""

    descriptor: str
    count: int
    radius: int
    hits: NDArray[np.float64]
    smoothed: NDArray[np.float64]
    entropy: float
    entropy_chance: float
    convolved: float
    convolved_chance: float

    @property
    def compactness(self) -> float:
        return self.convolved_chance - self.convolved


class Results:
    """A study at one moment. Tables hold the rows that were finished then."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.manifest = study.manifest()
        self.plan = Plan(self.manifest)
        self._saved = study.parts.saved()

    def finished(self, tasks: Mapping[K, Task]) -> list[K]:
        return [name for name, task in tasks.items() if task.key in self._saved]

    @property
    def share_finished(self) -> float:
        return sum(task.key in self._saved for task in self.plan.tasks) / max(1, len(self.plan.tasks))

    @property
    def notes(self) -> list[str]:
        """Every guess, repair and doubt about the data."""
        manifest = self.manifest
        notes = list(manifest.collection.notes) if manifest.collection else []
        notes += [f"{manifest.title(d)}: {warning}" for d in manifest.descriptors for warning in manifest.warnings(d)]
        return [*notes, self.plan.why_no_curves] if self.plan.why_no_curves else notes

    @property
    def reading(self) -> Reading:
        """The reports on the files' tables, and the ids that were left out."""
        part = self.manifest.reading_part
        if not part or self.manifest.unread:
            return Reading([], None)
        report = msgspec.json.decode(self.study.parts.load(part)["report"])
        return Reading(msgspec.convert(report["tables"], list[TableReport]), None, left_out=report["left_out"])

    @cached_property
    def ids(self) -> NDArray[np.object_]:
        collection = self.manifest.collection
        return self.study.parts.load(collection.ids_part)["ids"] if collection else np.array([], object)

    @cached_property
    def labelling(self) -> Labelling | None:
        stored = self.manifest.labelling
        return load_labelling(self.study.parts, stored) if stored else None

    @cached_property
    def class_sizes(self) -> dict[str, int]:
        """The whole collection first, then each class."""
        sizes = {EVERYTHING: self.manifest.collection.objects if self.manifest.collection else 0}
        if self.labelling:
            sizes.update(zip(self.labelling.classes, self.labelling.sizes.tolist(), strict=True))
        return sizes

    def answers(self):
        return []

    def entropy(self) -> pd.DataFrame:
        """Relative entropies of every class on every map, each beside its chance level."""
        rows = [
            (descriptor, side, name, count, *values)
            for descriptor, part in self._load(self.plan.entropies)
            for row, side in enumerate(self.plan.sides)
            for (name, count), *values in zip(
                self.class_sizes.items(), *(part[c][row] for c in _ENTROPIES), strict=True
            )
        ]
        table = pd.DataFrame(rows, columns=["descriptor", "side", "class", "count", *_ENTROPIES])
        compactness = (table["convolved_chance"] - table["convolved"]).where(table["count"] >= SMALLEST_JUDGED)
        return table.assign(compactness=compactness, radius=table["side"].map(default_radius))

    def mutual_information(self) -> pd.DataFrame:
        """What each pair of descriptors shares, on maps of each side."""
        measures = ["relative", "chance", "adjusted"]
        rows = [
            (a, b, *values)
            for (a, b), part in self._load(self.plan.information)
            for values in zip(self.plan.sides, *(part[name] for name in measures), strict=True)
        ]
        return pd.DataFrame(rows, columns=["a", "b", "side", *measures])

    def units(self) -> pd.DataFrame:
        """Each object's unit on each map."""
        columns = {
            f"{descriptor}@{side}": part[f"units_{side}"]
            for descriptor, part in self._load(self.plan.maps)
            for side in self.plan.sides
        }
        return pd.DataFrame({"id": self.ids, **columns})

    def curves(self) -> pd.DataFrame:
        """The 5-NN score of each reducer at each d, beside chance and the score of all columns."""
        full = {descriptor: float(part["score"]) for descriptor, part in self._load(self.plan.full_scores, "score")}
        rows = [
            (
                *(point.descriptor, point.method, point.d),
                *(float(part[name]) for name in ("score", "recall", "chance")),
                full.get(point.descriptor, np.nan),
                float(self.study.parts.load(self.plan.reductions[point].key, "seconds")["seconds"]),
                len(part["objects"]),
                self.measure,
            )
            for point, part in self._load(self.plan.scores, "score", "recall", "chance", "objects")
        ]
        columns = ["accuracy", "recall", "chance", "all_columns", "seconds", "scored", "measure"]
        return pd.DataFrame(rows, columns=["descriptor", "method", "d", *columns])

    @property
    def measure(self) -> str:
        """What the curves' score is."""
        return "precision" if self.manifest.labelling and self.manifest.labelling.overlapping else "accuracy"

    def map_errors(self) -> pd.DataFrame:
        """How closely each map fits its descriptor, and how well it keeps neighbours together."""
        errors = ["quantisation_error", "topographic_error"]
        rows = [
            (descriptor, *values)
            for descriptor, part in self._load(self.plan.maps, *errors)
            for values in zip(self.plan.sides, *(part[name] for name in errors), strict=True)
        ]
        return pd.DataFrame(rows, columns=["descriptor", "side", *errors])

    def class_map(self, descriptor: str, side: int, name: str = EVERYTHING, radius: int | None = None) -> ClassMap:
        _require(descriptor, self.finished(self.plan.maps), "mapped descriptor")
        _require(side, list(self.plan.sides), "side")
        _require(name, list(self.class_sizes), "class")
        units = self.study.parts.load(self.plan.maps[descriptor].key, f"units_{side}")[f"units_{side}"]
        if self.labelling and name != EVERYTHING:
            members = self.labelling.members_of(self.labelling.classes.index(name))
        else:
            members = np.arange(len(units))
        radius = default_radius(side) if radius is None else radius
        starts, seed = np.array([0, len(members)]), self.manifest.settings.seed
        found = class_entropies(units, side, starts, members, radius=radius, seed=seed)
        hits = hit_field(units[members], side)
        values = (float(getattr(found, column)[0]) for column in _ENTROPIES)
        return ClassMap(descriptor, len(members), radius, hits, convolve(hits, radius), *values)

    def reduced(self, descriptor: str, method: str, d: int) -> NDArray[np.floating]:
        """The d features that a reducer made, a row per object."""
        points: dict[tuple[str, str, int], Point] = {
            (point.descriptor, point.method, point.d): point for point in self.finished(self.plan.reductions)
        }
        _require((descriptor, method, d), list(points), "finished point")
        return self.study.parts.load(self.plan.reductions[points[descriptor, method, d]].key, "features")["features"]

    def _load(self, tasks: Mapping[K, Task], *names: str) -> Iterator[tuple[K, Part]]:
        return ((name, self.study.parts.load(tasks[name].key, *names)) for name in self.finished(tasks))


def _require(value: K, known: list[K], what: str) -> None:
    if value not in known:
        some = ", ".join(map(repr, known[:12])) + (", …" if len(known) > 12 else "")
        raise InputError(f"There is no {what} {value!r}. The study has: {some or 'none'}.")
