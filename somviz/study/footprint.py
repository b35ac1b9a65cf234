"""The least memory and disk that a run needs. Lower bounds, so that nothing which would fit is refused."""

from dataclasses import dataclass

from somviz.study.results import Results

_VALUE_BYTES = 4
_UNIT_BYTES = 4


@dataclass(frozen=True)
class Footprint:
    memory: int = 0
    disk: int = 0
    largest: str = ""
    """The descriptor that needs the most memory."""


def least_needed(results: Results) -> Footprint:
    """Training holds a descriptor's scaled values and all its codebooks, then saves the codebooks and units."""
    manifest, plan = results.manifest, results.plan
    finished, objects = results.finished(plan.maps), manifest.collection.objects if manifest.collection else 0
    columns = {name: found.varying_columns for name, found in manifest.studied.items() if name not in finished}
    if not columns:
        return Footprint()
    units, largest = sum(side**2 for side in plan.sides), max(columns, key=columns.__getitem__)
    return Footprint(
        memory=(len(results.sample) + units) * columns[largest] * _VALUE_BYTES,
        disk=sum(units * count * _VALUE_BYTES + objects * len(plan.sides) * _UNIT_BYTES for count in columns.values()),
        largest=largest,
    )
