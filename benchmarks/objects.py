"""Time the Objects page on a large study, and the doubtful labels beside cleanlab.

    python -m benchmarks.objects [--objects 1000000] [--peer PYTHON]

The peer's interpreter needs cleanlab and scikit-learn. The data is generated.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.timing import Row, best_of, call_in

CLASSES, WORDS, MISLABELLED = 10, 5_000, 0.02


def page_waits(count: int, folder: Path) -> Iterator[str]:
    """Yields the server's time for each view of a study of so many objects: the first time, and again."""
    import pandas as pd

    import somviz

    rng, data = np.random.default_rng(0), _labelled(count, (8, 16))
    words = pd.Series([f"word{number}" for number in range(WORDS)], dtype="str")
    texts = [words.iloc[rng.integers(WORDS, size=count)].reset_index(drop=True) for _ in range(7)]
    about = {"text": texts[0].str.cat(texts[1:], " "), "size": rng.lognormal(size=count)}
    annotations = pd.DataFrame(about).assign(batch=rng.choice(list("abcdef"), count))
    descriptors = {"small": data["X0"], "large": data["X1"]}
    study = somviz.analyze(descriptors, data["labels"], annotations=annotations, dims=(), sides=(16,)).study
    found = call_in(sys.executable, "objects.draw_views", study=str(study.folder), folder=str(folder))
    for name, (first, again) in zip(_VIEWS, found["seconds"], strict=True):
        yield f"| {name} | {first:.2f} | {again:.2f} |"
    yield f"\nThe server's peak memory was {found['megabytes']:,.0f} MB."


_VIEWS = {
    "The first page": {},
    "The last page": {"start": "99999999"},
    "A class and an annotation": {"where.class": '["3"]', "where.batch": '["a","b"]'},
    "A range of numbers": {"where.size": "[1,2]"},
    "Two words": {"words": "word12 word7"},
    "One right and one wrong": {"right": "large", "wrong": "small"},
    "A region of a map": {"on": "large", "at": "16", "region": "0.0_499.0_499.999_0.999"},
    "Sorted by a number": {"sort": "size", "direction": "down"},
    "Sorted by the text": {"sort": "text"},
    "Sorted by the id": {"sort": "id", "direction": "down"},
    "Sorted by doubt, page 20": {"sort": "doubt", "direction": "down", "start": "950"},
}


def draw_views(study: str, folder: str) -> dict[str, Any]:
    """Draws each view as the server does, up to its JSON, in a process that has not run the study."""
    from plotly.io.json import to_json_plotly

    from somviz.study.results import Results
    from somviz.study.study import Study
    from somviz.web.app import create_server
    from somviz.web.pages.objects.page import body

    def seconds(view: dict[str, str]) -> float:
        began = time.perf_counter()
        to_json_plotly(body(Results(Study(Path(study))), {"study": "study", "page": "objects"} | view))
        return time.perf_counter() - began

    with create_server(Path(folder, "server")).test_request_context():
        return {"seconds": [(seconds(view), seconds(view)) for view in _VIEWS.values()]}


def doubtful_labels(peer: str, count: int = 5_000) -> Row:
    """Times the neighbours, the probes and the doubt, from features to a ranking, beside cleanlab's usual recipe."""
    from sklearn.metrics import average_precision_score

    from somviz.compute.explain.doubt import NEIGHBOURS, Opinion, label_doubts, neighbours_opinion
    from somviz.compute.knn import prepare_target
    from somviz.compute.knn.neighbours import nearest_neighbours
    from somviz.compute.supervised.probe import linear_probe

    data = _labelled(count, (64, 384))
    labels = data["labels"]

    def doubts() -> np.ndarray:
        target = prepare_target(count, np.append(0, np.cumsum(np.bincount(labels))), np.argsort(labels, kind="stable"))
        opinions = []
        for X in (data["X0"], data["X1"]):
            probe = linear_probe(X, target)
            opinions += [Opinion(probe.classes, probe.probabilities)]
            opinions += [neighbours_opinion(labels[nearest_neighbours(X, NEIGHBOURS)[1]])]
        return label_doubts(labels, opinions, CLASSES)[0]

    doubts()
    (ours, doubt), theirs = best_of(doubts), call_in(peer, "objects.by_cleanlab", **data)
    found = (average_precision_score(data["changed"], scores) for scores in (doubt, theirs["doubt"]))
    remark = "average precision {:.2f} against {:.2f}".format(*found)
    return Row(f"Doubtful labels, {count:,} objects", "cleanlab", ours, theirs["seconds"], 5, remark)


def by_cleanlab(X0: np.ndarray, X1: np.ndarray, labels: np.ndarray, **_: Any) -> dict[str, Any]:
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    def doubts() -> np.ndarray:
        held_out = cross_val_predict(LogisticRegression(), np.hstack([X0, X1]), labels, method="predict_proba")
        return -get_label_quality_scores(labels, held_out)

    seconds, doubt = best_of(doubts)
    return {"seconds": seconds, "doubt": doubt}


def _labelled(count: int, widths: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Returns overlapping Gaussian classes in two descriptors, with some of the labels changed."""
    rng = np.random.default_rng(0)
    truth, changed = rng.integers(CLASSES, size=count), rng.random(count) < MISLABELLED
    tables = {
        f"X{place}": (rng.normal(size=(CLASSES, width)) * 2.5 / width**0.5).astype(np.float32)[truth]
        + rng.standard_normal((count, width), np.float32)
        for place, width in enumerate(widths)
    }
    return tables | {"labels": (truth + changed * rng.integers(1, CLASSES, count)) % CLASSES, "changed": changed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--objects", type=int, default=1_000_000)
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter with cleanlab")
    options = parser.parse_args()
    if options.peer:
        print(doubtful_labels(str(Path(options.peer).absolute())), end="\n\n")
    print(f"| View of {options.objects:,} objects | First time, s | Again, s |\n|---|---|---|")
    with TemporaryDirectory() as folder:
        print(*page_waits(options.objects, Path(folder)), sep="\n")


if __name__ == "__main__":
    main()
