"""Refuses work that would not fit a member's limits or the machine, before it starts."""

import shutil

from flask import request

from somviz.jobs.machine import in_bytes
from somviz.jobs.records import Allowance
from somviz.model import InputError
from somviz.study.footprint import least_needed
from somviz.web.auth import permissions
from somviz.web.auth.users import OWNER
from somviz.web.config import Limits
from somviz.web.workspace import workspace

RESERVE_BYTES = 20 * 10**6
"""Kept free on the disk, so that keys can still be revoked and jobs can still say how they ended."""


class NoRoom(InputError):
    status = 413


def limits_of(member: str) -> Limits:
    return Limits.of_owner() if member == OWNER else workspace().limits


def disk_used(member: str) -> int:
    return sum(map(workspace().directory.size, permissions.caller().users.studies_of(member)))


def free_disk() -> int:
    return max(0, shutil.disk_usage(workspace().directory.folder).free - RESERVE_BYTES)


def check_room(size: int, study_id: str | None = None) -> None:
    """For so many more bytes in a study: by default the request's, or else a new one. They count against its holder."""
    payer = member = permissions.member()
    if study_id := study_id or request.args.get("study"):
        permissions.open_study(study_id)
        payer = permissions.caller().users.holder_of(study_id)
    if size > (free := free_disk()) or not free:
        raise NoRoom(
            f"The server’s disk is full: this needs {in_bytes(size)}, and {in_bytes(free)} is free. "
            "Delete a study to make room."
        )
    quota = limits_of(payer).disk
    if quota and (used := disk_used(payer)) + size > quota:
        whose = "your" if payer == member else f"{permissions.caller().users.name_of(payer)}’s"
        raise NoRoom(
            f"This needs {in_bytes(size)}, and {whose} studies already take {in_bytes(used)} of the "
            f"{in_bytes(quota)} that a member may use. Delete a study to make room."
        )


def allowance_for(study_id: str) -> Allowance:
    """What the caller's job on this study may use, if it can fit at all."""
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
    return Allowance(member, limits.jobs, limits.memory, limits.seconds, gives_way=is_shared)
