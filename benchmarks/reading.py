"""Time and peak memory of reading a CSV file, beside a bare pandas.read_csv that is told the dialect.

    python benchmarks/reading.py [--rows 60000] [--columns 256] [--scales 1,10] [--forms plain,...]

Each reading has a process of its own. Times leave out imports; memory is the peak above that after the imports.
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from somviz.readers.files import read_files
from somviz.readers.sources import Source

FORMS: dict[str, dict[str, Any]] = {
    "plain": {},
    "labelled": {},
    "gaps": {},
    "european": {"sep": ";", "decimal": ","},
    "spaces": {"sep": r"\s+"},
}
PATTERN_ROWS = 2_000


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    total: float


def write(path: Path, form: str, rows: int, columns: int) -> None:
    """`labelled` has a quoted id and label, as R writes them. `gaps` lacks 5% of its values."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(min(rows, PATTERN_ROWS), columns))
    if form == "gaps":
        values[rng.random(values.shape) < 0.05] = np.nan
    marks = {"sep": " "} if form == "spaces" else FORMS[form]
    header, *lines = pd.DataFrame(values).add_prefix("f").to_csv(index=False, float_format="%.6f", **marks).splitlines()
    with path.open("w", encoding="utf-8") as file:
        file.write(f'"id",{header},"label"\n' if form == "labelled" else f"{header}\n")
        for row in range(rows):
            line = lines[row % len(lines)]
            file.write(f'"o{row}",{line},"c{row % 10}"\n' if form == "labelled" else f"{line}\n")


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(reader: str, path: Path, form: str) -> Cost:
    for module in ("somviz.readers.formats.text.delimited", "clevercsv"):
        import_module(module)
    memory, cpu, start = peak_megabytes(), time.process_time(), time.perf_counter()
    if reader == "pandas":
        result = pd.read_csv(path, **FORMS[form])
    else:
        result = read_files([Source(path, path.name)]).collection
    cost = time.perf_counter() - start, time.process_time() - cpu, peak_megabytes() - memory
    values = result.select_dtypes("number").to_numpy() if reader == "pandas" else result.descriptors[0].values
    return Cost(*cost, float(np.nansum(values)))


def best_of(repeats: int, reader: str, path: Path, form: str) -> Cost:
    """A spawned process would start from the peak memory of this one."""
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        return min(pool.submit(measure, reader, path, form).result() for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=60_000)
    parser.add_argument("--columns", type=int, default=256)
    parser.add_argument("--scales", default="1,10")
    parser.add_argument("--forms", default="plain", help=f"any of {','.join(FORMS)}")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    print(
        "| form | rows | somviz s | pandas s | time ratio | CPU ratio | somviz MB | pandas MB |",
        "|---" * 8 + "|",
        sep="\n",
    )
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for form in args.forms.split(","):
            for rows in (args.rows * int(scale) for scale in args.scales.split(",")):
                write(path, form, rows, args.columns)
                ours, theirs = (best_of(args.repeats, reader, path, form) for reader in ("somviz", "pandas"))
                if not np.isclose(ours.total, theirs.total):
                    sys.exit(f"The readers disagree on {form}: {ours.total} and {theirs.total}.")
                print(
                    f"| {form} | {rows:,} | {ours.seconds:.2f} | {theirs.seconds:.2f} "
                    f"| {ours.seconds / theirs.seconds:.2f} | {ours.cpu_seconds / theirs.cpu_seconds:.2f} "
                    f"| {ours.megabytes:,.0f} | {theirs.megabytes:,.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
