"""The dashboard's background callback."""

from pathlib import Path

from somviz.study.folder import Study
from somviz.study.tasks import Report


def train(folder: Path, report: Report) -> None:
    Study(folder).run(report)
