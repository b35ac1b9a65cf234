"""Background callbacks whose behaviour the tests control through files in the study's folder."""

import os
import time


def wait_for_go(folder, report):
    (folder / "pid").write_text(str(os.getpid()))
    while not (folder / "go").exists():
        report(0.5, "waiting")
        time.sleep(0.02)


def ignore_cancel(folder, report):
    report(0.5, "waiting")
    time.sleep(600)


def hoard(folder, report):
    report(0.5, "sharp: maps")
    held = b"x" * 10**9
    time.sleep(600)
    return held


def fail(folder, report):
    report(0.5, "sharp: maps")
    raise MemoryError("no room for 9 GiB")
