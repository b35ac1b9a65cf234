"""Whole default studies of the data that people bring, beside release 0.1.0 and a script on other libraries."""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from benchmarks.data import LABELS, descriptor_files, word_counts, write_collection, write_embeddings
from benchmarks.doors import Run, analyze
from benchmarks.timing import Row, best_of, call_in

_BESIDE_RELEASED = {"mfeat": 1, "embeddings": 2, "words": 20}
_WRONG_LABELS = 0.02


def workloads(study: Path, images: Path | None, scale: float) -> dict[str, Callable[[Path], list[Path]]]:
    """Returns, by name, what writes a workload's files into a folder, the labels last. `scale` multiplies the rows."""
    return {
        "mfeat": lambda _: [*descriptor_files(study), study / LABELS],
        "embeddings": lambda folder: write_embeddings(folder, int(50_000 * scale), images),
        "words": lambda folder: _write_words(folder, int(10_000 * scale), 20_000),
        "news": lambda folder: _write_words(folder, int(18_000 * scale), 130_000),
    }


def _write_words(folder: Path, texts: int, vocabulary: int) -> list[Path]:
    counts, topics = word_counts(texts, vocabulary)
    scipy.sparse.save_npz(folder / "words.npz", counts)
    np.savetxt(folder / LABELS, topics, "%d")
    return [folder / "words.npz", folder / LABELS]


def whole(peer: str, released: str | None, name: str, write: Callable[[Path], list[Path]]) -> Iterator[Row]:
    """Yields one workload's rows. A small study is run first, so that neither release is timed while it compiles."""
    from somviz.compute.som.tree import default_sides

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "small").mkdir()
        files, small = write(folder), write(folder / "small") if name == "mfeat" else _small(folder / "small", name)
        analyze(small, folder)
        ours, objects = _quickest(files, folder), len(np.loadtxt(files[-1], str))
        given = sum(file.stat().st_size for file in files) / 2**20
        work, held = f"Study of `{name}`", f"{ours.megabytes:,.0f} MB, and {ours.disk:,.0f} on disk from {given:,.0f}"
        if released and name in _BESIDE_RELEASED:
            analyze(small if name == "mfeat" else _small(folder / "small", "embeddings"), folder, released)
            old = _quickest(files, folder, released)
            remark = f"{held}; 0.1.0 has {old.megabytes:,.0f} and {old.disk:,.0f}"
            yield Row(work, "somviz 0.1.0", ours.seconds, old.seconds, _BESIDE_RELEASED[name], remark)
        given_to_script = {"files": list(map(str, files[:-1])), "labels": str(files[-1]), "out": scratch}
        seconds, theirs = best_of(
            lambda: call_in(peer, "script.study", sides=default_sides(objects), **given_to_script), 1
        )
        score = pd.read_csv(ours.out / "ranking.csv").query("size == 1")["score"].max()
        yield Row(work, "the script", ours.seconds, seconds, 5, f"{held}; {score:.1%} and {theirs['score']:.1%}")
        if name == "embeddings":
            times = call_in(sys.executable, "studies.ranked_after", files=list(map(str, files)), out=f"{scratch}/page")
            yield Row("Its single descriptors ranked, from Run", "the whole run", times["ranked"], times["whole"], 3)
        if name == "news":
            longer = analyze(_write_words(folder, 10 * objects, 130_000), folder)
            remark = f"{longer.megabytes:,.0f} MB"
            yield Row("Ten times its rows", "`news`", longer.seconds, ours.seconds, 1 / 15, remark)


def _quickest(files: list[Path], folder: Path, *program: str) -> Run:
    """Returns the quickest of three runs, or of as many as start within a minute."""
    runs: list[Run] = []
    while len(runs) < 3 and sum(run.seconds for run in runs) < 60:
        runs.append(analyze(files, folder, *program))
    return min(runs)


def _small(folder: Path, name: str) -> list[Path]:
    return write_collection(folder, 9_000, [200, 8]) if name == "embeddings" else _write_words(folder, 1_000, 20_000)


