import colorsys
import subprocess
import sys
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from somviz.compute.parallel import quiet
from somviz.descriptors import batches, embedding
from somviz.descriptors.pictures import COLUMNS, SCALINGS, describe, describe_all
from somviz.model import InputError

STRUCTURE, SCALABLE, EDGES, TEXTURE, RINGS, WAVELETS = COLUMNS
RED, GREEN, BLUE = (255, 0, 0), (0, 130, 0), (0, 0, 255)  # this red and green have the same luma


def png(pixels):
    Image.fromarray(np.round(pixels).astype(np.uint8)).save(file := BytesIO(), "PNG")
    return file.getvalue()


def vector(name, pixels):
    return describe(png(pixels)).vectors[name]


def named(name, pixels):
    return dict(zip(COLUMNS[name], vector(name, pixels), strict=True))


def strongest(name, pixels, word=""):
    values = named(name, pixels)
    return max((column for column in values if word in column), key=values.get)


def distance(name, a, b):
    return np.linalg.norm(vector(name, a) - vector(name, b))


def stripes(degrees, period, side=128, contrast=100):
    """Stripes that run anticlockwise from the horizontal, as seen on a screen."""
    down, across = np.indices((side, side))
    turn = np.radians(degrees)
    return 128 + contrast * np.sin(2 * np.pi * (down * np.cos(turn) + across * np.sin(turn)) / period + 0.3)


def painted(pattern, *colours):
    return np.array(colours)[pattern.astype(int)]


def blotches(seed, shape=(48, 64)):
    coarse = np.random.default_rng(seed).integers(256, size=(6, 8, 3), dtype=np.uint8)
    return np.asarray(Image.fromarray(coarse).resize(shape[::-1]))


HALVES = np.indices((64, 64))[1] >= 32
CHECKS = np.indices((64, 64)).sum(axis=0) % 2


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([0, 1, 255]))
def test_any_shape_gives_a_finite_value_for_each_column(height, width, highest):
    vectors = describe(png(np.random.default_rng(0).integers(highest + 1, size=(height, width, 3)))).vectors
    assert list(vectors) == list(COLUMNS) == list(SCALINGS)
    for (name, values), size in zip(vectors.items(), (256, 256, 80, 62, 39, 48), strict=True):
        assert values.shape == (size,) == (len(set(COLUMNS[name])),)
        assert values.dtype == np.float32
        assert np.isfinite(values).all()


@pytest.mark.parametrize("name", [STRUCTURE, SCALABLE])
def test_colour_descriptors_see_colour_but_not_turns_or_mirrors(name):
    assert distance(name, painted(HALVES, RED, BLUE), painted(HALVES, GREEN, BLUE)) > 0.9
    for moved in (np.rot90(blotches(0)), blotches(0)[::-1]):
        assert distance(name, blotches(0), moved) == 0


@pytest.mark.parametrize("name", [STRUCTURE, SCALABLE])
@pytest.mark.parametrize("colour", [(220, 20, 20), (100, 100, 100)])
def test_faint_noise_does_not_scatter_a_red_or_a_grey(name, colour):
    flat = np.full((32, 32, 3), colour)
    assert distance(name, flat, flat + np.random.default_rng(0).integers(-1, 2, flat.shape)) == 0


def test_only_colour_structure_sees_how_colours_are_mixed():
    apart, mixed = painted(HALVES, RED, BLUE), painted(CHECKS, RED, BLUE)
    assert distance(SCALABLE, apart, mixed) == 0
    assert distance(STRUCTURE, apart, mixed) == pytest.approx(2**0.5 * (1 - (32 / 57) ** 0.5))


def test_colour_structure_is_the_share_of_windows_that_hold_each_colour():
    colours = {
        "grey lightness 1": (0, 0, 0),
        "grey lightness 32": (255, 255, 255),
        "chroma 1 hue 90° lightness 8": (250, 255, 245),
        "chroma 2 hue 180° lightness 1": (0, 40, 40),
        "chroma 3 hue 270° lightness 4": (220, 185, 255),
        "chroma 4 hue 0° lightness 2": (220, 20, 20),
    }
    pattern = np.random.default_rng(0).choice(6, (23, 31), p=[0.9, 0.04, 0.03, 0.01, 0.01, 0.01])
    windows = sliding_window_view(pattern, (8, 8))
    expected = {column: (windows == code).any(axis=(2, 3)).mean() for code, column in enumerate(colours)}
    values = named(STRUCTURE, painted(pattern, *colours.values()))
    assert {column: value**2 for column, value in values.items() if value} == pytest.approx(expected)


