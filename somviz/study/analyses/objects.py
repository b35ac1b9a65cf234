"""The tables that lead from the verdict to the objects. They are derived when asked for, so a run does not wait."""

from dataclasses import replace

from somviz.study.analyses.base import AnalysisSpec
from somviz.study.objects.associations import associated_columns, associations
from somviz.study.objects.clusters import cluster_table
from somviz.study.objects.confusions import confusion_matrix
from somviz.study.objects.markers import class_markers
from somviz.study.objects.table import object_table

_TABLES = (
    replace(object_table, applies=lambda results: True),
    confusion_matrix,
    replace(class_markers, applies=lambda results: len(results.class_sizes) > 2),
    replace(associations, applies=associated_columns),
    replace(cluster_table, applies=lambda results: True),
)
ANALYSIS = AnalysisSpec("objects", 1, lambda plan: None, (), _TABLES)
