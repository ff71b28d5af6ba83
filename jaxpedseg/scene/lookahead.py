"""The second pure step: hold each frame back for a while, and report it with hindsight."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from jaxpedseg import person, pose
from jaxpedseg.pose import sides
from jaxpedseg.scene import tracks
from jaxpedseg.scene.following import Record
from jaxpedseg.scene.people import People
from jaxpedseg.scene.settings import Config, Params

REACH = 5  # frames to either side that can enter a smoothed pose
FLIPPED = -0.1  # the product of two headings' sines below which they face opposite ways in depth
STEADY = 0.7  # the cosine of a turn beyond which two poses are not averaged
GIVEN = 50.0  # the log odds of the sides of given joints
_SIDED = np.flatnonzero(np.arange(len(pose.JOINTS)) != pose.OTHER_SIDE)


class State(NamedTuple):
    records: Record
    """Oldest first: `REACH` frames already reported, the one to report, and `lag` newer ones."""
    valid: Bool[Array, " frames"]


def init(config: Config) -> State:
    """An empty buffer."""
    frames, slots = REACH + 1 + config.lag, config.tracks.capacity

    def rows(*shape: int, dtype: type = float) -> Array:
        return jnp.zeros((frames, slots, *shape), dtype)

    count, box, flag = rows(dtype=int), rows(4), rows(dtype=bool)
    nobody = tracks.Tracks(
        ids=count,
        boxes=box,
        confidence=rows(),
        born=flag,
        seen=flag,
        confirmed=flag,
        given=flag,
        overflow=jnp.zeros(frames, int),
        last_seen=box,
        gap=count,
        rows=count,
        aliases=count,
    )
    figures = jax.tree.map(lambda leaf: rows(*leaf.shape, dtype=leaf.dtype), person.no_figure())
    return State(Record(nobody, figures, jnp.zeros(frames)), jnp.zeros(frames, bool))


def step(
    config: Config,
    params: Params,
    state: State,
    record: Record,
    valid: bool | Bool[Array, ""],
    lag: int | Int[Array, ""] | None = None,
) -> tuple[State, People]:
    """Take in the newest frame's record, and report the frame `config.lag` before it.

    After a clip's last frame, go on with any record and `valid` false until all is reported. A
    `lag` below the config's takes its place, and needs no compiling.
    """
    place = REACH + (config.lag if lag is None else lag)
    records, valids = state = jax.tree.map(
        lambda held, new: (
            jnp.concatenate([held[1:], held[-1:]]).at[place].set(jnp.asarray(new, held.dtype))
        ),
        state,
        State(record, jnp.asarray(valid)),
    )
    valids &= jnp.arange(len(valids)) <= place
    ahead = jax.tree.map(lambda leaf: leaf[REACH:], records.tracks)
    ids, boxes = tracks.report(ahead, valids[REACH:], ended=jnp.logical_not(valid))
    same = valids[:, None] & (records.tracks.ids == ahead.ids[0])
    times = jnp.cumsum(records.dt)
    closeness = jnp.exp(-(((times - times[REACH]) / params.smoothing) ** 2) / 2)
    now = jax.vmap(_with_hindsight, (1, 1, None))(records.figures, same, closeness)
    angles, (given, known) = now.pose.angles, now.keypoints
    people = People(
        ids=jnp.where(valids[REACH], ids, 0),
        boxes=boxes,
        confidence=ahead.confidence[0],
        joints=jnp.where(known[..., None], given, jax.vmap(pose.joints)(now.pose) + now.offsets),
        joint_confidence=jnp.where(known, 1, now.joint_confidence),
        joint_visible=now.joint_visible,
        heading=jnp.asarray(now.pose.heading),
        hip_flexion=angles.hip + angles.lean[:, None],
        knee_flexion=angles.knee,
        stance=(now.phase % 1 >= 0.5).astype(int),
        visible_share=now.visible_share,
        sides_confidence=sides.confidence(now.sides_odds),
        sides_evidence=jnp.where(known[:, _SIDED].any(1), GIVEN, now.sides_evidence),
    )
    return state, people


def newest(state: State, lag: int) -> Record:
    """The record that was last taken in."""
    return jax.tree.map(lambda leaf: leaf[REACH + lag], state.records)


def _with_hindsight(
    figures: person.Figure, same: Bool[Array, " frames"], closeness: Float[Array, " frames"]
) -> person.Figure:
    """One person's figure, smoothed, and with the sides as they were last named."""
    latest = jnp.where(same, jnp.arange(len(same)), REACH).max()
    renamed = figures.exchanged != figures.exchanged[latest]
    angles = jax.vmap(pose.Angles.sides_exchanged)(figures.pose.angles)
    angles = jax.tree.map(
        lambda new, old: jnp.where(renamed, new.T, old.T).T, angles, figures.pose.angles
    )
    # Facing a little towards the camera looks like facing a little away with the sides exchanged.
    heading = jnp.asarray(figures.pose.heading)
    heading *= jnp.where(renamed & (jnp.sin(heading) * jnp.sin(heading[latest]) < FLIPPED), -1, 1)
    turned = (heading - heading[REACH] + jnp.pi) % (2 * jnp.pi) - jnp.pi
    poses = figures.pose._replace(angles=angles, heading=heading[REACH] + turned)

    # A window that is not symmetric would make a moving body lag or lead.
    weights = jnp.zeros(2 * REACH + 1).at[: len(same)].set((same * closeness)[: 2 * REACH + 1])
    weights = jnp.minimum(weights, weights[::-1]).at[REACH].set(1)[: len(same)]
    # Angles mean something else once the heading has jumped.
    weights *= jnp.cos(turned[: len(weights)]) > STEADY
    weights /= weights.sum()
    offsets = jnp.where(
        renamed[:, None, None], figures.offsets[:, pose.OTHER_SIDE], figures.offsets
    )
    smooth, offsets = jax.tree.map(
        lambda leaf: jnp.tensordot(weights, leaf[: len(weights)], 1, precision="highest"),
        (poses, offsets),
    )
    now = jax.tree.map(lambda leaf: leaf[REACH], figures)
    order = jnp.where(renamed[REACH], pose.OTHER_SIDE, jnp.arange(len(pose.JOINTS)))
    return now._replace(
        pose=smooth,
        offsets=offsets,
        sides_odds=figures.sides_odds[latest],
        sides_evidence=now.sides_evidence * (1 - 2 * renamed[REACH]),
        phase=now.phase + 0.5 * renamed[REACH],
        joint_confidence=now.joint_confidence[order],
        joint_visible=now.joint_visible[order],
    )
