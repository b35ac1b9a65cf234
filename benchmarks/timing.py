"""What the benchmarks share. The peers' interpreter imports it too, so it needs nothing but NumPy."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

CHECKOUT = Path(__file__).parents[1]
MOST_REPEATS, ENOUGH_SECONDS = 9, 8


class Row(NamedTuple):
    work: str
    beside: str
    ours: float
    theirs: float
    target: float
    """The least of theirs over ours."""
    remark: str = ""

    def __str__(self) -> str:
        ratio = self.theirs / self.ours
        figures = (
            f"{ratio:.3g}x | {self.target:g}x"
            if self.target >= 1
            else f"within {1 / ratio:.2f}x | within {1 / self.target:g}x"
        )
        verdict = "" if ratio >= self.target else ", missed"
        cells = self.work, self.beside, f"{self.ours:.3g}", f"{self.theirs:.3g}", figures + verdict, self.remark
        return f"| {' | '.join(cells)} |"


def best_of(work: Callable[[], Any], most: int = MOST_REPEATS) -> tuple[float, Any]:
    """The least time of a few runs, and the last one's result."""
    seconds: list[float] = []
    while len(seconds) < most and sum(seconds) < ENOUGH_SECONDS:
        result = None  # frees the last one, which must not count towards the peak of memory
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    return min(seconds), result


def peak_megabytes() -> float:
    status = Path("/proc/self/status")  # getrusage would count what the parent held
    if not status.exists():
        return np.nan
    return next(int(line.split()[1]) for line in status.read_text().splitlines() if line.startswith("VmHWM")) / 1024


def call_in(python: str, function: str, **arrays: Any) -> dict[str, Any]:
    """Runs `module.function` of this package in a new process of that interpreter."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "in.npz"), **arrays)
        subprocess.run([python, "-m", "benchmarks.timing", function, folder], check=True, cwd=CHECKOUT)
        return _loaded(Path(folder, "out.npz"))


def _loaded(path: Path) -> dict[str, Any]:
    with np.load(path) as saved:
        return {name: value if value.ndim else value.item() for name, value in saved.items()}


if __name__ == "__main__":
    import sys
    from importlib import import_module

    module, name = sys.argv[1].split(".")
    answer = getattr(import_module(f"benchmarks.{module}"), name)(**_loaded(Path(sys.argv[2], "in.npz")))
    np.savez(Path(sys.argv[2], "out.npz"), **answer, megabytes=peak_megabytes())
