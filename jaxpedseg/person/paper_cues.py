"""The four cues of Li 2013, Sec. 6, as printed.

The paper's φ is a cost from 0 to 1 that is low on the person, so the evidence is 1 - 2φ.
"""

from functools import reduce

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxpedseg.arrays import Image, Plane
from jaxpedseg.image import box_filter, kmeans, seed_centres
from jaxpedseg.person.cues import Context
from jaxpedseg.person.weights import Weights
from jaxpedseg.pose import LIMBS, Limbs, limb_distance, limbs

CLUSTERS = 3  # Kc
_WIDTH_OVER_LENGTH = {"head": 1.0, "trunk": 0.5, "thigh": 0.34, "shin": 0.3}  # the r of Eq. 11
CORE = 0.8  # the share of mask about a pixel from which it is sampled as the person
UNLIKE = 2.0  # times the scenery's own variance, from which a colour is sampled as the person's


def clusters(weights: Weights, context: Context) -> Plane:
    """Is the colour nearer to one of the person's k-means centres than to one of the rest's?

    φc = dF / (dF + dB),  with d the squared distance in Lab to the nearest of three centres
    """
    lab = context.view.lab
    points = lab[::2, ::2].reshape(-1, 3)

    def centres(sampled: Array) -> Array:
        return kmeans(points, sampled, seed_centres(points, sampled, CLUSTERS), iterations=4)

    person, rest = (share[::2, ::2].ravel() for share in _shares(context))
    scenery = centres(rest)
    # A few pixels of scenery in the person's sample would win a cluster, and cancel the cue.
    gaps = ((points[:, None] - scenery) ** 2).sum(-1).min(1)
    unlike = gaps / (gaps + UNLIKE * (gaps * rest).sum() / (rest.sum() + 1e-3) + 1e-6)
    return weights.clusters * _nearer(lab, centres(person * (unlike**2 + 1e-3)), scenery)


def mean_motion(weights: Weights, context: Context) -> Plane:
    """Is the flow nearer to the person's mean motion than to the rest's?

    φm = dF / (dF + dB),  with d the squared distance to the mean flow
    """
    flow = context.motion.in_source
    means = (
        jnp.tensordot(share, flow, 2, precision="highest")[None] / (share.sum() + 1e-3)
        for share in _shares(context)
    )
    return weights.mean_motion * _nearer(flow, *means)


def skeleton(weights: Weights, context: Context) -> Plane:
    """Eq. 11: the distance to the lines of the head, trunk and legs, over each part's width.

    φp = min(‖x - q‖ / (r |L|), 1),  with q the nearest point of the line L
    """
    assert context.pose is not None
    body, pixels = limbs(context.pose), context.view.pixels()

    def cost(index: int, ratio: float) -> Plane:
        line = Limbs(body.start[index], body.end[index], jnp.zeros(2))
        length = jnp.sqrt(((line.end - line.start) ** 2).sum())
        return limb_distance(line, pixels[..., 0], pixels[..., 1])[0] / (ratio * length)

    parts = (name.rpartition("_")[2] for name in LIMBS)
    costs = (
        cost(i, _WIDTH_OVER_LENGTH[part])
        for i, part in enumerate(parts)
        if part in _WIDTH_OVER_LENGTH
    )
    return weights.skeleton * (1 - 2 * jnp.minimum(reduce(jnp.minimum, costs), 1))


def persistence(weights: Weights, context: Context) -> Plane:
    """The coherence term: a pixel tends to keep the label of its match in the last frame.

    φs = cs if the label is kept, and 1 - cs if not
    """
    return weights.persistence * (1 - 2 * weights.persistence_cost) * (2 * context.past.mask - 1)


def _shares(context: Context) -> tuple[Plane, Plane]:
    """Where the person and the rest are sampled. Both keep clear of the outline."""
    view = context.view
    core = jnp.clip((box_filter(context.belief, 2) - CORE) / (1 - CORE), 0, 1)
    return view.inside * core, view.inside * (1 - context.belief) * (view.beyond_box() > 0)


def _nearer(
    values: Image, person: Float[Array, "centres channels"], rest: Float[Array, "centres channels"]
) -> Plane:
    """Squared, as k-means measures. With plain distances the pose's cue outvotes a clear colour."""

    def distance(centres: Array) -> Plane:
        squares = (((values - centre) ** 2).sum(-1) for centre in centres)
        return reduce(jnp.minimum, squares) + 1e-4

    return 1 - 2 * distance(person) / (distance(person) + distance(rest))
