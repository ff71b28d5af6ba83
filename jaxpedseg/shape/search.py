"""Ways to find the best template while matching few of them.

Each takes `fit`, which gives one template's distance at every placement, and returns the
templates that it tried with their distances. The number tried is fixed, so that shapes are too.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from jaxpedseg.shape.tree import Tree

type Fit = Callable[[Int[Array, ""]], Float[Array, " placements"]]
type Tried = tuple[Int[Array, " tried"], Float[Array, "tried placements"]]


def beam_search(tree: Tree, fit: Fit, *, budget: int, beam: int) -> Tried:
    """Go down the tree, matching the prototypes of the children of the best nodes so far.

    This is the paper's search, with a beam in place of its threshold. The best nodes may be at
    any depth, so a wrong turn can be undone.
    """
    prototype, children = jnp.asarray(tree.prototype), jnp.asarray(tree.children)
    beam = min(beam, len(children))
    each_round = beam * children.shape[1]
    if budget < each_round:
        raise ValueError(f"a beam of {beam} needs a budget of {each_round} or more, not {budget}")

    def open_best(frontier: Array, _: None) -> tuple[Array, Tried]:
        opened = lax.top_k(-frontier, beam)[1]
        nodes = jnp.where(jnp.isfinite(frontier[opened, None]), children[opened], 0).ravel()
        distances = jax.vmap(fit)(prototype[nodes])
        promise = jnp.where((nodes > 0) & (children[nodes, 0] > 0), distances.min(1), jnp.inf)
        frontier = frontier.at[opened].set(jnp.inf).at[nodes].set(lax.stop_gradient(promise))
        return frontier, (prototype[nodes], distances)

    root = jnp.full(len(prototype), jnp.inf).at[0].set(0)
    tried, distances = lax.scan(open_best, root, length=budget // each_round)[1]
    return tried.ravel(), distances.reshape(tried.size, -1)


class _Belief(NamedTuple):
    """A Gaussian over the logarithm of every template's distance."""

    mean: Float[Array, " templates"]
    """Infinite for those already matched."""
    variance: Float[Array, " templates"]
    explained: Float[Array, "budget templates"]
    """The covariance is the prior's, less this matrix's transpose times itself."""


def guided_search(
    tree: Tree,
    fit: Fit,
    *,
    budget: int,
    spread: float = 0.3,
    noise: float = 0.03,
    optimism: float = 1.5,
) -> Tried:
    """Match the tree's top prototypes, then always the template that could plausibly fit best.

    A descent learns from a match only about one branch. Here each match informs every template,
    by their likeness: log distances are a Gaussian process, with deviation `spread` between
    templates and `noise` that likeness does not explain. The next template is the one whose mean
    less `optimism` deviations is lowest.
    """
    likeness = jnp.asarray(tree.likeness)
    count, budget = len(likeness), min(budget, len(likeness))
    top = jnp.asarray(tree.children)[0]
    level = 1.0  # variance of what all distances share: how clear the person's edges are

    def try_next(belief: _Belief, turn: Array) -> tuple[_Belief, tuple[Array, Array]]:
        hope = belief.mean - optimism * jnp.sqrt(jnp.maximum(belief.variance, 0))
        node = top.at[turn].get(mode="fill", fill_value=0)
        index = jnp.where(node > 0, jnp.asarray(tree.prototype)[node], hope.argmin())
        distances = fit(index)
        found = jnp.log(jnp.maximum(lax.stop_gradient(distances).min(), 1e-3))

        known = jnp.matmul(belief.explained[:, index], belief.explained, precision="highest")
        covariance = level + spread**2 * likeness[index] - known
        deviation = jnp.sqrt(jnp.maximum(covariance[index], 0) + noise**2)
        gain = covariance / deviation
        mean = belief.mean + gain * (found - belief.mean[index]) / deviation
        mean = jnp.where(jnp.arange(count) == index, jnp.inf, mean)
        belief = _Belief(mean, belief.variance - gain**2, belief.explained.at[turn].set(gain))
        return belief, (index, distances)

    variance = level + spread**2 * jnp.diagonal(likeness)
    prior = _Belief(jnp.zeros(count), variance, jnp.zeros((budget, count)))
    return lax.scan(try_next, prior, jnp.arange(budget))[1]
