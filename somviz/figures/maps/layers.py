"""The layers that give each descriptor's map a picture of its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from somviz.compute.fields import count_hits
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.layers import unit_means
from somviz.figures.maps.panels import (
    EMPTY,
    ERRORS,
    HITS,
    LEVELS,
    MAP_COLOURS,
    OTHER,
    OVERLAID,
    ColourBar,
    Group,
    Layer,
    Panel,
    class_colours,
    overlaid,
    shaded,
)
from somviz.model import EVERYTHING, InputError, Labelling
from somviz.study.analyses.entropy import SMALLEST_JUDGED
from somviz.study.objects.clusters import unit_clusters
from somviz.study.objects.predictions import errors as object_errors
from somviz.study.objects.predictions import predicted_by, predicting
from somviz.study.query.layers import Numbers, class_map, colouring, dominant_classes, unit_distances
from somviz.study.query.selections import members_of
from somviz.study.results import Results
from somviz.text import counted

T = TypeVar("T")


@dataclass(frozen=True)
class Maps:
    """Which of a study's maps to draw, and the choices that some layers have."""

    results: Results
    lattice: Lattice
    descriptors: Sequence[str]
    descriptor: str
    """The one that a sheet is about."""
    class_name: str = EVERYTHING
    other: str = EVERYTHING
    radius: int | None = None
    clusters: int | None = None
    by: str = ""
    order: str = ""
    page: slice | None = None
    """The classes or columns that a sheet shows."""
    only: int | None = None
    """Leaves out all groups but this one."""

    def units(self, descriptor: str) -> NDArray[np.integer]:
        return self.results.units_on(descriptor, self.lattice)

    def groups(self, items: Sequence[T], group: Callable[[T], Group]) -> list[Group]:
        return [group(item) for item in (items if self.only is None else items[self.only : self.only + 1])]

    def each(self, panel: Callable[[str], Panel]) -> list[Group]:
        """Returns a group of one panel for each descriptor."""
        return self.groups(self.descriptors, lambda name: Group(name, [panel(name)], {"descriptor": name}))


def hits_panel(title: str, descriptor: str, lattice: Lattice, counts: NDArray, caption: str = "") -> Panel:
    """Returns a panel of objects per unit, brightest at its own peak."""
    bar, words = ColourBar(0, counts.max(), whole=counts.dtype.kind == "i"), title + ": {}"
    return shaded(title, descriptor, lattice, counts, HITS, bar=bar, words=words, caption=caption)


def all_objects(maps: Maps) -> Layer:
    """Shows how many objects lie on each unit."""

    def panel(name: str) -> Panel:
        hits = count_hits(maps.units(name), maps.lattice)
        return hits_panel("Objects", name, maps.lattice, hits, f"{np.mean(hits > 0):.0%} of units are used")

    return Layer("All objects", "Brighter units hold more objects. Dark seams part clusters.", maps.each(panel))


def one_class(maps: Maps) -> Layer:
    """Shows a class's hits beside their convolution."""

    def group(name: str) -> Group:
        found = class_map(maps.results, name, maps.lattice, maps.class_name, maps.radius)
        before = f"entropy {found.entropy:.3f}, chance {found.entropy_chance:.3f}"
        after = f"entropy {found.convolved:.3f}, chance {found.convolved_chance:.3f}"
        panels = [
            hits_panel("Hits", name, maps.lattice, np.rint(found.hits * found.count).astype(int), before),
            hits_panel("Convolved", name, maps.lattice, found.smoothed * found.count, after),
        ]
        judged = maps.class_name != EVERYTHING and found.count >= SMALLEST_JUDGED
        return Group(name, panels, {"descriptor": name}, f"compactness {found.compactness:z.3f}" * judged)

    reading = (
        "Objects per unit, as they fall on the left and convolved on the right. Compactness is how much less the "
        "class spreads than as many random objects: higher is better."
    )
    about = counted(len(members_of(maps.results, maps.class_name)), "object")
    return Layer(class_title(maps.class_name), reading, maps.groups(maps.descriptors, group), about=about)


