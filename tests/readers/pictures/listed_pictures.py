"""The readers only list pictures, so each picture here holds its own name in place of pixels."""

import numpy as np
import pandas as pd

N = 12
KINDS = ["ash", "elm", "oak"] * 4
SHUFFLED = np.random.default_rng(0).permutation(N)
FLAT = [f"img_{n}.png" for n in range(N)]
NUMBERED = [f"{n}.png" for n in range(N)]
SORTED = [f"{kind}/{n // 3}.png" for n, kind in enumerate(KINDS)]
FEATURES = pd.DataFrame({"a": np.arange(N) + 0.5, "b": 0.25})


def pictures(names, under=""):
    return {under + name: name for name in names}


def table(header=True, **columns):
    return pd.DataFrame(columns).iloc[SHUFFLED].to_csv(index=False, header=header)


def shown(collection):
    return [collection.pictures.files[row].member if row >= 0 else None for row in collection.pictures.rows]


def classes(files, collection, index=0):
    return dict(zip(shown(collection), files.labels(collection, index), strict=True))
