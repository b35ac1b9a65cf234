import numpy as np
import pandas as pd
import pytest

import somviz
from somviz.compute.fractal import correlation_curve
from somviz.compute.som.lattice import Lattice
from somviz.figures.intrinsic import correlation_figure
from somviz.figures.redundancy import information_figure
from somviz.figures.scatter import scatter_figure
from somviz.model import Labelling
from somviz.web.components.widgets import number


def test_each_triangle_has_its_side_and_doubtful_cells_are_grey():
    rows = [("a", "b", 4, 0.5, 0.1, 0.44), ("a", "b", 64, 0.97, 0.96, 0.25), ("a", "c", 4, np.nan, np.nan, np.nan)]
    table = pd.DataFrame(rows, columns=["a", "b", "side", "relative", "chance", "adjusted"])
    grey, coloured, _ = information_figure(table, list("abc"), Lattice((4, 4)), Lattice((64, 64)), "relative").data
    assert np.argwhere(np.isfinite(coloured.z)).tolist() == [[0, 1]]
    assert np.argwhere(np.isfinite(grey.z)).tolist() == [[0, 2], [1, 0]]
    assert "all objects on one unit" in grey.hovertext[0][2]


def test_no_two_of_300_classes_share_a_colour():
    objects = np.arange(900)
    labelling = Labelling.from_pairs("many", [f"c{index}" for index in range(300)], objects, objects % 300)
    traces = scatter_figure(pd.DataFrame(1, objects.astype(str), ["x", "y"]), labelling).data
    assert len({trace.marker.color for trace in traces}) == sum(trace.showlegend for trace in traces) == 13
    assert sum(len(trace.x) for trace in traces) == 900


def test_no_class_is_drawn_over_the_others():
    objects = np.arange(3_000)
    labelling = Labelling.from_pairs("three", list("abc"), objects, objects // 1_000)
    traces = scatter_figure(pd.DataFrame(1, objects.astype(str), ["x", "y"]), labelling).data
    drawn = np.concatenate([trace.customdata for trace in traces]) // 1_000
    assert all(0.25 < np.flatnonzero(drawn == code).mean() / 3_000 < 0.75 for code in range(3))


def test_far_objects_are_counted_out_of_view_unless_asked_for():
    points = pd.DataFrame(np.random.default_rng(0).random((500, 2)), np.arange(500).astype(str), ["x", "y"])
    assert scatter_figure(points, None).layout.xaxis.range is None
    points.iloc[:2, 0] = 50, -50
    layout = scatter_figure(points, None).layout
    assert layout.xaxis.range == pytest.approx((0, 1), abs=0.1)
    assert layout.title.text == "2 far objects out of view"
    for figure in (scatter_figure(points, None, np.array([0])), scatter_figure(points, {"rare": np.array([0])})):
        assert figure.layout.xaxis.range[1] > 50
        assert figure.layout.title.text == "1 far object out of view"


@pytest.mark.parametrize(("columns", "scale"), [(1, 1), (5, 1), (5, 1e-9), (200, 1e6)])
def test_the_log_log_plot_has_a_few_ticks_at_any_scale(columns, scale):
    curve = correlation_curve(scale * np.random.default_rng(0).normal(size=(200, columns)))
    ticks = correlation_figure(curve).layout.xaxis.tickvals
    assert 3 <= len(ticks) <= 6
    assert 0.95 * curve.distances[0] <= ticks[0] < ticks[-1] <= 1.05 * curve.distances[-1]


def test_zero_has_no_minus():
    assert [number(-1e-4, ".2f"), number(-1e-4, "+.1%"), number(-0.5, ".2f")] == ["0.00", "+0.0%", "−0.50"]
    table = pd.DataFrame([("a", "b", 4, 0.1, 0.1, -1e-4)], columns=["a", "b", "side", "relative", "chance", "adjusted"])
    assert (
        information_figure(table, list("ab"), *[Lattice((4, 4))] * 2, "adjusted").data[2].text[1].startswith("<b>0.00")
    )


def test_users_text_is_never_markup(views):
    odd = "<a href=x>$y$</a>"
    found = somviz.analyze({odd: views[0]["sharp"], "b": views[0]["twin"]}, np.resize([odd, "b"], 240), dims=(2,))
    for figure in (
        found.plot_ranking(),
        found.plot_curves(),
        found.plot_curves(overlaid=True),
        found.plot_information(),
        found.plot_reduced(odd),
        found.plot_map(odd, "dominant"),
    ):
        text = str(figure.to_plotly_json())
        assert "&lt;a href=x&gt;&#36;y" in text
        assert "<a href" not in text
