import io
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest

import somviz
from somviz import InputError, open_study
from somviz.descriptors import embedding, pictures
from somviz.export.archive import archive_blocks, import_study
from somviz.study.edits import add_twin, change_settings, rename_descriptor, use_descriptor
from somviz.study.intake import Edits
from somviz.study.pictures import describe as describing
from somviz.study.study import Study
from tests.study.pictures.painted import COLOURS, PICTURES, QUICK, picture_in, pictures_shown, png, written, zipped

KEPT = "scalable colour"
OTHERS = tuple(name for name in pictures.COLUMNS if name != KEPT)
ONE_MAP = {"edits": Edits(removed=OTHERS).write(), **QUICK}


@pytest.fixture(scope="module", autouse=True)
def small_batches():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(describing, "BATCH_PICTURES", 5)
        yield


@pytest.fixture(scope="module")
def whole(small_batches, tmp_path_factory):
    folder = written(tmp_path_factory.mktemp("private") / "scenes")
    return somviz.analyze(folder, out=folder.with_name("study"), **QUICK)


@pytest.fixture
def described(monkeypatch):
    """The files that are described from now on."""
    seen, describe = [], pictures.describe
    monkeypatch.setattr(pictures, "describe", lambda data: seen.append(data) or describe(data))
    return seen


@pytest.fixture
def embedded(monkeypatch):
    """Stands in for the model, and lists the files that it is given."""
    seen = []
    monkeypatch.setattr(embedding, "available", lambda: True)
    monkeypatch.setattr(embedding, "embed", lambda files, *_: seen.extend(files) or list(map(stand_in, files)))
    return seen


def stand_in(data):
    return np.resize(COLOURS[picture_in(data)], embedding.DIMENSIONS)


def uploaded(folder, files=PICTURES):
    study = Study.create(folder / "study", "Scenes")
    study.upload("scenes.zip", [zipped(files)])
    study.read()
    study.edit(partial(change_settings, **QUICK))
    for name in OTHERS:
        study.edit(partial(use_descriptor, descriptor=name, used=False))
    return study


def run(study):
    study.run(lambda share, step: None)
    return open_study(study.folder)


def classes_of(results):
    return {
        results.ids[i]: name
        for n, name in enumerate(results.labelling.classes)
        for i in results.labelling.members_of(n)
    }


def assert_own_pictures(results, descriptor=KEPT):
    expected = [pictures.describe(PICTURES[name]).vectors[KEPT] for name in results.ids]
    np.testing.assert_array_equal(results.values(descriptor)["values"], expected)
    assert pictures_shown(results) == list(results.ids)


def test_each_object_has_the_descriptors_class_and_thumbnail_of_its_picture(whole):
    assert classes_of(whole) == {name: name.split("/")[0] for name in PICTURES}
    assert pictures_shown(whole) == list(whole.ids)
    alone = [pictures.describe(PICTURES[name]).vectors for name in whole.ids]
    for name in pictures.COLUMNS:
        np.testing.assert_array_equal(whole.values(name)["values"], [vectors[name] for vectors in alone])


def test_a_zip_in_any_order_gives_the_study_of_its_folder(whole, tmp_path):
    files = {f"scenes/{name}": PICTURES[name] for name in reversed(PICTURES)} | {"__MACOSX/scenes/._a.png": b"x"}
    (tmp_path / "scenes.zip").write_bytes(zipped(files))
    packed = somviz.analyze(tmp_path / "scenes.zip", **QUICK)
    for table in ("units", "ranking", "entropy"):
        pd.testing.assert_frame_equal(getattr(packed, table)(), getattr(whole, table)())


def test_unreadable_pictures_are_listed_and_the_rest_stay_aligned(tmp_path):
    bad = {"fire/fire0.png": b"", "grass/grass2.png": PICTURES["grass/grass2.png"][:80], "sea/sea5.png": b"text"}
    table = pd.DataFrame({"file": list(PICTURES), "label": np.resize(["ash", "elm", "oak", "yew"], 18)})
    table["site"] = np.resize(["north", "south", "east"], 18)
    table["caption"] = [f"a view of the {name[:3]} taken on day {n}" for n, name in enumerate(PICTURES)]
    table.loc[0, "label"] = "lost"
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "labels.csv", index=False)
    found = somviz.analyze(
        written(tmp_path / "in", PICTURES | bad), tmp_path / "labels.csv", group_column="site", **ONE_MAP
    )

    assert set(found.ids) == PICTURES.keys() - bad.keys()
    for name, cause in zip(bad, ("empty", "damaged", "not a JPEG"), strict=True):
        assert [note for note in found.notes if name in note and cause in note]
    table = table.set_index("file").loc[found.ids]
    assert classes_of(found) == table["label"].to_dict()
    assert "lost" not in found.class_sizes
    assert found.values("caption")["texts"].tolist() == table["caption"].tolist()
    groups = found.study.parts.load(found.manifest.groups.part)["codes"]
    assert pd.factorize(groups)[0].tolist() == pd.factorize(table["site"])[0].tolist()
    assert_own_pictures(found)
    pd.testing.assert_frame_equal(found.place([tmp_path / "in", tmp_path / "labels.csv"]).iloc[:, :-3], found.units())
    table[3:4].to_csv(tmp_path / "one.csv")
    placed = found.place([tmp_path / "in" / found.ids[3], tmp_path / "one.csv"])
    assert placed.iloc[0, :-3].to_dict() == found.units().iloc[3].to_dict()


