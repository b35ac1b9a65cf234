import os
import subprocess
import sys

import psutil

from somviz.fileutils import DRAFT, draft_in
from somviz.study.directory import StudyDirectory

DIES_WHILE_WRITING = """
import os, sys, tempfile
from pathlib import Path
from somviz.fileutils import replacing
from somviz.fileutils import keep_temporary_files_in

keep_temporary_files_in(Path(sys.argv[1]).parent)
Path(tempfile.mkdtemp(), "unpacked.csv").write_text("1,2")
with replacing(Path(sys.argv[1], "study.json")) as file:
    file.write(b'{"format": 1, "na')
    file.flush()
    os._exit(9)
"""


def test_a_crash_during_a_write_leaves_the_last_whole_state_and_only_its_drafts_are_swept(tmp_path):
    directory = StudyDirectory(tmp_path)
    study, newer = directory.open(directory.create("Trees")), directory.open(directory.create("From the future"))
    subprocess.run([sys.executable, "-c", DIES_WHILE_WRITING, study.folder], check=False)
    (abandoned,) = study.folder.glob(f"{DRAFT}*")
    assert len(list(tmp_path.glob(f"{DRAFT}*/*/unpacked.csv"))) == 1

    (newer.folder / "study.json").write_text('{"format": 99}')
    kept = {draft_in(study.files), newer.folder / abandoned.name, study.folder / f"{DRAFT}notes.txt"}
    for path in kept:
        path.touch()
    directory.sweep()
    assert set(tmp_path.rglob(f"{DRAFT}*")) == kept
    assert study.manifest().name == "Trees"


def test_a_draft_older_than_the_process_that_now_has_its_number_is_swept(tmp_path, monkeypatch):
    """A restarted container gives out the same numbers again."""
    draft = draft_in(tmp_path)
    draft.touch()
    assert str(os.getpid()) in draft.name
    monkeypatch.setattr(psutil.Process, "create_time", lambda _: draft.stat().st_ctime + 60)
    StudyDirectory(tmp_path).sweep()
    assert not draft.exists()
