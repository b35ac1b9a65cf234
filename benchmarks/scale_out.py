"""A study of data larger than a worker's memory, on a real cluster on loopback and on one machine.

    python -m benchmarks.scale_out [--objects 8000000] [--columns 128] [--worker-memory 2GB]

It fails unless both give the same units and scores.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

import somviz
from benchmarks.data import LABELS, write_collection
from benchmarks.timing import call_in
from tests.study.execution.clusters import real_cluster

_PART_OBJECTS = 500_000


def study(folder: str, scheduler: str) -> dict[str, Any]:
    began = time.perf_counter()
    found = somviz.analyze(Path(folder, "long.npy"), Path(folder, LABELS), scheduler=scheduler or None)
    units = found.units_on("long", found.sides[-1])
    return {"seconds": time.perf_counter() - began, "units": units, "scores": found.curves()["accuracy"].to_numpy()}


def write_data(folder: Path, objects: int, columns: int) -> None:
    """One draw of clusters, repeated with fresh noise."""
    part, labels = write_collection(folder, _PART_OBJECTS, [columns])
    values, rng = np.load(part), np.random.default_rng(1)
    matrix = np.lib.format.open_memmap(folder / "long.npy", "w+", np.float32, (objects, columns))
    for start in range(0, objects, _PART_OBJECTS):
        block = matrix[start : start + _PART_OBJECTS]
        block[:] = values[: len(block)] + 0.05 * rng.standard_normal(block.shape, np.float32)
    np.savetxt(labels, np.resize(np.loadtxt(labels), objects), "%d")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--objects", type=int, default=8_000_000)
    parser.add_argument("--columns", type=int, default=128)
    parser.add_argument("--worker-memory", default="2GB")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        write_data(Path(name), options.objects, options.columns)
        alone = call_in(sys.executable, "scale_out.study", folder=name, scheduler="")
        with real_cluster(Path(name), "--memory-limit", options.worker_memory) as cluster:
            workers, before = set(cluster.client.nthreads()), _loopback_megabytes()
            spread = call_in(sys.executable, "scale_out.study", folder=name, scheduler=cluster.address)
            moved, survivors = _loopback_megabytes() - before, workers & set(cluster.client.nthreads())
            peak = max(cluster.client.run(_worker_peak).values())
        size = Path(name, "long.npy").stat().st_size / 2**20
    assert all(np.array_equal(alone[what], spread[what]) for what in ("units", "scores"))
    print(f"{size:,.0f} MB of data; {len(survivors)} of {len(workers)} workers of {options.worker_memory} lasted")
    print("| Run | Seconds | Peak MB of the caller | Peak MB of a worker | MB moved |\n|---|---|---|---|---|")
    print(f"| One process, all cores | {alone['seconds']:.0f} | {alone['megabytes']:,.0f} | | |")
    cells = (f"{figure:,.0f}" for figure in (spread["seconds"], spread["megabytes"], peak, moved))
    print(f"| Two workers of one thread | {' | '.join(cells)} |")


def _loopback_megabytes() -> float:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent / 2**20


def _worker_peak() -> float:
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    main()
