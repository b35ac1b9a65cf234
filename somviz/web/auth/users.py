"""Who may come in, and whose each study is: one JSON file that every server worker and the command line share."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
from filelock import FileLock

from somviz.fileutils import read_latest, replacing
from somviz.model import InputError
from somviz.web.auth.keys import digest_of, new_key, token_of

OWNER = "owner"
PRIVATE = ".somviz"
NAME_LENGTH = 60
LINKS_PER_STUDY = 100
_STARTS_REMEMBERED = 20

Share = Literal["view", "change"]


@dataclass(frozen=True)
class Key:
    """Signs in a member, or else shows one study."""

    issued: datetime
    member: str | None = None
    study: str | None = None
    label: str = ""
    from_start: bool = False
    """Made by `somviz serve` as it started."""


class Users(msgspec.Struct, rename={"creators": "holders"}):
    """The file's contents. A study with no member as its creator is the owner's."""

    names: dict[str, str] = msgspec.field(default_factory=dict)
    keys: dict[str, Key] = msgspec.field(default_factory=dict)
    """By digest, oldest first."""
    creators: dict[str, str] = msgspec.field(default_factory=dict)
    shares: dict[str, dict[str, Share]] = msgspec.field(default_factory=dict)

    def name_of(self, member: str) -> str:
        return self.names.get(member, "the owner")

    def member_called(self, name: str) -> str:
        if member := self._find(name):
            return member
        raise InputError(f"There is no member called “{name}”.")

    def creator_of(self, study: str) -> str:
        return self.creators.get(study, OWNER)

    def studies_of(self, member: str) -> list[str]:
        return [study for study, creator in self.creators.items() if creator == member]

    def links_to(self, study: str) -> dict[str, Key]:
        return {digest: key for digest, key in self.keys.items() if key.study == study}

    def add_member(self, name: str) -> str:
        """Returns the new member's key."""
        name = " ".join(name.split())
        if not 0 < len(name) <= NAME_LENGTH or not name.isprintable():
            raise InputError(f"A member’s name needs 1 to {NAME_LENGTH} printable characters.")
        if self._find(name) or name.casefold() in (OWNER, self.name_of(OWNER)):
            raise InputError(f"The name “{name}” is taken. Choose another.")
        member = secrets.token_hex(6)
        self.names[member] = name
        return self.renew_key(member)

    def remove_member(self, member: str) -> None:
        """Removes a member. Their studies pass to the owner, without the links that they made."""
        self._require(member)
        theirs = self.studies_of(member)
        self.keys = {
            digest: key for digest, key in self.keys.items() if key.member != member and key.study not in theirs
        }
        self.creators = {study: creator for study, creator in self.creators.items() if creator != member}
        for shares in self.shares.values():
            shares.pop(member, None)
        del self.names[member]

    def renew_key(self, member: str) -> str:
        """Revokes every key of the member or the owner, and returns a new one."""
        if member != OWNER:
            self._require(member)
        self.keys = {digest: key for digest, key in self.keys.items() if key.member != member}
        return self._issue(Key(datetime.now(UTC), member=member))

    def add_starting_key(self) -> str:
        """Returns one more key for the owner, so that a restart signs no browser out."""
        for digest in [digest for digest, key in self.keys.items() if key.from_start][: 1 - _STARTS_REMEMBERED]:
            del self.keys[digest]
        return self._issue(Key(datetime.now(UTC), member=OWNER, from_start=True))

    def add_link(self, study: str, label: str) -> str:
        if len(self.links_to(study)) >= LINKS_PER_STUDY:
            raise InputError(f"A study can have {LINKS_PER_STUDY} links. Revoke one first.")
        return self._issue(Key(datetime.now(UTC), study=study, label=label.strip()[:NAME_LENGTH]))

    def revoke_link(self, study: str, digest: str) -> None:
        if digest in self.links_to(study):
            del self.keys[digest]

    def share(self, study: str, member: str, share: Share | None) -> None:
        self._require(member)
        shares = self.shares.setdefault(study, {})
        if share:
            shares[member] = share
        else:
            shares.pop(member, None)

    def forget_study(self, study: str) -> None:
        self.keys = {digest: key for digest, key in self.keys.items() if key.study != study}
        self.creators.pop(study, None)
        self.shares.pop(study, None)

    def _issue(self, entry: Key) -> str:
        key = new_key()
        self.keys[digest_of(token_of(key))] = entry
        return key

    def _find(self, name: str) -> str | None:
        wanted = " ".join(name.split()).casefold()
        return next((member for member, known in self.names.items() if known.casefold() == wanted), None)

    def _require(self, member: str) -> None:
        if member not in self.names:
            raise InputError("There is no such member. They may have been removed.")


class UserStore:
    def __init__(self, data: Path) -> None:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data / PRIVATE).mkdir(mode=0o700, exist_ok=True)
        self.path = data / PRIVATE / "members.json"

    def read(self) -> Users:
        try:
            return msgspec.json.decode(read_latest(self.path), type=Users)
        except FileNotFoundError:
            return Users()
        except msgspec.DecodeError:
            raise InputError(
                f"{PRIVATE}/{self.path.name} in the data folder is damaged. Restore it from a backup, or delete it "
                "to give every study to the owner."
            ) from None

    @contextmanager
    def editing(self) -> Iterator[Users]:
        """Yields the latest users, who are saved unless the block raises."""
        with FileLock(self.path.with_suffix(".lock")):
            users = self.read()
            yield users
            with replacing(self.path) as file:
                file.write(msgspec.json.format(msgspec.json.encode(users)))
