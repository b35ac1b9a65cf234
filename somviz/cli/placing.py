"""`somviz place`."""

import argparse
import sys
from pathlib import Path
from typing import Any


def register(commands: Any) -> None:
    place = commands.add_parser("place", help="predict new objects, and find their units on a study's maps")
    place.set_defaults(command=_place)
    place.add_argument("study", type=Path, metavar="STUDY", help="the study's folder")
    place.add_argument("files", nargs="+", type=Path, metavar="FILE", help="the new objects, as the study's were given")
    place.add_argument("--out", type=Path, metavar="FILE", help="a CSV file to write (default: standard output)")


def _place(args: argparse.Namespace) -> None:
    from somviz.api import open_study
    from somviz.export.files import write_blocks
    from somviz.export.folder import check_not_input
    from somviz.export.tables import csv_blocks
    from somviz.study.storage.manifest import MANIFEST

    if args.out:
        check_not_input(args.out, [*args.files, args.study / MANIFEST])
    table = open_study(args.study).place(args.files)
    for note in table.attrs["notes"]:
        print(f"Note: {note}", file=sys.stderr)
    if args.out:
        write_blocks(args.out, csv_blocks(table))
    else:
        sys.stdout.buffer.writelines(csv_blocks(table))
