"""Find one person again: the posterior of their body, given the pixels around its prediction.

A pixel shows the nearest person who covers it, or else the background. With the neighbours held
still, covering a pixel changes its likelihood by a known factor, so the log-likelihood of a
placement is the sum of those log-factors under the figure. Whoever is hidden gains and loses
nothing, and coasts.
"""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane, Scalar
from jaxpedseg.scene.tracks import figure, kalman, signature
from jaxpedseg.scene.tracks.glimpse import Glimpse, View, take
from jaxpedseg.scene.tracks.signature import BINS, Signature, read

_REACH = 2.7  # standard deviations searched on either side of the prediction
_STEPS = tuple(np.linspace(-_REACH, _REACH, n, dtype=np.float32) for n in (16, 9, 7))
_GRID = np.stack(np.meshgrid(*_STEPS[::-1], indexing="ij")[::-1]).reshape(3, -1)
_MOMENTS = np.concatenate([_GRID, (_GRID[:, None] * _GRID).reshape(9, -1)])
_CELL = np.diag([(steps[1] - steps[0]) ** 2 / 12 for steps in _STEPS])  # variance within a cell


class Params(NamedTuple):
    samples: Scalar = 60.0  # independent pixels in a square of one height
    stray: Scalar = 0.04  # likelihood of foreground that is nobody's
    miss: Scalar = 0.15  # likelihood that a person's pixel passes for background
    usual_share: Scalar = 0.05  # of a band: a colour this common has likelihood 1
    rare_share: Scalar = 0.002  # of a band: added to every colour's share
    colour_power: Scalar = 0.6  # tempers the colours' likelihood
    kinship: Scalar = 0.1  # of a person's own likelihood, that is added to `stray`
    moving: Scalar = 5.0  # under a moving camera, factor on the odds of what differs from the past
    still: Scalar = 0.35  # and of what does not
    hiding: Scalar = 1.5  # the most log-likelihood that a missing half of the body costs
    reach: Scalar = 0.3  # heights: the largest standard deviation that is searched
    widening: Scalar = 0.2  # power of the height that a whole figure's width follows in the search
    agility: Scalar = 0.3  # share of a correction, squared, that is added to the uncertainty
    depth: Scalar = 0.03  # heights: feet this much lower in the image are probably in front
    peer: Scalar = 0.55  # the least height of a neighbour, relative to the person's
    unsure_peer: Scalar = 0.75  # and of one who is not confirmed
    touch: Scalar = 0.1  # the overlap of boxes from which both are fitted twice


class Palette(NamedTuple):
    """A signature, ready for look-up."""

    share: Signature
    match: Signature
    """The likelihood of each colour."""


class Neighbours(NamedTuple):
    """The people who may overlap the one being fitted."""

    bodies: Float[Array, "neighbours 3"]
    palettes: Palette
    presence: Float[Array, " neighbours"]
    """The chance that each is really there."""
    in_front: Float[Array, " neighbours"]
    """The chance that each is nearer to the camera."""


class Fit(NamedTuple):
    """What the pixels say about a body. Shares are of the figure's area."""

    support: Array
    """The mean log-factor that the figure gains, over its part in the frame."""
    inside: Array
    """The share in the frame."""
    visible: Array
    """The share of that which nobody hides."""
    alone: Array
    """The share of that which nobody else covers, in front or behind."""

    @property
    def plain(self) -> Array:
        """1 for a body in plain view, and soon 0 as people or the frame's edge cut into it."""
        return self.visible**2 * jnp.minimum(self.inside, 1.0)


def palette(params: Params, colours: Signature) -> Palette:
    share = signature.shares(colours)
    return Palette(
        share,
        jnp.exp(params.colour_power * jnp.log((share + params.rare_share) / params.usual_share)),
    )


