"""The environment variables that set up a server."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from platformdirs import user_data_path

from somviz.jobs.machine import total_memory
from somviz.model import InputError


@dataclass(frozen=True)
class Limits:
    """What one member may use. Zero is no limit."""

    disk: float
    jobs: float
    memory: float
    seconds: float

    @classmethod
    def of_members(cls) -> Self:
        return cls(
            disk=_number("SOMVIZ_DISK_GB", 20) * 1e9,
            jobs=_number("SOMVIZ_JOBS", 3),
            memory=_number("SOMVIZ_JOB_MEMORY_GB", 0.4 * total_memory() / 1e9) * 1e9,
            seconds=_number("SOMVIZ_JOB_HOURS", 12) * 3600,
        )

    @classmethod
    def of_owner(cls) -> Self:
        return cls(disk=0, jobs=0, memory=total_memory(), seconds=0)


def data_folder(given: Path | None) -> Path:
    return (given or Path(os.environ.get("SOMVIZ_DATA") or user_data_path("somviz"))).resolve()


def fixed_key() -> str | None:
    """An owner's key that is never stored."""
    return os.environ.get("SOMVIZ_KEY", "").strip() or None


def public_url() -> str | None:
    """The address that people type, which behind a proxy is not the one that the server listens on."""
    if not (url := os.environ.get("SOMVIZ_URL", "").strip()):
        return None
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment:
        raise InputError(f"SOMVIZ_URL must be an address such as https://lab.example.org/somviz/, not {url!r}.")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}/"


def path_prefix() -> str:
    return urlsplit(public_url() or "/").path


def _number(name: str, default: float) -> float:
    text = os.environ.get(name, "").strip()
    try:
        number = float(text or default)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise InputError(f"{name} must be a number above 0, not {text!r}.")
    return number
