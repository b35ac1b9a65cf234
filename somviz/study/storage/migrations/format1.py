"""Migrates format 1, which did not record its run: the keys of its results follow from its data and settings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from somviz.settings import Settings
from somviz.study.storage.arrays import ArrayStore, key_of
from somviz.study.storage.manifest import FORMAT, Manifest, StoredResult, StoredRun
from somviz.study.storage.records import StoredDescriptor

RELEASE = "0.1.0"

_DEFAULTS: dict[str, Any] = {
    "sides": None, "scale": None, "dims": [1, 2, 3, 4], "seed": 0, "labelling": None, "k": 5,
    "lattices": [2500, 50, 15, 7], "hidden": None, "held_out": False, "select": False, "seeds": 1,
    "embedding": False, "sample": None, "scales": {}, "twins": {},
}  # fmt: skip
_EXPORT_STARTS = {
    "ranking.csv": "descriptors,score,low,high,recall,chance,size,p,verdict,a,b,measure\r\n",
    "classes.csv": "descriptor,class,count,score,chance,above_chance,judgeable\r\n",
    "confusions.csv": "descriptor,class,confused_with,share,objects\r\n",
    "entropy.csv": "descriptor,side,class,count,entropy,entropy_chance,convolved,convolved_chance,compactness,radius",
    "mutual_information.csv": "a,b,side,relative,chance,adjusted,spatial_bits\r\n",
    "redundancy.csv": "a,b,side,shared,gain,p,redundant\r\n",
    "curves.csv": "descriptor,method,d,accuracy,low,high,recall,chance,all_columns,p,seconds,converged,split,",
    "fewest_dimensions.csv": "descriptor,method,d,largest_tried\r\n",
    "intrinsic_dimensions.csv": "descriptor,columns,fractal,selection\r\n",
    "selected_features.csv": "descriptor,d,accuracy,low,high,choosing,scored,columns\r\n",
    "maps.csv": "descriptor,side,quantisation_error,topographic_error\r\n",
}


@dataclass
class _Stored:
    settings: dict[str, Any]


def migrate(text: bytes, parts: ArrayStore) -> Manifest:
    """Returns a format 1 manifest with its run recorded. A setting left at its default takes today's for the next."""
    then = msgspec.json.decode(text, type=Manifest)
    given = msgspec.json.decode(text, type=_Stored).settings
    chosen = msgspec.convert({name: value for name, value in given.items() if value != _DEFAULTS.get(name)}, Settings)
    manifest = replace(then, format=FORMAT, settings=chosen, exported=None)
    if not then.collection:
        return manifest
    keys, saved = _Keys(then, given, parts), parts.saved()
    results = tuple(keys.results())
    if saved.isdisjoint(result.key for result in results):
        return manifest
    settings = replace(then.settings, balance=False, scales={one.name: keys.scaling(one) for one in then.descriptors})
    finished = keys.whole and saved >= {result.key for result in results}
    run = StoredRun(manifest.inputs, settings, keys.sides, RELEASE, {}, results, finished)
    return replace(manifest, run=run)


def is_export(path: Path) -> bool:
    """Tells whether a file is a table or report of release 0.1.0, which kept no record of what it wrote."""
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        start = file.read(10_000)
    if path.name == "report.html":
        return "· Made with somviz " in start
    if path.name == "units.csv":
        return start.startswith("id,") and "@" in start.partition("\r\n")[0]
    return path.name in _EXPORT_STARTS and start.startswith(_EXPORT_STARTS[path.name])


def _key(step: str, needs: list[str], **options: Any) -> str:
    return key_of(step, needs, options)


def _default_sides(objects: int) -> list[int]:
    fitting = [side for side in (4, 16, 64, 256) if side**2 <= 1.1 * objects]
    half = 4 ** (len(fitting) + 1) // 2
    return [*fitting, half] if not fitting or (half < 256 and half**2 <= 1.1 * objects) else fitting


