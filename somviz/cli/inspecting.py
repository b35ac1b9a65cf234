"""`somviz inspect`, and the options that name the input."""

import argparse
import json
from pathlib import Path
from typing import Any

_CLASSES_SHOWN = 12


def register(commands: Any) -> None:
    inspect = commands.add_parser("inspect", help="show how files are read")
    inspect.set_defaults(command=_inspect)
    add_inputs(inspect)
    inspect.add_argument("--target", choices=("classes", "quantity"), help="what the labels' numbers are")
    inspect.add_argument("--json", action="store_true", help="print JSON")


def add_inputs(parser: argparse.ArgumentParser, files: str = "+") -> None:
    parser.add_argument("files", nargs=files, type=Path, metavar="FILE", help="a table, a zip, or a folder of pictures")
    inputs = parser.add_argument_group("input")
    inputs.add_argument("--labels", type=Path, metavar="FILE", help="a file that holds the labels")
    inputs.add_argument("--annotations", type=Path, metavar="FILE", help="a table to show with the objects")
    inputs.add_argument("--label-column", metavar="NAME", help="the column that holds the labels")
    inputs.add_argument("--id-column", metavar="NAME", help="the column that the files are joined by")
    inputs.add_argument("--keyword-column", metavar="NAME", help="keywords or captions to make a descriptor of")
    inputs.add_argument("--describe", action="store_true", help="describe pictures even beside your own descriptors")
    inputs.add_argument("--group-column", metavar="NAME", help="objects of one group never vote for each other")


def _inspect(args: argparse.Namespace) -> None:
    from somviz.readers.paths import read_whole, sources_of
    from somviz.readers.sources import ColumnNames, ReadOptions
    from somviz.study.diagnostics import describe

    names = ColumnNames(args.label_column, args.id_column, args.group_column, args.keyword_column)
    with sources_of(args.files, args.labels, annotations=args.annotations, describe=args.describe) as sources:
        reading = read_whole(sources, names, ReadOptions(target=args.target))
    assert reading.collection
    summary = describe(reading.collection)
    print(json.dumps(summary, indent=2) if args.json else _in_words(summary))


def _in_words(summary: dict[str, Any]) -> str:
    lines = [f"Objects: {summary['objects']:,}"]
    lines += [f"Pictures: {summary['pictures']:,}"] if summary["pictures"] else []
    lines += ["Descriptors:"] if summary["descriptors"] else []
    for name, found in summary["descriptors"].items():
        lines.append(f"  {name}: {found['columns']:,} columns, {found['missing']:,} missing values")
    classes = [f"{name} ({count:,})" for name, count in summary["classes"].items()]
    more = f" and {len(classes) - _CLASSES_SHOWN:,} more" if len(classes) > _CLASSES_SHOWN else ""
    if summary["labellings"]:
        lines.append(
            f"Target: {summary['labellings'][0]}" + ", a measured quantity" * (summary["target"] == "quantity")
        )
    kind = "Bands" if summary["target"] == "quantity" else "Classes"
    lines.append(f"{kind}: {', '.join(classes[:_CLASSES_SHOWN]) or 'none'}{more}")
    lines += [f"Groups: {summary['group']}"] if summary["group"] else []
    lines += [f"Annotations: {', '.join(summary['annotations'])}"] if summary["annotations"] else []
    routine = summary["notes"][len(summary["warnings"]) :]
    for title, notes in (("Could change the verdict:", summary["warnings"]), ("Notes:", routine)):
        lines += [title, *(f"  {note}" for note in notes)] if notes else []
    return "\n".join(lines)
