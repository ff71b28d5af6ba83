"""Cues: small functions that give each pixel signed evidence, positive for the person."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxpedseg.arrays import Image, Plane, Scalar, barrier
from jaxpedseg.image import box_filter
from jaxpedseg.person import colours
from jaxpedseg.person.appearance import Appearance
from jaxpedseg.person.motion import Motion
from jaxpedseg.person.view import View
from jaxpedseg.person.weights import Weights
from jaxpedseg.pose import Pose, body_distance, limbs

LOCAL_CELLS = (8, 5)
FLOW_ERROR = 0.5  # share of the window's motion by which the flow may be off
ANKLES, GROUND_SOFTNESS = 0.42, 0.025  # body heights: below the pelvis; of the ground's edge

type OwnWeights = dict[str, dict[str, Scalar]]
"""By the name of a user's cue, and then by the weight's."""


class Context(NamedTuple):
    """What a cue may look at. Planes lie in the view's window."""

    view: View
    motion: Motion
    past: Appearance
    bins: colours.Bins
    belief: Plane
    """The mask so far: the last one carried by the flow, and then each pass's result."""
    pose: Pose | None
    """None for `Config.pose_cues`, which come before it."""
    evaluated: tuple[tuple["Cue", Plane], ...] = ()
    """Cues whose evidence is at hand, and is not computed again."""
    own: OwnWeights | None = None


type Cue = Callable[[Weights, Context], Plane]


def total(chosen: tuple[Cue, ...], weights: Weights, context: Context) -> Plane:
    """The sum of some cues (Li 2013, Eq. 10).

        φ = λc φc + λm φm + λp φp + λs φs

    >>> context = Context(None, None, None, None, belief=jnp.zeros((1, 2)), pose=None)
    >>> cues = lambda *_: jnp.array([[1.0, -2.0]]), lambda weights, _: weights.central
    >>> total(cues, Weights(central=0.5), context).tolist()
    [[1.5, -1.5]]
    """
    evaluated = dict(evaluate_once(chosen, weights, context).evaluated)
    return sum((evaluated[cue] for cue in chosen), jnp.zeros_like(context.belief))


def evaluate_once(chosen: tuple[Cue, ...], weights: Weights, context: Context) -> Context:
    """The context, with these cues among those evaluated."""
    for cue in chosen:
        if cue not in dict(context.evaluated):
            said = barrier(cue(weights, context))
            context = context._replace(evaluated=(*context.evaluated, (cue, said)))
    return context


def network(weights: Weights, context: Context) -> Plane:
    """Does the pixel look like part of the person in the box?"""
    odds = context.view.network
    weight = jnp.where(odds > 0, weights.in_network, weights.off_network)
    return weight * jnp.tanh(odds / weights.network_scale)


def colour(weights: Weights, context: Context) -> Plane:
    """Has this colour, at this height, been the person's or the surroundings'?"""
    bands = context.past.histograms
    bands += weights.colour_shared * reduce(jnp.add, bands) / len(bands)
    person, rest = colours.densities(bands, context.bins, weights.colour_reach)
    return weights.colour * jnp.log((person + weights.colour_floor) / (rest + weights.colour_floor))


def local_colour(weights: Weights, context: Context) -> Plane:
    """Whose is this colour nearby, in this frame?"""
    inside, belief, bins = context.view.inside, context.belief, colours.in_palette(context.bins)
    shares = inside * belief, inside * (1 - belief)
    counts = colours.count(bins, *shares, LOCAL_CELLS, colours.PALETTE)
    person, rest = colours.densities(counts, bins, weights.local_reach)
    return weights.local * jnp.log((person + weights.local_floor) / (rest + weights.local_floor))


def foreground(weights: Weights, context: Context) -> Plane:
    """What does the background model say?"""
    odds = jnp.tanh(context.view.foreground / weights.foreground_scale)
    against = weights.not_foreground * _unlike(weights, context)
    return context.view.stands_out * odds * jnp.where(odds > 0, weights.foreground, against)


