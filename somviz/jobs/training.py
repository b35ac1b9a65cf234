"""The dashboard's background callback."""

import os
from pathlib import Path

from somviz.study.cluster import LOCAL, require_dask, workers_at
from somviz.study.folder import Study
from somviz.study.tasks import Report

_SCHEDULER = "SOMVIZ_SCHEDULER"


def train(folder: Path, report: Report) -> None:
    with workers_at(os.environ.get(_SCHEDULER)) as workers:
        Study(folder).run(report, workers)


def use_scheduler(address: str) -> None:
    """For the jobs that this process will start. A wrong address is refused now, and not at the first run."""
    require_dask()
    with workers_at(None if address == LOCAL else address):
        os.environ[_SCHEDULER] = address
