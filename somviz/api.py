"""The short way in from Python: files, arrays or data frames in, tables and figures out."""

import logging
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from inspect import getdoc
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from somviz.export.folder import check_outputs, write_outputs
from somviz.figures.plots import Plots
from somviz.model import InputError
from somviz.notebook.dashboard import Dashboard, show
from somviz.notebook.rows import keys_of, per_object, saved_selections
from somviz.notebook.summary import size_of, summary_html
from somviz.progress import progress_display
from somviz.readers.arrays import by_name, read_arrays
from somviz.readers.out_of_core.sampling import with_sample
from somviz.readers.paths import File, read_whole, sources_of
from somviz.readers.sources import ColumnNames, Reading, ReadOptions, Source
from somviz.settings import Settings
from somviz.study.analyses.base import Table
from somviz.study.analyses.reduction import reduced
from somviz.study.execution.dask import runner_at
from somviz.study.intake import Edits, opened_for_run, refill
from somviz.study.objects.clusters import clusters
from somviz.study.objects.markers import markers
from somviz.study.plan import TABLES, outdated_note
from somviz.study.query.layers import class_map
from somviz.study.query.place import Placed, place, placed_table
from somviz.study.query.search import PER_ROUND, objects_called, search
from somviz.study.query.selections import listing
from somviz.study.study import Study
from somviz.study.summary import answers


class Analysis(Plots):
    """A study's answers, its tables as data frames, and its figures. `analyze` and `open_study` return one.

    Parameters
    ----------
    study : Study
        The study's folder.
    given : DataFrame, optional
        The index of the user's own table, for `per_object`.
    """

    answers = answers
    reduced = reduced
    class_map = class_map
    markers = markers
    clusters = clusters

    if TYPE_CHECKING:

        def __getattr__(self, table: str) -> Callable[[], pd.DataFrame]: ...

    def __init__(self, study: Study, given: pd.DataFrame | None = None) -> None:
        super().__init__(study)
        self._given = given
        if not self.builds_tables:
            self.stored_table("")  # loads them all, so that they outlast a later run in the same folder

    @property
    def notes(self) -> list[str]:
        """Every guess, repair and doubt about the data, after a word on results of an earlier release."""
        return [*filter(None, [outdated_note(self.run)]), *super().notes]

    def place(self, data: Any) -> pd.DataFrame:
        """Predicts the target for new objects, and finds their units on the maps. The study does not change.

        Parameters
        ----------
        data
            Files, arrays or data frames, as `analyze` takes them. Some descriptors may be left out.

        Returns
        -------
        DataFrame
            Each object's `id` and units, the class or value `predicted` by the best set, a `confidence` from 0 to 1,
            and whether it is `unfamiliar`: unlike any studied object. `attrs["notes"]` says how they were read.
        """
        return placed_table(self, self._placed(data))

    def search(
        self,
        like: Any = (),
        unlike: Any = (),
        *,
        new: File | Sequence[File] | Mapping[str, Any] | None = None,
        count: int = PER_ROUND,
    ) -> pd.DataFrame:
        """Finds the objects most like some examples, on all the maps at once.

        Parameters
        ----------
        like, unlike : sequence of ids
            Objects of the study that are relevant, and that are not.
        new : optional
            Examples from outside the study, such as a picture, as `place` takes them.
        count : int
            How many to return.

        Returns
        -------
        DataFrame
            Each object's `id`, classes and `score`, best first.
        """
        liked, unliked = (
            objects_called(self, ids if isinstance(ids, set) else np.ravel(ids)) for ids in (like, unlike)
        )
        found = search(self, liked, unliked, {} if new is None else self._placed(new).units, count)
        return listing(self, found.objects).assign(score=found.scores).reset_index(drop=True)

    def __repr__(self) -> str:
        return f"<Analysis of {size_of(self)}>"

    def _repr_html_(self) -> str:
        return summary_html(self)

    def per_object(self, like: Any = None) -> pd.DataFrame:
        """Returns each object's predictions, doubt, units and clusters, indexed as your own table is.

        Parameters
        ----------
        like : DataFrame or AnnData, optional
            The whole table to take the index from. By default that is the one given to `analyze`. A study of files,
            or one that was opened again, is otherwise indexed by id.

        Returns
        -------
        DataFrame
            `predicted`, `doubt` and `likelier`; for each descriptor `predicted@NAME`, and `unit@NAME` and
            `cluster@NAME` on its usual map; and `selected@NAME` for each saved selection. A row that the study left
            out is empty.
        """
        return per_object(self, like, self._given)

    def selections(self) -> dict[str, list[str]]:
        """Returns the selections that have been saved in the dashboard so far.

        Returns
        -------
        dict
            The ids of each selection's objects, by its name.
        """
        return {name: self.ids[objects].tolist() for name, objects in saved_selections(self).items()}

    def show(self, page: str = "summary", *, height: int = 760, port: int = 0) -> Dashboard:
        """Opens the live dashboard on this study: in the notebook's cell, or else in the browser.

        Parameters
        ----------
        page : str
            The page to start on, such as "maps".
        height : int
            The frame's height in a notebook, in pixels.
        port : int
            The port on 127.0.0.1, for a kernel whose port must be forwarded. 0 takes any free one.

        Returns
        -------
        Dashboard
            It has `url`, `wait()` and `close()`, and is served until Python exits.
        """
        return show(self.study, page, height, port)

    def _placed(self, data: Any) -> Placed:
        if (arrays := by_name(data)) is not None:
            return place(self, arrays)
        with sources_of(data) as sources:
            return place(self, sources)


