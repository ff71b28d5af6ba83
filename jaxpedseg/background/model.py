"""The background model as a stage: `init`, `step` and `scan`."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, UInt8

from jaxpedseg.arrays import Frame, Plane, Point, Scalar, barrier
from jaxpedseg.background import camera, classifier, learning, motion
from jaxpedseg.background.colours import Colours, to_rgb, to_ycc
from jaxpedseg.background.comparison import compare
from jaxpedseg.background.priming import prime
from jaxpedseg.background.settings import Config, Params, bounded
from jaxpedseg.image.blocks import shrink_frame
from jaxpedseg.image.checks import expect_frames, expect_shape
from jaxpedseg.image.planes import total
from jaxpedseg.image.stencils import extend

Frames = UInt8[Array, "frames height width 3"]

LONGEST_PAUSE = 1e6
"""Seconds. A longer `dt` changes nothing more, and could overflow the clocks."""


class State(NamedTuple):
    """All that the next frame needs. The planes are at the working size, in the model's view."""

    scenery: learning.Scenery
    recent: learning.Recent
    view: camera.Viewpoint
    motion: motion.CameraMotion
    turn: Int[Array, ""]
    """Counts frames, to choose the strip that learns."""


class Output(NamedTuple):
    """What the model makes of one frame."""

    probability: Float[Array, "height width"]
    """Of the foreground, at the frame's size."""
    log_odds: Float[Array, "rows columns"]
    """The same at the working size, within ±8."""
    picture: Float[Array, "rows columns 3"]
    """The background as it would look in this frame: RGB in [0, 1], at the working size."""
    shift: Point
    """How far the scenery moved since the last frame, in source pixels."""
    trust: Float[Array, ""]
    """1 for a fixed or shaking camera, and 0 while it moves so that the model means nothing."""


def init(config: Config, params: Params, frames: Frames) -> State:
    """Start from one frame, or prime from several, in order, sampled from the shot's first on."""
    expect_frames("frames", frames, ("frames", "height", "width", 3))
    params, factor = bounded(params), config.reduction(*frames.shape[1:3])
    first = to_ycc(shrink_frame(frames[0], factor))
    history = motion.at_rest(params)
    if len(frames) == 1:
        scenery = learning.first_sight(config, params, first)
    else:
        scenery, moving = prime(config, params, frames)
        history = history._replace(calm=jnp.where(moving, 0, history.calm))
    recent = learning.Recent(first[0], *jnp.zeros_like(first))
    return State(scenery, recent, camera.home(), history, jnp.int32(0))


