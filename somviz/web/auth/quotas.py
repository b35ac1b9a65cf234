"""Refuses work that would not fit a member's limits or the machine, before it starts."""

import shutil

from flask import request

from somviz.jobs.machine import in_bytes
from somviz.jobs.records import Allowance
from somviz.model import InputError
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
    return sum(map(workspace().directory.size, permissions.caller().users.studies_of(member)))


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
    users, directory, quota = permissions.caller().users, workspace().directory, limits_of(payer).disk
    sizes = {study: directory.size(study) for study in users.studies_of(payer)}
    needed = sizes.pop(study_id or "", 0) + size
    limit = f"the {in_bytes(quota)} that a member may use"
    if needed > quota:
        return (
            f"This study would take {in_bytes(needed)}, more than all of {limit}. Use fewer or smaller files or "
            "smaller map sides, or ask the server’s owner for more room."
        )
    used, short = sum(sizes.values()), in_bytes(sum(sizes.values()) + needed - quota)
    facts = f"This study would take {in_bytes(needed)}, and {{}} other studies take {in_bytes(used)} of {limit}."
    if payer != permissions.member():
        return f"{facts.format(f'{users.name_of(payer)}’s')} Ask them to free {short}."
    largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_STUDIES_NAMED]
    listed = ", ".join(f"“{_name_of(study)}” ({in_bytes(sizes[study])})" for study in largest)
    return f"{facts.format('your')} Delete some to free {short}. The largest: {listed}."


def _name_of(study_id: str) -> str:
    try:
        return permissions.view_study(study_id).manifest().name
    except (InputError, OSError):
        return study_id


def read_within_quota(study_id: str) -> Manifest:
    """Reads a study's files, if they have changed. If what was read passes the quota, undoes that and raises NoRoom."""
    study = permissions.open_study(study_id)
    if not (before := study.manifest()).unread:
        return before
    size, after = workspace().directory.size(study_id), study.read()
    try:
        if workspace().directory.size(study_id) > size and after.collection != before.collection:
            check_room(0, study_id)
    except NoRoom as error:
        study.edit(lambda latest: latest.with_inputs(before.inputs) if latest.inputs == after.inputs else latest)
        raise NoRoom(f"There is no room for what the files hold. {error}") from None
    return after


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
    folders = tuple(str(workspace().directory.folder / study) for study in users.studies_of(payer))
    return Allowance(member, limits.jobs, limits.memory, limits.seconds, is_shared, limits_of(payer).disk, folders)
