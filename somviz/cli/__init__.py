"""The `somviz` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib.metadata import version

from somviz.cli import analyzing, hosting, inspecting, placing
from somviz.model import InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="somviz", description="Compare feature sets on self-organizing maps.")
    parser.add_argument("--version", action="version", version=version("somviz"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (inspecting, analyzing, placing, hosting):
        module.register(commands)
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack the letters of a class's name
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
