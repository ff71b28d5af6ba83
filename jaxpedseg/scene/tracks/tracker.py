"""One frame of tracking: predict, fit, link or propose, measure, then births and deaths."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.nn import sigmoid
from jaxtyping import Array, Bool, Float, Int

from jaxpedseg import network
from jaxpedseg.arrays import Frame, Scalar
from jaxpedseg.background import Output
from jaxpedseg.image.checks import expect_shape
from jaxpedseg.scene.tracks import (
    crowd,
    cuts,
    kalman,
    life,
    linking,
    measurement,
    proposals,
    scoring,
)
from jaxpedseg.scene.tracks.boxes import Detections, Tracks
from jaxpedseg.scene.tracks.fitting import Fit
from jaxpedseg.scene.tracks.glimpse import View
from jaxpedseg.scene.tracks.roster import Newcomers, Roster, admit, enrol, select
from jaxpedseg.scene.tracks.settings import Config, Params

INSTANT = 1e-3  # s: the least that a frame counts, so that a first one teaches too
SPARE_DETECTIONS = 16  # beyond the capacity, since a person may be found at both scales


class State(NamedTuple):
    roster: Roster
    predictions: network.Prediction
    """What the network made of each person who was followed into the latest frame."""
    own: Bool[Array, " slots"]
    """Whether that shows them, and neither a neighbour nor an earlier frame."""
    shot: cuts.State
    search_in: Float[Array, ""]
    """The share of the detector's interval that is still to pass."""
    next_id: Int[Array, ""]


