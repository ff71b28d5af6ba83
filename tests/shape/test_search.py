from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxpedseg import shape
from jaxpedseg.shape.search import beam_search, guided_search
from jaxpedseg.shape.tree import outline_distances

TREE = shape.default_tree()
# Each row is a person who looks exactly like one template.
LANDSCAPES = 1 + outline_distances(TREE.templates)


def tried_by(search):
    def run(landscape):
        return search(TREE, lambda index: landscape[index, None])[0]

    return np.asarray(jax.jit(jax.vmap(run))(jnp.asarray(LANDSCAPES)))


@pytest.mark.parametrize(
    ("search", "share"), [(guided_search, 0.95), (partial(beam_search, beam=1), 0.6)]
)
def test_an_eighth_of_the_templates_is_usually_enough(search, share):
    tried = tried_by(partial(search, budget=24))
    assert tried.shape == (200, 24)
    assert np.mean((tried == np.arange(200)[:, None]).any(1)) > share


@pytest.mark.parametrize("search", [guided_search, partial(beam_search, beam=2)])
def test_a_large_budget_reaches_every_template(search):
    tried = tried_by(partial(search, budget=600))
    assert all(len(set(row)) == 200 for row in tried)
