import bz2
import csv
import gzip
import io
import lzma
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from somviz.readers.formats.text import lines

VALUES = [[1.5, -2.0], [3.25, 4.0], [5.0, 0.125], [7.5, 8.0]]
KINDS = ["pino", "señora", "pino", "señora"]
FRAME = pd.DataFrame(VALUES, columns=["leaf width", "b"]).assign(kind=KINDS)
PLAIN = FRAME.to_csv(index=False)
BARE = FRAME.to_csv(index=False, header=False)
FORMS = {
    "plain": PLAIN,
    "no header": BARE,
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.strip(),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "UTF-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "German Excel": FRAME.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "spaces and decimal commas": FRAME.to_csv(index=False, sep=" ", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "pandas index": FRAME.to_csv(),
    "pandas index, saved twice": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "pandas column numbers": FRAME.set_axis(range(3), axis=1).to_csv(),
    "R row names": FRAME.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "title": "My leaves, 2026\n\n" + PLAIN,
    "title, no header": "My leaves\n" + BARE,
    "export details": "Exported,today\nRows,4\n\n" + PLAIN,
    "separator line": "sep=;\n" + PLAIN.replace(",", ";"),
    "comments": "# one, two\n% three\n" + PLAIN.replace("\n5", "\n#checked\n5"),
    "commented header": "# " + PLAIN,
    "group names above": "size,,\n" + PLAIN,
    "blank rows": PLAIN.replace("\n5", "\n\n  \n,,\n5") + ",,\n\n",
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "trailing separator but in the header": "a,b,kind\n" + BARE.replace("\n", ",\n"),
    "padding": PLAIN.replace(",", " ,  "),
    "aligned columns": "  " + BARE.replace(",", " \t  ").replace("\n", " \n  "),
    "minus sign": PLAIN.replace("-", "−"),
    "totals": PLAIN + "17.25,10.125,Total\n",
    "accent apart": PLAIN.replace("ñ", "n\u0303", 1),
    "gzip": gzip.compress(PLAIN.encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
    "xz": lzma.compress(PLAIN.encode()),
    "units": PLAIN.replace("\n", "\nmm,°C,\n", 1),
    "no units": PLAIN.replace("\n", "\n-,-,-\n", 1),
    "units in brackets": PLAIN.replace("\n", "\n[m/s],[%],-\n", 1),
    "full-width digits": PLAIN.translate({ord(mark): ord(mark) + 0xFEE0 for mark in "0123456789.-"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_read_alike(files, form):
    collection = files.read({"leaves.csv": FORMS[form]})
    assert files.values(collection) == {"leaves": VALUES}
    assert files.labels(collection) == KINDS


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    seed=st.integers(0, 1000),
    shape=st.tuples(st.integers(6, 30), st.integers(2, 7)),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|.", ",,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    classes=st.lists(st.sampled_from(["é", "a b", 'x "y"', "it's", "NA", "p\nq", "r, s"]), min_size=1, max_size=2),
    notation=st.sampled_from(["{!r}", "{:.17e}"]),
    above=st.sampled_from(["", "# a comment\n", "Results\n\n"]),
    flags=st.tuples(*[st.booleans()] * 4),
    block=st.sampled_from([50, 10_000]),
)
def test_random_dialects(
    files, seed, shape, marks, encoding, line_end, quoting, classes, notation, above, flags, block
):
    header, with_ids, label_first, with_gap = flags
    rng = np.random.default_rng(seed)
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-3, 6, shape[1])
    if with_gap:
        values[rng.integers(shape[0]), rng.integers(shape[1])] = np.nan
    labels = [["oak", *classes][row % (len(classes) + 1)] for row in range(shape[0])]
    ids = [f"p{number}.png" for number in rng.permutation(shape[0])]
    rows = [[notation.format(value).replace(".", marks[1]) for value in row] for row in values.tolist()]
    rows = [([f"f{k}" for k in range(shape[1])], "tree", "photo")] * header + list(zip(rows, labels, ids, strict=True))
    written = io.StringIO()
    writer = csv.writer(written, delimiter=marks[0], quoting=quoting, lineterminator="\n")
    for cells, label, name in rows:
        writer.writerow([name] * with_ids + ([label, *cells] if label_first else [*cells, label]))
    content = (above + written.getvalue()).replace("\n", line_end).encode(encoding)
    with mock.patch.object(lines, "BLOCK_LENGTH", block):
        collection = files.read({"t.txt": content})
    np.testing.assert_array_equal(collection.descriptors[0].values, values)
    assert files.labels(collection) == labels
    assert list(collection.ids) == (ids if with_ids else [str(row + 1) for row in range(shape[0])])


@pytest.mark.parametrize(
    "content",
    [
        'a,b\n"1,910.5","4,163"\n0.25,7\n',
        "a;b\n1.910,5;4.163\n0,25;7\n",
        "a;b\n1 910,5;4\xa0163\n0,25;7\n",
        "a\tb\n1'910.5\t4'163\n0.25\t7\n",
        'id,v\nu,"[1910.5, 4163]"\nw,"[0.25, 7]"\n',
        'id,v\nu,"[1.9105e+03\n 4.163e+03]"\nw,[0.25 7.  ]\n',
    ],
)
def test_thousands_and_lists_in_cells(files, content):
    assert files.read({"t.csv": content}).descriptors[0].values.tolist() == [[1910.5, 4163], [0.25, 7]]


def test_one_column_with_decimal_commas(files):
    assert files.values(files.read({"t.csv": "1,05\n2,50\n"})) == {"t": [[1.05], [2.5]]}
    assert "decimal marks" in files.reading({"t.csv": "1,15\n2,50\n"}).tables[0].warnings[0]


def test_gaps_are_missing_and_counted(files):
    collection = files.read({"t.csv": "a,b,c\n1,,3\nNA,5,6\n7,8,?\n#N/A,nan,9\n"})
    nan = np.nan
    np.testing.assert_array_equal(
        collection.descriptors[0].values, [[1, nan, 3], [nan, 5, 6], [7, 8, nan], [nan, nan, 9]]
    )
    assert any("t.csv" in note and "5 missing values" in note for note in collection.notes)


def test_a_row_with_no_value_is_left_out_with_its_label(files):
    reading = files.reading({"t.csv": "1,2\nNA,NA\n5,7\n", "labels.txt": "a\nb\na\n"})
    assert files.values(reading.collection) == {"t": [[1, 2], [5, 7]]}
    assert (list(reading.collection.ids), reading.left_out) == (["1", "3"], ["2"])
    assert reading.collection.labellings[0].classes == ("a",)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,b\n1,2\n3,4.O\n5,6\n", ['Row 3, column "b"', '"4.O"']),
        ("1,2.O\n3,4\n5,6\n", ["Row 1, column 2", '"2.O"']),
        ("a,b\n1,2\n\n3,-inf\n", ['Row 4, column "b"', "infinite"]),
        ("a,b\n1,2\n3,1e999\n", ["Row 3", "infinite"]),
        ("a,b\ncm,2\n1,2\n3,4\n", ["Row 2", '"cm"', "Data page"]),
        ("a,b,k\nND,ND,x\n1,2,x\n3,4,y\n", ["Row 2", '"ND"']),
        ("a,b\n1,2\n3,10²\n5,6\n", ["Row 3", '"10²"']),
        ('a,b\n1,"1,200"\n2,"3,400"\n', ['"1,200"']),
        ("a;b\n1,5;2,5\n2,5;1.200\n", ['"1.200"']),
        ("a,b\n1,2.5 cm\n3,4.5 cm\n", ['"2.5 cm"']),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", ["Row 3 has 2 cells", "3 columns"]),
        ("1,2\n4,5\n6,7,8\n", ["Row 3 has 3 cells"]),
        ("1,2\n3,4,5\n6,7,8\n", ["Row 1 has 2 cells"]),
        ("a,b\n1,5,2,5\n3,5,4,5\n", ["Row 2 has 4 cells"]),
        ('a,b\n1,x\n2,"y\n3,x\n', ["Row 3", "never closed"]),
        ("id,v\na,[1.5 2. ... 3.]\nb,[1. 2. ... 4.]\n", ['"..."', "Parquet"]),
        ("a,b\n", ["no rows"]),
        ("", ["empty"]),
        ("\n \n", ["empty"]),
        (bytes(range(256)) * 4, ["not text"]),
    ],
)
def test_faults_are_named(files, content, words):
    message = files.refusal({"t.csv": content})
    assert [word for word in ["t.csv", *words] if word not in message] == []


