"""Print the speed tables, with the peers in an environment of their own.

python3.13 -m venv peers && peers/bin/pip install fastersom minisom faiss-cpu scikit-learn pandas cleanlab torch
python -m benchmarks --peer peers/bin/python [PART...]
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import doors, kernels, lattices, studies
from benchmarks.data import WORKLOADS, write_digits

_COMPARED = "| Work | Beside | somviz, s | Peer, s | Ratio | Target | Quality |"
_HEADERS = {
    "waits": "| Wait | Seconds |",
    "sizes": "| Objects × columns | `analyze`, s | Peak MB | Through the page, s | Slowest page to load, s |",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(_parts('', None, Path()))} (default: all)"
    )
    parser.add_argument("--peer", metavar="PYTHON", required=True, help="the peers’ interpreter")
    parser.add_argument("--images", type=Path, help="Fashion-MNIST’s train-images-idx3-ubyte.gz (default: generated)")
    parser.add_argument("--study", type=Path, metavar="DIR", help="mfeat’s files and labels.txt (default: the digits)")
    parser.add_argument("--released", metavar="COMMAND", help="the somviz command of release 0.1.0, to time beside")
    parser.add_argument(
        "--scale", type=float, default=1, help="multiplies the rows of whole studies, for a quick trial"
    )
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (digits := Path(scratch, "digits")).mkdir()
        write_digits(digits)
        peer, study, header = str(Path(options.peer).absolute()), (options.study or digits).resolve(), ""
        parts = _parts(peer, options.images, study, options.released, options.scale)
        for name in options.parts or parts:
            if header != (header := _HEADERS.get(name, _COMPARED)):
                print(f"\n{header}\n{'|---' * (header.count('|') - 1)}|")
            for row in parts[name]():
                print(row, flush=True)


def _parts(
    peer: str, images: Path | None, study: Path, released: str | None = None, scale: float = 1
) -> dict[str, Callable[[], Iterator[object]]]:
    workloads = studies.workloads(study, images, scale)
    return {name: partial(kernels.maps, peer, name, images) for name in WORKLOADS} | {
        "units": partial(kernels.new_rows, peer, images),
        "hexagons": partial(lattices.hexagons, peer, images),
        "gaps": partial(lattices.gaps, study),
        "votes": partial(kernels.votes, peer, images),
        "afn": partial(kernels.autoencoders, peer, study),
        "entropies": partial(kernels.entropies, peer, images),
        **{name: partial(studies.whole, peer, released, name, write) for name, write in workloads.items()},
        "neighbours": partial(studies.sparse_votes, peer, scale),
        "doubts": partial(studies.doubts, peer, min(scale, 1)),
        "first": partial(studies.first_run, study),
        "page": partial(doors.through_the_page, study),
        "switching": doors.switching,
        "waits": partial(doors.waits, study),
        "sizes": doors.sizes,
    }


if __name__ == "__main__":
    # Some machines pin OpenBLAS to an old kernel, which would slow only the libraries that use it.
    if os.environ.pop("OPENBLAS_CORETYPE", None):
        os.execv(sys.executable, sys.orig_argv)
    main()
