import json
import re
import subprocess
import sys

from tests.hosting.servers import CHECKOUT


def test_the_example_runs_and_finds_the_best_embedding_and_the_changed_labels(tmp_path):
    example = CHECKOUT / "examples/choosing_an_embedding.ipynb"
    execute = "from nbclient.cli import main; main()"
    subprocess.run([sys.executable, "-c", execute, example, "--output", tmp_path / "run.ipynb"], check=True)
    cells = json.loads((tmp_path / "run.ipynb").read_bytes())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    shown = "".join(line for output in outputs for line in output.get("text") or output["data"].get("text/html", ""))
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    assert re.search(r"letters</td>.*?leader</td>", shown)
    assert int(re.search(r"(\d+) of the 12 most doubted", shown)[1]) >= 9
    assert "<iframe" in shown
    assert "<progress" not in shown
