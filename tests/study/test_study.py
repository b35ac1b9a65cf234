import json
from dataclasses import replace

import pandas as pd
import pytest

from somviz.api import Analysis
from somviz.model import InputError
from somviz.settings import Settings
from somviz.study import edits
from somviz.study.directory import StudyDirectory
from somviz.study.study import Study


def run(study, **settings):
    """Returns the steps that were computed."""
    study.edit(lambda manifest: replace(manifest, settings=Settings(**{"dims": (), **settings})))
    steps = []
    study.run(lambda share, step: steps.append(step))
    return list(dict.fromkeys(steps))[:-1]


def test_maps_come_before_curves_and_progress_only_rises(study_of):
    study, reports = study_of("sharp", "noise", "labels"), []
    study.run(lambda *report: reports.append(report))
    shares, steps = zip(*reports, strict=True)
    assert steps.index("noise: entropies") < steps.index("sharp: PCA")
    assert list(shares) == pytest.approx(sorted(shares))
    assert (shares[0], shares[-1]) == (0, 1)


def test_a_cancelled_run_resumes_from_its_finished_parts(study_of, monkeypatch):
    monkeypatch.setenv("SOMVIZ_THREADS", "1")  # so that one task ends before the next starts
    study = study_of("sharp", "noise")

    def cancel_at_noise(share, step):
        if step == "noise: maps":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study.run(cancel_at_noise)
    assert Analysis(study).mapped == ["sharp"]
    resumed = run(study)
    assert (resumed[0], "sharp: maps" in resumed) == ("noise: maps", False)
    assert run(study) == []


def test_adding_renaming_or_removing_a_descriptor_retrains_no_other(study_of, files):
    study = study_of("sharp", "labels")
    run(study)
    study.edit(lambda manifest: edits.rename_descriptor(manifest, "sharp", "Leaves"))
    study.upload("twin.txt", [files["twin"].read_bytes()])
    steps = run(study)
    assert {"twin: maps", "twin: the vote", "Leaves and twin: mutual information"} <= set(steps)
    assert [step for step in steps if step.startswith("Leaves:")] == []
    study.edit(lambda manifest: edits.use_descriptor(manifest, "twin", used=False))
    assert [step for step in run(study) if step.startswith("Leaves:")] == []
    assert list(Analysis(study).units()) == ["id", "Leaves@4", "Leaves@16"]


@pytest.mark.parametrize("change", [{"seed": 1}, {"sides": (5,)}, {"scale": "rank"}, {"scales": {"sharp": "unit"}}])
def test_other_settings_never_show_old_results_nor_keep_them(study_of, change):
    study = study_of("sharp")
    run(study)
    count = len(study.parts.saved())
    assert run(study, **change) == ["sharp: maps", "sharp: entropies"]
    assert len(study.parts.saved()) == count


def test_two_descriptors_cannot_share_a_name(study_of, files):
    study = study_of("sharp", "noise")
    with pytest.raises(InputError, match="noise"):
        study.edit(lambda manifest: edits.rename_descriptor(manifest, "sharp", "noise"))
    study.edit(lambda manifest: edits.rename_descriptor(manifest, "sharp", "twin"))
    study.upload("twin.txt", [files["twin"].read_bytes()])
    assert list(study.read().studied) == ["sharp", "noise", "twin"]


def test_a_file_that_does_not_line_up_costs_no_result(study_of):
    study = study_of("sharp", "labels")
    run(study)
    before = Analysis(study).entropy()
    study.upload("short.csv", [b"p,q\n1.5,2.5\n3.5,4.5\n"])
    with pytest.raises(InputError, match="240"):
        run(study)
    pd.testing.assert_frame_equal(Analysis(study).entropy(), before)
    study.edit(lambda manifest: edits.remove_file(manifest, edits.file_key(manifest.files[-1])))
    assert run(study) == []
    assert len(list(study.files.iterdir())) == 2


def test_the_same_file_twice_is_one_and_a_namesake_is_another(study_of, files):
    study = study_of("sharp", "sharp")
    assert len(study.manifest().descriptors) == 1
    study.upload("sharp.csv", [files["twin"].read_bytes()])
    assert len(study.read().descriptors) == 2


def test_a_newer_or_damaged_study_is_refused_untouched(study_of):
    study = study_of("sharp")
    path = study.folder / "study.json"
    for text, cause in ((json.dumps(json.loads(path.read_text()) | {"format": 3}), "Upgrade"), ("{", "damaged")):
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            run(study)
        assert path.read_text() == text


def test_deleting_spares_what_is_not_the_studys(study_of):
    study = study_of("sharp")
    run(study)
    (study.folder / "thesis.tex").write_text("mine")
    study.delete()
    assert [path.name for path in study.folder.iterdir()] == ["thesis.tex"]


def test_a_running_study_cannot_be_deleted_or_run_again(study_of):
    study, refused = study_of("sharp"), []

    def interfere(share, step):
        if not refused:
            for action in (study.delete, lambda: study.run(interfere)):
                with pytest.raises(InputError, match="being run") as refusal:
                    action()
                refused.append(refusal)

    study.run(interfere)
    assert len(refused) == 2
    assert Analysis(study).share_finished == 1


def test_an_id_cannot_lead_out_of_the_data_folder(study_of, tmp_path):
    outside, directory = study_of("sharp"), StudyDirectory(tmp_path / "data")
    for study_id in ("../study", str(outside.folder), "", "."):
        with pytest.raises(InputError, match="no such study"):
            directory.open(study_id)
    assert StudyDirectory(outside.folder).open(".").manifest().name == "Trees"


def test_files_that_wait_to_be_read_are_not_taken_for_no_data(tmp_path):
    study = Study.create(tmp_path, "Waiting")
    study.upload("a.csv", [b"1,2\n3,5\n"])
    assert "not been read yet" in study.manifest().obstacle
    assert study.read().obstacle is None


def test_finished_results_stay_whole_until_another_run_has_finished(study_of):
    study = study_of("sharp", "noise", "labels")
    run(study, k=5)
    before = Analysis(study)
    study.edit(lambda manifest: edits.remove_file(manifest, edits.file_key(manifest.files[1])))

    def cancel(share, step):
        if share > 0.5:
            raise KeyboardInterrupt

    study.edit(lambda manifest: edits.change_settings(manifest, k=1, seed=1))
    with pytest.raises(KeyboardInterrupt):
        study.run(cancel)
    after = Analysis(study)
    assert (after.draft.has_changes, after.manifest.settings.k, after.descriptors) == (True, 5, ["sharp", "noise"])
    assert after.ranking().equals(before.ranking())
    assert after.units().equals(before.units())
    assert not study.edit(edits.discard_changes).has_changes
    assert {path.name for path in study.files.iterdir()} == {file.digest for file in before.manifest.files}


def test_an_edit_during_a_run_waits_for_the_next(study_of):
    study = study_of("sharp", "labels")
    study.edit(lambda manifest: edits.change_settings(manifest, dims=(), k=5))
    study.run(lambda share, step: study.edit(lambda manifest: edits.change_settings(manifest, k=1)))
    found = Analysis(study)
    assert (found.share_finished, found.manifest.settings.k, found.draft.settings.k) == (1, 5, 1)
    assert len(found.ranking()) == 1