@pytest.mark.parametrize(("values", "bins"), [(256, (16, 4, 4)), (64, (8, 2, 4)), (16, (4, 2, 2))])
def test_scalable_colour_keeps_the_distances_of_a_histogram_at_each_scale(values, bins):
    def roots(pixels):
        pixels = pixels.reshape(-1, 3)
        hsv = np.array([colorsys.rgb_to_hsv(*map(float, pixel)) for pixel in pixels]) / (1, 1, 256)
        hsv[np.ptp(pixels, axis=1) < 6, :2] = 0
        hsv[:, 0] = (hsv[:, 0] + 1 / 32 + 1e-9) % 1
        shares = np.histogramdd(hsv, (16, 4, 4), [(0, 1)] * 3)[0] / len(pixels)
        merged = np.sqrt(shares).reshape(bins[0], 16 // bins[0], bins[1], 4 // bins[1], bins[2], -1)
        return merged.sum(axis=(1, 3, 5)) * np.sqrt(values / 256)

    a, b = blotches(1), blotches(2)
    found = np.linalg.norm((vector(SCALABLE, a) - vector(SCALABLE, b))[:values])
    assert found == pytest.approx(np.linalg.norm(roots(a) - roots(b)), rel=1e-5)


@pytest.mark.parametrize("side", [28, 200])
@pytest.mark.parametrize(("degrees", "edge"), [(0, "horizontal"), (45, "45°"), (90, "vertical"), (135, "135°")])
def test_edges_are_counted_by_direction(degrees, edge, side):
    shares = {column: value**2 for column, value in named(EDGES, stripes(degrees, side / 4, side)).items()}
    assert (
        sum(share for column, share in shares.items() if column.endswith(f" {edge}")) > 0.7 * sum(shares.values()) > 8
    )


def test_edges_are_counted_where_they_are():
    pixels = np.zeros((64, 64))
    pixels[2:14, 34:46] = 255 * CHECKS[:12, :12]
    assert strongest(EDGES, pixels) == "row 1 column 3 non-directional"
    assert all(column.startswith("row 1 column 3") for column, value in named(EDGES, pixels).items() if value)


def test_a_quarter_turn_turns_the_grid_and_swaps_the_edges():
    before, after = (vector(EDGES, pixels).reshape(4, 4, 5) for pixels in (blotches(3), np.rot90(blotches(3))))
    np.testing.assert_allclose(after, np.rot90(before)[:, :, [1, 0, 3, 2, 4]], atol=1e-6)
    assert np.linalg.norm(after - before) > 1


def test_an_edge_needs_a_strength_of_11_grey_levels():
    assert not vector(EDGES, 100 + 5 * HALVES).any()  # the filter gives twice the step
    assert vector(EDGES, 100 + 6 * HALVES).any()


@pytest.mark.parametrize("name", [EDGES, TEXTURE, RINGS])
def test_grey_descriptors_ignore_hue_and_brightness(name):
    pattern = stripes(30, 11) > 128
    np.testing.assert_allclose(
        vector(name, painted(pattern, RED, (0, 0, 0))), vector(name, painted(pattern, GREEN, (0, 0, 0))), 0.002, 0.002
    )
    kept = slice(name == TEXTURE, None)  # its first value is the mean
    np.testing.assert_allclose(vector(name, 90 * pattern)[kept], vector(name, 90 * pattern + 60)[kept], atol=1e-4)


@pytest.mark.parametrize("degrees", range(0, 180, 30))
@pytest.mark.parametrize("period", [8 / 3, 16 / 3, 32 / 3, 64 / 3, 128 / 3])
def test_stripes_fall_in_the_channel_of_their_frequency_and_direction(period, degrees):
    pixels = stripes(degrees, period, 192)
    channel = strongest(TEXTURE, pixels, "energy")
    assert channel == f"energy at {period:.0f} px {degrees}°"
    assert 10 ** named(TEXTURE, pixels)[channel] == pytest.approx(100**2 / 2, rel=0.35)  # the variance of the wave


def test_texture_turns_with_the_picture_and_ignores_a_shift():
    pixels = (stripes(30, 8) + stripes(90, 20, contrast=40)) / 2
    before, after = (vector(TEXTURE, turned) for turned in (pixels, np.rot90(pixels)))
    np.testing.assert_allclose(before[:2], [pixels.mean(), pixels.std()], atol=0.05)
    np.testing.assert_allclose(after[2:].reshape(10, 6), np.roll(before[2:].reshape(10, 6), 3, axis=1), atol=0.01)
    assert distance(TEXTURE, pixels[:96, :96], pixels[7:103, 13:109]) < 0.1 * np.linalg.norm(after - before)


def test_deviation_tells_regular_stripes_from_noise():
    def peakedness(pixels):
        values = named(TEXTURE, pixels)
        return values["deviation at 5 px 0°"] - values["energy at 5 px 0°"]

    assert peakedness(stripes(0, 16 / 3)) > peakedness(np.random.default_rng(0).uniform(0, 255, (128, 128))) + 0.7


def test_the_borders_of_a_shaded_picture_are_no_texture():
    values = named(TEXTURE, 2 * np.indices((128, 128))[0])
    assert max(values["energy at 3 px 0°"], values["energy at 5 px 0°"]) < 0.05


def test_the_wavelet_columns_are_named_for_what_they_respond_to():
    assert strongest(RINGS, stripes(20, 10), "energy") == "energy at 10.0 px"
    grid = named(RINGS, (stripes(0, 10) + stripes(90, 10)) / 2)
    assert grid["grid at 10.0 px"] > 10 * grid["stripes at 10.0 px"]
    assert strongest(WAVELETS, stripes(0, 2.2)[:, :, None] * (0, 0, 1)) == "blue level 1 horizontal"


def test_the_size_of_a_large_picture_does_not_matter():
    small, large, other = (
        describe(png(blotches(seed, shape))).vectors
        for seed, shape in [(4, (300, 400)), (4, (750, 1000)), (5, (300, 400))]
    )
    for name in COLUMNS:
        assert np.linalg.norm(small[name] - large[name]) < 0.1 * np.linalg.norm(small[name] - other[name]), name


@pytest.mark.parametrize("threads", [1, 3])
def test_all_come_in_order_with_errors_in_their_place(threads, monkeypatch):
    monkeypatch.setenv("SOMVIZ_THREADS", str(threads))
    monkeypatch.setattr(batches, "PICTURES_PER_THREAD", 2)
    files, shares = [png(blotches(seed)) for seed in range(14)], []
    results = list(describe_all([*files[:5], b"broken", *files[5:]], 15, shares.append))
    assert isinstance(results.pop(5), InputError)
    for data, result in zip(files, results, strict=True):
        np.testing.assert_equal(tuple(result), tuple(describe(data)))
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize("limit", ["PICTURES_PER_THREAD", "BYTES_PER_THREAD"])
def test_only_a_batch_of_files_is_read_ahead(limit, monkeypatch):
    monkeypatch.setenv("SOMVIZ_THREADS", "2")
    monkeypatch.setattr(batches, limit, 1)
    files = iter([png(HALVES)] * 50)
    next(describe_all(files, 50, quiet))
    assert len(list(files)) == 48


def test_progress_can_stop_the_work():
    def stop(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        next(describe_all([png(HALVES)], 1, stop))


def test_names_and_limits_load_nothing_heavy():
    code = (
        "import sys; from somviz.descriptors import embedding, keywords, pictures; embedding.available();"
        "print(*{'numba', 'sklearn', 'torch', 'transformers'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", code]).strip()


def test_embedding_without_the_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert not embedding.available()
    with pytest.raises(InputError, match=r'pip install "\.\[embedding\]"'):
        embedding.embed([png(HALVES)], 1, quiet)
