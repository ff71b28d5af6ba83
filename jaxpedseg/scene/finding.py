"""The first half of a frame: the background and the tracks say who is where.

It reads nothing of the second half, so it can be a frame ahead on another core.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, UInt8

from jaxpedseg import background, network
from jaxpedseg.arrays import Frame, Plane, barrier
from jaxpedseg.image import Raster, Window, as_raster, sample_colours, window_inside
from jaxpedseg.scene import tracks as tracker
from jaxpedseg.scene.observation import Observation
from jaxpedseg.scene.settings import Config, Params
from jaxpedseg.scene.tracks.table import rows

LONGEST_STEP = 5.0  # s: after a longer pause, nobody's motion says any more
TAP_REACH = 2.5  # source pixels that one sample of the background model may stand for


class State(NamedTuple):
    background: background.State
    scenery: background.Output
    """What that made of the latest frame."""
    tracks: tracker.State
    hold: Plane
    """Where people stood, whom the background must not learn."""


class Found(NamedTuple):
    """All that the second half needs of the first."""

    scenery: background.Output
    tracks: tracker.Tracks
    predictions: network.Prediction
    looked: Bool[Array, " slots"]
    """Whose prediction is of this frame."""
    own: Bool[Array, " slots"]
    """Whose prediction shows them, and not a neighbour."""
    dt: Float[Array, ""]


def init(
    config: Config,
    params: Params,
    frames: UInt8[Array, "samples height width 3"] | Raster,
    first_id: int | Int[Array, ""],
) -> State:
    shape = config.background_shape
    samples = lax.map(lambda frame: _stretched(as_raster(frame), shape), frames)
    plane, zero = jnp.zeros(shape, jnp.float32), jnp.float32(0)
    return State(
        background=background.init(config.background, params.background, samples),
        scenery=background.Output(
            plane, plane, jnp.dstack([plane] * 3), jnp.stack([zero] * 2), zero
        ),
        tracks=tracker.init(config.tracks, params.tracks, shape, first_id),
        hold=plane,
    )


def step(config: Config, params: Params, state: State, seen: Observation) -> tuple[State, Found]:
    frame, shape = as_raster(seen.frame), config.background_shape
    grid = _grid(frame, shape)
    learned, scenery = background.step(
        config.background,
        params.background,
        state.background,
        _stretched(frame, shape),
        seen.dt,
        state.hold,
    )
    scenery = scenery._replace(shift=scenery.shift * grid.step)
    dt = jnp.asarray(jnp.minimum(seen.dt, LONGEST_STEP), float)
    linked, tracks = tracker.step(
        config.tracks,
        params.tracks,
        state.tracks,
        frame,
        scenery,
        dt,
        seen.detections,
        seen.ignored,
    )
    sure = tracks.confirmed & tracks.seen
    state = State(learned, scenery, linked, _covered(linked.predictions, sure, grid, shape))
    return state, found_in(state, tracks, dt)


def found_in(state: State, tracks: tracker.Tracks, dt: Float[Array, ""]) -> Found:
    """The output of the step that led to `state`."""
    linked = state.tracks
    return Found(state.scenery, tracks, linked.predictions, linked.looked, linked.own, dt)


def _grid(frame: Raster, shape: tuple[int, int]) -> Window:
    return Window.reduced(frame.size / jnp.array(shape[::-1], jnp.float32))


def _stretched(frame: Raster, shape: tuple[int, int]) -> Frame:
    colours = sample_colours(frame, _grid(frame, shape), shape, TAP_REACH)
    return (255 * colours + 0.5).astype(jnp.uint8)


def _covered(
    predictions: network.Prediction,
    chosen: Bool[Array, " slots"],
    grid: Window,
    shape: tuple[int, int],
) -> Plane:
    """1 on the network's masks of the chosen. An older one serves, as long as its person stays."""
    order, predictions = jnp.argsort(~chosen), lax.stop_gradient(predictions)

    def add(turn: Array, covered: Array) -> Array:
        found = rows(predictions, order[turn])
        window = grid.within(found.mask_window)
        x, y = (jnp.round(axis.ravel()).astype(int) for axis in window.axes(shape))
        columns = barrier((found.mask > 0).take(x, 1, mode="clip"))
        inside = window_inside(window, shape, found.mask.shape) > 0
        return covered | (inside & columns.take(y, 0, mode="clip"))

    return lax.fori_loop(0, chosen.sum(), add, jnp.zeros(shape, bool)).astype(jnp.float32)
