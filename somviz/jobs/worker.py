"""A job's process. A spare one warms up until its order arrives. It exits when the server has gone."""

import json
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from somviz.fileutils import keep_temporary_files_in
from somviz.jobs.job import Cancelled, Job
from somviz.jobs.machine import exit_now
from somviz.jobs.records import Records
from somviz.processes import lasting_imports, parent_pipe


def main() -> None:
    order: Future[Job] = Future()
    threading.Thread(target=_listen, args=(parent_pipe(), order), daemon=True).start()
    if "--spare" in sys.argv:
        _warm_up_until(order)
    job = order.result()
    keep_temporary_files_in(job.scratch)
    job.run()


def _warm_up_until(order: Future[Job]) -> None:
    with lasting_imports():  # after the listener starts, since this takes seconds
        from somviz.study.warmup import warm_up

    def until_ordered(share: float) -> None:
        if order.done():
            raise Cancelled

    with suppress(Cancelled):
        warm_up(until_ordered)


def _listen(server: BinaryIO, order: Future[Job]) -> None:
    try:
        if line := server.readline():
            sent = json.loads(line)
            job = Job(Records(Path(sent["records"])), sent["job"], sent["callback"])
            if job.claim():
                order.set_result(job)
                server.read()
                job.clear_scratch()  # the server has gone, and would not sweep until its next start
    finally:
        exit_now()


if __name__ == "__main__":
    main()
