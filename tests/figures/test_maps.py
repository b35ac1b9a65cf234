import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage.measure import points_in_poly
from sklearn.datasets import load_wine

import somviz
from somviz.compute.som.lattice import Lattice
from somviz.figures.maps.catalogue import LAYERS, build_layer
from somviz.figures.maps.cells import Box, draw_map
from somviz.figures.maps.drawing import Text, text_width
from somviz.figures.maps.layers import Maps
from somviz.figures.maps.panels import HITS, OTHER, ColourBar, shaded
from somviz.figures.maps.printing import draw_layer
from somviz.text import distinct_parts

WINE = load_wine(as_frame=True)
quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)


@pytest.fixture(scope="module")
def wine():
    return somviz.analyze({"wine": WINE.data}, WINE.target, dims=(), grid="hex", sides=[4, "7x9", 65])


def layer_of(study, name, side=None, **choices):
    return build_layer(Maps(study, study.lattice(side), study.mapped, study.mapped[0], **choices), name)


@pytest.mark.parametrize("grid", ["square", "hex"])
def test_cells_and_bitmaps_put_each_unit_in_its_place_and_show_the_faintest_hit(grid):
    lattice, field = Lattice((3, 7), grid), np.zeros(21)
    field[19], field[1], field[8] = 1, 1e-4, np.nan
    panel, box = shaded("hits", "a", lattice, field, HITS), Box(lattice, 0, 0, 300)
    expected = [HITS[{19: -1, 1: 1}.get(unit, 0)] for unit in range(21) if unit != 8]
    centres = np.delete(box.centres(), 8, axis=0)
    assert box.centres()[19] / box.cell == pytest.approx([5.5, 2.5] if grid == "square" else [5.5, 4 / 3**0.5])
    cells = [(cell, shape.colour) for shape in draw_map(panel, box) for cell in shape.points]
    assert [colour for at in centres for cell, colour in cells if points_in_poly([at], cell)] == expected
    (bitmap,) = draw_map(panel, box, sharpness=1)
    image = Image.open(io.BytesIO(base64.b64decode(bitmap.source.split(",")[1]))).convert("RGBA")
    dots = [image.getpixel(tuple((at * image.width / 300).astype(int).tolist())) for at in centres]
    assert ["#" + bytes(dot[:3]).hex() for dot in dots] == expected


@pytest.mark.parametrize("name", sorted(LAYERS.keys() - {"pictures"}))
def test_every_layer_is_real_cells_and_text_that_stay_on_the_sheet(wine, name):
    layer = layer_of(wine, name, class_name="1", other="2", by="hue")
    drawing = draw_layer(layer).drawing
    svg = ElementTree.fromstring(drawing.svg())
    hexagons = re.findall(r"M(?:[^LMZ]+L){5}[^LMZ]+Z", drawing.svg())
    assert not svg.findall("{*}image")
    assert len(hexagons) >= 63 * len(layer.panels)
    assert layer.title in svg.itertext()
    for text in (mark for mark in drawing.marks if isinstance(mark, Text)):
        assert text.x + text_width(text.text, text.size) / (1 if text.anchor == "start" else 2) <= drawing.width
        assert 0 < text.y < drawing.height


def test_a_map_past_64_by_64_is_a_bitmap_of_300_dots_to_the_inch(wine):
    (image,) = ElementTree.fromstring(draw_layer(layer_of(wine, "u-matrix", 65)).drawing.svg()).findall("{*}image")
    source = image.get("{http://www.w3.org/1999/xlink}href")
    assert Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))).width >= float(image.get("width")) * 300 / 96


def test_planes_are_in_their_columns_own_units(wine):
    for panel in layer_of(wine, "planes").panels:
        column = WINE.data[panel.title]
        assert column.min() < panel.bar.low < column.mean() < panel.bar.high < column.max()


def test_the_main_planes_are_those_that_the_map_follows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 60)) + 1e7
    X[:, [7, 31, 55]] += 5 * rng.normal(size=(400, 1))
    X[::3, 31], X[:, 0] = np.nan, 1
    study = somviz.analyze({"a": pd.DataFrame(X).add_prefix("c")}, dims=(), sides=(4,), scale="none")
    assert {panel.title for panel in layer_of(study, "planes", page=slice(3)).panels} == {"c7", "c31", "c55"}


def test_the_error_rate_adds_up_to_the_score(wine):
    (panel,) = layer_of(wine, "errors").panels
    wrong = [float(re.search(r"[\d.]+", panel.note(unit))[0]) for unit in wine.units_on("wine", "7x9")]
    assert 1 - np.mean(wrong) / 100 == pytest.approx(wine.ranking()["accuracy"][0], abs=0.02)


def test_every_colour_among_100_classes_is_in_the_legend_once():
    labels = np.repeat(np.arange(100), 8)
    study = somviz.analyze({"a": np.column_stack(np.divmod(labels, 10)) + 0.0}, labels.astype(str), dims=())
    layer = layer_of(study, "dominant")
    (panel,), named = layer.panels, dict(layer.legend)
    assert study.usual_side == 16
    assert len(set(named.values())) == len(named)
    for colour, patch in zip(panel.colours[panel.patches >= 0], panel.patches[panel.patches >= 0], strict=True):
        assert panel.palette[colour] == named.get(panel.names[patch], OTHER)
    assert named["80 other classes"] == OTHER
    assert sum(isinstance(mark, Text) for mark in draw_map(panel, Box(panel.lattice, 0, 0, 470))) > 80


def test_a_full_cell_has_one_class_alone_even_where_classes_overlap():
    X = np.repeat([[0.0, 0], [9, 9]], 20, axis=0)
    study = somviz.analyze({"a": X}, ["sea;sky"] * 20 + ["sea"] * 20, dims=(), sides=(2,))
    (panel,), units = layer_of(study, "dominant").panels, study.units_on("a", 2)[[0, -1]]
    assert panel.fills[units].tolist() == [0.5, 1]
    assert [panel.names[patch] for patch in panel.patches[units]] == ["sky", "sea"]


def test_python_gets_the_same_drawing_and_a_clear_refusal(wine):
    figure = wine.plot_map("wine", "proline", side=(7, 9))
    assert "Mean of proline" in [note.text for note in figure.layout.annotations]
    assert len(figure.data[0].hovertext) == 63
    with pytest.raises(somviz.InputError, match="no layer, labelling, annotation or column 'prolin'"):
        wine.plot_map("wine", "prolin")
    with pytest.raises(somviz.InputError, match="4, 7x9, 65"):
        wine.plot_map("wine", "planes", 16)


@quick
@given(st.floats(-1e9, 1e9), st.floats(1e-6, 1e9), st.sampled_from([90, 300]))
def test_ticks_say_the_value_at_their_place(low, span, width):
    bar = ColourBar(low, low + span)
    for share, text in bar.ticks(width):
        value = float(text.replace(",", "").replace("−", "-"))
        assert -1e-5 <= share <= 1 + 1e-5
        assert value == pytest.approx(low + share * span, abs=0.02 * span if span > 2e-9 * abs(low) else abs(low) / 1e3)


def test_long_names_keep_the_parts_that_tell_them_apart():
    oaks = [f"Quercus_{kind}_variety_{number}" for kind in ("Nigra", "Rubra") for number in (1, 2)]
    assert distinct_parts([*oaks, "Quercus_Ilex", "a" * 30 + "1", "a" * 30 + "2"], 12) == [
        *("…Nigra…1", "…Nigra…2", "…Rubra…1", "…Rubra…2", "Quercus_Ilex", "aaaaaaa…aaa1", "aaaaaaa…aaa2")
    ]
