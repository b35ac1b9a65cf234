"""Time the Objects page on a large study.

    python -m benchmarks.objects [--objects 1000000]

The data is generated, and its study is run first.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.timing import call_in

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


def _labelled(count: int, widths: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Returns overlapping Gaussian classes in two descriptors, with some of the labels changed."""
    rng = np.random.default_rng(0)
    truth, changed = rng.integers(CLASSES, size=count), rng.random(count) < MISLABELLED
    tables = {
        f"X{place}": (rng.normal(size=(CLASSES, width)) * 2.5 / width**0.5).astype(np.float32)[truth]
        + rng.standard_normal((count, width), np.float32)
        for place, width in enumerate(widths)
    }
    return tables | {"labels": (truth + changed * rng.integers(1, CLASSES, count)) % CLASSES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--objects", type=int, default=1_000_000)
    options = parser.parse_args()
    print(f"| View of {options.objects:,} objects | First time, s | Again, s |\n|---|---|---|")
    with TemporaryDirectory() as folder:
        print(*page_waits(options.objects, Path(folder)), sep="\n")


if __name__ == "__main__":
    main()