def test_what_comes_late_in_a_long_file_counts(files, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_LENGTH", 50_000)
    start = "a,b,label\n" + "1.5,2,7\n" * 40_000
    assert files.read({"t.csv": (start + "3,4,é\n").encode("cp1252")}).labellings[0].classes == ("7", "é")
    assert 'Row 40,002, column "b": "x"' in files.refusal({"t.csv": start + "3,x,7\n"})


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,2,3\n4,5,6\n", [[1, 2, 3], [4, 5, 6]]),
        ("0,1\n0.5,2.5\n1.5,3.5\n", [[0.5, 2.5], [1.5, 3.5]]),
        ("id,400,500\na,1,2\nb,3,4\n", [[1, 2], [3, 4]]),
        ("length\n1,5\n2,25\n", [[1.5], [2.25]]),
        ("1.5\n2\n", [[1.5], [2]]),
        ("a,b\nTrue,2\nFALSE,3\n", [[1, 2], [0, 3]]),
        (",2\n3,4\n5,6\n", [[np.nan, 2], [3, 4], [5, 6]]),
        ("1.5,2,n\n3.5,4,y\n5.5,1,y\n", [[1.5, 2], [3.5, 4], [5.5, 1]]),
        ("no,1.5,2\nyes,3.5,4\nyes,5.5,1\n", [[1.5, 2], [3.5, 4], [5.5, 1]]),
    ],
)
def test_the_first_row_is_told_from_a_header(files, content, expected):
    np.testing.assert_array_equal(files.read({"t.csv": content}).descriptors[0].values, expected)


