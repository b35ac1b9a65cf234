import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import somviz
from somviz.export import workbook
from somviz.study.plan import TABLES


def opened(results):
    return openpyxl.load_workbook(io.BytesIO(b"".join(workbook.workbook_blocks(results))))


def test_each_sheet_holds_its_table(analysis):
    book = opened(analysis)
    assert book.sheetnames == ["contents", *(name.removesuffix(".csv") for name in TABLES)]
    for name, table in TABLES.items():
        expected = table.read(analysis).astype(object)
        header, *rows = book[name.removesuffix(".csv")].values
        assert list(header) == list(expected)
        for row, values in zip(rows, expected.where(expected.notna(), None).itertuples(index=False), strict=True):
            assert list(row) == [pytest.approx(v, rel=1e-14) if isinstance(v, float) else v for v in values]


def test_users_text_stays_text(views):
    labels = ["=1+1", "{=A1}", "@SUM(A1)", "-1", "007", "<r>a&b</r>", "<r>", "http://a.example", "樫 & <b>", "TRUE"]
    table = pd.DataFrame(views[0]["sharp"], index=[f"=id{n}" for n in range(240)])
    book = opened(somviz.analyze({"=name": table}, np.resize(labels, 240), sides=(4,), dims=()))
    assert {cell.value for cell in book["classes"]["B"][1:]} == set(labels)
    assert [cell.value for cell in book["units"]["A"][1:]] == list(table.index)
    assert book["units"]["B1"].value == "=name@4"
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f" or cell.hyperlink]


def test_a_table_that_is_too_large_is_named_and_left_out(analysis, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 239)
    book = opened(analysis)
    assert "units" not in book.sheetnames
    assert [(row[0], *row[2:]) for row in book["contents"].values if row[3]][1:] == [
        (name, 240, f"Too large: download {name}.csv") for name in ("units", "objects", "clusters")
    ]