def test_labels_that_only_unreadable_pictures_had_are_gone(tmp_path):
    files = {name.split("/")[1]: content for name, content in PICTURES.items()}
    bad = {f"{kind}/{n}.png": b"" for kind in ("old", "raw") for n in range(2)}
    found = somviz.analyze(written(tmp_path / "in", files | bad), **ONE_MAP)
    assert (found.objects, found.labelling) == (18, None)


def test_with_no_readable_picture_the_run_says_why(tmp_path):
    with pytest.raises(InputError, match=r"No picture can be read\. a\.png: The file is empty"):
        run(uploaded(tmp_path, {"a.png": b"", "b.png": b""}))


def test_pictures_attach_by_id_to_the_users_own_descriptor(tmp_path, described):
    names = [*np.random.default_rng(0).permutation(list(PICTURES))[:14], "sea/none.png"]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(15, 3)), columns=list("xyz"))
    table.assign(id=[name.split("/")[1].removesuffix(".png") for name in names]).to_csv(
        tmp_path / "own.csv", index=False
    )
    found = somviz.analyze([tmp_path / "own.csv", written(tmp_path / "in", PICTURES | {names[3]: b""})], **QUICK)
    assert pictures_shown(found) == [*names[:3], None, *names[4:14], None]
    assert (found.descriptors, described) == (["own"], [])


def test_resuming_and_adding_labels_describe_nothing_twice(tmp_path, described):
    files = PICTURES | {f"fire/a{n}.png": b"bad %d" % n for n in range(5)}  # a whole batch
    study = uploaded(tmp_path, files)

    def cancel(share, step):
        if step.startswith("Pictures 11 "):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study.run(cancel)
    assert len(described) == 10
    run(study)
    labels = {name: "odd" if int(name[-5]) % 2 else "even" for name in reversed(files)}
    study.upload("labels.csv", [pd.Series(labels, name="label").to_csv(index_label="file").encode()])
    found = run(study)
    assert sorted(described) == sorted(files.values())
    assert classes_of(found) == {name: labels[name] for name in PICTURES}
    assert_own_pictures(found)


def test_a_changed_picture_is_described_again_with_its_batch_only(tmp_path, described):
    folder, new = written(tmp_path / "in"), png(np.array([90, 90, 90]))
    somviz.analyze(folder, out=tmp_path / "out", **ONE_MAP)
    described.clear()
    written(folder, {"grass/grass1.png": new})
    found = somviz.analyze(folder, out=tmp_path / "out", **ONE_MAP)
    assert new in described
    assert len(described) == 5
    row = found.values(KEPT)["values"][list(found.ids).index("grass/grass1.png")]
    np.testing.assert_array_equal(row, pictures.describe(new).vectors[KEPT])


def test_a_broken_link_is_listed_until_it_is_mended(tmp_path, need):
    folder = written(tmp_path / "in")
    (folder / "sea/link.png").symlink_to(tmp_path / "away.png")
    need((folder / "sea/link.png").is_symlink(), "Links are not tested: Wine reports one as made, and makes none.")
    assert [note for note in somviz.analyze(folder, out=tmp_path / "out", **ONE_MAP).notes if "sea/link.png" in note]
    written(tmp_path, {"away.png": PICTURES["sea/sea0.png"]})
    assert "sea/link.png" in somviz.analyze(folder, out=tmp_path / "out", **ONE_MAP).ids


def test_renaming_and_removing_before_the_first_run_hold(tmp_path):
    study = uploaded(tmp_path)
    study.edit(partial(rename_descriptor, descriptor=KEPT, title="hues"))
    found = run(study)
    assert list(found.units()) == ["id", "hues@4"]
    assert_own_pictures(found, "hues")
    pd.testing.assert_frame_equal(found.place(written(tmp_path / "new")).iloc[:, :-3], found.units())


