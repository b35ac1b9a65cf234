import json
import socket
import subprocess
import sys

import pandas as pd
import pytest

from somviz.cli import main


@pytest.fixture
def somviz(capsys):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


def test_inspect_prints_what_was_read(somviz, files, views):
    status, out, _ = somviz("inspect", files["sharp"], files["noise"], "--labels", files["labels"], "--json")
    found = json.loads(out)
    assert (status, found["objects"], found["classes"]) == (0, 240, {"ash": 80, "elm": 80, "oak": 80})
    assert found["descriptors"]["noise"] == {
        "columns": 3,
        "missing": 0,
        "mean": pytest.approx(views[0]["noise"].mean()),
    }
    assert "sharp: 5 columns" in somviz("inspect", files["sharp"])[1]


def test_analyze_writes_the_tables_with_progress(somviz, files, tmp_path):
    options = "--labels", files["labels"], "--sides", "4", "--dims", "1", "--out", tmp_path
    status, _, progress = somviz("analyze", files["sharp"], files["twin"], *options)
    tables = {path.stem: pd.read_csv(path) for path in tmp_path.glob("*.csv")}
    assert status == 0
    assert "100%" in progress
    rows = {"entropy": 8, "mutual_information": 1, "units": 240, "curves": 8, "ranking": 3}
    assert {name: len(tables[name]) for name in rows} == rows
    assert list(tables["units"]) == ["id", "sharp@4", "twin@4"]


def test_an_undefined_value_is_an_empty_cell(somviz, files, tmp_path):
    # Under unit scaling one positive column is all ones, so its map has one occupied unit.
    (tmp_path / "size.csv").write_text("size\n" + "".join(f"{index % 17 + 1.5}\n" for index in range(240)))
    somviz(
        "analyze", files["sharp"], tmp_path / "size.csv", "--scale", "unit", "--sides", "4", "--out", tmp_path / "out"
    )
    table = pd.read_csv(tmp_path / "out/mutual_information.csv", keep_default_na=False)
    assert table[["relative", "adjusted"]].to_numpy().tolist() == [["", ""]]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [(["--sides", "1000"], "512"), (["--dims", "two"], "two"), (["--labels", "absent.txt"], "absent.txt")],
)
def test_bad_input_exits_with_2_and_writes_nothing(somviz, files, tmp_path, arguments, named):
    status, _, message = somviz("analyze", files["sharp"], *arguments, "--out", tmp_path / "out")
    assert (status, message.count("\n")) == (2, 1)
    assert named in message
    assert not (tmp_path / "out").exists()


def test_a_port_in_use_is_named(somviz, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, message = somviz("serve", "--port", port, "--data", tmp_path, "--no-browser")
    assert status == 2
    assert str(port) in message


def test_the_command_starts_without_the_heavy_libraries():
    code = "import sys, somviz.cli; print(*{'numba', 'pandas', 'sklearn', 'dash', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
