"""The dashboard's background callback."""

import os
from pathlib import Path

from somviz.study.execution.dask import LOCAL, require_dask, runner_at
from somviz.study.execution.tasks import Report
from somviz.study.study import Study

_SCHEDULER = "SOMVIZ_SCHEDULER"


def train(folder: Path, report: Report) -> None:
    with runner_at(os.environ.get(_SCHEDULER)) as workers:
        Study(folder).run(report, workers)


def use_scheduler(address: str) -> None:
    """Sends this process's jobs to a Dask scheduler. A wrong address is refused now, not at the first run."""
    require_dask()
    with runner_at(None if address == LOCAL else address):
        os.environ[_SCHEDULER] = address