def ranked_after(files: np.ndarray, out: str) -> dict[str, float]:
    """Runs a study as the dashboard's job does, and returns when its ranking could be shown, and when it ended."""
    from somviz.fileutils import file_blocks
    from somviz.study.results import SCORES, Results
    from somviz.study.study import Study

    study, steps = Study.create(Path(out), "timed"), set()
    ranked: list[float] = []
    for file in map(Path, files):
        study.upload(file.name, file_blocks(file))
    study.read()

    def report(share: float, step: str) -> None:
        if not ranked and step not in steps:
            steps.add(step)
            if (results := Results(study)).planned(SCORES) and results.all_finished(SCORES):
                ranked.append(time.perf_counter())

    began = time.perf_counter()
    study.run(report)
    return {"ranked": ranked[0] - began, "whole": time.perf_counter() - began}


def first_run(study: Path) -> Iterator[Row]:
    files = [*descriptor_files(study), study / LABELS]
    with TemporaryDirectory() as name:
        first, second = (analyze(files, Path(name), NUMBA_CACHE_DIR=f"{name}/cache").seconds for _ in range(2))
    yield Row("The first `analyze` of `mfeat` after an install", "the second", first, second, 1 / 1.6)


def sparse_votes(peer: str, scale: float) -> Iterator[Row]:
    from somviz.compute.knn.neighbours import nearest_neighbours
    from somviz.compute.matrices import SparseMatrix

    counts, _ = word_counts(int(10_000 * scale), 20_000)
    nearest_neighbours(SparseMatrix.of(counts[:100]), 5)
    seconds, (distances, _) = best_of(lambda: nearest_neighbours(SparseMatrix.of(counts), 5))
    theirs = call_in(peer, "peers.sparse_neighbours", data=counts.data, indices=counts.indices, indptr=counts.indptr)
    assert np.allclose(distances, theirs["distances"], rtol=1e-4)
    yield Row("The 5 nearest neighbours of all `words`", "scikit-learn", seconds, theirs["seconds"], 2, "the same")


def doubts(peer: str, scale: float) -> Iterator[Row]:
    """Yields the time to doubt labels of which some were changed, with the fits of all models on both sides."""
    from sklearn.metrics import average_precision_score

    with TemporaryDirectory() as name:
        *files, labels = write_collection(Path(name), int(10_000 * scale), [384])
        X, truth, rng = np.load(files[0]), np.loadtxt(labels, int), np.random.default_rng(1)
    X += rng.normal(scale=2 * X.std(), size=X.shape).astype(np.float32)  # or no label would be hard to tell
    wrong = rng.random(len(X)) < _WRONG_LABELS
    y = (truth + wrong * rng.integers(1, 10, len(X))) % 10
    _doubts(X[:1_000], y[:1_000])
    seconds, ours = best_of(lambda: _doubts(X, y))
    theirs = call_in(peer, "peers.doubts", X=X, y=y)
    found = " and ".join(f"{average_precision_score(wrong, one):.2f}" for one in (ours, theirs["doubts"]))
    work = f"Doubtful labels, {len(X):,} × {X.shape[1]}"
    yield Row(work, "cleanlab on a logistic regression", seconds, theirs["seconds"], 5, f"average precision {found}")


def _doubts(X: np.ndarray, y: np.ndarray) -> Any:
    from somviz.compute.explain.doubt import NEIGHBOURS, Opinion, label_doubts, neighbours_opinion, neighbours_space
    from somviz.compute.knn import prepare_target
    from somviz.compute.knn.neighbours import nearest_neighbours
    from somviz.compute.supervised.probe import linear_probe

    probe = linear_probe(X, prepare_target(len(y), np.append(0, np.bincount(y).cumsum()), np.argsort(y, kind="stable")))
    opinions = [
        neighbours_opinion(y[nearest_neighbours(neighbours_space(X), NEIGHBOURS)[1]]),
        Opinion(probe.classes, probe.probabilities),
    ]
    return label_doubts(y, opinions, y.max() + 1)[0]
