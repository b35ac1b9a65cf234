"""The least memory and disk that a run needs. Lower bounds, so that nothing which would fit is refused."""

from dataclasses import dataclass, replace

from somviz.compute.matrices import SparseMatrix
from somviz.compute.som.space import DENSE_COMPONENTS, SPARSE_COMPONENTS
from somviz.study.plan import plan_study
from somviz.study.results import MAPS, Results
from somviz.study.study import Study

_VALUE_BYTES = 4
_UNIT_BYTES = 4


@dataclass(frozen=True)
class Footprint:
    memory: int = 0
    disk: int = 0
    largest: str = ""
    """The descriptor that needs the most memory."""


def least_needed(study: Study) -> Footprint:
    """Training holds a descriptor's scaled values and all its codebooks, then saves the codebooks and units."""
    results = Results(study, replace(study.manifest(), run=None))
    manifest, saved, lattices = results.manifest, results.study.parts.saved(), results.lattices
    maps, objects = plan_study(manifest, results.study.parts)[MAPS], results.objects
    columns = {
        name: found.varying_columns
        for name, found in manifest.studied.items()
        if name not in maps or maps[name].key not in saved
    }
    if not columns:
        return Footprint()
    units = sum(lattice.size for lattice in lattices)
    # Maps of more columns may be of components, and this is a lower bound.
    mapped = {name: count if count <= DENSE_COMPONENTS else SPARSE_COMPONENTS for name, count in columns.items()}
    held = {name: _stored_cells(results, name) + units * mapped[name] for name in columns}
    return Footprint(
        memory=max(held.values()) * _VALUE_BYTES,
        disk=sum(units * count * _VALUE_BYTES + objects * len(lattices) * _UNIT_BYTES for count in mapped.values()),
        largest=max(held, key=held.__getitem__),
    )


def _stored_cells(results: Results, descriptor: str) -> int:
    stored = results.manifest.studied[descriptor]
    if stored.part and isinstance(values := results.values(descriptor)["values"], SparseMatrix):
        return int(values.stored.nnz)
    return len(results.sample) * stored.varying_columns
