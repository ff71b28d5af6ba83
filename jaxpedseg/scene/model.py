"""One whole frame: the background, the tracks, and then each person in their window."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, UInt8, UInt32

from jaxpedseg import background as background_model
from jaxpedseg import person as person_model
from jaxpedseg.arrays import Boxes, Frame, Plane, Scalar
from jaxpedseg.image import Raster, Window, as_raster, sample_colours
from jaxpedseg.image.checks import SMALLEST_SIDE, expect_frames
from jaxpedseg.parameters import Fixed, Positive, Weight
from jaxpedseg.scene import tracks as tracker
from jaxpedseg.scene.hints import Hints, impose
from jaxpedseg.scene.paint import MOST_SLOTS, paint
from jaxpedseg.scene.pooling import as_mapped
from jaxpedseg.scene.slots import OverSlots
from jaxpedseg.scene.tracks import Detections, Tracks
from jaxpedseg.scene.views import Shared, follow_everyone

LONGEST_STEP = 5.0  # s: after a longer pause, nobody's motion says any more
NOWHERE = -1e4  # the corner of an empty slot's window, so that its mask holds no pixel
BACKGROUND_SHAPE = (240, 320)
"""Every frame is stretched to this for the background model, under its default `working_pixels`."""
TAP_REACH = 2.5  # source pixels that one sample may stand for there


@jax.tree_util.register_static  # so that a plain `jit` takes it
@dataclass(frozen=True)
class Config:
    """Shapes and switches. A change recompiles."""

    background: background_model.Config = field(default_factory=background_model.Config)
    tracks: tracker.Config = field(default_factory=tracker.Config)
    person: person_model.Config = field(default_factory=person_model.Config)
    lag: int = 32
    """How many frames `lookahead` holds a result back; 0 for live use."""

    def __post_init__(self) -> None:
        if not 1 <= self.tracks.capacity <= MOST_SLOTS:
            raise ValueError(f"capacity must be 1 to {MOST_SLOTS}, not {self.tracks.capacity}")

    @property
    def background_shape(self) -> tuple[int, int]:
        scale = (self.background.working_pixels / background_model.Config.working_pixels) ** 0.5
        rows, columns = (max(int(side * scale), SMALLEST_SIDE) for side in BACKGROUND_SHAPE)
        return rows, columns


class Slack(NamedTuple):
    """How far, in box heights, a mask may reach beyond a box that was tracked and not given."""

    side: Weight = 0.06
    head: Weight = 0.03
    foot: Weight = 0.04


class Params(NamedTuple):
    """Every weight and threshold, as a pytree of floats."""

    background: background_model.Params = background_model.Params()
    tracks: Fixed[tracker.Params] = tracker.Params()
    person: person_model.Params = person_model.Params()
    slack: Slack = Slack()
    limbs: Fixed[Weight] = 0.25  # heights: how far to the side the network may widen a box
    smoothing: Fixed[Positive] = 0.04  # s: standard deviation of the window that smooths poses


PAPER = (
    Config(background=background_model.PAPER[0], person=person_model.PAPER[0]),
    Params(background=background_model.PAPER[1], person=person_model.PAPER[1]),
)
"""The two papers' parts alone, with their published constants."""


class Observation(NamedTuple):
    frame: Frame | Raster
    """With a `Raster`, one compiled step serves every size that fits into it."""
    dt: Scalar
    """Seconds since the last frame."""
    detections: Detections | None = None
    """If given, only these people are followed, unless `Config.tracks.search` is set."""
    hints: Hints | None = None
    """Masks and joints for some of the detections."""
    ignored: Bool[Array, "rows columns"] | None = None
    """Where nobody is to be followed, at any resolution."""


class State(NamedTuple):
    background: background_model.State
    scenery: background_model.Output
    """What that made of the latest frame."""
    tracks: tracker.State
    people: person_model.State
    """With a row for each slot, as have the masks."""
    masks: person_model.Mask
    hold: Plane
    """Where people stood, whom the background must not learn."""
    key: UInt32[Array, "2"]
    frames: Int[Array, ""]


class Record(NamedTuple):
    """The small part of a frame's result, which `lookahead` turns into `People`."""

    tracks: Tracks
    figures: person_model.Figure
    dt: Float[Array, ""]


class Output(NamedTuple):
    owners: UInt8[Array, "*pixels"]
    """0 for the background, and otherwise 1 + the person's slot. Laid out as the frame."""
    masks: person_model.Mask
    """Each slot's soft mask, for `person.lift`. Gradients pass through these."""
    record: Record
    overflow: Int[Array, ""]
    """How many people found no slot."""