def backdrop(weights: Weights, context: Context) -> Plane:
    """Does the pixel differ from the scenery that should be there? This finds the planted foot."""
    view, past = context.view, context.past
    expected = past.backdrop + view.stands_out * (view.scenery - past.backdrop)
    known = past.backdrop_known + view.stands_out * (1 - past.backdrop_known)
    lighter, a, b = (view.lab[..., i] - expected[..., i] for i in range(3))
    lighter *= jnp.where(lighter < 0, weights.shade, 1)
    # A small error of alignment makes a large difference on an edge.
    padded = barrier(jnp.pad(expected[..., 0], 1, mode="edge")) / 2
    dx, dy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    variance = weights.noise**2 + weights.edge_noise**2 * (dx**2 + dy**2)
    surprise = (lighter**2 + weights.chroma**2 * (a**2 + b**2)) / variance
    differs = surprise / (surprise + weights.differs_at)
    matches = _unlike(weights, context) / (1 + surprise)
    return known * (weights.differs * differs - weights.matches * matches)


def motion(weights: Weights, context: Context) -> Plane:
    """Does the pixel move against the scenery?"""
    relative = _squared(context.motion.flow - context.motion.scenery_flow)
    window_moves = _squared(context.motion.scenery_flow)
    moves = relative / (relative + weights.motion_scale**2 + FLOW_ERROR**2 * window_moves)
    telling = window_moves / (window_moves + weights.motion_scale**2)
    return weights.moves * moves - weights.rests * telling * (1 - moves)


def in_box(weights: Weights, context: Context) -> Plane:
    """People keep to their boxes, nearly, and fill the middle more often than the sides."""
    beyond = context.view.beyond_box() / weights.outside_scale
    inside = weights.within + weights.central * (context.view.central() - 0.5)
    return inside - weights.outside * jax.nn.softplus(2 * beyond - 1) / 2


def rivals(weights: Weights, context: Context) -> Plane:
    """A pixel shows one person, and more likely the nearer."""
    return -weights.nearer * context.view.nearer - weights.farther * context.view.farther


def body(weights: Weights, context: Context) -> Plane:
    """Is the pixel on the posed body? A body that misses the last mask has less weight."""
    assert context.pose is not None
    view, pose = context.view, context.pose
    x, y = view.axes()
    distance = barrier(body_distance(limbs(pose), x, y) / pose.height)
    covered = (distance < 0) * view.inside * (1 - view.nearer)
    agreement = (2 * (covered * context.belief).sum() + 1) / (
        covered.sum() + context.belief.sum() + 1
    )
    # Shadows and reflections lie about the feet.
    low = jax.nn.sigmoid(((y - pose.pelvis[1]) / pose.height - ANKLES) / GROUND_SOFTNESS)
    weight = jnp.where(distance < 0, weights.in_body, weights.off_body + weights.on_ground * low)
    scale = jnp.where(distance < 0, weights.in_body_scale, weights.off_body_scale)
    return agreement**weights.body_doubt * weight * jnp.tanh(-distance / scale)


def coherence(weights: Weights, context: Context) -> Plane:
    """Was the pixel the person's in the last frame, as far as the flow can be believed?"""
    past = context.past
    error = box_filter(_squared(context.view.lab - past.lab), 1)
    believed = 1 / (1 + error / weights.coherence_noise**2)
    last = weights.was_person * past.mask - weights.was_not * (1 - past.mask)
    return believed * last + weights.usual * (2 * past.usual_mask - 1)


def _unlike(weights: Weights, context: Context) -> Plane:
    """From 0 on the person's own colours, which may match the scenery by chance, to 2."""
    return 2 * jax.nn.sigmoid(-weights.camouflage * total((colour,), weights, context))


def _squared(vectors: Image) -> Plane:
    return reduce(jnp.add, (vectors[..., i] ** 2 for i in range(vectors.shape[-1])))
