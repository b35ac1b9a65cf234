import io
import sys
from types import SimpleNamespace

import pytest

from somviz import progress
from somviz.progress import progress_display


@pytest.mark.parametrize(("seconds", "lines"), [(1, 2), (60, 5), (3600, 13)])
def test_a_log_gets_a_few_plain_lines_however_long_the_run(capsys, monkeypatch, seconds, lines):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    with progress_display(True) as report:
        for step in range(1000):
            clock.now = seconds * step / 1000
            report(step / 1000, f"step {step}")
    log = capsys.readouterr().err
    assert (log.count("\n"), "\r" in log) == (lines, False)
    assert log.startswith("  0%  00:00  step 0\n")
    assert log.splitlines()[-1].split()[::2] == ["100%", "Finished"]


def test_a_terminal_gets_one_line_that_is_redrawn(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress_display(True) as report:
        report(1, "maps")
    assert terminal.getvalue().count("\n") == 1
    assert terminal.getvalue().split("\r")[-1].startswith("100% |")


@pytest.mark.parametrize("shown", [None, False])
def test_a_script_is_quiet_unless_it_asks(capsys, shown):
    with progress_display(shown) as report:
        report(0.5, "maps")
    assert capsys.readouterr() == ("", "")


def test_a_notebook_gets_a_bar_unasked_which_is_gone_at_the_end(monkeypatch):
    drawn = []
    handle = SimpleNamespace(update=lambda bundle, raw: drawn.append(bundle["text/html"]))
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=True)))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=lambda *_, **options: handle))
    with progress_display(None) as report:
        report(0.25, "<b>: maps")
    assert drawn[0].startswith('<progress value="0.250"')
    assert drawn[0].endswith("&lt;b&gt;: maps")
    assert drawn[1:] == [""]
