"""The least memory and disk that a run needs. Lower bounds, so that nothing which would fit is refused."""

from dataclasses import dataclass, replace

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
    units, largest = sum(lattice.size for lattice in lattices), max(columns, key=columns.__getitem__)
    return Footprint(
        memory=(len(results.sample) + units) * columns[largest] * _VALUE_BYTES,
        disk=sum(units * count * _VALUE_BYTES + objects * len(lattices) * _UNIT_BYTES for count in columns.values()),
        largest=largest,
    )
