"""One whole frame: the background, the tracks, and then each person in their window."""

from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, UInt8, UInt32

from jaxpedseg import background as background_model
from jaxpedseg import person as person_model
from jaxpedseg.arrays import Boxes, Frame, Plane, Scalar
from jaxpedseg.scene import tracks as tracker
from jaxpedseg.scene.hints import Hints, impose
from jaxpedseg.scene.paint import MOST_SLOTS, paint
from jaxpedseg.scene.pooling import as_mapped
from jaxpedseg.scene.slots import OverSlots, Shared, follow_everyone
from jaxpedseg.scene.tracks import Detections, Tracks

LONGEST_STEP = 5.0  # s: after a longer pause, nobody's motion says any more
NOWHERE = -1e4  # the corner of an empty slot's window, so that its mask holds no pixel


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


class Slack(NamedTuple):
    """How far, in box heights, a mask may reach beyond a box that was tracked and not given."""

    side: Scalar
    head: Scalar
    foot: Scalar


class Params(NamedTuple):
    """Every weight and threshold, as a pytree of floats."""

    background: background_model.Params = background_model.Params()
    tracks: tracker.Params = tracker.Params()
    person: person_model.Params = person_model.Params()
    fixed_slack: Slack = Slack(side=0.06, head=0.03, foot=0.04)
    moving_slack: Slack = Slack(side=0.05, head=0.04, foot=0.05)
    """The background model's trust in the camera blends these two."""
    limbs: Scalar = 0.25  # heights: how far to the side the network may move the slack
    smoothing: Scalar = 0.04  # seconds: the standard deviation of the window that smooths poses


PAPER = (
    Config(background=background_model.PAPER[0], person=person_model.PAPER[0]),
    Params(background=background_model.PAPER[1], person=person_model.PAPER[1]),
)
"""The two papers' parts alone, with their published constants."""


class Observation(NamedTuple):
    frame: Frame
    dt: Scalar
    """Seconds since the last frame."""
    detections: Detections | None = None
    """If given, only these people are followed, unless `Config.tracks.search` is set."""
    hints: Hints | None = None
    """Masks and joints for some of the detections."""


class State(NamedTuple):
    background: background_model.State
    tracks: tracker.State
    people: person_model.State
    """With a row for each slot."""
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
    owners: UInt8[Array, "height width"]
    """0 for the background, and otherwise 1 + the person's slot."""
    masks: person_model.Mask
    """Each slot's soft mask, for `person.lift`. Gradients pass through these."""
    record: Record
    overflow: Int[Array, ""]
    """How many people found no slot."""
    views: person_model.View
    """What each slot's person saw, for tuning and for looking at cues."""


def init(
    config: Config,
    params: Params,
    frames: UInt8[Array, "samples height width 3"],
    seed: int | Int[Array, ""] = 0,
    first_id: int | Int[Array, ""] = 1,
) -> State:
    """The state before a clip's first frame.

    `frames` is that frame alone, or `config.background.priming_frames` from across the clip. The
    tracker numbers people from `first_id`.
    """
    scenery = background_model.init(config.background, params.background, frames)
    height, width = frames.shape[1:3]
    nobody = jax.eval_shape(lambda: person_model.vacant(config.person))
    return State(
        background=scenery,
        tracks=tracker.init(config.tracks, params.tracks, (height, width), first_id),
        people=jax.tree.map(
            lambda leaf: jnp.zeros((config.tracks.capacity, *leaf.shape), leaf.dtype), nobody
        ),
        hold=jnp.zeros(config.background.working_shape(height, width)),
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
    frame, dt, detections, hints = observation
    learned, scenery = background_model.step(
        config.background, params.background, state.background, frame, dt, state.hold
    )
    dt = jnp.minimum(dt, LONGEST_STEP)
    linked, tracks = tracker.step(
        config.tracks, params.tracks, state.tracks, frame, scenery, dt, detections
    )
    key = jax.random.fold_in(jax.random.wrap_key_data(state.key), state.frames)
    reduction = config.background.reduction(*frame.shape[:2])
    found = linked.predictions
    reach = _with_slack(params, tracks, found.box, scenery.trust)
    last_masks = state.people.appearance.mask
    shared = Shared(key, frame, scenery, tracks, found, linked.own, hints, dt, last_masks, reach)
    people, ((masks, figures), views) = follow_everyone(
        config.person, params.person, state.people, shared, reduction, over_slots
    )
    origins = jnp.where(tracks.ids[:, None] != 0, masks.window.origin, NOWHERE)
    masks = masks._replace(window=masks.window._replace(origin=origins))
    owners = paint(frame, masks, tracks.ids != 0)
    if hints is not None:
        owners = impose(hints, tracks.rows, owners)

    sure = jnp.append(False, tracks.confirmed & tracks.seen)
    rows, columns = (jnp.arange(size) * reduction + reduction // 2 for size in state.hold.shape)
    hold = sure[owners.at[rows[:, None], columns].get(mode="clip")].astype(float)
    return (
        State(learned, linked, people, hold, state.key, state.frames + 1),
        Output(
            owners, masks, Record(tracks, figures, jnp.asarray(dt, float)), tracks.overflow, views
        ),
    )


def _with_slack(params: Params, tracks: Tracks, found: Boxes, trust: Scalar) -> Boxes:
    """Room for each mask: a tracked box is steady, and the network's has this frame's limbs."""
    side, head, foot = (
        moving + trust * (fixed - moving)
        for fixed, moving in zip(params.fixed_slack, params.moving_slack, strict=True)
    )
    steady, reach = tracks.boxes, jnp.array([params.limbs, params.limbs / 2]) * tracks.boxes[:, 3:]
    start, stop = steady[:, :2], steady[:, :2] + steady[:, 2:]
    start = jnp.clip(found[:, :2], start - reach, start)
    stop = jnp.clip(found[:, :2] + found[:, 2:], stop, stop + reach)
    slack = jnp.stack([-side, -head, 2 * side, head + foot]) * steady[:, 3:]
    return jnp.where(tracks.given[:, None], steady, jnp.hstack([start, stop - start]) + slack)
