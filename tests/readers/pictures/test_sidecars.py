"""What else people pack with their pictures."""

import pytest

from tests.readers.pictures.listed_pictures import FEATURES, FLAT, KINDS, SORTED, classes, pictures, table

STRAYS = {
    "README.md": "# Trees",
    "Thumbs.db": b"\0\1",
    ".DS_Store": b"\0",
    "__MACOSX/ash/._0.png": b"\0",
    ".ipynb_checkpoints/0-checkpoint.png": "x",
    "ash/.thumbnails/0.png": "x",
    "notes.txt": "Taken in May\nby the river, mostly\n",
    "empty.log": "",
    "model.pt": b"\x80\x02",
    "classes.txt": "ash\nelm\noak\n",
    "labels.txt": "0 ash\n1 elm\n2 oak\n",
    "train.txt": "\n".join(SORTED[:7]),
    "history.csv": "epoch,loss\n0,0.5\n1,0.25\n",
    "copy.zip": pictures(SORTED),
}


@pytest.mark.parametrize("strays", [*([name] for name in STRAYS), list(STRAYS)], ids="+".join)
def test_stray_files_change_nothing(files, strays):
    collection = files.read({"p.zip": pictures(SORTED) | {name: STRAYS[name] for name in strays}})
    assert classes(files, collection) == {name: name[:3] for name in SORTED}
    assert (collection.pictures.described, collection.descriptors, len(collection.labellings)) == (True, (), 1)


def test_a_note_on_each_picture_is_no_table(files):
    notes = {name.replace("png", "txt"): "0 0.5 0.5 0.2 0.2\n" for name in FLAT}
    reading = files.reading({"p.zip": pictures(FLAT) | notes})
    assert (list(reading.collection.ids), reading.collection.descriptors) == (FLAT, ())
    assert reading.tables[1].title == "p.zip › 12 other files"


def test_plots_among_tables_are_the_strays(files):
    tables = {"u.txt": FEATURES.to_csv(index=False), "v.txt": FEATURES.to_csv(index=False), "k.txt": "\n".join(KINDS)}
    collection = files.read({"p.zip": tables | pictures(["u.png", "v.png"])})
    assert (len(collection.descriptors), files.labels(collection), collection.pictures) == (2, KINDS, None)


@pytest.mark.parametrize(
    ("content", "word"),
    [
        (FEATURES.to_csv(index=False).replace("3.5", "3.O"), '"3.O"'),
        (table(file=[*FLAT[1:], FLAT[1]], kind=KINDS), "repeated"),
        (b"PAR1 cut short", "damaged"),
    ],
)
def test_a_faulty_table_among_pictures_is_refused(files, content, word):
    assert word in files.refusal({"p.zip": pictures(FLAT) | {"t.csv": content}})
