"""Refuses work that would not fit a member's limits or the machine."""

import shutil
from functools import partial
from pathlib import Path

from flask import request

from somviz.fileutils import folder_size
from somviz.jobs.machine import in_bytes
from somviz.jobs.records import Allowance
from somviz.model import InputError
from somviz.quota import disk_quota
from somviz.study.footprint import least_needed
from somviz.study.storage.manifest import Manifest
from somviz.web.auth import permissions
from somviz.web.auth.users import OWNER
from somviz.web.config import Limits
from somviz.web.workspace import workspace

RESERVE_BYTES = 20 * 10**6
"""Kept free on the disk, so that keys can still be revoked and jobs can still say how they ended."""
_STUDIES_NAMED = 5


class NoRoom(InputError):
    status = 413


def limits_of(member: str) -> Limits:
    return Limits.of_owner() if member == OWNER else workspace().limits


def disk_used(member: str) -> int:
    return sum(map(folder_size, _folders_of(member)))


def free_disk() -> int:
    return max(0, shutil.disk_usage(workspace().directory.folder).free - RESERVE_BYTES)


def check_room(size: int, study_id: str | None = None) -> None:
    """Raises NoRoom unless so many more bytes fit in a study: by default the request's, or else a new one.

    They count against the quota of the member who made the study.
    """
    payer = permissions.member()
    if study_id := study_id or request.args.get("study"):
        permissions.open_study(study_id)
        payer = permissions.caller().users.creator_of(study_id)
    if size > (free := free_disk()) or not free:
        amounts = f": this needs {in_bytes(size)}, and {in_bytes(free)} is free" if free else ""
        raise NoRoom(f"The server’s disk is full{amounts}. Delete a study to make room.")
    if (quota := limits_of(payer).disk) and disk_used(payer) + size > quota:
        raise NoRoom(_over_quota(payer, size, study_id))


def _over_quota(payer: str, size: int, study_id: str | None) -> str:
    """Says by how much a member's quota is passed, and what would help."""
    quota, others = limits_of(payer).disk, _other_studies(payer, study_id)
    needed = size + (workspace().directory.size(study_id) if study_id else 0)
    if needed > quota:
        return (
            f"This study would take {in_bytes(needed)}, more than all of {_limit(payer)}. Use fewer or smaller files "
            "or smaller map sides, or ask the server’s owner for more room."
        )
    short = in_bytes(sum(others.values()) + needed - quota)
    return f"This study would take {in_bytes(needed)}, and {_freeing(payer, others, short)}"


def _other_studies(payer: str, study_id: str | None) -> dict[str, int]:
    """Returns the size of each of a member's studies but one."""
    studies = permissions.caller().users.studies_of(payer)
    return {study: workspace().directory.size(study) for study in studies if study != study_id}


def _limit(payer: str) -> str:
    return f"the {in_bytes(limits_of(payer).disk)} that a member may use"


def _freeing(payer: str, others: dict[str, int], amount: str) -> str:
    """Says what a member's other studies take, and asks for this amount to be freed."""
    taken = f"other studies take {in_bytes(sum(others.values()))} of {_limit(payer)}"
    if payer != permissions.member():
        return f"{permissions.caller().users.name_of(payer)}’s {taken}. Ask them to free {amount}."
    largest = sorted(others, key=others.__getitem__, reverse=True)[:_STUDIES_NAMED]
    listed = ", ".join(f"“{_name_of(study)}” ({in_bytes(others[study])})" for study in largest)
    return f"your {taken}. Delete some to free {amount}. The largest: {listed}."


def _name_of(study_id: str) -> str:
    try:
        return permissions.view_study(study_id).manifest().name
    except (InputError, OSError):
        return study_id


def read_within_quota(study_id: str) -> Manifest:
    """Reads a study's files, if they have changed. Raises NoRoom, and keeps nothing, if what they hold cannot fit."""
    study = permissions.open_study(study_id)
    if not (manifest := study.manifest()).unread:
        return manifest
    payer = permissions.caller().users.creator_of(study_id)
    quota, folders = limits_of(payer).disk, {study.folder}
    if quota:
        folders |= set(_folders_of(payer))
    on_disk = sum(map(folder_size, folders)) + free_disk()
    is_quota = 0 < quota < on_disk
    with disk_quota(quota if is_quota else on_disk, folders, partial(_unread, payer if is_quota else None, study_id)):
        return study.read()


def _unread(payer: str | None, study_id: str) -> NoRoom:
    """Returns the refusal of a reading that was stopped by this member's quota, or else by the disk."""
    if not payer:
        remedy = "the server’s disk is full. Delete a study to make room."
    elif others := _other_studies(payer, study_id):
        remedy = f"{_freeing(payer, others, 'room')} Or use fewer or smaller files."
    else:
        remedy = f"it passes {_limit(payer)}. Use fewer or smaller files, or ask the server’s owner for more room."
    return NoRoom(f"There is no room for what the files hold: {remedy}")


def _folders_of(member: str) -> list[Path]:
    return [workspace().directory.folder / study for study in permissions.caller().users.studies_of(member)]


def allowance_for(study_id: str) -> Allowance:
    """Returns what the caller's job on this study may use, if it can fit at all."""
    needed, member = least_needed(permissions.open_study(study_id)), permissions.member()
    limits = limits_of(member)
    if needed.memory > limits.memory:
        raise NoRoom(
            f"“{needed.largest}” needs at least {in_bytes(needed.memory)} of memory, and a job may use "
            f"{in_bytes(limits.memory)}. Choose smaller map sides, or keep fewer objects or columns."
        )
    check_room(needed.disk, study_id)
    users = permissions.caller().users
    is_shared = bool(users.names) or any(key.study for key in users.keys.values())
    payer = users.creator_of(study_id)
    folders = tuple(map(str, _folders_of(payer)))
    return Allowance(member, limits.jobs, limits.memory, limits.seconds, is_shared, limits_of(payer).disk, folders)
