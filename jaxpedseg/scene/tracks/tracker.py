"""One frame of tracking: predict, fit, link or propose, measure, then births and deaths."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.nn import sigmoid
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PyTree

from jaxpedseg import network
from jaxpedseg.arrays import Frame, Scalar
from jaxpedseg.background import Output
from jaxpedseg.image import Raster, as_raster
from jaxpedseg.image.checks import expect_shape
from jaxpedseg.scene.tracks import (
    association,
    crowd,
    cuts,
    kalman,
    lifecycle,
    linking,
    measurement,
    proposals,
    refusals,
    regions,
    scoring,
)
from jaxpedseg.scene.tracks.boxes import Detections, Tracks
from jaxpedseg.scene.tracks.crop import FrameView
from jaxpedseg.scene.tracks.fitting import Fit
from jaxpedseg.scene.tracks.settings import Config, Params
from jaxpedseg.scene.tracks.table import Newcomers, TrackTable, admit, enrol, select

INSTANT = 1e-3  # s: the least that a frame counts, so that a first one teaches too
SPARE_DETECTIONS = 16  # beyond the capacity, since a person may be found at both scales


class State(NamedTuple):
    table: TrackTable
    predictions: network.Prediction
    """What the network made of each person when it last looked."""
    looked: Bool[Array, " slots"]
    """Whether that is of the latest frame."""
    own: Bool[Array, " slots"]
    """Whether it also shows them, and not a neighbour."""
    refused: refusals.Refusals
    shot: cuts.State
    search_in: Float[Array, ""]
    """The share of the detector's interval that is still to pass."""
    settled: Float[Array, ""]
    """Seconds for which the background model has been trusted."""
    next_id: Int[Array, ""]


class Evidence(NamedTuple):
    """What one frame shows of each slot."""

    predictions: network.Prediction
    measured: measurement.Measurements
    own: Bool[Array, " slots"]
    fits: Fit
    born: Bool[Array, " slots"]
    odds: Float[Array, " slots"]


def init(
    config: Config, params: Params, frame_shape: tuple[int, ...], first_id: int | Array = 1
) -> State:
    """Nobody yet. `first_id` is the lowest id to hand out: keep it above every given one."""
    slots = config.capacity
    nobody = Newcomers.unannounced(
        jnp.ones((slots, 4)), jnp.zeros(slots, jnp.int32), jnp.zeros(slots)
    )
    return State(
        table=enrol(params.motion, nobody),
        predictions=measurement.blank(config.weights(), slots),
        looked=jnp.zeros(slots, bool),
        own=jnp.zeros(slots, bool),
        refused=refusals.init(),
        shot=cuts.init(),
        search_in=jnp.zeros(()),
        settled=jnp.zeros(()),
        next_id=jnp.asarray(first_id, jnp.int32),
    )