def class_title(name: str) -> str:
    return "All objects" if name == EVERYTHING else f"Class {name}"


def two_classes(maps: Maps) -> Layer:
    """Shows where two classes lie, and where they meet."""
    names = maps.class_name, maps.other

    def panel(name: str) -> Panel:
        a, b = (class_map(maps.results, name, maps.lattice, each, maps.radius).smoothed for each in names)
        overlap = f"overlap {np.minimum(a, b).sum():.0%}"
        return overlaid("Two classes", name, maps.lattice, a / (a.max() or 1), b / (b.max() or 1), overlap)

    reading = "Both classes convolved, white where they meet. Overlap is the part that the two fields have in common."
    return Layer(" and ".join(names), reading, maps.each(panel), list(zip(names, OVERLAID, strict=True)))


def distances(maps: Maps) -> Layer:
    """Shows the U-matrix."""

    def panel(name: str) -> Panel:
        field = unit_distances(maps.results, name, maps.lattice)
        return shaded("U-matrix", name, maps.lattice, field, words="Distance to its neighbours: {}")

    reading = "Each unit’s mean distance to its neighbours, after scaling. Yellow ridges part the dark clusters."
    return Layer("U-matrix", reading, maps.each(panel))


def clusters(maps: Maps) -> Layer:
    """Shows the clusters of units."""

    def panel(name: str) -> Panel:
        codes = unit_clusters(maps.results, name, maps.lattice.side, maps.clusters)
        hits = count_hits(maps.units(name), maps.lattice)
        sizes = np.bincount(codes, hits).astype(int)
        colours = [*MAP_COLOURS, *[OTHER] * len(sizes)][: len(sizes)]
        return Panel(
            "Clusters",
            name,
            maps.lattice,
            colours,
            codes,
            lambda unit: f"Cluster {codes[unit] + 1}, of {counted(sizes[codes[unit]], 'object')}",
            fills=(hits > 0).astype(float),
            patches=codes,
            names=[str(code + 1) for code in range(len(sizes))],
            legend=[(f"{code + 1} ({size:,})", colours[code]) for code, size in enumerate(sizes)],
        )

    groups = maps.each(panel)
    counts = {len(group.panels[0].names) for group in groups}
    reading = "Units grouped by their vectors, without the labels, and numbered by their objects (in brackets). "
    reading += "Pale units hold none."
    reading += " Numbers do not match from map to map." * (len(maps.descriptors) > 1)
    return Layer(f"{max(counts)} clusters of units" if len(counts) == 1 else "Clusters of units", reading, groups)


def target(maps: Maps) -> Layer:
    """Shows the dominant class of each unit, or its mean of the quantity that the study scores."""
    if not (labelling := maps.results.labelling):
        raise InputError("There are no labels, so no class is dominant. Try the layer u-matrix.")
    if labelling.quantity is not None:
        return _means(maps, Numbers(labelling.name, labelling.quantity, slice(None)))
    return replace(_dominant(maps, labelling), title="Dominant class", about=f"“{labelling.name}”")


def coloured(maps: Maps) -> Layer:
    """Shows a labelling, an annotation or a column on every map."""
    found = colouring(maps.results, maps.by, maps.descriptor)
    return _dominant(maps, found) if isinstance(found, Labelling) else _means(maps, found)


def errors(maps: Maps) -> Layer:
    """Shows where each descriptor's vote goes wrong."""
    results, labelling = maps.results, maps.results.labelling
    if not (labelling and predicting(results)):
        raise InputError(results.manifest.why_no_scores or "The study has no predictions yet. Run it first.")
    measured = labelling.quantity is not None

    def field(name: str) -> NDArray:
        wrong = (
            abs(predicted_by(results, name) - labelling.quantity) if measured else 100 * object_errors(results, name)
        )
        return unit_means(wrong, maps.units(name), maps.lattice)

    reading = "The percentage of each unit’s objects that the descriptor’s vote gets wrong."
    if measured:
        reading = "How far the neighbours’ mean is from the true value, on average over each unit’s objects."
    elif labelling.overlapping:
        reading = "The percentage of neighbours that are not in an object’s class, averaged over each unit."
    title, words = ("Error", "Mean error: {}") if measured else ("Error rate", "Wrong: {}%")
    groups = _on_one_scale(maps, title, field, words, ERRORS, None if measured else ColourBar(0, 100))
    return Layer(title, reading, groups, [("no scored object", EMPTY)])


