"""Find one person again: the posterior of their body, given the pixels around its prediction.

A pixel shows the nearest person who covers it, or else the background. With the neighbours held
still, covering a pixel changes its likelihood by a known factor, so the log-likelihood of a
placement is the sum of those log-factors under the template. Whoever is hidden gains and loses
nothing, and coasts.
"""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane, Scalar, barrier
from jaxpedseg.parameters import Positive, Share, Weight
from jaxpedseg.scene.tracks import kalman, signature, template
from jaxpedseg.scene.tracks.crop import Crop, FrameView, cut_crop
from jaxpedseg.scene.tracks.signature import BINS, Signature, read

_REACH = 2.7  # standard deviations searched on either side of the prediction
_STEPS = tuple(np.linspace(-_REACH, _REACH, n, dtype=np.float32) for n in (16, 9, 7))
_GRID = np.stack(np.meshgrid(*_STEPS[::-1], indexing="ij")[::-1]).reshape(3, -1)
_MOMENTS = np.concatenate([_GRID, (_GRID[:, None] * _GRID).reshape(9, -1)])
_CELL = np.diag([(steps[1] - steps[0]) ** 2 / 12 for steps in _STEPS])  # variance within a cell
_HALF_CROP = np.array([0.34, 0.6], np.float32)  # heights, across and down
_CUT = 0.1  # heights beyond the frame, from which the template widens in full
_LEAST_SHARE = 0.25  # of its area or its height, below which a template does not shrink
_FAINT = 0.25  # the template's cover from which a pixel is not taken for scenery


class Params(NamedTuple):
    samples: Positive = 60.0  # per square height: how many pixels count as independent
    stray: Weight = 0.04  # likelihood of foreground that belongs to nobody
    miss: Weight = 0.15  # likelihood that a person's pixel passes for background
    usual_share: Share = 0.05  # of a band: a colour this common has likelihood 1
    rare_share: Share = 0.002  # of a band: added to every colour's share
    colour_power: Weight = 0.6  # tempers the colours' likelihood
    kinship: Weight = 0.1  # share of a person's colour likelihood that is added to `stray`
    moving: Weight = 5.0  # under a moving camera, a factor on the odds of changed pixels
    still: Weight = 0.35  # and on the odds of unchanged ones
    hiding: Weight = 1.5  # nats: the most that a missing half of the body costs
    reach: Weight = 0.3  # heights: the largest standard deviation that is searched
    widening: Weight = 0.2  # exponent by which the template's width follows its height
    agility: Weight = 0.3  # share of a squared correction that is added to the covariance
    depth: Positive = 0.03  # heights: feet this much lower in the image are probably in front
    peer: Weight = 0.55  # least height of a neighbour, over the person's
    unsure_peer: Weight = 0.75  # the same for a neighbour who is not confirmed
    touch: Weight = 0.1  # overlap of boxes from which both are fitted twice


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
    """What the pixels say about a body. Shares are of the template's area."""

    support: Array
    """The mean log-factor that the template gains, over its part in the frame."""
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
    match = jnp.exp(params.colour_power * jnp.log((share + params.rare_share) / params.usual_share))
    return barrier(Palette(share, match))


def fit(
    params: Params, view: FrameView, prior: kalman.Gaussian, colours: Palette, others: Neighbours
) -> tuple[kalman.Gaussian, Fit]:
    """Update one person from the frame."""
    height = prior.body[2]
    deviation = jnp.minimum(jnp.sqrt(jnp.diag(prior.spread)), params.reach * height)
    margin = 2 * deviation[:2] + jnp.array([0, 1]) * deviation[2]
    crop = cut_crop(view, prior.body[:2], height * _HALF_CROP + margin)
    x, y, bins = crop.x, crop.y, crop.bins
    foreground = lax.cond(
        view.trust < 1,
        lambda: _by_colour(params, crop, prior.body, colours, view.trust),
        lambda: crop.foreground,
    )

    def likelihood(colours: Palette, band: Array) -> Array:
        share, match = (read(table, band * BINS + bins) for table in colours)
        # Where the scenery has one of the person's colours, they may pass for it.
        return foreground * match + (1 - foreground) * (params.miss + share)

    def layer(body: Array, colours: Palette) -> tuple[Plane, Plane]:
        return template.silhouette(body, x, y), likelihood(colours, template.band(body, y)[:, None])

    cover, theirs = jax.vmap(layer)(others.bodies, others.palettes)
    mine = likelihood(colours, jnp.arange(template.BANDS)[:, None, None])
    cover, theirs, mine = barrier((cover * others.presence[:, None, None], theirs, mine))
    clear, front = _blend(cover * others.in_front[:, None, None], theirs)
    empty, back = _blend(cover * (1 - others.in_front[:, None, None]), theirs)
    # Stray foreground tends to the person's colours, or a template would cling to the first it saw.
    stray = params.stray + params.kinship * sum(mine) / template.BANDS
    behind = back + empty * (foreground * stray + 1 - foreground)
    clear, empty, front, behind = barrier((clear, empty, front, behind))
    change = clear * (mine - behind) / (front + clear * behind) * crop.inside
    gain = jnp.log(1 + template.OPACITY[:, None, None] * change[template.BAND])

    pixel_area = crop.step.prod() / height**2
    cut = jnp.maximum(height / 2 - prior.body[1], prior.body[1] + height / 2 - view.frame.size[1])
    widening = jnp.clip(cut / (_CUT * height), params.widening, 1.0)
    body, spread, score = _search(params, prior, deviation, gain * pixel_area, x, y, widening)

    shape = template.silhouette(body, x, y) * crop.inside
    total = shape.sum() + 1e-3
    area = total * crop.step.prod() / body[2] ** 2
    return kalman.revise(prior, body, spread, params.agility), Fit(
        support=score / jnp.maximum(area, _LEAST_SHARE * template.AREA),
        inside=area / template.AREA,
        visible=(shape * clear).sum() / total,
        alone=(shape * clear * empty).sum() / total,
    )


def _blend(cover: Array, likelihood: Array) -> tuple[Plane, Plane]:
    """What several layers let through, and the likelihood that they add themselves."""
    through = functools.reduce(jnp.multiply, 1 - cover)
    return through, (1 - through) * sum(cover * likelihood) / (sum(cover) + 1e-6)


def _by_colour(params: Params, crop: Crop, body: Array, colours: Palette, trust: Scalar) -> Plane:
    """Where the background is not trusted, foreground is mostly what has the person's colours."""
    band = template.band(body, crop.y)
    rest = jnp.maximum(1 - template.silhouette(body, crop.x, crop.y) / _FAINT, 0.0)
    scenery = signature.shares(signature.count(crop.bins, band, rest))
    odds = read(colours.share / (scenery + params.rare_share), band[:, None] * BINS + crop.bins)
    odds *= params.still + crop.foreground * (params.moving - params.still)
    by_colour = odds / (1 + odds)
    return trust * crop.foreground + (1 - trust) * by_colour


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
    ratio = jnp.maximum(heights / prior.body[2], _LEAST_SHARE)[:, None, None]
    rows = template.rows((y - ys[:, None]) / (prior.body[2] * ratio))
    # Were the template to widen as it grows, the stout would be taken for tall.
    columns = template.columns((x - xs[:, None]) / (prior.body[2] * ratio**widening))
    strips = jnp.einsum("hypr,prc->hypc", rows, gain)
    # Scenery may hide either half of the body, which then says nothing of where it is.
    halves = [
        jnp.einsum("hypc,hxpc->hyx", strips[:, :, half], columns[:, :, half]).ravel()
        for half in template.HALVES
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