# A GPU's default products keep three digits, too few for positions and their covariances.
@jax.default_matmul_precision("highest")
def step(
    config: Config,
    params: Params,
    state: State,
    frame: Frame | Raster,
    background: Output,
    dt: Scalar,
    detections: Detections | None = None,
    ignored: Bool[Array, "rows columns"] | None = None,
) -> tuple[State, Tracks]:
    """Track everyone into a frame taken `dt` seconds after the last.

    With `detections`, even none in this frame, only they start tracks, unless `config.search`.
    Nobody is followed where the frame is `ignored`.
    """
    if not isinstance(frame, Raster):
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
    frame, dt = as_raster(frame), jnp.maximum(dt, INSTANT)
    shot, cut = cuts.step(params.cut, state.shot, frame, background.shift)
    table, trust = state.table.without(cut & ~state.table.named), background.trust
    settled = (state.settled + dt) * ~cut * (trust == 1)
    refused = refusals.aged(state.refused, dt, settled > 0)
    view = FrameView(frame, sigmoid(background.log_odds), trust)
    ignored = jnp.zeros((1, 1), bool) if ignored is None else jnp.asarray(ignored, bool)

    table = _predict(params, table, dt, background)
    table = table.without(regions.share(ignored, table.boxes, frame.size) > regions.WITHIN)
    predicted, presence = table.motion, lifecycle.presence(params.lifecycle, table)
    followed = presence > 0
    table, fits = crowd.fit_all(params.fit, view, table, presence)
    table = table._replace(inside=jnp.where(followed, fits.inside, table.inside))

    offers, search_in = [], state.search_in * ~cut
    if detections is not None:
        table, offer = linking.link(params.link, table, detections, followed, trust)
        offers.append(offer)
    if detections is None or config.search:
        wanted = True if detections is None else ~jnp.asarray(detections.exclusive)
        table, proposed, search_in = _propose(
            config, params, table, refused, view, search_in, dt, wanted, ignored
        )
        # Someone who has just been given a box has not yet claimed their place.
        waiting = offers[0].ids.any() if offers else False
        offers += [offer._replace(ids=jnp.where(waiting, 0, offer.ids)) for offer in proposed]
        search_in = jnp.where(waiting, 0, search_in)
    newcomers = jax.tree.map(lambda *all_: jnp.concatenate(all_), *offers)
    clear = regions.share(ignored, newcomers.boxes, frame.size) < regions.CLEAR
    newcomers = newcomers._replace(ids=newcomers.ids * clear)
    spare = ~followed & (table.row < 0)
    table, born, next_id, overflow = admit(params.motion, table, newcomers, spare, state.next_id)

    followed = table.alive & (followed | born | (table.row >= 0))
    fits = select(born | ~followed, Fit(*(jnp.full(len(born), v) for v in (0.0, 1, 1, 1))), fits)
    boxes, _ = _boxes(params, table, detections)
    due = measurement.due(params.measure, table, followed, fits, trust)
    found, measured = measurement.look(
        params.measure, config.weights(), view, table, boxes, due, state.predictions
    )
    table = table._replace(
        foreground=jnp.where(due, measured.foreground, table.foreground),
        unmeasured=jnp.where(due, 0, table.unmeasured + dt),
    )
    prior = select(born | (table.row >= 0), table.motion, predicted)
    odds = scoring.log_odds(params.score, table, measured, settled)
    own = association.own(params.measure, table, found, measured, odds, fits.visible)
    evidence = Evidence(found, measured, own, fits, born, odds)
    table, seen = _weigh(params, table, prior, evidence, view, dt)
    table = lifecycle.age(params.lifecycle, table, seen, fits.visible, dt)
    table = lifecycle.confirm(params.lifecycle, table, due & (found.score < params.measure.sure))
    refused = refusals.added(params.refusal, refused, table, boxes, born, measured)

    own |= due & table.named
    state = State(table, found, due, own, refused, shot, search_in, settled, next_id)
    return state, _describe(params, table, born, overflow, detections)


def _predict(params: Params, table: TrackTable, dt: Scalar, background: Output) -> TrackTable:
    def one(motion: kalman.Gaussian, unknown: Array) -> kalman.Gaussian:
        return kalman.predict(
            params.motion, motion, dt, background.shift, background.trust, unknown
        )

    unknown = jnp.where(table.confirmed, jnp.clip(1 - table.inside, 0.0, 0.5), 1.0)
    moved = jax.vmap(one)(table.motion, unknown)
    return table._replace(motion=select(table.alive, moved, table.motion))