def init(
    config: Config,
    params: Params,
    frames: UInt8[Array, "samples height width 3"] | Raster,
    seed: int | Int[Array, ""] = 0,
    first_id: int | Int[Array, ""] = 1,
) -> State:
    """The state before a clip's first frame.

    `frames` is that frame alone, or `config.background.priming_frames` from across the clip. The
    tracker numbers people from `first_id`.
    """
    if not isinstance(frames, Raster):
        expect_frames("frames", frames, ("frames", "height", "width", 3))
    shape, slots = config.background_shape, config.tracks.capacity
    samples = lax.map(lambda frame: _stretched(as_raster(frame), shape), frames)
    plane, zero = jnp.zeros(shape, jnp.float32), jnp.float32(0)
    nobody = jax.eval_shape(lambda: person_model.vacant(config.person))
    people, masks = jax.tree.map(lambda leaf: jnp.zeros((slots, *leaf.shape), leaf.dtype), nobody)
    return State(
        background=background_model.init(config.background, params.background, samples),
        scenery=background_model.Output(
            plane, plane, jnp.dstack([plane] * 3), jnp.stack([zero] * 2), zero
        ),
        tracks=tracker.init(config.tracks, params.tracks, shape, first_id),
        people=people,
        masks=masks,
        hold=plane,
        key=jax.random.key_data(jax.random.key(seed)),
        frames=jnp.zeros((), int),
    )


def step(
    config: Config,
    params: Params,
    state: State,
    observation: Observation,
    over_slots: OverSlots = as_mapped,
) -> tuple[State, Output]:
    """Take in one frame."""
    given, dt, detections, hints, ignored = observation
    if not isinstance(given, Raster):
        expect_frames("frame", given, ("height", "width", 3))
    frame, shape = as_raster(given), config.background_shape
    grid = _grid(frame, shape)
    learned, scenery = background_model.step(
        config.background,
        params.background,
        state.background,
        _stretched(frame, shape),
        dt,
        state.hold,
    )
    scenery = scenery._replace(shift=scenery.shift * grid.step)
    dt = jnp.asarray(jnp.minimum(dt, LONGEST_STEP), float)
    linked, tracks = tracker.step(
        config.tracks, params.tracks, state.tracks, frame, scenery, dt, detections, ignored
    )
    now = state._replace(background=learned, scenery=scenery, tracks=linked)

    key = jax.random.fold_in(jax.random.wrap_key_data(state.key), state.frames)
    shared, present = shared_by(params, state, now, observation, tracks), tracks.ids != 0
    (people, masks), figures = follow_everyone(
        config.person, params.person, (state.people, state.masks), shared, key, dt, over_slots
    )
    window = jax.tree.map(
        partial(jnp.where, present[:, None]),
        masks.window,
        Window(NOWHERE * jnp.ones(2), jnp.ones(2)),
    )
    masks = masks._replace(window=window)

    owners = paint(frame, masks, present)
    if hints is not None:
        owners = impose(hints, tracks.rows, owners)
    sure = jnp.append(False, tracks.confirmed & tracks.seen)
    hold = sure[Raster(owners, frame.size).nearest(*grid.axes(shape))].astype(jnp.float32)
    if not isinstance(given, Raster):
        owners = owners.reshape(given.shape[:2])
    return (
        now._replace(people=people, masks=masks, hold=hold, frames=state.frames + 1),
        Output(owners, masks, Record(tracks, figures, dt), tracks.overflow),
    )


def shared_by(
    params: Params, before: State, after: State, observation: Observation, tracks: Tracks
) -> Shared:
    """What everyone saw in the step between two states."""
    _, predictions, looked, own, *_ = after.tracks
    return Shared(
        frame=as_raster(observation.frame),
        scenery=after.scenery,
        tracks=tracks,
        predictions=predictions,
        looked=looked,
        own=own,
        hints=observation.hints,
        last_masks=before.people.appearance.mask.astype(jnp.bfloat16),
        reach=_with_slack(
            params, tracks, jnp.where(looked[:, None], predictions.box, tracks.boxes)
        ),
    )


def _grid(frame: Raster, shape: tuple[int, int]) -> Window:
    return Window.reduced(frame.size / jnp.array(shape[::-1], jnp.float32))


def _stretched(frame: Raster, shape: tuple[int, int]) -> Frame:
    colours = sample_colours(frame, _grid(frame, shape), shape, TAP_REACH)
    return (255 * colours + 0.5).astype(jnp.uint8)


def _with_slack(params: Params, tracks: Tracks, found: Boxes) -> Boxes:
    """Room for each mask: a tracked box is steady, and the network's has this frame's limbs."""
    side, head, foot = params.slack
    steady, reach = tracks.boxes, jnp.array([params.limbs, params.limbs / 2]) * tracks.boxes[:, 3:]
    start, stop = steady[:, :2], steady[:, :2] + steady[:, 2:]
    start = jnp.clip(found[:, :2], start - reach, start)
    stop = jnp.clip(found[:, :2] + found[:, 2:], stop, stop + reach)
    slack = jnp.stack([-side, -head, 2 * side, head + foot]) * steady[:, 3:]
    return jnp.where(tracks.given[:, None], steady, jnp.hstack([start, stop - start]) + slack)
