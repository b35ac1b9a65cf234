"""Shows how far a run is: as a bar in a notebook or a terminal, and as a few plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from html import escape

from tqdm import tqdm

Report = Callable[[float, str], None]

FIRST_PAUSE_SECONDS = 5
"""Between lines in a log. It doubles with each line."""
_LONGEST_PAUSE_SECONDS = 600
_REDRAW_SECONDS = 0.25


def in_notebook() -> bool:
    """Tells whether this process is a Jupyter kernel."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def progress_display(shown: bool | None) -> AbstractContextManager[Report]:
    """Yields a function that takes the share done and the step at hand. With None, only a notebook shows them."""
    if not (in_notebook() if shown is None else shown):
        return nullcontext(lambda share, step: None)
    if in_notebook():
        return _notebook_bar()
    return _terminal_bar() if sys.stderr.isatty() else _log_lines()


@contextmanager
def _notebook_bar() -> Iterator[Report]:
    """Draws plain HTML, which needs no widget extension, and removes it at the end."""
    from IPython.display import display

    handle = display({"text/plain": "Starting"}, raw=True, display_id=True)
    start, drawn = time.monotonic(), 0.0

    def report(share: float, step: str) -> None:
        nonlocal drawn
        if (now := time.monotonic()) > drawn + _REDRAW_SECONDS:
            drawn, line = now, _line(share, step, now - start)
            bar = f'<progress value="{share:.3f}" style="width:16em;vertical-align:middle"></progress> {escape(line)}'
            handle.update({"text/html": bar, "text/plain": line}, raw=True)

    try:
        yield report
    finally:
        handle.update({"text/html": "", "text/plain": ""}, raw=True)


@contextmanager
def _terminal_bar() -> Iterator[Report]:
    layout = "{percentage:3.0f}% |{bar:30}| {elapsed}  {desc}"
    with tqdm(total=1, miniters=0, bar_format=layout) as bar:  # redrawn even at a standstill

        def report(share: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(min(share, 1) - bar.n)

        yield report


@contextmanager
def _log_lines() -> Iterator[Report]:
    start, pause = time.monotonic(), FIRST_PAUSE_SECONDS
    due, last = start, ""

    def report(share: float, step: str) -> None:
        nonlocal due, pause, last
        if (now := time.monotonic()) >= due and (state := f"{share:.0%} {step}") != last:
            print(_line(share, step, now - start), file=sys.stderr, flush=True)
            due, pause, last = now + pause, min(2 * pause, _LONGEST_PAUSE_SECONDS), state

    yield report
    print(_line(1, "Finished", time.monotonic() - start), file=sys.stderr)


def _line(share: float, step: str, seconds: float) -> str:
    return f"{min(share, 1):4.0%}  {tqdm.format_interval(seconds)}  {step}"