def _propose(
    config: Config,
    params: Params,
    table: TrackTable,
    refused: refusals.Refusals,
    view: FrameView,
    search_in: Array,
    dt: Scalar,
    wanted: Array | bool,
    ignored: Array,
) -> tuple[TrackTable, list[Newcomers], Array]:
    """Drop tracks that have shrunk to specks, and look for new people."""
    birth, followed = params.birth, lifecycle.presence(params.lifecycle, table) > 0
    smallest = jnp.maximum(config.smallest * view.frame.size.min(), config.smallest_pixels)
    table = table.without((table.motion.body[:, 2] < params.shrink * smallest) & ~table.vouched)

    def search() -> tuple[Array, Array]:
        count = len(table.ids) + SPARE_DETECTIONS
        return network.find_people(config.weights(), view.frame, count, config.detector_canvas)

    first = search_in == 0
    search_in -= dt / (
        birth.moving_interval + view.trust * (birth.interval - birth.moving_interval)
    )
    due = wanted & (search_in <= 0)
    boxes, scores = _or_zeros(due, search)
    scores *= boxes[:, 2:].max(1) > params.shrink * smallest
    scores *= regions.share(ignored, boxes, view.frame.size) < regions.CLEAR
    detected, detections = proposals.from_detector(birth, table, followed, boxes, scores, first)
    searched = due & ~table.vouched
    table = table._replace(detected=jnp.where(searched, detected, table.detected))
    patches = _or_zeros(
        wanted & (view.trust > birth.threshold),
        lambda: proposals.from_foreground(
            birth, regions.without(ignored, view), config.smallest, smallest, table, followed
        ),
    )
    detections = refusals.sifted(params.refusal, refused, detections, scenery=True)
    patches = refusals.sifted(params.refusal, refused, patches, scenery=False)
    patches = patches._replace(ids=jnp.where(detections.ids.any(), patches.ids * ~due, patches.ids))
    quiet = view.trust * ((detections.ids != 0) * scores < birth.news).all()
    return table, [detections, patches], jnp.where(due, 1 + quiet * birth.patience, search_in)


def _or_zeros(needed: ArrayLike, function: Callable[[], PyTree]) -> PyTree:
    traced_once = jax.jit(function)
    zeros = jax.tree.map(jnp.zeros_like, traced_once.eval_shape())
    return lax.cond(needed, traced_once, lambda: zeros)


def _weigh(
    params: Params,
    table: TrackTable,
    prior: kalman.Gaussian,
    evidence: Evidence,
    view: FrameView,
    dt: Scalar,
) -> tuple[TrackTable, Array]:
    """Combine the network's evidence with the foreground's. Returns who was seen, too."""
    measure, life = params.measure, params.lifecycle
    found, measured, own, fits, born, odds = evidence
    filled = view.trust * (fits.support > life.support)
    person = own * sigmoid(found.score - measure.sure + measure.known * table.onward)
    weight = person * ~table.named * fits.visible * (1 - filled * (1 - measure.lead))
    table = measurement.update(measure, table, prior, found, weight, view.frame, dt)
    table = scoring.updated(params.score, table, odds, measured, own, fits, born, dt)
    credible = table.onward | (table.score > life.reject)
    # Two tracks on one person may both fill the foreground.
    filled *= own | ((fits.alone > measure.apart) & ~association.absent(measure, table))
    seen = (table.row >= 0) | (credible & (jnp.maximum(person, filled) > 0.5))
    clear = jnp.maximum(person, own & (born | table.named)) * fits.alone**3
    return lifecycle.learn(life, table, measured.colours, clear, dt), seen


def _boxes(params: Params, table: TrackTable, detections: Detections | None) -> tuple[Array, Array]:
    if detections is None:
        return table.boxes, jnp.zeros_like(table.named)
    return linking.as_given(params.link, table, detections)


def _describe(
    params: Params, table: TrackTable, born: Array, overflow: Array, detections: Detections | None
) -> Tracks:
    boxes, given = _boxes(params, table, detections)
    return Tracks(
        ids=table.ids,
        boxes=boxes,
        confidence=lifecycle.confidence(params.lifecycle, table),
        born=born & table.alive,
        seen=table.alive & (table.gap == 0),
        confirmed=table.confirmed,
        given=given,
        overflow=overflow,
        last_seen=table.last_seen,
        gap=table.gap,
        rows=jnp.where(table.alive, table.row, -1),
        aliases=table.alias,
    )
