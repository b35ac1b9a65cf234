"""`somviz analyze`."""

import argparse
from pathlib import Path
from typing import Any

from somviz.cli.inspecting import add_inputs
from somviz.processes import lasting_imports
from somviz.settings import DEFAULTS, OPTIONS, Settings, parse_setting, write_setting


def register(commands: Any) -> None:
    analyze = commands.add_parser("analyze", help="run a study and write its tables and report")
    analyze.set_defaults(command=_analyze)
    add_inputs(analyze)
    analyze.add_argument("--out", required=True, type=Path, metavar="DIR", help="the study's folder, new or resumed")

    add_scheduler(analyze)

    add = analyze.add_argument_group("settings").add_argument
    for name, option in OPTIONS.items():
        flag, default = f"--{name.replace('_', '-')}", DEFAULTS[name]
        about = f"{option.label}. {option.help}"
        if isinstance(default, bool):
            add(flag, action=argparse.BooleanOptionalAction, help=f"{about} (default: {'on' if default else 'off'})")
        else:
            add(flag, metavar=option.metavar, help=f"{about} (default: {write_setting(default) or 'auto'})")
    add("--edits", metavar="JSON", help="changes made on the Data page, as the Export page gives them")


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on this Dask cluster; local starts one")


def _analyze(args: argparse.Namespace) -> None:
    typed = {name: value for name, value in vars(args).items() if name in OPTIONS and value is not None}
    settings = Settings(**{name: parse_setting(name, value) for name, value in typed.items()})

    with lasting_imports():
        from somviz.api import analyze
        from somviz.export.command import shell_word

    inputs = {
        name: vars(args)[name]
        for name in (
            "label_column",
            "id_column",
            "group_column",
            "keyword_column",
            "annotations",
            "describe",
            "scheduler",
        )
    }
    analysis = analyze(
        args.files, args.labels, out=args.out, edits=args.edits, progress=True, **inputs, **vars(settings)
    )
    for note in analysis.notes:
        print(f"Note: {note}")
    print("", *(answer.text for answer in analysis.answers()), "", sep="\n")
    print(f"The tables and report.html are in {args.out}")
    print(f"Explore them with: somviz serve {shell_word(str(args.out))}")