def step(
    config: Config,
    params: Params,
    state: State,
    frame: Frame,
    dt: Scalar,
    hold: Plane | None = None,
) -> tuple[State, Output]:
    """Score a frame that comes `dt` seconds after the last, then learn from it.

    `hold`, in [0, 1] at the working size, marks pixels that must not be learned.
    """
    expect_frames("frame", frame, ("height", "width", 3))
    shape, factor = state.recent.mask.shape, config.reduction(*frame.shape[:2])
    if config.working_shape(*frame.shape[:2]) != shape:
        raise ValueError(f"a frame of shape {frame.shape} is not the size that `init` was given")
    params, frame, reach = bounded(params), barrier(frame), camera.margin(shape)
    dt = jnp.clip(jnp.asarray(dt, jnp.float32), 0, LONGEST_PAUSE)
    rgb = barrier(shrink_frame(frame, factor))
    known = barrier(state.scenery.modes.mean[0])
    seen = camera.register(
        config, params, state.view, rgb, known, state.recent.mask, state.scenery.gradient_variance
    )
    view, shift = seen.view, seen.view.offset - state.view.offset
    learns = params.learning_rate > 0
    blank = seen.blank_frame | (seen.blank_picture & learns)
    comparison = compare(seen.colour, known, state.scenery.gradient_variance, jnp.hypot(*shift))
    odds = classifier.classify(config, params, state.scenery, comparison, state.recent.mask)
    odds = jnp.where(blank, -classifier.LIMIT, odds)
    recent = learning.remember(params, state.recent, seen.colour[0], jax.nn.sigmoid(odds), dt)

    free = jnp.float32(learns & ~blank) * camera.overlap(view.offset, shape)
    if hold is not None:
        expect_shape("hold", hold, shape)
        free *= 1 - jnp.clip(camera.to_frame(jnp.asarray(hold, jnp.float32), -view.offset), 0, 1)
    usual, absorbed = (
        learning.select(params, recent, comparison, known) if config.selective else (1, 0)
    )
    scenery = learning.learn(
        config, params, state.scenery, comparison, free * usual, free * absorbed, dt, state.turn
    )

    history, left = motion.follow(params, state.motion, seen, reach, dt)
    trust = motion.trust(params, history, max(shape))
    state = State(scenery, recent, view, history, state.turn + 1)
    if config.align or config.exposure:
        # The model keeps to the camera's aim through shake, and to the frame through a pan.
        lag = jnp.where(trust < 1, 0, jnp.clip(history.aim - view.offset, -reach / 2, reach / 2))
        move, anew = jnp.round(view.offset + lag), (left & seen.lost) | seen.blank_picture
        due = learns & (anew | ((jnp.abs(move).max() > reach // 4) & ~seen.lost))
        moved = partial(_move, config, params, rgb, move, anew)
        state = lax.cond(due, moved, lambda same: same, state)
    if config.align:
        fade = params.unseen_fade * camera.beyond(-view.offset, shape)
        odds = barrier(jnp.maximum(camera.to_frame(odds, view.offset) - fade, -classifier.LIMIT))
    return state, Output(
        probability=classifier.restore_edges(params, odds, barrier(total(rgb)), frame, factor),
        log_odds=odds,
        picture=_in_view(known, view),
        shift=shift * factor,
        trust=jnp.where(blank, 0, trust),
    )


def scan(
    config: Config,
    params: Params,
    state: State,
    frames: Frames,
    dt: Scalar | Float[Array, " frames"],
) -> tuple[State, Output]:
    """`step` through a clip. `dt` is one interval for all frames, or one for each."""
    expect_frames("frames", frames, ("frames", "height", "width", 3))
    intervals = jnp.broadcast_to(jnp.asarray(dt, jnp.float32), len(frames))
    return lax.scan(
        lambda state, now: step(config, params, state, *now), state, (frames, intervals)
    )


def picture(state: State) -> Float[Array, "rows columns 3"]:
    """The background as it would look in the latest frame: RGB in [0, 1], at the working size."""
    return _in_view(state.scenery.modes.mean[0], state.view)


def _in_view(scenery: Colours, view: camera.Viewpoint) -> Array:
    rgb = camera.to_frame(to_rgb(scenery), view.offset) * view.gain[:, None, None]
    return jnp.moveaxis(jnp.clip(rgb, 0, 1), 0, -1)


def _move(
    config: Config, params: Params, rgb: Colours, move: Point, anew: Array, state: State
) -> State:
    """Move the model by whole pixels and start on what that uncovers, or else start `anew`."""
    view = jax.tree.map(
        partial(jnp.where, anew),
        camera.home(),
        state.view._replace(offset=state.view.offset - move),
    )
    colour = barrier(to_ycc(camera.to_frame(rgb, -view.offset) / view.gain[:, None, None]))
    kept = (camera.beyond(-move, rgb.shape) == 0) & ~anew
    reach = camera.margin(rgb.shape)

    def carry_over(old: Array, new: Array) -> Array:
        corner = (reach - move).astype(jnp.int32)
        start = [jnp.int32(0)] * (old.ndim - 2) + [corner[1], corner[0]]
        return jnp.where(kept, lax.dynamic_slice(extend(old, reach, 0.0), start, old.shape), new)

    fresh = (
        learning.first_sight(config, params, colour),
        learning.Recent(colour[0], *jnp.zeros(3, jnp.float32)),
    )
    scenery, recent = jax.tree.map(carry_over, (state.scenery, state.recent), fresh)
    history = state.motion._replace(aim=jnp.where(anew, 0, state.motion.aim - move))
    return State(scenery, recent, view, history, state.turn)
