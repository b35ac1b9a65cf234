import re
from urllib.parse import parse_qsl, urlsplit

import pytest

import somviz
from somviz.cli import main
from somviz.export.archive import archive_blocks
from somviz.study.directory import StudyDirectory
from somviz.study.edits import rename_study
from somviz.web import server as server_module
from tests.hosting.servers import SERVE, Server, until


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """The study that the command would open on."""
    opened = []
    monkeypatch.setenv("SOMVIZ_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(server_module, "serve", lambda _, port, data, study_id, **more: opened.append(data / study_id))

    def run(*arguments):
        assert main(["serve", *map(str, arguments)]) == 0
        return somviz.open_study(opened[-1]).study

    return run


def test_files_run_with_no_click_and_the_link_leads_to_their_answers(files, tmp_path):
    server = Server(tmp_path, SERVE)
    server.command += [files["sharp"], files["noise"], "--labels", files["labels"]]
    with server:
        view = dict(parse_qsl(urlsplit(re.findall(r"http\S+", server.log.read_text())[0]).query))
        until(lambda: somviz.open_study(server.data / view["study"]).share_finished == 1)
    assert view["page"] == "summary"
    assert somviz.open_study(server.data / view["study"]).answers()[0].text.startswith("sharp")


def test_the_same_command_opens_the_same_study_until_a_file_changes(serve, files, tmp_path):
    (table := tmp_path / "table.csv").write_bytes(files["sharp"].read_bytes())
    first = serve(table, files["labels"])
    assert first.manifest().name == "table and 1 more"
    first.edit(lambda manifest: rename_study(manifest, "Mine"))
    assert serve(table, files["labels"]).manifest().name == "Mine"
    other_options = serve(table, "--labels", files["labels"])
    table.write_bytes(table.read_bytes().replace(b"a,", b"z,", 1))
    assert len({first.folder, other_options.folder, serve(table, files["labels"]).folder}) == 3
    assert len(StudyDirectory(tmp_path / "data").ids()) == 3


def test_a_saved_study_is_opened_where_it_is_and_an_exported_one_is_imported(serve, views, tmp_path):
    saved = somviz.analyze(*views, out=tmp_path / "saved", sides=(4,), dims=())
    assert serve(tmp_path / "saved").folder == saved.study.folder
    (tmp_path / "trees.zip").write_bytes(b"".join(archive_blocks(saved)))
    assert somviz.open_study(serve(tmp_path / "trees.zip").folder).units().equals(saved.units())


def test_a_missing_file_is_named_and_leaves_no_study(files, tmp_path, capsys):
    assert main(["serve", str(files["sharp"]), "absent.csv", "--data", str(tmp_path)]) == 2
    assert "absent.csv" in capsys.readouterr().err
    assert StudyDirectory(tmp_path).ids() == []