def test_wavelengths_are_a_header(files):
    values = np.random.default_rng(0).random((5, 20))
    reading = files.reading({"t.csv": pd.DataFrame(values, columns=range(400, 600, 10)).to_csv(index=False)})
    assert files.values(reading.collection) == {"t": values.tolist()}
    assert "header" in reading.tables[0].warnings[0]


def test_twenty_thousand_columns(files):
    values = np.random.default_rng(0).integers(0, 99, (4, 20_000))
    reading = files.reading({"t.txt": lambda file: np.savetxt(file, values, "%3d")})
    assert files.values(reading.collection) == {"t": values.tolist()}
    assert reading.tables[0].summary == "4 rows, 20,000 feature columns, space-separated, no header"


def semicolons(*columns):
    rows = (";".join(map(str, [f"p{row}", *cells])) for row, cells in enumerate(zip(*columns, strict=True)))
    return "\n".join([";".join(["id", *"abc"[: len(columns)]]), *rows])


@pytest.mark.parametrize("first", [810, 5])
def test_points_between_thousands_are_found_wherever_they_start(files, first):
    counts = range(first, 1500, 3)
    reading = files.reading({"t.csv": semicolons([f"{count:,}".replace(",", ".") for count in counts])})
    assert files.values(reading.collection) == {"t": [[count] for count in counts]}
    assert "Numbers" in reading.tables[0].warnings[0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (semicolons(["1.197", "2.500"]), [[1.197], [2.5]]),
        (semicolons(["1.197", "0"]), [[1.197], [0]]),
        (semicolons(["1.197", "810", "0.125"]), [[1.197], [810], [0.125]]),
        (semicolons(["1.197", "810"], ["2.25", "3"]), [[1.197, 2.25], [810, 3]]),
        (semicolons(["1.197", "2.500"], ["2,25", "3"]), [[1197, 2.25], [2500, 3]]),
        (semicolons(["1,197", "810"]), [[1.197], [810]]),
        ('a,b\n1,"1,197"\n2,810\n', [[1, 1197], [2, 810]]),
        ("a\tb\n1\t1.125\n2\t8\n", [[1, 1.125], [2, 8]]),
    ],
)
def test_thousands_are_told_from_fractions(files, content, expected):
    assert files.values(files.read({"t.csv": content})) == {"t": expected}