def _table_method(table: Table) -> Callable[[Analysis], pd.DataFrame]:
    def method(self: Analysis) -> pd.DataFrame:
        return table.read(self)

    method.__name__ = table.build.__name__
    method.__doc__ = f"{getdoc(table.build)}\n\nReturns\n-------\nDataFrame\n    The contents of {table.name}.csv."
    return method


for _method in map(_table_method, TABLES.values()):
    setattr(Analysis, _method.__name__, _method)


def analyze(
    data: Any,
    labels: Any = None,
    *,
    out: File | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    group_column: str | None = None,
    keyword_column: str | None = None,
    groups: Any = None,
    annotations: Any = None,
    describe: bool = False,
    edits: str | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Analysis:
    """Runs a study, or resumes the one in `out`, and writes its tables there.

    Parameters
    ----------
    data
        Files; or an AnnData object; or an array, a tensor, a sparse matrix or a table of pandas, Polars or Arrow;
        or several of those by descriptor name.
    labels : optional
        The classes or a measured quantity: a file if `data` is files, and otherwise a value per object.
    out : path, optional
        The study's folder. Without one, the study lasts as long as the result does.
    label_column, id_column, group_column, keyword_column : str, optional
        Give a column its role, in place of the guess.
    groups : optional
        A value per object. Those that share one do not vote for each other.
    annotations : path or DataFrame, optional
        A table about the objects, which is shown and never trained on.
    describe : bool
        Makes descriptors of pictures even beside your own.
    edits : str, optional
        Changes made on the Data page, as the Export page gives them.
    scheduler : str, optional
        The address of a Dask cluster to work on, or "local".
    progress : bool, optional
        Whether to show progress. By default it is shown in a notebook.
    **settings
        The fields of `Settings`.

    Returns
    -------
    Analysis
    """
    chosen, changes = Settings(**settings), Edits.parse(edits or "{}")
    names = ColumnNames(label_column, id_column, group_column, keyword_column)
    arrays, options = by_name(data), ReadOptions.of(chosen, changes.unused)
    if arrays is None and groups is not None:
        raise InputError("With files as data, name the groups with group_column.")
    study = Study(Path(out or mkdtemp(prefix="somviz-")).resolve())
    if not out:
        weakref.finalize(study, rmtree, study.folder, ignore_errors=True)

    with runner_at(scheduler) as runner, ExitStack() as stack:  # first, so that a wrong address is told at once
        sources: list[Source] = []
        if arrays is None:
            found = sources_of(
                data, labels, annotations=annotations, describe=describe or chosen.embedding, sample=chosen.sample
            )
            sources = changes.correcting(stack.enter_context(found))
        if study.folder in (source.folder for source in sources):
            raise InputError(f"{out}: the study's tables would be read as data next time. Write it to another folder.")
        check_outputs(study, [source.path for source in sources])
        if arrays is not None:
            collection = read_arrays(arrays, labels, groups, names, options, annotations)
            reading = Reading([], with_sample(collection, [], chosen.sample, chosen.seed))
        else:
            reading = read_whole(sources, names, options)
        with opened_for_run(study, lambda: refill(study, sources, names, reading, chosen, changes)):
            reading = Reading([], None)  # the study holds the values now
            with progress_display(progress) as report:
                study.run_locked(report, runner)
            analysis = Analysis(study, keys_of([*arrays.values(), labels, annotations]) if arrays else None)
            if out:
                write_outputs(analysis)
    return analysis


def open_study(folder: File) -> Analysis:
    """Opens a study that `analyze` or the dashboard saved.

    Parameters
    ----------
    folder : path
        The study's folder.

    Returns
    -------
    Analysis
        The results of its last run. A warning is logged if they come from methods that have since changed.
    """
    analysis = Analysis(Study(Path(folder)))
    if note := outdated_note(analysis.run):
        logging.getLogger("somviz").warning(note)
    return analysis
