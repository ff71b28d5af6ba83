import functools

import jax
import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from jax import lax

from jaxpedseg import streams
from jaxpedseg.runtime import driver
from jaxpedseg.scene import pooling

STREAMS, SLOTS = 3, 5


def follow(shared, slot, state, born):
    state = lax.cond(born, lambda: jnp.full(2, -1.0), lambda: state)
    return state + shared["gain"] * shared["boxes"][slot], {"size": state.sum() * shared["gain"]}


def crowd(seed, share):
    rng = np.random.default_rng(seed)
    shared = {"gain": rng.random(STREAMS), "boxes": rng.random((STREAMS, SLOTS, 2))}
    present, born = rng.random((2, STREAMS, SLOTS)) < share
    return shared, rng.random((STREAMS, SLOTS, 2)), present, born


def together(follow, *crowd):
    return jax.vmap(functools.partial(pooling.pooled, follow), axis_name=pooling.STREAMS)(*crowd)


def apart(follow, shared, states, present, born):
    each_slot = jax.vmap(follow, (None, 0, 0, 0))
    new, outputs = jax.vmap(each_slot, (0, None, 0, 0))(shared, jnp.arange(SLOTS), states, born)
    sizes = jnp.where(present, outputs["size"], 1)
    return jnp.where(present[..., None], new, states), {"size": sizes}


@functools.partial(jax.jit, static_argnums=0)
def with_gradient(way, shared, *rest):
    def loss(shared):
        states, outputs = way(follow, shared, *rest)
        return (states**2).sum() + outputs["size"].sum(), (states, outputs)

    return jax.grad(loss, has_aux=True)(shared)


@given(st.integers(0, 1000), st.sampled_from([0, 0.3, 0.7, 1]))
def test_results_and_gradients_are_those_of_stepping_every_slot(seed, share):
    everyone = crowd(seed, share)
    found, expected = with_gradient(together, *everyone), with_gradient(apart, *everyone)
    jax.tree.map(functools.partial(np.testing.assert_allclose, atol=1e-5), found, expected)


def test_the_pool_steps_little_more_than_those_who_are_present():
    stepped = []

    def counting(gain, shared, slot, state, born):
        jax.debug.callback(lambda _, born: stepped.append(bool(born)), gain * state, born)
        return follow(shared, slot, state, born)

    shared, states, present, born = crowd(0, 0)
    present[0, :4] = present[2, 3] = born[2, 3] = True

    def step(_, gain, states, seen):
        shared, present, born = seen
        return pooling.as_mapped(functools.partial(counting, gain), shared, states, present, born)

    # As the driver calls it, where a careless `cond` would repeat the pool's work for each stream.
    padded = streams.over(functools.partial(driver.unless_padding, step), vectorise=True)
    jax.jit(padded)(None, 1.0, states, (shared, present, born), np.ones(STREAMS, bool))
    jax.effects_barrier()
    assert sorted(stepped) == [False] * 2 * STREAMS + [True]
