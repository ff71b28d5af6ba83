"""One frame of tracking: predict, fit, link or propose, then births and deaths."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Int

from jaxpedseg.arrays import Frame, Plane, Scalar
from jaxpedseg.background import Output
from jaxpedseg.image.checks import expect_shape
from jaxpedseg.scene.tracks import (
    belief,
    blinds,
    crowd,
    cuts,
    ground,
    kalman,
    life,
    linking,
    outlines,
    proposals,
)
from jaxpedseg.scene.tracks.boxes import Detections, Tracks
from jaxpedseg.scene.tracks.glimpse import View
from jaxpedseg.scene.tracks.outlines import Outlines
from jaxpedseg.scene.tracks.roster import Newcomers, Roster, admit, enrol, select
from jaxpedseg.scene.tracks.settings import Config, Params


class State(NamedTuple):
    roster: Roster
    sightings: ground.Sightings
    blinds: Plane
    shot: cuts.State
    next_id: Int[Array, ""]


def init(
    config: Config, params: Params, frame_shape: tuple[int, ...], first_id: int | Array = 1
) -> State:
    """Nobody yet. `first_id` is the lowest id to hand out: keep it above every given one."""
    slots = config.capacity
    nobody = Newcomers.unannounced(
        jnp.ones((slots, 4)), jnp.zeros(slots, jnp.int32), jnp.zeros(slots), jnp.zeros((slots, 2))
    )
    return State(
        roster=enrol(params.motion, nobody),
        sightings=jnp.zeros((3, 3)),
        blinds=blinds.empty(frame_shape),
        shot=cuts.init(),
        next_id=jnp.asarray(first_id, jnp.int32),
    )


# A GPU's default products keep three digits, too few for positions and their covariances.
@jax.default_matmul_precision("highest")
def step(
    config: Config,
    params: Params,
    state: State,
    frame: Frame,
    background: Output,
    dt: Scalar,
    detections: Detections | None = None,
) -> tuple[State, Tracks]:
    """Track everyone into a frame taken `dt` seconds after the last.

    With `detections`, even none in this frame, only they start tracks, unless `config.search`.
    """
    expect_shape("frame", frame, ("height", "width", 3))
    if detections is not None:
        expect_shape("detections.boxes", detections.boxes, ("rows", 4))
        if not len(detections.boxes):
            raise ValueError("detections must have at least one row; an empty one has id 0")
        for name in ("ids", "scores", "measured"):
            expect_shape(f"detections.{name}", getattr(detections, name), (len(detections.boxes),))
    params, state, background, dt, detections = lax.stop_gradient(
        (params, state, background, dt, detections)
    )
    shot, cut = cuts.step(params.cut, state.shot, frame, background.shift)
    roster, trust = state.roster.without(cut & ~state.roster.named), background.trust
    foreground = jax.nn.sigmoid(background.log_odds)
    view = View(frame, foreground, background.picture, trust, state.blinds * trust * ~cut)
    sightings = state.sightings * ~cut
    line = ground.line(params.plane, sightings)

    roster = _predict(params, roster, line, dt, background)
    presence, credible = (
        life.presence(params.fate, roster),
        belief.credible(params.evidence, roster),
    )
    # A moving camera's foreground is poor evidence, and is heeded only where there is no other.
    fit = params.fit if detections is None else params.fit._replace(moving=1.0, still=1.0)
    heed = jnp.where(roster.confirmed | (detections is not None), trust, 1.0)
    fitted, fits = crowd.fit_all(fit, view, roster, presence, credible)
    roster = outlines.taken_up(params.outline, roster, fitted)
    followed, seen = presence > 0, fits.support > params.fate.support
    roster = life.learn(params.fate, roster, fits, seen, dt, trust)
    evidence = followed * dt * belief.rate(params.evidence, roster, fits, seen, line, heed)

    if detections is None:
        roster = roster._replace(belief=roster.belief + evidence)
        roster, newcomers = _propose(config, params, roster, view, line)
    else:
        roster, detected, newcomers = linking.link(
            params.link, roster, detections, line, followed, evidence, fits.plain, trust
        )
        seen |= detected
        if config.search:
            roster, proposed = _propose(config, params, roster, view, line)
            # Someone who has just been given a box has not yet claimed their foreground.
            wanted = (trust > 0.5) & ~newcomers.ids.any()
            proposed = proposed._replace(ids=proposed.ids * wanted)
            newcomers = jax.tree.map(lambda *both: jnp.concatenate(both), newcomers, proposed)

    roster = life.age(params.fate, roster, seen, jnp.where(followed, fits.visible, 1.0), dt)
    roster = life.confirm(params.fate, roster)

    bodies, presence = roster.motion.body, life.presence(params.fate, roster)
    sure = roster.named | (roster.confirmed & (roster.belief > params.sure))
    whole = seen & sure & (fits.plain * fits.alone > params.plain)
    walked = dt * jnp.linalg.norm(roster.motion.mean[:, 3:5], axis=1) / bodies[:, 2]
    sightings = ground.learn(params.plane, sightings, bodies, whole * dt * trust)
    hiding = blinds.learn(view, bodies, params.blind_rate * walked * presence * roster.confirmed)

    spare = (presence == 0) | (~roster.confirmed & (roster.belief < 0))
    roster, born, next_id, overflow = admit(params.motion, roster, newcomers, spare, state.next_id)
    state = State(roster, sightings, hiding, shot, next_id)
    return state, _describe(params, roster, born, overflow, detections)


@jax.default_matmul_precision("highest")
def outlined(
    params: Params, state: State, tracks: Tracks, masks: Outlines, trust: Scalar, dt: Scalar
) -> tuple[State, Tracks]:
    """After `step`, learn from the masks that were found in its boxes."""
    roster = outlines.observe(*lax.stop_gradient((params.outline, state.roster, masks, trust, dt)))
    seen = roster.alive & (roster.gap == 0)
    return state._replace(roster=roster), tracks._replace(seen=seen, gap=roster.gap)


def _predict(
    params: Params, roster: Roster, line: ground.Line, dt: Scalar, background: Output
) -> Roster:
    """Move everyone on, and draw their height towards that of people at their row."""
    shift, trust = background.shift, background.trust

    def one(motion: kalman.Gaussian, unknown: Array) -> kalman.Gaussian:
        motion = kalman.predict(params.motion, motion, dt, shift, trust, unknown)
        return ground.pull(params.plane, line, motion, dt * trust)

    unknown = jnp.where(roster.confirmed, jnp.clip(1 - roster.inside, 0.0, 0.5), 1.0)
    moved = jax.vmap(one)(roster.motion, unknown)
    return roster._replace(
        motion=select(roster.alive, moved, roster.motion), origin=roster.origin + shift
    )


def _propose(
    config: Config, params: Params, roster: Roster, view: View, line: ground.Line
) -> tuple[Roster, Newcomers]:
    """Drop tracks that have shrunk to specks, and look for new people in the foreground."""
    smallest = max(config.smallest * min(view.frame.shape[:2]), config.smallest_pixels)
    least = smallest * jnp.where(roster.confirmed, params.shrink, params.unsure_shrink)
    # Under a moving camera, parallax makes specks of every post and rail.
    least *= 2 - jnp.where(roster.confirmed, 1.0, view.trust)
    roster = roster.without((roster.motion.body[:, 2] < least) & ~roster.vouched)
    known = proposals.Known(
        roster.motion.body,
        present=life.presence(params.fate, roster) > params.birth.present,
        credible=belief.credible(params.evidence, roster),
    )
    found = proposals.propose(params.birth, view, smallest, line, known)
    return roster, outlines.without_parts(params.outline, roster, found)


def _describe(
    params: Params, roster: Roster, born: Array, overflow: Array, detections: Detections | None
) -> Tracks:
    boxes, given = roster.boxes, jnp.zeros_like(born)
    if detections is not None:
        boxes, given = linking.as_given(params.link, roster, detections)
    stretch = roster.stretch * ~roster.named[:, None]
    return Tracks(
        ids=roster.ids,
        boxes=outlines.stretched(boxes, stretch),
        confidence=life.confidence(params.fate, roster),
        born=born,
        seen=roster.alive & (roster.gap == 0),
        confirmed=roster.confirmed,
        given=given,
        overflow=overflow,
        last_seen=outlines.stretched(roster.last_seen, stretch),
        gap=roster.gap,
        rows=jnp.where(roster.alive, roster.row, -1),
    )
