import numpy as np
import pytest
import pywt
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import rotate
from skimage import data

from somviz.descriptors.wavelets import WAVELENGTHS, colour_energies, ring_energies

quick = settings(derandomize=True, deadline=None, max_examples=20, database=None)
sizes = given(st.integers(16, 150), st.integers(16, 150))


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def stripes(wavelength, degrees=0, size=64):
    down, across = np.indices((size, size))
    along = down * np.sin(np.radians(degrees)) + across * np.cos(np.radians(degrees))
    return (0.5 + 0.2 * np.sin(2 * np.pi * along / wavelength)).astype(np.float32)


@pytest.mark.parametrize("scale", [0, 3, 6, 8])
@pytest.mark.parametrize("degrees", [0, 20, 45])
def test_stripes_at_any_angle_put_their_energy_in_their_own_ring(scale, degrees):
    picture = stripes(WAVELENGTHS[scale], degrees)
    strength, one_way, _ = ring_energies(picture).reshape(3, 13)
    assert strength.argmax() == scale
    assert strength[scale] == pytest.approx(picture.std(), rel=0.2)
    assert one_way[scale] == pytest.approx(strength[scale], rel=0.05)


def test_a_grid_runs_two_ways_and_noise_none():
    strength, one_way, two_ways = ring_energies((stripes(5, 10) + stripes(5, 100)) / 2)[3::13]
    assert (one_way / strength, two_ways / strength) == pytest.approx((0, 1), abs=0.05)
    strength, *directed = ring_energies(noise(256, 256)).reshape(3, 13)[:, :7]
    assert (directed < 0.1 * strength).all()


@pytest.mark.parametrize("degrees", [15, 45, 70, 90])
def test_turning_a_texture_changes_far_less_than_swapping_it(degrees):
    brick, gravel = (picture[200:328, 200:328] / np.float32(255) for picture in (data.brick(), data.gravel()))
    upright, turned, other = (
        ring_energies(picture[32:96, 32:96]) for picture in (brick, rotate(brick, degrees, reshape=False), gravel)
    )
    assert np.linalg.norm(turned - upright) < 0.03 * np.linalg.norm(other - upright)


@quick
@sizes
def test_energies_follow_contrast_and_ignore_brightness(height, width):
    for energies, picture in (ring_energies, noise(height, width)), (colour_energies, noise(height, width, 3)):
        assert energies(picture / 2 + 0.3) == pytest.approx(energies(picture) / 2, abs=1e-5)
        assert not energies(np.full_like(picture, 0.37)).any()


def test_a_larger_piece_of_the_same_texture_has_the_same_rings():
    assert ring_energies(stripes(6, size=200)) == pytest.approx(ring_energies(stripes(6)), abs=0.002)


def test_colour_energies_are_those_of_each_planes_details():
    picture = noise(64, 80, 3)
    energies = colour_energies(picture).reshape(3, 4, 4)
    for plane in range(3):
        coarsest, *details = pywt.wavedec2(picture[..., plane].astype(float), "db2", level=4)
        expected = [np.sqrt(np.mean(np.square(bands), axis=(1, 2))) / 2**i for i, bands in enumerate(details[::-1], 1)]
        assert np.allclose(energies[plane, :, :3], expected, atol=1e-6)
        assert energies[plane, 3, 3] == pytest.approx(coarsest.std() / 16, rel=1e-4)


def test_upright_green_stripes_show_in_greens_vertical_details_alone():
    picture = np.full((64, 64, 3), 0.5, np.float32)
    picture[..., 1] = stripes(6)
    details = colour_energies(picture).reshape(3, 4, 4)[..., :3]
    assert np.unravel_index(details.argmax(), details.shape) == (1, 1, 1)
    details[1, :, 1] = 0
    assert details.max() < 1e-6


@pytest.mark.parametrize("picture", [noise(15, 40), noise(40), noise(20, 20, 4), np.zeros((20, 20), np.uint8)])
@pytest.mark.parametrize("energies", [ring_energies, colour_energies])
def test_other_arrays_are_refused(energies, picture):
    with pytest.raises(ValueError, match="at least 16 pixels"):
        energies(picture)
