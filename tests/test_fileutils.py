import threading
from pathlib import Path

import psutil
import pytest

from somviz import fileutils
from somviz.fileutils import read_latest, replacing


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """A table that a program has open. Other systems are made to refuse its replacement, as Windows does."""
    (path := tmp_path / "ranking.csv").write_bytes(b"old")
    with path.open("rb") as file:
        if not psutil.WINDOWS:
            replace = Path.replace

            def refuse_while_open(source, target):
                if not file.closed:
                    raise PermissionError
                return replace(source, target)

            monkeypatch.setattr(Path, "replace", refuse_while_open)
            monkeypatch.setattr(psutil, "WINDOWS", True)
        yield path, file


def test_a_file_is_replaced_once_its_reader_lets_go(opened, monkeypatch):
    path, reader = opened
    monkeypatch.setattr(fileutils, "_RETRY_SECONDS", 60)
    with replacing(path) as file:
        file.write(b"new")
        threading.Timer(0.2, reader.close).start()
    assert read_latest(path) == b"new"


def test_a_file_that_stays_open_is_named_and_kept(opened, monkeypatch):
    path, _ = opened
    monkeypatch.setattr(fileutils, "_RETRY_SECONDS", 0.1)
    with pytest.raises(PermissionError, match=r"Close it.*ranking\.csv"), replacing(path) as file:
        file.write(b"new")
    assert {found: found.read_bytes() for found in path.parent.iterdir()} == {path: b"old"}
