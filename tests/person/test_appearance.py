import jax
import jax.numpy as jnp
import numpy as np

from jaxpedseg import person
from jaxpedseg.image import Window, rgb_to_lab
from jaxpedseg.person import appearance, colours

SHAPE, SHIRT = (32, 16), np.s_[8:16, 4:12]


@jax.jit
def learned(odds):
    """From a red shirt that the mask has missed: its count as background, and if it is backdrop."""
    rgb, plane = jnp.full((*SHAPE, 3), 0.5).at[SHIRT].set(jnp.eye(3)[0]), jnp.zeros(SHAPE)
    view = person.View(*[None] * len(person.View._fields))._replace(
        window=Window(jnp.zeros(2), jnp.ones(2)),
        box=jnp.array([0.0, 0, 16, 32]),
        lab=rgb_to_lab(rgb),
        inside=plane + 1,
        nearer=plane,
        network=(plane - 8).at[SHIRT].set(odds),
    )
    bins = colours.colour_bins(view.lab)
    now = appearance.updated(appearance.Learning(), appearance.blank(SHAPE), view, bins, plane, 0.1)
    return now.histograms[..., bins[12, 8], 1].sum(), now.backdrop_known[12, 8]


def test_what_the_network_is_sure_of_is_not_learned_as_background():
    assert np.greater(learned(-8.0), 0.01).all()
    np.testing.assert_allclose(learned(8.0), 0, atol=1e-6)
