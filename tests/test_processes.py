import subprocess

from somviz.processes import start_child

CHILD = """
import sys, threading
from somviz.processes import parent_pipe

pipe = parent_pipe()
waiting = threading.Thread(target=pipe.read)
waiting.start()
import scipy.linalg
print(repr(sys.stdin.read()), flush=True)
"""


def test_a_child_loads_libraries_while_it_watches_its_parent_and_ends_with_it(tmp_path, monkeypatch):
    (tmp_path / "child.py").write_text(CHILD)
    monkeypatch.syspath_prepend(tmp_path)
    with start_child("child", stdout=subprocess.PIPE) as child:
        assert child.stdout.readline().strip() == b"''"
        assert child.poll() is None
        child.stdin.close()
        assert child.wait(60) == 0