WORDS = ["#", ",", '"', "the", "null", "%", "it's", ".", "1", '"so', ";", 'end"', "NA", "1.5", "|", "zebra"]


@pytest.mark.parametrize("form", ["list", "glove", "word2vec", "tabs"])
def test_every_word_of_a_vocabulary_names_a_row(files, form):
    values = np.random.default_rng(0).normal(size=(len(WORDS), 6))
    lines = "".join(f"{word} {' '.join(map(repr, row))}\n" for word, row in zip(WORDS, values.tolist(), strict=True))
    tables = {
        "list": {"v.npy": values, "vocab.txt": "\n".join(WORDS)},
        "glove": {"v.txt": lines},
        "word2vec": {"v.vec": f"{len(WORDS)} 6\n{lines}"},
        "tabs": {"v.tsv": lines.replace(" ", "\t")},
    }
    collection = files.read(tables[form])
    assert (list(collection.ids), files.values(collection)) == (WORDS, {"v": values.tolist()})


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    texts=st.lists(st.sampled_from(['"open', 'shut"', 'a 12" b', "# hash", '"so" it is', '"', "x"]), min_size=6),
    first=st.booleans(),
)
def test_between_tabs_every_line_is_a_row(files, texts, first):
    rows = [("label", "size"), *((text, f"{row}.5") for row, text in enumerate(texts))]
    collection = files.read(
        {"t.tsv": "".join("\t".join(row if first else row[::-1]) + "\n" for row in rows)}, label="label"
    )
    assert files.values(collection) == {"t": [[row + 0.5] for row in range(len(texts))]}
    assert files.labels(collection) == texts


def test_a_row_that_was_commented_out_stays_out_unless_the_user_says(files):
    content = {"t.csv": "id,a\nu,1.5\n# v,2.5\nw,3.5\n"}
    assert list(files.read(content).ids) == ["u", "w"]
    assert list(files.read(content, corrections={"t.csv": {"": {"comments": "keep"}}}).ids) == ["u", "# v", "w"]


@pytest.mark.parametrize("labels", [[0, 1, 1, 0], [2, 1, 1, 2], list("abba")])
def test_labels_saved_from_a_series_with_no_name(files, labels):
    tables = {"x.npy": np.array(VALUES), "y.csv": pd.Series(labels).to_csv(index=False)}
    assert files.labels(files.read(tables, labels="y.csv")) == list(map(str, labels))
    tables["y.csv"] = pd.Series(labels).to_csv(index=False, header=False)
    assert files.labels(files.read(tables, labels="y.csv")) == list(map(str, labels))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", "дуб ясень"),
        ("cp1253", "δρυς πεύκο"),
        ("cp932", "さくら マツ"),
        ("gb18030", "松树 橡树"),
        ("cp949", "소나무 참나무"),
        ("cp1252", "piña forêt"),
        ("cp1252", "°C µm²"),
        ("cp1252", "größer maçã"),
        *(("cp1252", words) for words in ("ÄÖÜ x", "äöü äöüß", "ÉÈÊ àâç", "ñáé ¿qué?", "æøå ÅÄÖ", "«é» “à”")),
        *(("cp1251", words) for words in ("да нет", "муж жен", "Иванов Петров")),
    ],
)
def test_code_pages(files, encoding, words):
    labels = words.split() * 2
    assert files.labels(files.read({"t.csv": FRAME.assign(kind=labels).to_csv().encode(encoding)})) == labels


def test_the_user_can_set_the_code_page(files):
    labels = ["dąb", "świerk"] * 2
    content = {"t.csv": FRAME.assign(kind=labels).to_csv().encode("cp1250")}
    assert files.labels(files.read(content, corrections={"t.csv": {"": {"encoding": "cp1250"}}})) == labels


@pytest.mark.parametrize("widths", [(1, 2), (2, 2), (3,)])
def test_the_header_that_pandas_writes_is_no_object_above_whole_numbers(files, widths):
    rng = np.random.default_rng(0)
    tables = {f"t{n}": rng.integers(2, 900, (12, width)).tolist() for n, width in enumerate(widths)}
    saved = {f"{name}.csv": pd.DataFrame(values).to_csv(index=False) for name, values in tables.items()}
    assert files.values(files.read(saved)) == tables
