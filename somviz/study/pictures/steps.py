"""What the tasks about pictures compute. Each takes a batch: its `files` as bytes, or as why they cannot be had."""

from collections.abc import Sequence

import numpy as np

from somviz.compute.parallel import Progress
from somviz.descriptors import embedding
from somviz.descriptors.pictures import COLUMNS, Described, describe_all
from somviz.model import InputError
from somviz.study.execution.tasks import Step
from somviz.study.storage.arrays import Arrays

WIDTH = sum(map(len, COLUMNS.values()))


def pictures_seen(batch: Arrays, *, described: bool, progress: Progress) -> Arrays:
    """Each picture's `vectors`, side by side, and its thumbnail, which `ends` in `jpegs`. Or else its fault."""
    files: Sequence[bytes | str] = batch["files"]
    fetched = [file for file in files if isinstance(file, bytes)]
    seen = describe_all(fetched, len(fetched), progress, thumbnails_only=not described)
    found = [next(seen) if isinstance(file, bytes) else file for file in files]
    vectors = np.full((len(found), WIDTH * described), np.nan, np.float32)
    for row, one in zip(vectors, found, strict=True):
        if described and isinstance(one, Described):
            np.concatenate([one.vectors[name] for name in COLUMNS], out=row)
    jpegs = [one.thumbnail if isinstance(one, Described) else b"" for one in found]
    return {
        "vectors": vectors,
        "jpegs": np.frombuffer(b"".join(jpegs), np.uint8),
        "ends": np.cumsum([0, *map(len, jpegs)]),
        "faults": np.array(["" if isinstance(one, Described) else str(one) for one in found], object),
    }


def pictures_embedded(batch: Arrays, seen: Arrays, *, progress: Progress) -> Arrays:
    readable = np.flatnonzero(seen["faults"] == "")
    files = [batch["files"][index] for index in readable]
    if gone := next((file for file in files if isinstance(file, str)), None):
        raise InputError(f"A picture has gone since it was described. {gone}")
    vectors = np.full((len(seen["faults"]), embedding.DIMENSIONS), np.nan, np.float32)
    vectors[readable] = embedding.embed(files, len(files), progress)
    return {"vectors": vectors}


DESCRIBE = Step("pictures_seen", 1, pictures_seen)
EMBED = Step("pictures_embedded", 1, pictures_embedded)
STEPS = (DESCRIBE, EMBED)
