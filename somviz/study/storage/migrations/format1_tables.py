"""Works out the tables that format 1 did not store, from its saved results and by its rules. This never changes."""

from functools import lru_cache
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from somviz.compute.ranking import by_class, holm, interval, p_value
from somviz.model import EVERYTHING
from somviz.study.storage.arrays import Arrays, ArrayStore
from somviz.study.storage.manifest import StoredRun

_LEVEL = 0.05


def tables_of(run: StoredRun, parts: ArrayStore) -> Arrays:
    """Returns the run's tables by name."""
    return _tables(msgspec.json.encode(run), parts.folder, frozenset(parts.saved()))


@lru_cache(maxsize=16)
def _tables(run: bytes, folder: Path, saved: frozenset[str]) -> Arrays:
    study = _Study(msgspec.json.decode(run, type=StoredRun), ArrayStore(folder), saved)
    curves = study.curves()
    tables = {name: getattr(study, name)() for name in ("ranking", "classes", "confusions", "redundancy", "entropy")}
    return tables | {"curves": curves, "fewest_dimensions": _fewest(curves)}


def _fewest(curves: pd.DataFrame) -> pd.DataFrame:
    curves = curves[curves["method"] != "selection"]
    keeps = (curves["accuracy"] >= curves["all_columns"]) | (curves["p"] >= _LEVEL)
    curve = curves.assign(fewest=curves["d"].where(keeps).astype("Int64")).groupby(["descriptor", "method"], sort=False)
    return curve.agg(d=("fewest", "min"), largest_tried=("d", "max")).reset_index()


