"""The one way from a request to a study.

The gate has admitted the caller, and whoever holds the key may read and change every study.
"""

from somviz.study.folder import Study
from somviz.web.workspace import workspace


def open_study(study_id: str) -> Study:
    """For a caller who may change it."""
    return workspace().shelf.open(study_id)


def view_study(study_id: str) -> Study:
    """For a caller who may look at it."""
    return workspace().shelf.open(study_id)


def may_change(study_id: str) -> bool:
    return study_id in visible_studies()


def visible_studies() -> list[str]:
    return workspace().shelf.ids()


def create_study(name: str) -> str:
    return workspace().shelf.create(name)


def delete_study(study_id: str) -> None:
    study = open_study(study_id)
    study.delete()
    workspace().jobs.forget(study.folder)
