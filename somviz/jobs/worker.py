"""A job's process. It warms up until its order arrives on standard input, and exits when that closes."""

import json
import os
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from somviz.fileutils import keep_temporary_files_in
from somviz.jobs.job import Cancelled, Job
from somviz.jobs.machine import exit_now
from somviz.jobs.records import Records


def main() -> None:
    order: Future[Job] = Future()
    threading.Thread(target=_listen, args=(order,), daemon=True).start()

    def until_ordered(share: float) -> None:
        if order.done():
            raise Cancelled

    from somviz.study.warmup import warm_up  # after the listener starts, since this import takes seconds

    with suppress(Cancelled):
        warm_up(until_ordered)
    job = order.result()
    keep_temporary_files_in(job.scratch)
    job.run()


def _listen(order: Future[Job]) -> None:
    try:
        # Unbuffered: a thread blocked inside a buffered reader aborts the interpreter as it exits.
        with os.fdopen(sys.stdin.fileno(), "rb", buffering=0) as server:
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
