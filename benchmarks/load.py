"""Time the views of people who browse a hosted server, while two jobs train and while none does.

    python benchmarks/load.py [--people 20] [--seconds 60] [--server gunicorn|serve]

It starts its own server on loopback, in a temporary folder. Each member has a study with classes named for them
alone. It fails on any error, on any answer that is not the asker's own, and on a ratio above the target.
"""

import argparse
import hashlib
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import numpy as np
import psutil

from somviz.jobs.job import SLOTS
from somviz.study.warmup import warm_up
from somviz.web.auth.users import UserStore
from tests.hosting.servers import GUNICORN, SERVE, Server, new_session, until
from tests.hosting.studies import run, start_long_job, waves
from tests.hosting.visitor import Visitor

TARGET = 3
OBJECTS, COLUMNS, CLASSES = 2_000, (8, 32, 64), 10
JOB_OBJECTS = 20_000
PAUSE_SECONDS = 3
POLL_SECONDS = 0.5
"""As the page of a running study does."""
PAGES = ("studies", "data", "summary", "maps", "entropy", "redundancy", "dimensions")
DOWNLOADS = ("entropy.csv", "units.csv")
REFUSED = "a neighbour’s study"


class Fault(Exception):
    pass


@dataclass(frozen=True)
class View:
    kind: str
    label: int = 0
    """The class that the Maps page shows."""


@dataclass(frozen=True)
class Sample:
    person: int
    view: View
    seconds: float
    digest: str


def join(server: Server, name: str) -> Visitor:
    with UserStore(server.data).editing() as users:
        key = users.add_member(name)
    return Visitor(new_session(), key, server.root)


class Person:
    def __init__(self, server: Server, number: int) -> None:
        self.number, self.mark = number, f"person-{number:03}"
        self.visitor = join(server, self.mark)
        labels = "".join(f"{self.mark}-{index % CLASSES}\n" for index in range(OBJECTS))
        self.study = self.neighbours = self.visitor.upload("labels.txt", labels.encode())
        for columns in COLUMNS:
            self.visitor.upload(f"{self.mark}-d{columns}.npy", waves(OBJECTS, columns, seed=number), self.study)
        run(self.visitor, self.study, name=self.mark, dims="2")
        until(lambda: self.visitor.status() == "Finished", 120)

    def browse(self, seconds: float) -> list[Sample]:
        """The same views at the same moments each time, unless the last view is still under way."""
        rng, began, kinds = np.random.default_rng(self.number), time.monotonic(), (*PAGES, *DOWNLOADS, REFUSED)
        samples = []
        for moment in np.cumsum(rng.uniform(0, 2 * PAUSE_SECONDS, round(seconds / PAUSE_SECONDS))):
            kind, label = kinds[rng.integers(len(kinds))], int(rng.integers(CLASSES))
            time.sleep(max(0, began + moment - time.monotonic()))
            if time.monotonic() > began + 3 * seconds + 30:
                raise Fault("The server fell far behind this load.")
            samples.append(self.look(View(kind, label if kind == "maps" else 0)))
        return samples

    def look(self, view: View) -> Sample:
        began = time.perf_counter()
        answer = self._fetch(view)
        seconds = time.perf_counter() - began
        named = set(re.findall(r"person-\d{3}", answer))
        if named != (set() if view.kind == REFUSED else {self.mark}):
            raise Fault(f"{self.mark} asked for {view.kind}, and the answer names {sorted(named)}: {answer[:300]}")
        if self.visitor.notices or ("cannot be shown" in answer) != (view.kind == REFUSED):
            raise Fault(f"{self.mark} asked for {view.kind}, and got {self.visitor.notices or answer[:300]}")
        return Sample(self.number, view, seconds, hashlib.sha256(answer.encode()).hexdigest())

    def _fetch(self, view: View) -> str:
        if view.kind in DOWNLOADS:
            response = self.visitor.session.get(f"{self.visitor.root}download/{view.kind}?study={self.study}")
            response.raise_for_status()
            return response.text
        address = {
            "studies": {},
            "maps": {"study": self.study, "page": "maps", "class": f"{self.mark}-{view.label}"},
            REFUSED: {"study": self.neighbours, "page": "summary"},
        }.get(view.kind, {"study": self.study, "page": view.kind})
        return self.visitor.visit(**address).text()


