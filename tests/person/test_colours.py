import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab

from jaxpedseg.person import colours


def test_every_colour_has_a_bin():
    cube = np.stack(np.meshgrid(*[np.linspace(0, 1, 16)] * 3), -1).reshape(64, 64, 3)
    bins = colours.colour_bins(jnp.asarray(rgb2lab(cube)))
    assert bins.min() >= 0 and bins.max() < colours.BINS
    assert len(np.unique(bins)) > 300


def test_densities_are_the_weighted_histogram_read_back():
    rng = np.random.default_rng(0)
    bins, person = rng.integers(0, 20, (16, 16)), rng.random((16, 16), np.float32)
    counts = colours.count(jnp.asarray(bins), person, 1 - person, (1, 1))
    found = colours.densities(counts, jnp.asarray(bins), 0.0)
    for density, weights in zip(found, (person, 1 - person), strict=True):
        expected = np.bincount(bins.ravel(), weights.ravel()) / bins.size
        np.testing.assert_allclose(density, expected[bins], rtol=1e-5)


def test_one_colour_can_be_the_persons_above_and_the_scenerys_below():
    bins, upper = jnp.zeros((32, 16), int), np.repeat([1.0, 0.0], 16 * 16).reshape(32, 16)
    person, rest = colours.densities(colours.count(bins, upper, 1 - upper, (4, 2)), bins, 0.3)
    np.testing.assert_array_equal(person > rest, upper)


@given(st.integers(1, colours.BINS), st.integers(0, 99))
def test_the_palette_keeps_colours_apart_until_it_is_full(count, seed):
    chosen = np.sort(np.random.default_rng(seed).permutation(colours.BINS)[:count])
    numbers = np.ravel(colours.in_palette(jnp.asarray(np.resize(chosen, (40, 40)))))[:count]
    assert (np.diff(numbers) >= 0).all()
    np.testing.assert_array_equal(np.unique(numbers), np.arange(min(count, colours.PALETTE)))