class _Keys:
    """Works out the keys under which format 1 saved a study's results."""

    def __init__(self, manifest: Manifest, settings: dict[str, Any], parts: ArrayStore) -> None:
        assert manifest.collection
        self.manifest, self.settings, self.parts, self.objects = manifest, settings, parts, manifest.collection.objects
        self.sides = tuple(settings["sides"] or _default_sides(self.objects))
        self.whole, self.seed = not manifest.awaits_pictures, settings["seed"]
        self.scaled = {n: _key("scaled", [d.part], scaling=self.scaling(d)) for n, d in manifest.studied.items()}

    def scaling(self, descriptor: StoredDescriptor) -> Any:
        general = None if descriptor.twin_of else self.settings["scale"]
        return self.settings["scales"].get(descriptor.name) or general or descriptor.default_scaling

    def results(self) -> Iterator[StoredResult]:
        manifest, labelling, maps = self.manifest, self.manifest.labelling, {}
        for name in self.scaled:
            for offset in range(self.settings["seeds"]):
                options = {"sides": self.sides, "seed": (self.seed + offset) % 2**32}
                *between, trained = self._maps(name, options)
                yield from (StoredResult("", "", key) for key in between)
                entropies = _key("entropies", [trained, *([labelling.part] if labelling else [])], **options)
                if offset:
                    yield StoredResult("reseeded", (name, offset), entropies)
                else:
                    maps[name] = trained
                    yield from (StoredResult("maps", name, trained), StoredResult("entropies", name, entropies))
            if self.settings["dims"]:
                yield StoredResult("fractals", name, _key("fractal", [self.scaled[name]], seed=self.seed))
        for a, b in combinations(maps, 2):
            key = _key("information", [maps[a], maps[b]], sides=self.sides, seed=self.seed)
            yield StoredResult("information", (a, b), key)
        if labelling and labelling.classes > 1 and not (manifest.groups and manifest.groups.count < 2):
            needs = [labelling.part, *([manifest.groups.part] if manifest.groups else [])]
            voters = _key("voters", needs, overlapping=labelling.overlapping, k=self.settings["k"], seed=self.seed)
            voters = _key("sample_voters", [voters, manifest.sample.part]) if manifest.sample else voters
            yield from self._ranking(voters, labelling.name)
            for name in self.scaled:
                yield from self._curves(name, voters)

    def _maps(self, name: str, options: dict[str, Any]) -> list[str]:
        stored, trained = self.manifest.studied[name], _key("maps", [self.scaled[name]], **options)
        if not (self.manifest.sample and (whole := stored.whole)):
            return [trained]
        rows = max(1, 4 * 10**6 // stored.columns)
        inputs = [key_of("shard", whole.source, shard, whole.fields) for shard in whole.shards] or [
            key_of("slice", whole.part, start, min(start + rows, self.objects))
            for start in range(0, self.objects, rows)
        ]
        scaler = _key("scaler", [stored.part], scaling=self.scaling(stored))
        shards = [_key("shard_units", [one, scaler, trained], sides=self.sides) for one in inputs]
        order = whole.part if whole.shards else "in order"
        return [trained, *shards, _key("whole_maps", [trained, order, *shards], **options)]

    def _ranking(self, voters: str, labelling: str) -> Iterator[StoredResult]:
        scores = {name: _key("score", [data, voters]) for name, data in self.scaled.items()}
        yield from (StoredResult("scores", name, key) for name, key in scores.items())
        paired = [name for name, stored in self.manifest.studied.items() if labelling not in stored.saw_labels]
        if len(paired) > 8:
            self.whole &= self.parts.saved() >= {scores[name] for name in paired}
            found = [-self.parts.load(scores[name], "score")["score"] for name in paired] if self.whole else []
            paired = [paired[index] for index in sorted(np.argsort(found, kind="stable")[:8])]
        for a, b in combinations(paired, 2):
            yield StoredResult("pair_scores", (a, b), _key("pair_score", [self.scaled[a], self.scaled[b], voters]))

    def _curves(self, name: str, voters: str) -> Iterator[StoredResult]:
        settings, data, stored = self.settings, self.scaled[name], self.manifest.studied[name]

        def score(features: str, reducer: dict[str, Any] | None) -> str:
            if settings["held_out"]:
                return _key("held_out_score", [stored.part, voters], scaling=self.scaling(stored), reducer=reducer)
            return _key("score", [features, voters])

        for method in ("pca", "som", "afn"):
            for d in (d for d in settings["dims"] if d <= stored.varying_columns):
                lattice = settings["lattices"][d - 1 if d <= 4 else 1]
                own = {"som": {"lattice": lattice}, "afn": {"hidden": settings["hidden"]}}.get(method, {})
                reducer = {"method": method, "d": d, "seed": self.seed} | own
                fitted = _key("reduced", [data], **reducer)
                point = _key("point", [score(fitted, reducer), score(data, None)])
                yield StoredResult("reductions", (name, method, d), fitted)
                yield StoredResult("points", (name, method, d), point)
        if settings["select"]:
            most = min(stored.varying_columns, 32, max([12, *settings["dims"]]))
            yield StoredResult("selections", name, _key("selection", [data, voters], most=most))
