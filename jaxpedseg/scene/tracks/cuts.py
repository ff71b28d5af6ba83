"""Scene cuts: frames that have little to do with the one before."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool

from jaxpedseg.arrays import Image, Point, Scalar
from jaxpedseg.image import Raster, Window, sample_window
from jaxpedseg.parameters import Signed, Weight

_SHAPE = (18, 24)


class Params(NamedTuple):
    correlation: Signed = 0.35  # a cut's layout correlates less with the last frame's
    detail: Signed = 0.15  # or its detail correlates less than this,
    steady: Signed = 0.6  # right after a frame whose detail correlated more than this
    change: Weight = 12.0  # grey levels: half of a cut frame changes by more


class State(NamedTuple):
    thumbnail: Image
    steadiness: Scalar
    """The correlation of its detail with that of the frame before."""


def init() -> State:
    return State(jnp.zeros((*_SHAPE, 3)), jnp.zeros(()))


def step(
    params: Params, state: State, frame: Raster, shift: Point
) -> tuple[State, Bool[Array, ""]]:
    """Whether this frame shows another scene. A change of exposure is no cut.

    Two views of one place may share their layout, and differ only in detail. So do any two frames
    of a fast pan, but a pan does not start at full speed.
    """
    before, now = state.thumbnail, _thumbnail(frame, shift)
    layout = _correlation(before, now)
    detail = _correlation(jnp.diff(before, axis=1), jnp.diff(now, axis=1))
    changed = (jnp.abs(now - before).max(-1) > params.change).mean()
    sudden = (state.steadiness > params.steady) & (detail < params.detail)
    cut = ((layout < params.correlation) | sudden) & (changed > 0.5)
    return State(_thumbnail(frame, jnp.zeros(2)), detail), cut


def _thumbnail(frame: Raster, shift: Point) -> Image:
    """A sparse grid of the frame's colours, moved by `shift`."""
    step = frame.size / np.array(_SHAPE[::-1], np.float32)
    return sample_window(frame, Window(shift + step / 2, step), _SHAPE)


def _correlation(first: Image, second: Image) -> Scalar:
    """A flat image agrees with any other."""
    first, second = first - first.mean((0, 1)), second - second.mean((0, 1))
    return ((first * second).sum() + 1e-3) / (jnp.sqrt((first**2).sum() * (second**2).sum()) + 1e-3)
