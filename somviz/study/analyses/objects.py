"""The tables that lead from the verdict to the objects. They are derived when asked for, so a run does not wait."""

from somviz.study.analyses.base import AnalysisSpec
from somviz.study.objects.associations import associations
from somviz.study.objects.clusters import cluster_table
from somviz.study.objects.confusions import confusion_matrix
from somviz.study.objects.markers import class_markers
from somviz.study.objects.table import object_table

ANALYSIS = AnalysisSpec(
    "objects", 1, lambda plan: None, (), (object_table, confusion_matrix, class_markers, associations, cluster_table)
)