def fit(
    params: Params, view: View, prior: kalman.Gaussian, colours: Palette, others: Neighbours
) -> tuple[kalman.Gaussian, Fit]:
    """Update one person from the frame."""
    height = prior.body[2]
    deviation = jnp.minimum(jnp.sqrt(jnp.diag(prior.spread)), params.reach * height)
    margin = 2 * deviation[:2] + jnp.array([0, 1]) * deviation[2]
    glimpse = take(view, prior.body[:2], jnp.array([0.34, 0.6]) * height + margin)
    x, y, bins = glimpse.x, glimpse.y, glimpse.bins
    foreground = lax.cond(
        view.trust < 1,
        lambda: _by_colour(params, glimpse, prior.body, colours, view.trust),
        lambda: glimpse.foreground,
    )

    def likelihood(colours: Palette, band: Array) -> Array:
        share, match = (read(table, band * BINS + bins) for table in colours)
        # Where the scenery has one of the person's colours, they may pass for it.
        return foreground * match + (1 - foreground) * (params.miss + share)

    def layer(body: Array, colours: Palette) -> tuple[Plane, Plane]:
        return figure.silhouette(body, x, y), likelihood(colours, figure.band(body, y)[:, None])

    cover, theirs = jax.vmap(layer)(others.bodies, others.palettes)
    mine = likelihood(colours, jnp.arange(figure.BANDS)[:, None, None])
    cover, theirs, mine = lax.optimization_barrier(
        (cover * others.presence[:, None, None], theirs, mine)
    )
    clear, front = _blend(cover * others.in_front[:, None, None], theirs)
    empty, back = _blend(cover * (1 - others.in_front[:, None, None]), theirs)
    # Stray foreground tends to the person's colours, or a figure would cling to the first it saw.
    stray = params.stray + params.kinship * sum(mine) / figure.BANDS
    behind = back + empty * (foreground * stray + 1 - foreground)
    clear, empty, front, behind = lax.optimization_barrier((clear, empty, front, behind))
    change = clear * (mine - behind) / (front + clear * behind) * glimpse.inside
    gain = jnp.log(1 + figure.OPACITY[:, None, None] * change[figure.BAND])

    pixel_area = glimpse.step.prod() / height**2
    cut = jnp.maximum(height / 2 - prior.body[1], prior.body[1] + height / 2 - len(view.frame))
    widening = jnp.clip(cut / (0.1 * height), params.widening, 1.0)
    body, spread, score = _search(params, prior, deviation, gain * pixel_area, x, y, widening)

    shape = figure.silhouette(body, x, y) * glimpse.inside
    total = shape.sum() + 1e-3
    area = total * glimpse.step.prod() / body[2] ** 2
    return kalman.revise(prior, body, spread, params.agility), Fit(
        support=score / jnp.maximum(area, figure.AREA / 4),
        inside=area / figure.AREA,
        visible=(shape * clear).sum() / total,
        alone=(shape * clear * empty).sum() / total,
    )


def _blend(cover: Array, likelihood: Array) -> tuple[Plane, Plane]:
    """What several layers let through, and the likelihood that they add themselves."""
    through = functools.reduce(jnp.multiply, 1 - cover)
    return through, (1 - through) * sum(cover * likelihood) / (sum(cover) + 1e-6)


def _by_colour(
    params: Params, glimpse: Glimpse, body: Array, colours: Palette, trust: Scalar
) -> Plane:
    """Where the background is not trusted, foreground is mostly what has the person's colours."""
    band = figure.band(body, glimpse.y)
    rest = jnp.maximum(1 - 4 * figure.silhouette(body, glimpse.x, glimpse.y), 0.0)
    scenery = signature.shares(signature.count(glimpse.bins, band, rest))
    odds = read(colours.share / (scenery + params.rare_share), band[:, None] * BINS + glimpse.bins)
    odds *= params.still + glimpse.foreground * (params.moving - params.still)
    by_colour = odds / (1 + odds)
    return trust * glimpse.foreground + (1 - trust) * by_colour


def _search(
    params: Params,
    prior: kalman.Gaussian,
    deviation: Array,
    gain: Array,
    x: Array,
    y: Array,
    widening: Array,
) -> tuple[Array, Array, Array]:
    """The posterior's mean and covariance over a grid of bodies, and the gain to be expected."""
    offsets = [deviation[i] * steps for i, steps in enumerate(_STEPS)]
    xs, ys, heights = (prior.body[i] + offset for i, offset in enumerate(offsets))
    ratio = jnp.maximum(heights / prior.body[2], 0.25)[:, None, None]
    rows = figure.rows((y - ys[:, None]) / (prior.body[2] * ratio))
    # Were the figure to widen as it grows, the stout would be taken for tall.
    columns = figure.columns((x - xs[:, None]) / (prior.body[2] * ratio**widening))
    strips = jnp.einsum("hypr,prc->hypc", rows, gain)
    # Scenery may hide either half of the body, which then says nothing of where it is.
    halves = [
        jnp.einsum("hypc,hxpc->hyx", strips[:, :, half], columns[:, :, half]).ravel()
        for half in figure.HALVES
    ]
    score = sum(jnp.maximum(half, -params.hiding / params.samples) for half in halves)

    precision = kalman.inverse(prior.spread)[0] * jnp.outer(deviation, deviation)
    log_prior = -0.5 * precision.ravel() @ _MOMENTS[3:]
    # Scenery may hide the person, and then the pixels say nothing of where they are.
    weight = jax.nn.softmax(log_prior + jnp.logaddexp(params.samples * score, 0.0))
    moments = jnp.dot(_MOMENTS, weight)
    mean = deviation * moments[:3]
    spread = (moments[3:].reshape(3, 3) + _CELL) * jnp.outer(deviation, deviation)
    spread -= jnp.outer(mean, mean)
    return prior.body + mean, spread, score @ weight