def init(
    config: Config, params: Params, frame_shape: tuple[int, ...], first_id: int | Array = 1
) -> State:
    """Nobody yet. `first_id` is the lowest id to hand out: keep it above every given one."""
    slots = config.capacity
    nobody = Newcomers.unannounced(
        jnp.ones((slots, 4)), jnp.zeros(slots, jnp.int32), jnp.zeros(slots)
    )
    return State(
        roster=enrol(params.motion, nobody),
        predictions=measurement.blank(config.weights(), slots),
        own=jnp.zeros(slots, bool),
        shot=cuts.init(),
        search_in=jnp.zeros(()),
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
    dt = jnp.maximum(dt, INSTANT)
    shot, cut = cuts.step(params.cut, state.shot, frame, background.shift)
    roster, trust = state.roster.without(cut & ~state.roster.named), background.trust
    view = View(frame, sigmoid(background.log_odds), trust)

    roster = _predict(params, roster, dt, background)
    predicted, presence = roster.motion, life.presence(params.fate, roster)
    followed = presence > 0
    roster, fits = crowd.fit_all(params.fit, view, roster, presence)
    roster = roster._replace(inside=jnp.where(followed, fits.inside, roster.inside))

    offers, search_in = [], state.search_in * ~cut
    if detections is not None:
        roster, offer = linking.link(params.link, roster, detections, followed, trust)
        offers.append(offer)
    if detections is None or config.search:
        roster, proposed, search_in = _propose(config, params, roster, view, search_in, dt)
        # Someone who has just been given a box has not yet claimed their place.
        waiting = offers[0].ids.any() if offers else False
        offers += [offer._replace(ids=jnp.where(waiting, 0, offer.ids)) for offer in proposed]
        search_in = jnp.where(waiting, 0, search_in)
    newcomers = jax.tree.map(lambda *all_: jnp.concatenate(all_), *offers)
    spare = ~followed & (roster.row < 0)
    roster, born, next_id, overflow = admit(params.motion, roster, newcomers, spare, state.next_id)

    followed = roster.alive & (followed | born | (roster.row >= 0))
    fits = select(born | ~followed, Fit(*(jnp.full(len(born), v) for v in (0.0, 1, 1, 1))), fits)
    boxes, _ = _boxes(params, roster, detections)
    found, measured = measurement.look(config.weights(), view, boxes, followed, state.predictions)
    prior = select(born | (roster.row >= 0), roster.motion, predicted)
    own = measurement.own(params.measure, roster, found, measured, fits.visible)
    roster, seen = _weigh(params, roster, prior, found, measured, own, fits, born, view, dt)
    roster = life.confirm(params.fate, life.age(params.fate, roster, seen, fits.visible, dt))

    state = State(roster, found, own | roster.named, shot, search_in, next_id)
    return state, _describe(params, roster, born, overflow, detections)


def _predict(params: Params, roster: Roster, dt: Scalar, background: Output) -> Roster:
    def one(motion: kalman.Gaussian, unknown: Array) -> kalman.Gaussian:
        return kalman.predict(
            params.motion, motion, dt, background.shift, background.trust, unknown
        )

    unknown = jnp.where(roster.confirmed, jnp.clip(1 - roster.inside, 0.0, 0.5), 1.0)
    moved = jax.vmap(one)(roster.motion, unknown)
    return roster._replace(motion=select(roster.alive, moved, roster.motion))


def _propose(
    config: Config, params: Params, roster: Roster, view: View, search_in: Array, dt: Scalar
) -> tuple[Roster, list[Newcomers], Array]:
    """Drop tracks that have shrunk to specks, and look for new people."""
    birth, followed = params.birth, life.presence(params.fate, roster) > 0
    smallest = max(config.smallest * min(view.frame.shape[:2]), config.smallest_pixels)
    roster = roster.without((roster.motion.body[:, 2] < params.shrink * smallest) & ~roster.vouched)

    @jax.jit  # so that it is traced once
    def search() -> tuple[Array, Array]:
        count = config.capacity + SPARE_DETECTIONS
        return network.find_people(config.weights(), view.frame, count, config.detector_pixels)

    search_in -= dt / (
        birth.moving_interval + view.trust * (birth.interval - birth.moving_interval)
    )
    due = search_in <= 0
    boxes, scores = lax.cond(due, search, lambda: jax.tree.map(jnp.zeros_like, search.eval_shape()))
    scores *= boxes[:, 2:].max(1) > params.shrink * smallest
    detected, detections = proposals.from_detector(birth, roster, followed, boxes, scores)
    heard = due & ~roster.vouched
    roster = roster._replace(detected=jnp.where(heard, detected, roster.detected))
    patches = proposals.from_foreground(birth, view, smallest, roster, followed)
    patches = patches._replace(ids=jnp.where(detections.ids.any(), patches.ids * ~due, patches.ids))
    return roster, [detections, patches], jnp.where(due, 1.0, search_in)


def _weigh(
    params: Params,
    roster: Roster,
    prior: kalman.Gaussian,
    found: network.Prediction,
    measured: measurement.Measurements,
    own: Array,
    fits: Fit,
    born: Array,
    view: View,
    dt: Scalar,
) -> tuple[Roster, Array]:
    """Set the network's word beside the foreground's. Returns the roster, and who was seen."""
    measure, fate = params.measure, params.fate
    filled = view.trust * (fits.support > fate.support)
    person = own * sigmoid(found.score - measure.sure + measure.known * roster.onward)
    say = person * ~roster.named * fits.visible * (1 - filled * (1 - measure.lead))
    roster = measurement.update(measure, roster, prior, found, say, view.frame, dt)
    roster = scoring.updated(params.score, roster, measured, own, fits, born, dt)
    credible = roster.onward | (roster.belief > fate.reject)
    # Two tracks on one person may both fill the foreground.
    filled *= own | (fits.alone > measure.apart)
    seen = (roster.row >= 0) | (credible & (jnp.maximum(person, filled) > 0.5))
    clear = jnp.maximum(person, own & (born | roster.named)) * fits.alone**3
    return life.learn(fate, roster, measured.colours, clear, dt), seen


def _boxes(params: Params, roster: Roster, detections: Detections | None) -> tuple[Array, Array]:
    if detections is None:
        return roster.boxes, jnp.zeros_like(roster.named)
    return linking.as_given(params.link, roster, detections)


def _describe(
    params: Params, roster: Roster, born: Array, overflow: Array, detections: Detections | None
) -> Tracks:
    boxes, given = _boxes(params, roster, detections)
    return Tracks(
        ids=roster.ids,
        boxes=boxes,
        confidence=life.confidence(params.fate, roster),
        born=born & roster.alive,
        seen=roster.alive & (roster.gap == 0),
        confirmed=roster.confirmed,
        given=given,
        overflow=overflow,
        last_seen=roster.last_seen,
        gap=roster.gap,
        rows=jnp.where(roster.alive, roster.row, -1),
    )