def test_the_embedding_is_computed_once_when_it_is_switched_on(tmp_path, described, embedded):
    study = uploaded(tmp_path, PICTURES | {"grass/bad.png": b""})
    assert (run(study).descriptors, embedded) == ([KEPT], [])
    study.edit(partial(change_settings, embedding=True))
    new = written(tmp_path / "new") / "sea/sea2.png"
    assert list(open_study(study.folder).place(new))[:-3] == ["id", f"{KEPT}@4"]
    assert embedded == []

    found = run(study)
    np.testing.assert_array_equal(found.values("DINOv2")["values"], [stand_in(PICTURES[name]) for name in found.ids])
    assert [note for note in found.notes if "grass/bad.png" in note]
    for wanted, maps in ((False, [KEPT]), (True, [KEPT, "DINOv2"])):
        study.edit(partial(change_settings, embedding=wanted))
        assert run(study).descriptors == maps
    assert (len(described), len(embedded)) == (19 + 1, 18)
    assert found.place(new)["DINOv2@4"].item() == found.units().set_index("id").loc["sea/sea2.png", "DINOv2@4"]


def test_a_twin_of_the_embedding_is_enough_to_compute_it(tmp_path, embedded):
    study, twin = uploaded(tmp_path), "DINOv2 (standardised)"
    study.edit(partial(change_settings, embedding=True))
    study.edit(partial(add_twin, descriptor="DINOv2", scaling="standard"))
    study.edit(partial(use_descriptor, descriptor="DINOv2", used=False))
    found = run(study)
    assert found.descriptors == [KEPT, twin]
    np.testing.assert_array_equal(found.values(twin)["values"], [stand_in(PICTURES[name]) for name in found.ids])
    pd.testing.assert_frame_equal(found.place(written(tmp_path / "new")).iloc[:, :-3], found.units())


def test_without_the_extra_the_embedding_says_how_to_get_it(tmp_path, monkeypatch, described):
    monkeypatch.setattr(embedding, "available", lambda: False)
    with pytest.raises(InputError, match="pip install"):
        somviz.analyze(written(tmp_path / "in"), embedding=True, **QUICK)
    assert described == []


def exported(results, folder):
    (folder / "study.zip").write_bytes(b"".join(archive_blocks(results)))
    return folder / "study.zip"


def test_an_exported_study_keeps_its_pictures_and_no_path(whole, tmp_path, described):
    path = exported(whole, tmp_path)
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
        assert b"private" in (whole.study.folder / "study.json").read_bytes()
        assert not [name for name in archive.namelist() if b"private" in archive.read(name)]
    import_study(path, study := Study.create(tmp_path / "there", "New"))
    study.upload("labels.csv", [b"file,label\n" + "".join(f"{name},{name[-5]}x\n" for name in PICTURES).encode()])
    for name in OTHERS:
        study.edit(partial(use_descriptor, descriptor=name, used=False))
    found = run(study)
    assert described == []
    assert classes_of(found) == {name: f"{name[-5]}x" for name in PICTURES}
    assert_own_pictures(found)


@pytest.mark.parametrize("way", ["imported", "unpacked"])
def test_a_study_from_elsewhere_opens_no_folder_here(whole, tmp_path, embedded, monkeypatch, way):
    monkeypatch.chdir(written(tmp_path / "scenes").parent)
    path, study = exported(whole, tmp_path), Study(tmp_path / "there")
    if way == "imported":
        import_study(path, Study.create(study.folder, "New"))
    else:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(study.folder)
    study.edit(partial(change_settings, embedding=True))
    with pytest.raises(InputError, match="“scenes”, which is not here"):
        run(study)
    assert embedded == []


def test_keywords_that_define_the_classes_cannot_win(tmp_path):
    words = np.random.default_rng(0).permutation(np.resize(["calm;wide", "busy"], 18))
    pd.DataFrame({"file": list(PICTURES), "keywords": words}).to_csv(tmp_path / "labels.csv", index=False)
    found = somviz.analyze(written(tmp_path / "in"), tmp_path / "labels.csv", **ONE_MAP)
    table = found.ranking().set_index("descriptors")
    assert table["verdict"].to_dict() == {KEPT: "leader", "keywords": "saw the labels"}
    assert table.loc["keywords", "score"] == 1 > table.loc[KEPT, "score"]
    assert "keywords saw the labels, and cannot win" in found.answers()[0].text


def test_pictures_are_placed_from_a_folder_a_zip_or_one_file(whole, tmp_path):
    files, units = PICTURES | {"sea/bad.png": b""}, whole.units()
    (tmp_path / "more.zip").write_bytes(zipped(files))
    for given in (written(tmp_path / "more", files), tmp_path / "more.zip"):
        pd.testing.assert_frame_equal((placed := whole.place(given)).iloc[:, :-3], units)
        assert [note for note in placed.attrs["notes"] if "sea/bad.png" in note]
    assert whole.place(tmp_path / "more/grass/grass0.png").iloc[0, :-3].tolist() == ["grass0.png", *units.iloc[6, 1:]]


def test_a_new_picture_finds_its_original_first(whole, tmp_path):
    (tmp_path / "query.png").write_bytes(PICTURES["sea/sea3.png"])
    found = whole.search(new=tmp_path / "query.png", count=18)
    assert found["id"][0] == "sea/sea3.png"
    pd.testing.assert_frame_equal(found[1:].reset_index(drop=True), whole.search("sea/sea3.png", count=18))
