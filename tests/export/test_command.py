import io
import json
import re
import subprocess
import sys
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import psutil

import somviz
from somviz import open_study
from somviz.cli import main
from somviz.export.command import command_line, data_blocks, shell_word, why_it_differs
from somviz.study import edits
from somviz.study.intake import Edits
from somviz.study.plan import TABLES
from somviz.study.study import Study
from tests.study.pictures.painted import QUICK, written


def unpack_data(results, folder):
    with zipfile.ZipFile(io.BytesIO(b"".join(data_blocks(results)))) as archive:
        archive.extractall(folder)


def assert_repeated(results, folder):
    (again,) = map(open_study, folder.glob("*-again"))
    assert again.manifest.studied == results.manifest.studied
    for table in TABLES.values():
        pd.testing.assert_frame_equal(table.read(again), table.read(results))


def test_a_shell_repeats_a_study_that_was_made_and_changed_on_the_page(files, views, tmp_path, monkeypatch):
    study = Study.create(tmp_path / "study", "-Ann's $HOME/trees")
    labels = pd.DataFrame({"species": views[1], "-plot": np.resize(["x", "y"], 240)})
    for name, content in [
        ("-it's $(a) b.csv", files["sharp"].read_bytes()),
        ("樫.txt", files["twin"].read_bytes()),
        ("樫.txt", pd.DataFrame(views[0]["noise"]).to_csv(sep=" ", header=False, index=False).encode()),
        ("labels.csv", labels.to_csv(index=False).encode()),
    ]:
        study.upload(name, [content])
    study.edit(lambda m: edits.correct(m, edits.file_key(m.files[0]), "", "ignored", ["c"]))
    first, second, third = study.read().studied
    for change in [
        partial(edits.rename_descriptor, descriptor=first, title="spare"),
        partial(edits.rename_descriptor, descriptor=second, title=first),
        partial(edits.rename_descriptor, descriptor=first, title=second),
        partial(edits.use_descriptor, descriptor=third, used=False),
        partial(edits.add_twin, descriptor=second, scaling="unit"),
        partial(edits.change_settings, labelling="-plot", seed=7, k=3, scales={first: "none"}, **QUICK),
    ]:
        study.edit(change)
    study.run(lambda share, step: None)
    results = open_study(study.folder)
    assert why_it_differs(results.manifest) is None

    unpack_data(results, tmp_path / "elsewhere")
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert main(words_in_a_shell(command_line(results))) == 0
    assert_repeated(results, tmp_path / "elsewhere")


def words_in_a_shell(command):
    """The arguments that a program gets from this system's shell."""
    echo = ["-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
    script = command.replace("somviz", " ".join(map(shell_word, [sys.executable, *echo])), 1)
    shell = ["powershell", "-NoProfile", "-Command", f"& {script}"] if psutil.WINDOWS else ["sh", "-c", script]
    return json.loads(subprocess.check_output(shell))


def test_powershell_gets_no_double_quote_and_nothing_to_run(study_of):
    study = study_of("sharp")
    study.upload("$(a); it's ’.csv", [b"1.5,2\n2.5,1\n" * 120])
    study.read()
    study.edit(partial(edits.rename_descriptor, descriptor="sharp", title=(title := 'Ann\'s "best" \\')))
    study.run(lambda share, step: None)
    command = command_line(open_study(study.folder), powershell=True)
    assert command.startswith("somviz analyze sharp.csv '$(a); it''s ’’.csv'")
    assert '"' not in command
    assert all(line.endswith(" `") for line in command.splitlines()[:-1])
    written_edits = re.search("--edits '(.*)'", command)[1].replace("''", "'")
    assert Edits.parse(written_edits).renamed == {"sharp": title}


def test_a_study_of_a_folder_needs_that_folder_beside_its_labels(tmp_path, monkeypatch):
    folder = written(tmp_path / "elsewhere" / "my scenes")
    rows = [f"{path.name},{'ab'[n % 2]},site{n % 5}\n" for n, path in enumerate(sorted(folder.glob("*/*")))]
    (tmp_path / "notes.csv").write_text("picture,kind,where\n" + "".join(rows))
    removed = '{"removed": ["colour structure", "edge histogram", "wavelet rings", "colour wavelets"]}'
    columns = {"id_column": "picture", "label_column": "kind", "group_column": "where"}
    results = somviz.analyze(folder, tmp_path / "notes.csv", edits=removed, **columns, **QUICK)
    assert "needs “my scenes”" in why_it_differs(results.manifest)
    unpack_data(results, folder.parent)
    monkeypatch.chdir(folder.parent)
    assert main(words_in_a_shell(command_line(results))) == 0
    assert_repeated(results, folder.parent)


def test_data_that_was_left_in_place_is_named_and_not_packed(files, tmp_path):
    results = somviz.analyze(files["noise"], files["labels"], sample=100, **QUICK)
    unpack_data(results, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["labels.txt"]
    assert "needs “noise.npy”" in why_it_differs(results.manifest)
    assert "--sample 100" in command_line(results)


def test_a_study_of_arrays_has_no_command(views):
    assert command_line(somviz.analyze({"noise": views[0]["noise"]}, **QUICK)) is None


def test_files_that_changed_since_the_reading_are_owned_up_to(study_of):
    study = study_of("noise")
    study.upload("short.csv", [b"1,2\n"])
    assert "files have changed" in why_it_differs(study.read())
