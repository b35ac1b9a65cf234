"""What a step or a stored table gives may change only with a version, or old results would pass for new ones.

After raising one, record the new outputs with `python tests/study/test_versions.py`.
"""

import json
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import somviz
from somviz.study.execution.tasks import Run
from somviz.study.plan import TABLES, VERSIONS

RECORD = Path(__file__).with_name("versions.json")
ROUNDING = 0.02  # processors differ in it, and training carries that on
UNSTEADY = ("seconds", "p", "linear_p")  # one vote can move a p-value far


def studies(folder):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    sharp, gappy = (rng.normal(size=(90, 4)) + np.eye(4)[y] * shift for shift in (2, [1, 2, 30, 1]))
    gappy[::7, 1] = np.nan
    data, twice = {"sharp": sharp, "gappy": gappy}, np.arange(180) % 90
    yield somviz.analyze(data, y, sides=(2, 4), dims=(2,), select=True, seeds=2)
    yield somviz.analyze(data, sharp[:, 0] + rng.normal(size=90), sides=(4,), dims=(), scale="standard")
    yield somviz.analyze({"copied": sharp[twice]}, y[twice], sides=(4,), dims=(), sample=120)
    for number in range(24):
        (path := folder / f"class {number % 2}/{number}.png").parent.mkdir(exist_ok=True)
        Image.fromarray(rng.integers(100 + number % 2 * 150, size=(32, 32, 3), dtype=np.uint8)).save(path)
    yield somviz.analyze(folder, sides=(2,), dims=())


def outputs(folder):
    """Returns the mean size of each numeric array that a step saves, and of each such column of a stored table."""
    sizes, finish = defaultdict(list), Run.finish

    def note(owner, arrays):
        for name, value in arrays.items():
            if (
                not isinstance(value, bytes)
                and (value := np.asarray(value)).dtype.kind in "biuf"
                and name not in UNSTEADY
            ):
                sizes[f"{owner}: {name}"] += np.abs(value[np.isfinite(value)].astype(float)).tolist()

    def noting(run, task, result):
        arrays = {name: value for name, value in result.items() if not isinstance(value, pd.DataFrame)}
        # A network's training magnifies rounding, so it is judged by its first steps.
        note(task.step.id, {"losses": result["losses"][:8]} if task.options.get("method") == "afn" else arrays)
        return finish(run, task, result)

    with patch.object(Run, "finish", noting):
        for study in studies(folder):
            for name, table in TABLES.items():
                rows = table.read(study) if table.stored else {}
                note(name, rows[rows["method"] != "afn"] if "method" in rows else rows)
    return {name: float(f"{np.mean(values):.4g}") for name, values in sorted(sizes.items()) if values}


def test_outputs_change_only_with_a_version(tmp_path):
    recorded = json.loads(RECORD.read_bytes())
    assert recorded["versions"] == VERSIONS, __doc__
    assert outputs(tmp_path) == pytest.approx(recorded["outputs"], rel=ROUNDING, abs=0.005), __doc__


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        record = {"versions": VERSIONS, "outputs": outputs(Path(folder))}
    RECORD.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