def relevance(fields: Mapping[tuple[str, Lattice], NDArray], lattice: Lattice) -> Layer:
    """Shows a search's fields on the maps of one size."""
    shown = {name: field for (name, on), field in fields.items() if on == lattice}
    peak = max(np.abs(field).max() for field in shown.values()) or 1
    groups = [
        Group(name, [overlaid("Relevance", name, lattice, above, below, "" if field.any() else "no marks")])
        for name, field in shown.items()
        for above, below in [np.clip([field / peak, -field / peak], 0, None)]
    ]
    reading = (
        "The marks, convolved, all on one scale. An object scores the sum of the fields at its units, so a "
        "descriptor that gathers the relevant ones has the most say."
    )
    return Layer("Relevance fields", reading, groups, list(zip(("relevant", "not relevant"), OVERLAID, strict=True)))


def _means(maps: Maps, numbers: Numbers) -> Layer:
    def field(name: str) -> NDArray:
        return unit_means(numbers.values, maps.units(name)[numbers.objects], maps.lattice, smooth=numbers.is_column)

    groups = _on_one_scale(maps, numbers.name, field, "Mean: {}")
    around = "on and around" if numbers.is_column else "on"
    blank = any((group.panels[0].colours < 0).any() for group in groups)
    reading = f"The mean over the objects {around} each unit, in the units in which it was given."
    return Layer(f"Mean of {numbers.name}", reading, groups, [("no value", EMPTY)] * blank)


def _on_one_scale(
    maps: Maps,
    title: str,
    field: Callable[[str], NDArray],
    words: str,
    palette: Sequence[str] = LEVELS,
    bar: ColourBar | None = None,
) -> list[Group]:
    names = maps.descriptors if maps.only is None else maps.descriptors[maps.only : maps.only + 1]
    fields = {name: field(name) for name in names}
    shared = bar or ColourBar.over([*fields.values()])
    return maps.each(lambda name: shaded(title, name, maps.lattice, fields[name], palette, bar=shared, words=words))


def _dominant(maps: Maps, labelling: Labelling) -> Layer:
    classes, colours = labelling.classes, class_colours(labelling.sizes)
    palette = [*MAP_COLOURS, OTHER]
    places = np.array([*map(palette.index, colours), -1])

    def panel(name: str) -> Panel:
        winners, shares = dominant_classes(labelling, maps.units(name), maps.lattice)

        def note(unit: int) -> str:
            return f"{labelling.name}: {shares[unit]:.0%} {classes[winners[unit]]}" * bool(winners[unit] >= 0)

        own = places[winners]
        return Panel(
            labelling.name, name, maps.lattice, palette, own, note, fills=shares, patches=winners, names=classes
        )

    groups = maps.each(panel)
    legend = [(name, colour) for name, colour in zip(classes, colours, strict=True) if colour != OTHER]
    if rest := len(classes) - len(legend):
        legend.append((counted(rest, "other class"), OTHER))
    whole = len(np.unique(labelling.members)) == maps.results.objects
    if any((group.panels[0].colours < 0).any() for group in groups):
        legend.append(("no object" if whole else "no object with a class", EMPTY))
    reading = "Each unit has the colour of its commonest class, or of the rarer one in a tie. "
    reading += (
        "An object counts once for each of its classes, and the colour covers that class’s share of the count."
        if labelling.overlapping
        else "The colour covers that class’s share of the unit."
    )
    return Layer(f"Commonest {labelling.name}", reading, groups, legend)
