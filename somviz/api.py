"""The short way in from Python: files, arrays or data frames in, tables and figures out."""

import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from somviz.export.tables import write_tables
from somviz.model import EVERYTHING, InputError, Settings
from somviz.readers.arrays import read_arrays
from somviz.readers.paths import File, read_whole, sources_of
from somviz.readers.sources import ColumnNames, Reading, Source
from somviz.study.folder import Study
from somviz.study.manifest import MANIFEST, Manifest
from somviz.study.results import Results

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Analysis(Results):
    """A study's tables, as data frames, and its figures."""

    # The figure modules load Plotly, which a run that only writes tables should not wait for.

    def plot_class(self, descriptor: str, side: int, name: str = EVERYTHING, radius: int | None = None) -> "Figure":
        """A class's hits before and after convolution, with the histogram of surface values."""
        from somviz.figures.maps import class_figure

        return class_figure(self.class_map(descriptor, side, name, radius))

    def plot_information(self, upper: int | None = None, lower: int | None = None) -> "Figure":
        """The mutual-information matrix, with one side in each triangle."""
        from somviz.figures.redundancy import default_triangles, information_figure

        first, second = default_triangles(self.plan.sides)
        names = list(self.plan.maps)
        return information_figure(self.mutual_information(), names, upper or first, lower or second, "relative")

    def plot_curves(self) -> "Figure":
        """The score against d for each reducer, a panel per descriptor."""
        from somviz.figures.curves import curves_figure

        return curves_figure(self.curves(), list(self.plan.maps))

    def plot_reduced(self, descriptor: str, method: str = "pca", d: int = 2) -> "Figure":
        """The objects in a reducer's first two features."""
        from somviz.figures.scatter import scatter_figure

        return scatter_figure(self.reduced(descriptor, method, d), method, self.ids, self.labelling)


def analyze(
    data: File | Sequence[File] | Mapping[str, Any],
    labels: Any = None,
    *,
    out: File | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> Analysis:
    """Runs a study, or resumes the one in `out`, and writes its tables there.

    `data` is files, with `labels` a file too; or arrays and data frames by descriptor name, with `labels`
    a label per object. `settings` are the fields of `Settings`. Without `out`, the study lasts as long
    as the result does.
    """
    chosen, names = Settings(**settings), ColumnNames(label_column, id_column)
    if isinstance(data, Mapping):
        if label_column or id_column:
            raise InputError("label_column and id_column are for files. Pass labels, and put ids in the index.")
        sources, reading = [], Reading([], read_arrays(data, labels))
    else:
        sources = sources_of([data] if isinstance(data, str | PathLike) else data, labels)
        reading = read_whole(sources, names)
    _check_names(reading, chosen)

    folder = Path(out or mkdtemp(prefix="somviz-")).resolve()
    is_new = not (folder / MANIFEST).exists()
    study = Study.create(folder, folder.name)
    if not out:
        weakref.finalize(study, rmtree, folder, ignore_errors=True)
    try:
        _refill(study, sources, names, reading, chosen)
    except BaseException:
        if is_new:
            study.delete()
        raise
    with tqdm(total=1, disable=not progress, bar_format="{percentage:3.0f}% |{bar:30}| {elapsed}  {desc}") as bar:

        def report(share: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(min(share, 1) - bar.n)

        study.run(report)
    analysis = Analysis(study)
    if out:
        write_tables(analysis, folder)
    return analysis


def open_study(folder: File) -> Analysis:
    """A study that `analyze` or the dashboard saved."""
    return Analysis(Study(Path(folder)))


def _check_names(reading: Reading, settings: Settings) -> None:
    assert reading.collection
    descriptors = [descriptor.name for descriptor in reading.collection.descriptors]
    labellings = [labelling.name for labelling in reading.collection.labellings]
    for what, asked, known in (
        ("descriptor", list(settings.scales), descriptors),
        ("labelling", [settings.labelling] if settings.labelling else [], labellings),
    ):
        if unknown := [name for name in asked if name not in known]:
            raise InputError(f"There is no {what} “{unknown[0]}”. The data has: {', '.join(known) or 'none'}.")


def _refill(study: Study, sources: Sequence[Source], names: ColumnNames, reading: Reading, settings: Settings) -> None:
    """Makes these the study's data. The files are copied in, so that the dashboard can read them again."""
    with ExitStack() as stack:
        copies = [stack.enter_context(study.receiving(source.name, _blocks(source.path))) for source in sources]

        def refill(manifest: Manifest) -> Manifest:
            if any(file.uploaded for file in manifest.files):
                raise InputError(f"{study.folder.name}: this study holds uploaded files. Choose another folder.")
            files = [replace(file, labels_only=s.labels_only) for (file, _), s in zip(copies, sources, strict=True)]
            manifest = replace(manifest, files=tuple(files), column_names=names, settings=settings, removed=())
            manifest = study.with_reading(manifest, reading)
            if manifest.obstacle:
                raise InputError(manifest.obstacle)
            for _, keep in copies:
                keep()
            return manifest

        study.edit(refill)


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")
