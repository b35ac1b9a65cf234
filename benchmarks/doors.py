"""Whole studies through the command line and the page, and what a new user waits for."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, NamedTuple

import psutil
from playwright.sync_api import expect, sync_playwright

from benchmarks.data import LABELS, descriptor_files, write_collection
from benchmarks.timing import Row, best_of
from tests.hosting.servers import KEY, Server

SOMVIZ = Path(sys.executable).with_name("somviz")
PAGES = ("data", "summary", "maps", "entropy", "redundancy", "dimensions", "search", "export")
PAPER_WIDTHS = [256, 256, 80, 62, 150]
_LONG = 3_600_000
# The time from a click until the page has changed as wanted, and a frame has been drawn.
_TIMED_CLICK = """async ([element, watched]) => {
  const state = () => document.querySelector(watched).textContent, before = state(), began = performance.now();
  element.click();
  while (state() === before) await new Promise((resolve) => setTimeout(resolve));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return (performance.now() - began) / 1000;
}"""
_IDLE_APP = """
import sys
from cheroot.wsgi import Server
from dash import Dash, Input, Output, html
app = Dash()
app.layout = [html.Button("Go", id="go"), html.P("0", id="out")]
app.callback(Output("out", "children"), Input("go", "n_clicks"), prevent_initial_call=True)(str)
server = Server(("127.0.0.1", 0), app.server)
server.prepare()
print(server.bind_addr[1], flush=True)
server.serve()
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """At the peak."""
    disk: float
    out: Path


def analyze(files: list[Path], scratch: Path, program: str | Path = SOMVIZ, **environment: str) -> Run:
    """Runs `somviz analyze` on the files, the labels last."""
    out = Path(mkdtemp(dir=scratch))
    command: list[Any] = [program, "analyze", *files[:-1], "--labels", files[-1], "--out", out]
    began = time.perf_counter()
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        peak, watched = 0, psutil.Process(process.pid)
        while process.poll() is None:
            peak = max(peak, watched.memory_info().rss)
            time.sleep(0.02)
    assert not process.returncode
    seconds, disk = time.perf_counter() - began, sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
    return Run(seconds, peak / 2**20, disk / 2**20, out)


def through_the_page(folder: Path) -> Iterator[Row]:
    files = [*descriptor_files(folder), folder / LABELS]
    with TemporaryDirectory() as name, dashboard(Path(name)) as page:
        ours = min(analyze(files, Path(name)).seconds for _ in range(3))
        first, last = min((run_in_page(page, files) for _ in range(3)), key=lambda times: times[1])
    remark = f"first progress after {first:.2f} s"
    yield Row("`mfeat` through the page, click to last result", "`somviz analyze`", last, ours, 1 / 1.2, remark)


def switching() -> Iterator[Row]:
    import somviz

    with TemporaryDirectory() as name, dashboard(Path(name)) as page:
        *files, labels = write_collection(Path(name), 60_000, [16] * 5)
        somviz.analyze(files, labels, out=Path(name, "data/five"), dims=())
        page.goto(f"{page.url}?study=five&page=maps&layer=class&side=256")
        expect(page.locator("#class-figure .hm")).to_have_count(2, timeout=60_000)
        classes = page.locator(".choice", has_text="Class").locator("input[type=radio]").element_handles()
        ours, plotted = (
            median(_click(page, one, f"{part} h2") for one in classes[2:] * 2) for part in ("#body", "#more")
        )
        with subprocess.Popen([sys.executable, "-c", _IDLE_APP], stdout=subprocess.PIPE, text=True) as idle:
            try:
                assert idle.stdout
                page.goto(f"http://127.0.0.1:{idle.stdout.readline().strip()}")
                theirs = median(_click(page, page.locator("#go").element_handle(), "#out") for _ in range(18))
            finally:
                idle.terminate()
    work, remark = "Switching class, five descriptors on 256×256", f"the plot below the maps follows at {plotted:.2f} s"
    yield Row(work, "a callback that does nothing", ours, theirs, 1 / 4, remark)


def waits(folder: Path) -> Iterator[str]:
    files = [*descriptor_files(folder), folder / LABELS]
    with TemporaryDirectory() as name:
        seconds, _ = best_of(lambda: subprocess.run([SOMVIZ, "--help"], check=True, capture_output=True))
        yield f"| `somviz --help` | {seconds:.2f} |"
        server = Server(Path(name))
        seconds, _ = best_of(server.start, 1)
        server.stop()
        yield f"| Server start, until it answers | {seconds:.2f} |"
        with dashboard(Path(name), NUMBA_CACHE_DIR=f"{name}/page") as page:
            first, last = run_in_page(page, files, choosing_seconds=30)
        yield f"| Run in the page with no kernel compiled, after 30 s of choosing files: first progress | {first:.2f} |"
        yield f"| The same: last result | {last:.1f} |"


def sizes() -> Iterator[str]:
    for objects, widths in ((15_000, PAPER_WIDTHS), (60_000, PAPER_WIDTHS), (250_000, [64]), (1_000_000, [64])):
        with TemporaryDirectory() as name, dashboard(Path(name)) as page:
            files = write_collection(Path(name), objects, widths)
            seconds, megabytes, *_ = analyze(files, Path(name))
            _, in_page = run_in_page(page, files)
            study = page.url.partition("&")[0]
            slowest, which = max((_drawing(page, f"{study}&page={one}"), one) for one in PAGES)
            shape = f"{objects:,} × {' + '.join(map(str, widths))}"
            yield f"| {shape} | {seconds:.1f} | {megabytes:,.0f} | {in_page:.1f} | {which.title()}, {slowest:.1f} |"


@contextmanager
def dashboard(folder: Path, **settings: str) -> Iterator[Any]:
    server = Server(folder, settings=settings)
    server.start()
    try:
        with sync_playwright() as playwright:
            quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
            chromium = shutil.which("chromium") or shutil.which("chromium-headless-shell")
            page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()
            page.goto(f"{server.root}?key={KEY}")
            yield page
    finally:
        server.stop()


def run_in_page(page: Any, files: list[Path], choosing_seconds: float = 5) -> tuple[float, float]:
    """Seconds from the click on Run to the first step's name, and to the end."""
    page.goto(page.url.partition("?")[0])
    with page.expect_file_chooser() as chooser:
        page.locator("[data-drop]").click()
    time.sleep(choosing_seconds)
    chooser.value.set_files(files)
    expect(page.locator("#run")).to_be_enabled(timeout=_LONG)
    began = time.perf_counter()
    page.locator("#run").click()
    page.locator("#status-text", has_text=":").wait_for(timeout=_LONG)
    first = time.perf_counter() - began
    page.locator("#status-text", has_text="Finished").wait_for(state="attached", timeout=_LONG)
    return first, time.perf_counter() - began


def _click(page: Any, element: Any, watched: str) -> float:
    time.sleep(0.6)
    return page.evaluate(_TIMED_CLICK, [element, watched])


def _drawing(page: Any, url: str) -> float:
    began = time.perf_counter()
    page.goto(url)
    page.locator("#body .card").first.wait_for(timeout=_LONG)
    expect(page.locator(".dash-graph:not(:has(.main-svg))")).to_have_count(0, timeout=_LONG)
    return time.perf_counter() - began
