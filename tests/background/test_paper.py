"""The paper's equations, against a slow version with full matrices and any number of modes."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import multivariate_normal

from jaxpedseg.background import Params
from jaxpedseg.background.classifier import bayes
from jaxpedseg.background.density import Modes, density, observe
from jaxpedseg.background.meanshift import curvature, mean_shift, merge, variance_from_curvature

SLOTS, BANDWIDTH, REACH, TOLERANCE = 6, 0.02**2, 3.0, 0.5
add = jax.jit(lambda modes, colour, rate: observe(modes, colour, rate, BANDWIDTH, REACH))
tidy = jax.jit(lambda modes: merge(modes, 100, TOLERANCE, 1e-8))
seeds = st.integers(0, 2**16)


def slow_terms(mixture, point):
    return np.array([w * multivariate_normal.pdf(point, mean, cov) for w, mean, cov in mixture])


def slow_distance(point, mean, cov):
    return np.sqrt((point - mean) @ np.linalg.solve(cov, point - mean))


def slow_peak(mixture, point):
    for _ in range(500):
        terms = slow_terms(mixture, point)
        pulls = [t / terms.sum() * np.linalg.inv(m[2]) for t, m in zip(terms, mixture, strict=True)]
        target = sum(pull @ mode[1] for pull, mode in zip(pulls, mixture, strict=True))
        point, before = np.linalg.solve(sum(pulls), target), point
        if np.abs(point - before).max() < 1e-7:
            break
    return point


def slow_hessian(mixture, point):
    hessian = 0
    for term, (_, mean, cov) in zip(slow_terms(mixture, point), mixture, strict=True):
        inverse = np.linalg.inv(cov)
        hessian += term * inverse @ (np.outer(mean - point, mean - point) - cov) @ inverse
    return hessian


def slow_merge(mixture):
    waiting, merged = [(slow_peak(mixture, mode[1]), mode) for mode in mixture], []
    while waiting:
        peak, leader = waiting[0]
        near = [slow_distance(p, peak, np.minimum(m[2], leader[2])) < TOLERANCE for p, m in waiting]
        group = [mode for (_, mode), joins in zip(waiting, near, strict=True) if joins]
        waiting = [entry for entry, joins in zip(waiting, near, strict=True) if not joins]
        weight = sum(mode[0] for mode in group)
        p = -np.linalg.inv(np.diag(np.diag(slow_hessian(group, peak))))
        cov = weight**0.4 * p / np.linalg.det(2 * np.pi * p) ** 0.2
        merged.append(leader if len(group) == 1 else (weight, peak, cov))
    return merged


def slow_observe(mixture, colour, rate):
    mixture = [(w * (1 - rate), mean, cov) for w, mean, cov in mixture]
    distances = [slow_distance(colour, mean, cov) for _, mean, cov in mixture]
    kernel = BANDWIDTH * np.eye(3)
    if min(distances) > REACH:
        return [*mixture, (rate, colour, kernel)]
    w, mean, cov = mixture.pop(np.argmin(distances))
    centre = (w * mean + rate * colour) / (w + rate)
    spread = w * (cov + np.diag(mean - centre) ** 2) + rate * (
        kernel + np.diag(colour - centre) ** 2
    )
    return [*mixture, (w + rate, centre, spread / (w + rate))]


def pixel(values):
    return jnp.asarray(values, jnp.float32)[..., None, None]


def as_modes(mixture):
    rows = [*mixture, *[(0.0, np.zeros(3), np.eye(3))] * (SLOTS - len(mixture))]
    weights, means, covariances = zip(*rows, strict=True)
    return Modes(pixel(weights), pixel(means), pixel([np.diag(cov) for cov in covariances]))


def assert_same(modes, mixture, rtol):
    order = np.argsort(-np.asarray(modes.weight).ravel(), kind="stable")
    wanted = as_modes(sorted(mixture, key=lambda mode: -mode[0]))
    assert order[0] == 0
    assert np.count_nonzero(modes.weight) == len(mixture)
    for found, expected in zip(modes, wanted, strict=True):
        np.testing.assert_allclose(found[order][: len(mixture)], expected[: len(mixture)], rtol)


def clusters(seed):
    """Five modes around three colours that lie far apart."""
    random = np.random.default_rng(seed)
    means = np.array([0.2, 0.2, 0.5, 0.8, 0.8])[:, None] + random.uniform(-0.008, 0.008, (5, 3))
    covariances = [np.diag(row**2) for row in random.uniform(0.02, 0.03, (5, 3))]
    return list(zip(random.dirichlet([5] * 5), means, covariances, strict=True))


@given(seeds)
def test_the_density_is_a_normalised_mixture(seed):
    mixture, point = clusters(seed), np.array([0.21, 0.19, 0.22])
    found = density(as_modes(mixture), pixel(point)).item()
    assert found == pytest.approx(slow_terms(mixture, point).sum(), rel=1e-4)


def test_mean_shift_climbs_to_where_the_gradient_vanishes():
    mixture = clusters(1)
    modes, start = as_modes(mixture), np.array([0.25, 0.16, 0.2])
    peak = mean_shift(modes, pixel([start]), 30)[0]
    slope = jax.jit(jax.grad(lambda point: jnp.log(density(modes, point)).sum()))
    np.testing.assert_allclose(peak.ravel(), slow_peak(mixture, start), atol=1e-5)
    assert np.abs(slope(peak)).max() < 1e-3 * np.abs(slope(pixel(start))).max()


def test_the_curvature_is_the_diagonal_of_the_hessian():
    modes, point = as_modes(clusters(2)), jnp.array([0.22, 0.19, 0.2])
    hessian = jax.jit(jax.hessian(lambda point: density(modes, pixel(point)).sum()))(point)
    np.testing.assert_allclose(curvature(modes, pixel([point])).ravel(), np.diag(hessian), 1e-4)


@given(st.floats(0.01, 1), st.tuples(*[st.floats(0.003, 0.3)] * 3))
def test_one_gaussian_comes_back_from_its_curvature(weight, deviations):
    modes = as_modes([(weight, np.full(3, 0.5), np.diag(deviations) ** 2)])
    found = variance_from_curvature(modes.weight[:1], curvature(modes, modes.mean[:1]))
    np.testing.assert_allclose(found, modes.variance[:1], 1e-4)


@given(seeds)
def test_merging_matches_the_slow_version(seed):
    mixture = clusters(seed)
    expected = slow_merge(mixture)
    assert len(expected) == 3
    assert_same(tidy(as_modes(mixture)), expected, 1e-3)


def test_a_plateau_keeps_the_spread_of_its_modes():
    twins = [(0.5, np.array([0.5 + side, 0.5, 0.5]), 0.02**2 * np.eye(3)) for side in (-0.02, 0.02)]
    merged = tidy(as_modes(twins))
    assert merged.weight[0].item() == 1
    np.testing.assert_allclose(merged.variance[0].ravel(), [8e-4, 4e-4, 4e-4], 0.1)


@pytest.mark.parametrize("seed", range(3))
def test_the_recursion_matches_the_slow_version(seed):
    random = np.random.default_rng(seed)
    mixture = [(1.0, np.full(3, 0.2), BANDWIDTH * np.eye(3))]
    modes = as_modes(mixture)
    for index in range(60):
        colour = random.choice([0.2, 0.5, 0.8]) + random.normal(0, 0.018, 3)
        mixture, modes = slow_observe(mixture, colour, 0.05), add(modes, pixel(colour), pixel(0.05))
        if index % 10 == 9:
            mixture, modes = slow_merge(mixture), tidy(modes)
    assert_same(modes, mixture, 5e-3)


def test_a_pixel_converges_to_the_modes_of_its_history():
    random = np.random.default_rng(0)
    centres, shares = np.array([[0.2, 0.3, 0.1], [0.6, 0.1, 0.4], [0.9, 0.8, 0.7]]), [0.6, 0.3, 0.1]
    history = centres[random.choice(3, 1500, p=shares)] + random.normal(0, 0.025, (1500, 3))
    modes = as_modes([(1.0, history[0], BANDWIDTH * np.eye(3))])
    for count, colour in enumerate(np.float32(history)[..., None, None], 2):
        modes = tidy(add(modes, colour, np.full((1, 1), 1 / count, np.float32)))
    order = np.argsort(-np.ravel(modes.weight))[:3]
    np.testing.assert_allclose(modes.weight[order].ravel(), shares, atol=0.03)
    np.testing.assert_allclose(modes.mean[order].squeeze(), centres, atol=0.01)
    np.testing.assert_allclose(modes.variance[order], 0.025**2 + BANDWIDTH, rtol=0.35)


def test_a_new_colour_takes_the_lightest_slot_when_all_are_full():
    weights = [0.3, 0.25, 0.04, 0.2, 0.11, 0.1]
    full = [(w, np.full(3, i / 7), BANDWIDTH * np.eye(3)) for i, w in enumerate(weights)]
    modes = add(as_modes(full), pixel([1, 1, 1]), pixel(0.01))
    np.testing.assert_allclose(modes.mean[:, 0].ravel(), [0, 1 / 7, 1, 3 / 7, 4 / 7, 5 / 7], 1e-6)
    assert modes.weight.sum() == pytest.approx(1)


def test_the_adaptive_threshold_follows_the_eight_neighbours():
    params = Params()
    evidence = np.random.default_rng(0).normal(0, 3, (6, 7))
    labels = expit(params.log_threshold - evidence)

    def prior(sides, corners):
        return np.exp(-sides * params.side_penalty - corners * params.corner_penalty)

    median = np.median([prior(sides, corners) for sides in range(5) for corners in range(5)])
    found = bayes(params, jnp.asarray(evidence, jnp.float32))
    for row, column in np.ndindex(4, 5):
        window = labels[row : row + 3, column : column + 3].ravel()
        around = prior(window[1::2].sum(), window[[0, 2, 6, 8]].sum())
        threshold = np.exp(params.log_threshold) * (around + 1 - median) ** -params.balance
        expected = evidence[row + 1, column + 1] - np.log(threshold)
        assert found[row + 1, column + 1] == pytest.approx(expected, abs=1e-4)
