"""The tasks that give every object its unit, shard by shard, on maps that were trained on a sample."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from somviz.compute.matrices import Matrix, SparseMatrix, in_form_of
from somviz.compute.parallel import Progress, chunks
from somviz.compute.scaling import Scaler
from somviz.compute.scaling.gaps import gaps_in
from somviz.compute.som.lattice import Grid, Lattice, Side, map_lattices
from somviz.compute.som.search import nearest_units, out_of_reach
from somviz.compute.som.space import SPARSE_COMPONENTS, as_shown, can_pass_over_gaps, in_space
from somviz.model import InputError, Scaling, Shard
from somviz.readers.out_of_core.shards import SHARD_VALUES, read_shard
from somviz.study.analyses.scaling import fitted_scaler
from somviz.study.execution.tasks import LazyInput, Step, Task
from somviz.study.storage.arrays import Arrays, ArrayStore, key_of
from somviz.study.storage.manifest import Manifest
from somviz.study.storage.records import StoredDescriptor


def shard_tasks(
    manifest: Manifest, parts: ArrayStore, descriptor: StoredDescriptor, data: Task, trained: Task
) -> list[Task]:
    """Returns tasks of which the last gives what `trained` does on `data`, with the units of all objects."""
    assert descriptor.whole
    assert manifest.collection
    whole, title = descriptor.whole, manifest.title(descriptor)
    sides = {name: trained.options[name] for name in ("sides", "grid")}
    scaling = Task(SCALER, data.needs, data.options)
    inputs = list(_inputs(manifest, parts, descriptor))
    tasks = [
        Task(SHARD_UNITS, (shard, scaling, trained), sides, f"{title}: units, shard {number:,} of {len(inputs):,}")
        for number, shard in enumerate(inputs, 1)
    ]
    order = whole.part if whole.shards else LazyInput("in order", dict)
    return [*tasks, Task(WHOLE_MAPS, (trained, order, *tasks), trained.options, f"{title}: units", 0.2)]


def scaler(descriptor: Arrays, *, scaling: Scaling, progress: Progress) -> Arrays:
    values = descriptor["values"]
    return {"scaler": fitted_scaler(descriptor, scaling), "form": values[:0]}


def shard_units(
    shard: Arrays, scaling: Arrays, trained: Arrays, *, sides: Sequence[Side], grid: Grid, progress: Progress
) -> Arrays:
    lattices, done = map_lattices(sides, grid), 0
    units = {f"units_{lattice}": np.empty(shard["rows"], np.int32) for lattice in lattices}
    for block in shard["blocks"]():
        progress(done / shard["rows"])
        place = shard["rows of"], shard["start"] + done
        rows = slice(done, done := done + len(block))
        for lattice, found in assign_units(
            block, scaling["form"], scaling["scaler"], trained, lattices, *place
        ).items():
            units[f"units_{lattice}"][rows] = found
    return units


def assign_units(
    rows: Matrix,
    form: Matrix,
    scaler: Scaler,
    trained: Arrays,
    lattices: Sequence[Lattice],
    called: str,
    start: int = 0,
) -> dict[Lattice, NDArray[np.int64]]:
    """Scales rows as the training rows were, and finds their units on each map. A refusal names a row by `called`."""
    with np.errstate(over="ignore", invalid="ignore"):
        # In the `form` of the training rows, or one of those could round to another unit.
        rows = in_form_of(rows, form)
        gaps = gaps_in(scaler, rows)
        in_columns = gaps is not None and can_pass_over_gaps(trained)
        features = in_space({} if in_columns else trained, scaler.apply(rows), gaps)

    def codebook(lattice: Lattice) -> NDArray[np.floating]:
        return as_shown(trained if in_columns else {}, trained[f"codebook_{lattice}"])

    if len(far := out_of_reach(features, codebook(lattices[0]))):
        raise InputError(
            f"{called} {start + far[0] + 1:,} has a value too large for the maps. "
            "If it stands for a missing value, leave it empty."
        )
    return {lattice: nearest_units(features, codebook(lattice), lattice) for lattice in lattices}


def whole_maps(
    trained: Arrays, order: Arrays, *shards: Arrays, sides: Sequence[Side], grid: Grid, seed: int, progress: Progress
) -> Arrays:
    names, rows = [f"units_{side}" for side in sides], order.get("rows", slice(None))
    return {**trained, **{name: np.concatenate([shard[name] for shard in shards])[rows] for name in names}}


SCALER = Step("scaler", 1, scaler)
SHARD_UNITS = Step("shard_units", 2, shard_units)
WHOLE_MAPS = Step("whole_maps", 1, whole_maps)
STEPS = (SCALER, SHARD_UNITS, WHOLE_MAPS)


def _inputs(manifest: Manifest, parts: ArrayStore, descriptor: StoredDescriptor) -> Iterator[LazyInput]:
    """A file's shard travels as its address. A descriptor that the study holds travels in slices."""
    assert descriptor.whole
    assert manifest.collection
    whole = descriptor.whole

    def address(shard: Shard) -> Arrays:
        file = manifest.files[whole.source]
        if file.uploaded or not file.shared:
            raise InputError(f"The data of “{file.name}” is on another machine. Run the study there.")
        blocks = partial(read_shard, Path(file.shared), shard, whole.fields, descriptor.columns)
        return {
            "rows": shard.rows,
            "blocks": blocks,
            "rows of": f"{shard.member or file.name}: Row",
            "start": shard.start,
        }

    def contents(rows: slice) -> Arrays:
        block = parts.load(whole.part)["values"][rows]
        place = {"rows of": f"{manifest.title(descriptor)}: Object", "start": rows.start}
        return {"rows": len(block), "blocks": partial(iter, [block]), **place}

    for shard in whole.shards:
        # With the source, since two files may be alike in size and age.
        yield LazyInput(key_of("shard", whole.source, shard, whole.fields), partial(address, shard))
    if whole.shards:
        return
    is_sparse = isinstance(parts.load(descriptor.part, "values")["values"], SparseMatrix)
    for rows in chunks(
        manifest.collection.objects, SHARD_VALUES // 8 // (SPARSE_COMPONENTS if is_sparse else descriptor.columns)
    ):
        yield LazyInput(key_of("slice", whole.part, rows.start, rows.stop), partial(contents, rows))