class _Study:
    def __init__(self, run: StoredRun, parts: ArrayStore, saved: frozenset[str]) -> None:
        self.run, self.parts, self.saved = run, parts, saved
        self.manifest = manifest = run.inputs
        assert manifest.collection
        self.sizes, self.labelling = {EVERYTHING: manifest.collection.objects}, manifest.labelling
        if self.labelling:
            part = parts.load(self.labelling.part)
            self.sizes.update(zip(part["classes"], np.diff(part["starts"]).tolist(), strict=True))
        self.measure = "precision" if self.labelling and self.labelling.overlapping else "accuracy"
        singles = {(name,): part for name, part in self.results("scores").items()}
        pairs = self.results("pair_scores") if len(singles) == len(manifest.studied) else {}
        self.scores: dict[tuple[str, ...], Any] = {names: _score(part) for names, part in (singles | pairs).items()}

    def results(self, output: str, *names: str) -> dict[Any, Arrays]:
        found = (result for result in self.run.results if result.output == output and result.key in self.saved)
        return {result.about: self.parts.load(result.key, *names) for result in found}

    def ranking(self) -> pd.DataFrame:
        scores, studied = self.scores, self.manifest.studied
        fair = [names for names in scores if self.labelling and self.labelling.name not in studied[names[0]].saw_labels]
        leader = max((names for names in fair if len(names) == 1), key=lambda names: scores[names].score, default=())
        rivals = [names for names in fair if names != leader]
        p = dict(zip(rivals, holm([p_value(scores[names], scores[leader]) for names in rivals]), strict=True))
        rows = []
        for names, found in scores.items():
            verdict = "leader" if names == leader else "not distinguishable" if names in p else "saw the labels"
            if p.get(names, 1) < _LEVEL:
                verdict = "better" if found.score > scores[leader].score else "worse"
            figures = (found.score, *interval(found), found.recall, found.chance, len(names), p.get(names, np.nan))
            rows.append(("+".join(names), *figures, verdict, *[*names, None][:2], self.measure))
        table = _frame(rows, "descriptors score low high recall chance size p verdict a b measure")
        return table.iloc[np.lexsort((-table["score"], table["verdict"] == "saw the labels"))].reset_index(drop=True)

    def classes(self) -> pd.DataFrame:
        rows = [
            (names[0], *named, *values)
            for names, score in self.scores.items()
            if len(names) == 1
            for found in [by_class(score)]
            for named, *values in zip(
                list(self.sizes.items())[1:],
                found.score,
                found.chance,
                found.above_chance,
                found.judgeable,
                strict=True,
            )
        ]
        return _frame(rows, "descriptor class count score chance above_chance judgeable")

    def confusions(self) -> pd.DataFrame:
        classes, rows = list(self.sizes)[1:], []
        for descriptor, part in self.results("scores").items():
            scored, source, target = np.bincount(part["classes"]), part["confused_from"], part["confused_to"]
            scored = np.pad(scored, (0, len(classes) - len(scored)))
            pairs = [np.minimum(source, target), np.maximum(source, target)]
            for (a, b), count in pd.Series(part["confused_share"] * scored[source]).groupby(pairs).sum().items():
                if round(count, 6) >= 5:
                    rows.append((descriptor, classes[a], classes[b], count / (scored[a] + scored[b]), count))
        table = _frame(rows, "descriptor class confused_with share objects")
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def redundancy(self) -> pd.DataFrame:
        rows = []
        for pair, part in self.results("information").items():
            shared, gain, p = part["adjusted"][0] if part["chance"][0] <= 0.9 else np.nan, np.nan, np.nan
            if pair in self.scores:
                better = max((self.scores[name,] for name in pair), key=lambda found: found.score)
                gain, p = self.scores[pair].score - better.score, p_value(self.scores[pair], better)
            redundant = None if np.isnan(shared + gain) else bool(shared >= 0.5 and not (gain > 0 and p < _LEVEL))
            rows.append((*pair, self.run.sides[0], shared, gain, p, redundant))
        table = _frame(rows, "a b side shared gain p redundant").astype({"redundant": "boolean"})
        return table.sort_values("shared", ascending=False, kind="stable", ignore_index=True)

    def entropy(self) -> pd.DataFrame:
        parts, reseeded = self.results("entropies"), self.results("reseeded")
        cells = product(parts, self.run.sides, self.sizes.items())
        table = _frame([(name, side, *named) for name, side, named in cells], "descriptor side class count")
        for column in ("entropy", "entropy_chance", "convolved", "convolved_chance"):
            table[column] = np.ravel([part[column] for part in parts.values()])
        table["compactness"] = (table["convolved_chance"] - table["convolved"]).where(table["count"] >= 2)
        table["radius"] = table["side"].map(lambda side: max(1, round(float(np.log2(side)))))
        if reseeded and self.run.finished:
            seeds = [
                [part, *(one for about, one in reseeded.items() if about[0] == name)] for name, part in parts.items()
            ]
            for column in ("entropy", "convolved"):
                spreads = [np.std([part[column] for part in each], axis=0, ddof=1) for each in seeds]
                table[f"{column}_spread"] = np.ravel(spreads)
        return table

    def curves(self) -> pd.DataFrame:
        settings, fits = self.run.settings, self.results("reductions", "seconds", "converged")
        rows = [
            {"descriptor": name, "method": method, "d": d, **part, **fits[name, method, d], "accuracy": part["score"]}
            | {"held_out": settings.held_out, "split": method == "som" and d > 4}
            for (name, method, d), part in self.results("points").items()
        ]
        for name, found in self.results("selections").items():
            columns = self.parts.load(self.manifest.studied[name].part, "columns")["columns"]
            rows += [
                {"descriptor": name, "method": "selection", "d": d, "accuracy": found["score"][d - 1]}
                | {"low": found["low"][d - 1], "high": found["high"][d - 1], "scored": found["scored_on"]}
                | {"columns": ", ".join(columns[chosen[:d]]), "held_out": True, "converged": True, "split": False}
                for d, chosen in enumerate(found["columns"], 1)
                if d in (settings.dims or ())
            ]
        names = "descriptor method d accuracy low high recall chance all_columns p seconds converged split scored"
        table = _frame(rows, f"{names} measure held_out columns").assign(measure=self.measure)
        order = list(self.manifest.studied).index
        return table.sort_values("descriptor", key=lambda name: name.map(order), kind="stable", ignore_index=True)


def _score(part: Arrays) -> SimpleNamespace:
    """Returns a stored score with what today's have besides. Only in precision did each class weigh the same."""
    overlapping = bool(np.isnan(part["recall"]))
    strata = part["classes"] * overlapping
    weights = 1 / (np.bincount(strata)[strata] * len(np.unique(strata)))
    return SimpleNamespace(**part, overlapping=overlapping, weights=weights, measure="")


def _frame(rows: list, columns: str) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=columns.split())
