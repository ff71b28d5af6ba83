import jax
import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from jax.scipy.stats import norm

from jaxpedseg.pose import dynamics
from jaxpedseg.pose.particles import resample, reweigh

COUNT = 256
READINGS = jnp.array([0.3, 1.1, 1.6, 0.9, 1.8, 2.2, 1.2, 0.4])


def kalman(params):
    """The exact log probability of the readings of a noisy decaying walk."""
    decay, noise, error = params

    def step(belief, reading):
        mean, variance = decay * belief[0], decay**2 * belief[1] + noise**2
        gain = variance / (variance + error**2)
        evidence = norm.logpdf(reading, mean, jnp.sqrt(variance + error**2))
        return (mean + gain * (reading - mean), (1 - gain) * variance), evidence

    return jax.lax.scan(step, (0.0, 0.0), READINGS)[1].sum()


def particle_filter(params, key):
    decay, noise, error = params

    def step(state, row):
        reading, (first, second) = row
        values, log_weights = resample(jax.random.uniform(first), *state)
        values = decay * values + noise * jax.random.normal(second, (COUNT,))
        log_weights, evidence = reweigh(log_weights, norm.logpdf(reading, values, error))
        return (values, log_weights), evidence

    start = jnp.zeros(COUNT), jnp.full(COUNT, -np.log(COUNT), jnp.float32)
    return jax.lax.scan(step, start, (READINGS, jax.random.split(key, (len(READINGS), 2))))[1].sum()


def test_the_evidence_and_its_gradient_average_to_the_kalman_filters():
    params, keys = jnp.array([0.6, 0.5, 0.7]), jax.random.split(jax.random.key(0), 400)
    evidence, score = jax.jit(jax.vmap(jax.value_and_grad(particle_filter), (None, 0)))(
        params, keys
    )
    exact_evidence, exact_score = jax.value_and_grad(kalman)(params)
    np.testing.assert_allclose(evidence.mean(), exact_evidence, atol=0.08)
    np.testing.assert_allclose(score.mean(0), exact_score, rtol=0.06, atol=0.15)


draw = jax.jit(lambda offset, weights: resample(offset, jnp.arange(12), jnp.log(weights))[0])


@given(
    st.lists(st.just(0.0) | st.floats(1e-6, 1), min_size=12, max_size=12).filter(any),
    st.floats(0, 1),
)
def test_each_particle_gets_its_share_of_children_and_none_for_no_weight(weights, offset):
    weights = np.float32(weights) / sum(weights)
    children = np.bincount(draw(offset, weights), minlength=12)
    assert (np.abs(children - 12 * weights) < 1.001).all()
    assert not children[weights == 0].any()


def test_the_mean_of_both_namings_keeps_the_legs_apart():
    strides = dynamics.scatter(dynamics.Dynamics(), jax.random.key(0), 64, 0.0, 0.0)
    both = strides._replace(phase=0.5 * (jnp.arange(64) % 2) + 0.1 * strides.phase)
    hips = dynamics.mean_stride(dynamics.fold(both, 0.0), jnp.full(64, 1 / 64)).angles().hip
    assert hips[0] - hips[1] > 0.4
