"""The `somviz` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import json
import shlex
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from somviz.model import SCALINGS, InputError, Settings, parse_numbers

_CLASSES_SHOWN = 12


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    try:
        args.command(args)
    except InputError as error:
        print(f"somviz: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"somviz: {error.filename or 'cannot go on'}: {error.strerror or error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("somviz: stopped. The same command resumes a study from its finished parts.", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="somviz", description="Compare feature sets on self-organizing maps.")
    parser.add_argument("--version", action="version", version=version("somviz"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="open the dashboard")
    serve.set_defaults(command=_serve)
    serve.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
    serve.add_argument("--port", type=int, help="0 takes any free port (default: 8050, if it is free)")
    serve.add_argument("--data", type=Path, metavar="DIR", help="folder of studies (default: SOMVIZ_DATA, or your own)")
    serve.add_argument("--no-browser", action="store_true", help="only print the link")

    inputs = argparse.ArgumentParser(add_help=False)
    inputs.add_argument("files", nargs="+", type=Path, metavar="FILE", help="descriptors of the same objects")
    inputs.add_argument("--labels", type=Path, metavar="FILE", help="a file that holds the labels")
    inputs.add_argument("--label-column", metavar="NAME", help="the column that holds the labels")
    inputs.add_argument("--id-column", metavar="NAME", help="the column that the files are joined by")

    inspect = commands.add_parser("inspect", parents=[inputs], help="show how files are read")
    inspect.set_defaults(command=_inspect)
    inspect.add_argument("--json", action="store_true", help="print JSON")

    defaults = Settings()
    analyze = commands.add_parser("analyze", parents=[inputs], help="run a study and write its tables")
    analyze.set_defaults(command=_analyze)
    analyze.add_argument("--out", required=True, type=Path, metavar="DIR", help="the study's folder, new or resumed")
    analyze.add_argument("--sides", metavar="4,16", help="map sides (default: by the number of objects)")
    analyze.add_argument("--scale", choices=SCALINGS, help="default: standard, or unit for mostly zero data")
    dims = ",".join(map(str, defaults.dims))
    analyze.add_argument("--dims", default=dims, help="d of the curves, or none (default: %(default)s)")
    analyze.add_argument("--seed", type=int, default=defaults.seed, metavar="N", help="default: %(default)s")
    return parser


def _serve(args: argparse.Namespace) -> None:
    from somviz.web.serve import serve

    serve(args.host, args.port, args.data, open_browser=not args.no_browser)


def _inspect(args: argparse.Namespace) -> None:
    from somviz.readers.paths import read_whole, sources_of
    from somviz.readers.sources import ColumnNames
    from somviz.study.survey import describe

    reading = read_whole(sources_of(args.files, args.labels), ColumnNames(args.label_column, args.id_column))
    assert reading.collection
    summary = describe(reading.collection)
    print(json.dumps(summary, indent=2) if args.json else _in_words(summary))


def _in_words(summary: dict[str, Any]) -> str:
    lines = [f"Objects: {summary['objects']:,}", "Descriptors:"]
    for name, found in summary["descriptors"].items():
        lines.append(f"  {name}: {found['columns']:,} columns, {found['missing']:,} missing values")
    classes = [f"{name} ({count:,})" for name, count in summary["classes"].items()]
    more = f" and {len(classes) - _CLASSES_SHOWN:,} more" if len(classes) > _CLASSES_SHOWN else ""
    lines.append(f"Classes: {', '.join(classes[:_CLASSES_SHOWN]) or 'none'}{more}")
    if summary["notes"]:
        lines += ["Notes:", *(f"  {note}" for note in summary["notes"])]
    return "\n".join(lines)


def _analyze(args: argparse.Namespace) -> None:
    sides = None if args.sides is None else parse_numbers(args.sides)
    settings = Settings(sides=sides, scale=args.scale, dims=parse_numbers(args.dims), seed=args.seed)

    from somviz.api import analyze
    from somviz.export.tables import TABLES

    columns = {"label_column": args.label_column, "id_column": args.id_column}
    analysis = analyze(args.files, args.labels, out=args.out, progress=True, **columns, **vars(settings))
    for note in analysis.notes:
        print(f"Note: {note}")
    print(
        f"Wrote {', '.join(TABLES)} to {args.out}\nSee the maps with: somviz serve --data {shlex.quote(str(args.out))}"
    )
