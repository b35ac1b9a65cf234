"""What a study has computed so far, and its tables about maps."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.fields import default_radius
from somviz.compute.knn.poll import MOST_SCORED
from somviz.compute.parallel import quiet
from somviz.model import EVERYTHING, InputError, Labelling
from somviz.readers.sources import Reading, TableReport
from somviz.study.analyses import steps
from somviz.study.execution.tasks import Task
from somviz.study.plan import Plan
from somviz.study.storage.arrays import Arrays
from somviz.study.storage.collection import load_labelling
from somviz.study.study import Study

K = TypeVar("K")

SMALLEST_JUDGED = 2
"""One object sits on one unit whatever the descriptor, so a smaller class says nothing."""
SATURATED = 0.9
"""Above this chance level nearly every object has a unit to itself, and any two maps seem to agree."""
ENTROPIES = ["entropy", "entropy_chance", "convolved", "convolved_chance"]


class Results:
    """A study at one moment. Tables hold the rows that were finished then."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.manifest = study.manifest()
        self.plan = Plan(self.manifest, study.parts)
        self._saved = study.parts.saved()

    def finished(self, tasks: Mapping[K, Task]) -> list[K]:
        return [name for name, task in tasks.items() if task.key in self._saved]

    def all_finished(self, tasks: Mapping[K, Task]) -> bool:
        return len(self.finished(tasks)) == len(tasks)

    def parts(self, tasks: Mapping[K, Task], *names: str) -> Iterator[tuple[K, Arrays]]:
        return ((name, self.study.parts.load(tasks[name].key, *names)) for name in self.finished(tasks))

    def part(self, tasks: Mapping[K, Task], which: K, what: str, *names: str) -> Arrays:
        require(which, self.finished(tasks), what)
        return self.study.parts.load(tasks[which].key, *names)

    @property
    def share_finished(self) -> float:
        saved = sum(task.key in self._saved for task in self.plan.tasks)
        return saved / max(1, len(self.plan.tasks) + (not self.plan.is_whole))

    @property
    def notes(self) -> list[str]:
        """Every guess, repair and doubt about the data."""
        manifest = self.manifest
        notes = list(manifest.collection.notes) if manifest.collection else []
        notes += manifest.pictures.faults if manifest.pictures else ()
        notes += [f"{manifest.title(d)}: {warning}" for d in manifest.descriptors for warning in manifest.warnings(d)]
        return [*notes, self.plan.why_no_scores] if self.plan.why_no_scores else notes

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
    def measure(self) -> str:
        """What the score of the ranking and the curves is."""
        return "precision" if self.manifest.labelling and self.manifest.labelling.overlapping else "accuracy"

    @property
    def what_is_scored(self) -> str:
        k, groups = self.manifest.settings.k, self.manifest.groups
        voters = f"{k} nearest neighbours" if k > 1 else "nearest neighbour"
        text = f"Accuracy is the share of objects that a vote of their {voters} puts in the right class."
        if self.measure == "precision":
            text = f"Precision is the share of a member’s {voters} in its class too, averaged over classes."
        if groups:
            text += f" Objects with the same {groups.name} do not vote for each other."
        if sample := self.manifest.sample:
            text += f" Only a sample of {sample.objects:,} objects takes part."
        return text + (f" At most {MOST_SCORED:,} objects are scored." if len(self.sample) > MOST_SCORED else "")

    @property
    def usual_side(self) -> int:
        """The largest map that still has a few objects per unit."""
        sides = self.plan.sides
        return max([side for side in sides if 2 * side**2 <= self.objects], default=min(sides, default=0))

    def values(self, descriptor: str) -> Arrays:
        """Its `values` as they were read, and the names of its `columns`."""
        require(descriptor, list(self.plan.scaled), "descriptor")
        return self.study.parts.load(self.manifest.studied[descriptor].part)

    def scaled(self, descriptor: str) -> Arrays:
        """The `features` that the maps were trained on, and which columns were `kept` for them."""
        return steps.scaled(self.values(descriptor), **self.plan.scaled[descriptor].options, progress=quiet)

    def units_on(self, descriptor: str, side: int) -> NDArray[np.integer]:
        return self._of_map(descriptor, side, "units")

    def codebook(self, descriptor: str, side: int) -> NDArray[np.floating]:
        """A row per unit, in the descriptor's scaling and without its constant columns."""
        return self._of_map(descriptor, side, "codebook")

    def codebook_columns(self, descriptor: str) -> list[str]:
        kept = self.part(self.plan.maps, descriptor, "mapped descriptor", "kept")["kept"]
        return self.values(descriptor)["columns"][kept].tolist()

    def entropy(self) -> pd.DataFrame:
        """Relative entropies of every class on every map, each beside its chance level."""
        sides, sizes = self.plan.sides, self.class_sizes
        parts = dict(self.parts(self.plan.entropies))
        index = pd.MultiIndex.from_product([list(parts), sides, list(sizes)], names=["descriptor", "side", "class"])
        table = index.to_frame(index=False).assign(count=np.tile(list(sizes.values()), len(parts) * len(sides)))
        table = table.assign(**{name: np.ravel([part[name] for part in parts.values()]) for name in ENTROPIES})
        compactness = (table["convolved_chance"] - table["convolved"]).where(table["count"] >= SMALLEST_JUDGED)
        table = table.assign(compactness=compactness, radius=table["side"].map(default_radius))
        if self.plan.reseeded and self.all_finished(self.plan.reseeded):
            seeds = {descriptor: [part] for descriptor, part in parts.items()}
            for (descriptor, _), part in self.parts(self.plan.reseeded):
                seeds[descriptor].append(part)
            for name in ("entropy", "convolved"):
                spreads = [np.std([part[name] for part in each], axis=0, ddof=1) for each in seeds.values()]
                table[f"{name}_spread"] = np.ravel(spreads)
        return table

    def mutual_information(self) -> pd.DataFrame:
        """What each pair of descriptors shares, on maps of each side."""
        measures = ["relative", "chance", "adjusted", "spatial_bits"]
        rows = [
            (a, b, *values)
            for (a, b), part in self.parts(self.plan.information)
            for values in zip(self.plan.sides, *(part[name] for name in measures), strict=True)
        ]
        return pd.DataFrame(rows, columns=["a", "b", "side", *measures])

    def units(self) -> pd.DataFrame:
        """Each object's unit on each map."""
        columns = {
            f"{descriptor}@{side}": part[f"units_{side}"]
            for descriptor, part in self.parts(self.plan.maps)
            for side in self.plan.sides
        }
        return pd.DataFrame({"id": self.ids, **columns})

    def map_errors(self) -> pd.DataFrame:
        """How closely each map fits its descriptor, and how well it keeps neighbours together."""
        errors = ["quantisation_error", "topographic_error"]
        rows = [
            (descriptor, *values)
            for descriptor, part in self.parts(self.plan.maps, *errors)
            for values in zip(self.plan.sides, *(part[name] for name in errors), strict=True)
        ]
        return pd.DataFrame(rows, columns=["descriptor", "side", *errors])

    def _of_map(self, descriptor: str, side: int, what: str) -> NDArray:
        require(side, self.plan.sides, "side")
        return self.part(self.plan.maps, descriptor, "mapped descriptor", f"{what}_{side}")[f"{what}_{side}"]


def require(value: K, known: Sequence[K], what: str) -> None:
    if value not in known:
        some = ", ".join(map(repr, known[:12])) + (", …" if len(known) > 12 else "")
        raise InputError(f"There is no {what} {value!r}. The study has: {some or 'none'}.")
