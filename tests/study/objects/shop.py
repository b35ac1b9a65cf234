"""A small collection whose truth is known: classes, a batch effect, texts, and labels that were changed."""

import numpy as np
import pandas as pd

import somviz

COUNT, CHANGED = 300, [4, 100, 250]
_RNG = np.random.default_rng(0)
CODES, BATCH = np.arange(COUNT) % 3, _RNG.integers(2, size=COUNT)
IDS = pd.Index([f"item{n}" for n in range(COUNT)], name="id")
TRUTH = np.array(["ash", "elm", "oak"])[CODES]
LABELS = np.where(np.isin(np.arange(COUNT), CHANGED), np.array(["ash", "elm", "oak"])[(CODES + 1) % 3], TRUTH)
SHARP = pd.DataFrame(_RNG.normal(size=(COUNT, 4)) + 7 * np.eye(3, 4)[CODES], IDS, ["bark", "leaf", "seed", "root"])
BLURRED = pd.DataFrame(_RNG.normal(size=(COUNT, 3)) + np.eye(3)[CODES] + 6 * BATCH[:, None], IDS, list("uvw"))
_WORDS = np.array(["grey keys", "<b>Rough</b> leaves", "=many acorns"])
ABOUT = pd.DataFrame(
    {
        "remark": [f"{_WORDS[code]} on tree number {n} by the road" for n, code in enumerate(CODES)],
        "batch": np.array(["early", "late"])[BATCH],
        "weight": np.where(np.arange(COUNT) % 50, np.exp(SHARP["root"]).round(3), np.nan),
        "seen": pd.date_range("2020-01-01", periods=COUNT).strftime("%Y-%m-%d"),
    },
    IDS,
)


def analyze_shop(**options):
    data = {"sharp": SHARP, "blurred": BLURRED}
    return somviz.analyze(data, LABELS, annotations=ABOUT, dims=(), sides=(4, 8), **options)
