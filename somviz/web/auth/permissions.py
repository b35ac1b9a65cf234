"""The one way from a request to a study, and the one place that decides who may do what."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from flask import g

from somviz.model import InputError
from somviz.study.edits import discard_changes
from somviz.study.storage.manifest import Manifest
from somviz.study.study import Study
from somviz.web.auth.users import OWNER, Users
from somviz.web.workspace import workspace


class Right(IntEnum):
    NONE = 0
    VIEW = 1
    CHANGE = 2
    MANAGE = 3
    """Share and delete."""


class Forbidden(InputError):
    status = 403


class NoSuchStudy(InputError):
    status = 404


@dataclass
class Caller:
    """Who sent the request, as the middleware found. With no arguments, a stranger."""

    users: Users = field(default_factory=Users)
    member: str | None = None
    linked: frozenset[str] = frozenset()
    """The studies whose links this browser has opened."""
    embedded: bool = False
    """In a notebook's cell. The address is then the key, so no link to it may be offered for sharing."""

    def right_to(self, study_id: str) -> Right:
        if self.member in (OWNER, self.users.creator_of(study_id)):
            return Right.CHANGE if self.embedded else Right.MANAGE
        share = self.users.shares.get(study_id, {}).get(self.member or "")
        if share == "change":
            return Right.CHANGE
        return Right.VIEW if share or study_id in self.linked else Right.NONE


def caller() -> Caller:
    return g.get("caller") or Caller()


def open_study(study_id: str) -> Study:
    """Returns a study that the caller may change, or raises InputError."""
    return _require(study_id, Right.CHANGE)


def view_study(study_id: str) -> Study:
    """Returns a study that the caller may look at, or raises InputError."""
    study = _require(study_id, Right.VIEW)
    return study if may_change(study_id) else _Viewed(study.folder, study_id)


def may_change(study_id: str) -> bool:
    return _right_to(study_id) >= Right.CHANGE


def is_view_only(study: Study) -> bool:
    """Whether `view_study` gave this study to a caller who may not change it."""
    return isinstance(study, _Viewed)


def may_manage(study_id: str) -> bool:
    return _right_to(study_id) >= Right.MANAGE


def visible_studies() -> list[str]:
    return list(filter(caller().right_to, workspace().directory.ids()))


def member() -> str:
    """Returns the caller, who must be a member or the owner."""
    if found := caller().member:
        return found
    raise Forbidden("A view-only link cannot add or change anything. Ask the server’s owner for a key of your own.")


def create_study(name: str) -> str:
    creator = member()
    study_id = workspace().directory.create(name)
    if creator != OWNER:
        try:
            with _editing() as users:
                users.creators[study_id] = creator if creator in users.names else OWNER
        except BaseException:
            workspace().directory.delete(study_id)
            raise
    return study_id


@contextmanager
def new_study(name: str) -> Iterator[str]:
    """Yields the id of a new study, which is deleted again if the block raises."""
    study_id = create_study(name)
    try:
        yield study_id
    except BaseException:
        delete_study(study_id)
        raise


def delete_study(study_id: str) -> None:
    study = _require(study_id, Right.MANAGE)
    workspace().jobs.stop(study.folder)
    workspace().directory.delete(study_id)  # first, since on a full disk the rest needs the room
    workspace().jobs.forget(study.folder)
    with _editing() as users:
        users.forget_study(study_id)


@contextmanager
def editing_shares(study_id: str) -> Iterator[Users]:
    _require(study_id, Right.MANAGE)
    with _editing() as users:
        yield users


@contextmanager
def editing_members() -> Iterator[Users]:
    if caller().member != OWNER:
        raise Forbidden("Only the server’s owner can add or remove members.")
    with _editing() as users:
        yield users


@contextmanager
def _editing() -> Iterator[Users]:
    with workspace().users.editing() as users:
        yield users
    caller().users = users


def _right_to(study_id: str) -> Right:
    return caller().right_to(study_id) if study_id in workspace().directory else Right.NONE


def _require(study_id: str, needed: Right) -> Study:
    right = _right_to(study_id)
    if not right:  # in the same words whether or not it exists
        raise NoSuchStudy("There is no such study here. It may have been deleted, or your access may have ended.")
    if right < needed == Right.CHANGE:
        raise Forbidden("You can look at this study, but not change it.")
    if right < needed:
        raise Forbidden("Only the member who made this study, or the server’s owner, can share or delete it.")
    return workspace().directory.open(study_id)


class _Viewed(Study):
    """A study without its draft. It asks again before any edit, so that no code can change it by mistake."""

    def __init__(self, folder: Path, study_id: str) -> None:
        super().__init__(folder)
        self._id = study_id

    def manifest(self) -> Manifest:
        return discard_changes(super().manifest())

    def edit(self, change: Callable[[Manifest], Manifest]) -> Manifest:
        return open_study(self._id).edit(change)

    def read(self) -> Manifest:
        return self.manifest()

    def delete(self) -> None:
        delete_study(self._id)
