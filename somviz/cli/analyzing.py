"""`somviz analyze`."""

import argparse
import shlex
from pathlib import Path
from typing import Any

from somviz.cli.inspecting import add_inputs
from somviz.model import SCALINGS
from somviz.settings import Settings, parse_numbers, write_numbers


def register(commands: Any) -> None:
    analyze = commands.add_parser("analyze", help="run a study and write its tables and report")
    analyze.set_defaults(command=_analyze)
    add_inputs(analyze)
    analyze.add_argument("--out", required=True, type=Path, metavar="DIR", help="the study's folder, new or resumed")

    add_scheduler(analyze)

    defaults, shown = Settings(), "(default: %(default)s)"
    add = analyze.add_argument_group("settings").add_argument
    add("--labelling", metavar="NAME", help="the labelling to score (default: the first)")
    add("--sides", metavar="4,16", help="map sides (default: by the number of objects)")
    add("--scale", choices=SCALINGS, help="default: standard, or unit for mostly zero data")
    add("--dims", default=write_numbers(defaults.dims), help=f"d of the curves, as 1-4,8 or none {shown}")
    add("--k", type=int, default=defaults.k, metavar="N", help=f"neighbours that vote {shown}")
    add("--lattices", default=write_numbers(defaults.lattices), help=f"SOM reducer's side for d = 1 to 4 {shown}")
    add("--hidden", type=int, metavar="N", help="the autoencoder's width (default: by the number of columns)")
    add("--held-out", action="store_true", help="score reducers on objects that they were not fitted on")
    add("--select", action="store_true", help="add the curve of floating feature selection")
    add("--embedding", action="store_true", help="add a pretrained embedding of the pictures")
    add("--seed", type=int, default=defaults.seed, metavar="N", help=f"seeds every random choice {shown}")
    add("--seeds", type=int, default=defaults.seeds, metavar="N", help="show the entropies' spread over N seeds")
    add("--sample", type=int, metavar="N", help="train on and score N objects (default: all that fit in memory)")
    add("--edits", metavar="JSON", help="changes made on the Data page, as the Export page gives them")


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on this Dask cluster; local starts one")


def _analyze(args: argparse.Namespace) -> None:
    given = {name: value for name, value in vars(args).items() if name in vars(Settings()) and value is not None}
    lists: dict[str, Any] = {
        name: parse_numbers(given[name]) for name in ("sides", "dims", "lattices") if name in given
    }
    settings = Settings(**(given | lists))

    from somviz.api import analyze

    inputs = {
        name: vars(args)[name]
        for name in ("label_column", "id_column", "group_column", "keyword_column", "describe", "scheduler")
    }
    analysis = analyze(
        args.files, args.labels, out=args.out, edits=args.edits, progress=True, **inputs, **vars(settings)
    )
    for note in analysis.notes:
        print(f"Note: {note}")
    print("", *(answer.text for answer in analysis.answers()), "", sep="\n")
    print(f"The tables and report.html are in {args.out}")
    print(f"Explore them with: somviz serve --data {shlex.quote(str(args.out))}")
