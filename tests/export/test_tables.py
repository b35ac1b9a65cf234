import csv

import numpy as np
import pandas as pd

import somviz


def test_formulas_become_text_and_numbers_stay(views, tmp_path):
    labels = np.resize(["=1+1", "@SUM(A1)", "-1", "+2.5", "-1+cmd", "a=b"], 240)
    table = pd.DataFrame(views[0]["sharp"], index=[f"+id{index}" for index in range(240)])
    somviz.analyze({"=name": table}, labels, out=tmp_path, sides=(4,), dims=())
    entropy, units = (list(csv.reader((tmp_path / f"{n}.csv").read_text().splitlines())) for n in ("entropy", "units"))
    assert {row[2] for row in entropy[1:]} == {"(all)", "'=1+1", "'@SUM(A1)", "-1", "+2.5", "'-1+cmd", "a=b"}
    assert {row[0] for row in entropy[1:]} == {"'=name"}
    assert (units[0], units[1][0]) == (["id", "'=name@4"], "'+id0")
