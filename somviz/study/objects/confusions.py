"""The confusion matrix, counted from the same predictions that the table of objects lists."""

import pandas as pd

from somviz.study.analyses.base import table
from somviz.study.objects.predictions import predicting
from somviz.study.objects.table import CLASS, PREDICTED, object_columns, predicted_column
from somviz.study.results import Results

_COLUMNS = ["descriptor", CLASS, PREDICTED, "objects"]


def confusion_counts(results: Results, descriptor: str | None) -> pd.DataFrame:
    """Counts the `objects` of each `class` by what a descriptor, or the best set, `predicted`. No count is 0."""
    columns = object_columns(results)
    predicted = columns[predicted_column(descriptor) if descriptor else PREDICTED].values
    pairs = pd.DataFrame({CLASS: columns[CLASS].values, PREDICTED: predicted})
    counts = pairs.groupby([CLASS, PREDICTED], observed=True).size().reset_index(name="objects")
    return counts.astype({CLASS: "str", PREDICTED: "str"})


@table("confusion_matrix", "How many objects of each class are taken for each class", stored=False)
def confusion_matrix(results: Results) -> pd.DataFrame:
    """Returns each descriptor's confusion matrix, as a row for each cell that holds objects."""
    names = predicting(results) if results.measure == "accuracy" else []
    found = [confusion_counts(results, name).assign(descriptor=name)[_COLUMNS] for name in names]
    return pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=_COLUMNS)