def browse_together(people: list[Person], seconds: float) -> list[Sample]:
    with ThreadPoolExecutor(len(people)) as pool:
        return [sample for samples in pool.map(lambda person: person.browse(seconds), people) for sample in samples]


@contextmanager
def training(server: Server) -> Iterator[None]:
    """Fills every slot with a job that outlasts the block, while its member watches."""
    trainers, over = [join(server, f"trainer {index}") for index in range(SLOTS)], Event()
    for trainer in trainers:
        start_long_job(trainer, JOB_OBJECTS)

    def watch(trainer: Visitor) -> None:
        while not over.wait(POLL_SECONDS):
            if "d = " not in (status := trainer.status()):
                raise Fault(f"A job was not training throughout: {status}")

    def used(jobs: list[psutil.Process]) -> float:
        return sum(sum(job.cpu_times()[:2]) for job in jobs)

    jobs = server.jobs()
    before, began = used(jobs), time.monotonic()
    with ThreadPoolExecutor(SLOTS) as pool:
        watched = pool.map(watch, trainers)
        try:
            yield
        finally:
            over.set()
        list(watched)
    print(f"{len(jobs)} jobs used {(used(jobs) - before) / (time.monotonic() - began):.2f} cores between them.")
    for trainer in trainers:
        trainer.click("cancel")
    until(lambda: not server.jobs())


def settle(server: Server) -> None:
    """Waits until the spare workers have loaded their kernels."""

    def is_idle() -> bool:
        try:
            return all(process.cpu_percent(0.1) < 20 for process in server.processes())
        except psutil.NoSuchProcess:
            return False

    until(is_idle, 60)


def compare_with_lone_views(people: list[Person], samples: list[Sample]) -> None:
    alone = {(number, view): people[number].look(view).digest for number, view in {(s.person, s.view) for s in samples}}
    for sample in samples:
        if sample.digest != alone[sample.person, sample.view]:
            raise Fault(f"{people[sample.person].mark} got another answer to {sample.view} under load than alone.")


def measure(server: Server, count: int, seconds: float) -> dict[str, list[Sample]]:
    people = [Person(server, number) for number in range(count)]
    for person, neighbour in zip(people, [*people[1:], people[0]], strict=True):
        person.neighbours = neighbour.study
    for person in people:  # so that no timed view pays for a worker's imports
        for kind in (*PAGES, *DOWNLOADS):
            person.look(View(kind))
    settle(server)
    with training(server):  # first, so that any cache favours the other side
        busy = browse_together(people, seconds)
    settle(server)
    quiet = browse_together(people, seconds)
    compare_with_lone_views(people, busy + quiet)
    if "Traceback" in (log := server.log.read_text()):
        raise Fault(log)
    return {"none": quiet, "two training": busy}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--people", type=int, default=20, choices=range(2, 101), metavar="2..100")
    parser.add_argument("--seconds", type=int, default=60, choices=range(3, 301), metavar="3..300")
    parser.add_argument("--server", default="gunicorn", choices=("gunicorn", "serve"))
    args = parser.parse_args()

    warm_up(lambda share: None)
    command = GUNICORN if args.server == "gunicorn" else SERVE
    with tempfile.TemporaryDirectory(prefix="somviz-load-") as folder, Server(Path(folder), command) as server:
        phases = measure(server, args.people, args.seconds)

    print(f"{args.people} people on {args.server}, {psutil.cpu_count()} cores: no error, and no answer of another’s.\n")
    print("| Jobs | Views | Median, ms | 95th percentile, ms | Slowest, ms |\n|---|--:|--:|--:|--:|")
    slow = []
    for name, samples in phases.items():
        median, high, most = np.percentile([1000 * sample.seconds for sample in samples], (50, 95, 100))
        print(f"| {name} | {len(samples)} | {median:.0f} | {high:.0f} | {most:.0f} |")
        slow.append(high)
    ratio = slow[1] / slow[0]
    print(f"\nThe 95th percentile with the jobs is {ratio:.2f} times that with none. The target is {TARGET} at most.")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
