"""`somviz serve`, `somviz key` and `somviz members`."""

import argparse
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from somviz.cli.analyzing import add_scheduler
from somviz.cli.inspecting import add_inputs
from somviz.jobs.records import Records
from somviz.model import InputError
from somviz.processes import lasting_imports
from somviz.web.auth.keys import link_to
from somviz.web.auth.users import OWNER, PRIVATE, UserStore
from somviz.web.config import data_folder, fixed_key, public_url

_LOCAL_URL = "http://127.0.0.1:8050/"


def register(commands: Any) -> None:
    data = argparse.ArgumentParser(add_help=False)
    data.add_argument("--data", type=Path, metavar="DIR", help="folder of studies (default: SOMVIZ_DATA, or your own)")

    serve = commands.add_parser("serve", parents=[data], help="open the dashboard, and run any files that are given")
    serve.set_defaults(command=_serve)
    add_inputs(serve, files="*")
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
    with lasting_imports():
        from somviz.jobs.training import use_scheduler
        from somviz.web.server import serve

    if args.scheduler:
        use_scheduler(args.scheduler)
    data, study_id = _opening(args) if args.files or args.labels else (args.data, None)
    serve(args.host, args.port, data, open_browser=not args.no_browser, study_id=study_id)


def _opening(args: argparse.Namespace) -> tuple[Path, str]:
    """Returns the data folder to serve, and the study in it to open on."""
    from somviz.cli.opening import study_of
    from somviz.readers.paths import sources_of
    from somviz.readers.sources import ColumnNames
    from somviz.study.directory import StudyDirectory
    from somviz.study.storage.manifest import MANIFEST

    if saved := next((path for path in args.files if (path / MANIFEST).is_file()), None):
        if len(args.files) > 1 or args.labels or args.data:
            raise InputError(f"{saved} is a study. Give it alone, with no other file and no --data.")
        return saved, "."
    names = ColumnNames(args.label_column, args.id_column, args.group_column, args.keyword_column)
    with sources_of(args.files, args.labels, annotations=args.annotations, describe=args.describe) as sources:
        directory = StudyDirectory(data_folder(args.data))
        return directory.folder, study_of(directory, sources, names)


def _key(args: argparse.Namespace) -> None:
    with _user_store(args).editing() as users:
        member = OWNER if args.name is None else users.member_called(args.name)
        key = users.renew_key(member)
    _print_link(args, users.name_of(member), key)
    exception = ", but SOMVIZ_KEY does for as long as it is set" if member == OWNER and fixed_key() else ""
    print(f"Earlier links for {users.name_of(member)} no longer work{exception}.", file=sys.stderr)


def _list(args: argparse.Namespace) -> None:
    users = _user_store(args).read()
    for member, name in users.names.items():
        count = len(users.studies_of(member))
        print(f"{name}\t{count} {'study' if count == 1 else 'studies'}")
    if not users.names:
        print("There are no members yet. Add one with: somviz members add NAME", file=sys.stderr)


def _add(args: argparse.Namespace) -> None:
    with _user_store(args, create=True).editing() as users:
        key = users.add_member(args.name)
    _print_link(args, args.name, key)


def _remove(args: argparse.Namespace) -> None:
    with _user_store(args).editing() as users:
        users.remove_member(member := users.member_called(args.name))
    with closing(Records(data_folder(args.data) / PRIVATE / "jobs")) as jobs:
        jobs.cancel_all_of(member)
    print(f"Removed {args.name}, and cancelled their runs. Their studies are now the owner’s, without view-only links.")


def _user_store(args: argparse.Namespace, *, create: bool = False) -> UserStore:
    """Opens a data folder's members. Only adding one makes the folder, or a mistyped path would seem to work."""
    public_url()  # if this is wrong, say so before a key is replaced
    if not ((folder := data_folder(args.data)).is_dir() or create):
        raise InputError(
            f"There is no data folder at {folder}. Check --data and SOMVIZ_DATA, or start the server first."
        )
    return UserStore(folder)


def _print_link(args: argparse.Namespace, name: str, key: str) -> None:
    """The link alone goes to standard output, for scripts."""
    print(f"The link for {name}, to the server of {data_folder(args.data)}. It is shown only once:", file=sys.stderr)
    print(link_to(public_url() or _LOCAL_URL, key), flush=True)
    if not public_url():
        print("If the server has another address, put that before “open”, or set SOMVIZ_URL.", file=sys.stderr)
