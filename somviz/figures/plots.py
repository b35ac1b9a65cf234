"""A study's figures in Python. Each loads Plotly when it is called, so that tables need not wait for that."""

from typing import TYPE_CHECKING, Any

from somviz.compute.som.lattice import Side
from somviz.model import EVERYTHING, InputError
from somviz.study.analyses.information import mutual_information
from somviz.study.analyses.intrinsic import correlation
from somviz.study.analyses.ranking import ranking
from somviz.study.analyses.reduction import curves, reduced
from somviz.study.query.layers import class_map
from somviz.study.results import SCORES, Results

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Plots(Results):
    """The methods of `Analysis` that draw."""

    def plot_ranking(self) -> "Figure":
        """Draws descriptors and pairs by their score, with intervals.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from somviz.figures.ranking import ranking_figure

        self._need_scores()
        return ranking_figure(ranking(self))

    def plot_map(self, descriptor: str, layer: str, side: Side | None = None, **choices: Any) -> "Figure":
        """Draws a layer on a descriptor's map, as the Maps page saves it.

        Parameters
        ----------
        descriptor : str
        layer : str
            "dominant", "u-matrix", "planes", "clusters", "errors", "all", "class", "two", "sheet" or "pictures"; or
            the name of a labelling, an annotation or a column.
        side : int or str, optional
            The map, such as 16 or "10x14". By default, the one that the page opens on.
        **choices
            `clusters`, their count; `class_name`, `other` and `radius`, for "class" and "two"; and `page`, a slice
            of the planes or classes, of which the first 48 are shown by default.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from plotly.graph_objects import Figure

        from somviz.figures.maps.catalogue import build_layer
        from somviz.figures.maps.layers import Maps
        from somviz.figures.maps.printing import draw_layer

        maps = Maps(self, self.lattice(side), [descriptor], descriptor, **choices)
        return Figure(draw_layer(build_layer(maps, layer)).plotly())

    def plot_class(self, descriptor: str, side: Side, name: str = EVERYTHING, radius: int | None = None) -> "Figure":
        """Draws a class's hits before and after convolution, with the histogram of surface values.

        Parameters
        ----------
        descriptor : str
        side : int or str
            The map, such as 16 or "10x14".
        name : str
            The class. By default, all objects.
        radius : int, optional
            Of the convolution, in units. By default it follows the map's size.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from plotly.graph_objects import Figure

        from somviz.figures.maps.surface import class_figure

        return Figure(class_figure(class_map(self, descriptor, side, name, radius)))

    def plot_information(
        self, upper: Side | None = None, lower: Side | None = None, measure: str = "relative"
    ) -> "Figure":
        """Draws the mutual-information matrix, with one map in each triangle.

        Parameters
        ----------
        upper, lower : int or str, optional
            The maps. By default, the two smallest.
        measure : {"relative", "adjusted", "spatial_bits"}

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from somviz.figures.redundancy import default_triangles, information_figure

        first, second = default_triangles(self.lattices)
        names, triangles = self.descriptors, (self.lattice(upper or first), self.lattice(lower or second))
        return information_figure(mutual_information(self), names, *triangles, measure)

    def plot_curves(self, *, overlaid: bool = False) -> "Figure":
        """Draws the score against d.

        Parameters
        ----------
        overlaid : bool
            Gives a panel to each reducer, and not to each descriptor.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from somviz.figures.curves import curves_figure

        self._need_scores()
        return curves_figure(curves(self), self.descriptors, overlaid=overlaid)

    def plot_reduced(self, descriptor: str, method: str = "pca", d: int = 2) -> "Figure":
        """Draws the objects in a reducer's first two features.

        Parameters
        ----------
        descriptor : str
        method : str
            The reducer, as `curves` names it.
        d : int
            The number of features that it makes.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from somviz.figures.scatter import scatter_figure

        features = reduced(self, descriptor, method, d)
        return scatter_figure(features, self.labelling, on_lattice=method == "som", objects=self.sample)

    def plot_fractal(self, descriptor: str) -> "Figure":
        """Draws the share of close pairs against distance, whose slope is the fractal dimension.

        Parameters
        ----------
        descriptor : str

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from somviz.figures.intrinsic import correlation_figure

        return correlation_figure(correlation(self, descriptor))

    def _need_scores(self) -> None:
        if not self.finished(SCORES):
            raise InputError(self.manifest.why_no_scores or "The study has no scores yet.")
