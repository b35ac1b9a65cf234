"""`somviz serve`, `somviz key` and `somviz members`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from somviz.cli.analyzing import add_scheduler
from somviz.web.environment import data_folder, fixed_key, public_url
from somviz.web.keys import link_to
from somviz.web.members import OWNER, RollFile

_LOCAL_URL = "http://127.0.0.1:8050/"


def register(commands: Any) -> None:
    data = argparse.ArgumentParser(add_help=False)
    data.add_argument("--data", type=Path, metavar="DIR", help="folder of studies (default: SOMVIZ_DATA, or your own)")

    serve = commands.add_parser("serve", parents=[data], help="open the dashboard")
    serve.set_defaults(command=_serve)
    serve.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
    serve.add_argument("--port", type=int, help="0 takes any free port (default: 8050, if it is free)")
    serve.add_argument("--no-browser", action="store_true", help="only print the link")
    add_scheduler(serve)

    key = commands.add_parser("key", parents=[data], help="print a new link for the owner, and revoke the old ones")
    key.set_defaults(command=_key)
    key.add_argument("name", nargs="?", metavar="NAME", help="for this member instead")

    members = commands.add_parser("members", help="list, add or remove the people who share a server")
    actions = members.add_subparsers(required=True, metavar="ACTION")
    actions.add_parser("list", parents=[data], help="name each member").set_defaults(command=_list)
    for name, command, purpose in (
        ("add", _add, "add a member, and print their link"),
        ("remove", _remove, "revoke a member’s key, and give their studies to the owner"),
    ):
        action = actions.add_parser(name, parents=[data], help=purpose)
        action.set_defaults(command=command)
        action.add_argument("name", metavar="NAME")


def _serve(args: argparse.Namespace) -> None:
    from somviz.jobs.training import use_scheduler
    from somviz.web.serve import serve

    if args.scheduler:
        use_scheduler(args.scheduler)
    serve(args.host, args.port, args.data, open_browser=not args.no_browser)


def _key(args: argparse.Namespace) -> None:
    with _roll(args).editing() as roll:
        member = OWNER if args.name is None else roll.member_called(args.name)
        key = roll.renew_key(member)
    _print_link(args, roll.name_of(member), key)
    exception = ", but SOMVIZ_KEY does for as long as it is set" if member == OWNER and fixed_key() else ""
    print(f"Earlier links for {roll.name_of(member)} no longer work{exception}.", file=sys.stderr)


def _list(args: argparse.Namespace) -> None:
    roll = _roll(args).read()
    for member, name in roll.names.items():
        count = len(roll.studies_of(member))
        print(f"{name}\t{count} {'study' if count == 1 else 'studies'}")
    if not roll.names:
        print("There are no members yet. Add one with: somviz members add NAME", file=sys.stderr)


def _add(args: argparse.Namespace) -> None:
    with _roll(args).editing() as roll:
        key = roll.add_member(args.name)
    _print_link(args, args.name, key)


def _remove(args: argparse.Namespace) -> None:
    with _roll(args).editing() as roll:
        roll.remove_member(roll.member_called(args.name))
    print(f"Removed {args.name}. Their studies are now the owner’s.")


def _roll(args: argparse.Namespace) -> RollFile:
    public_url()  # if this is wrong, say so before a key is replaced
    return RollFile(data_folder(args.data))


def _print_link(args: argparse.Namespace, name: str, key: str) -> None:
    """The link alone goes to standard output, for scripts."""
    print(f"The link for {name}, to the server of {data_folder(args.data)}. It is shown only once:", file=sys.stderr)
    print(link_to(public_url() or _LOCAL_URL, key), flush=True)
    if not public_url():
        print("If the server has another address, put that before “open”, or set SOMVIZ_URL.", file=sys.stderr)
