"""How well a body explains a frame (Li 2013, Sec. 5.2). Each function returns a log likelihood."""

from functools import reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Image, Plane, Point, Scalar, barrier
from jaxpedseg.image import Window, halve, quantise, sample_points
from jaxpedseg.parameters import Fixed, Positive, Share, Weight
from jaxpedseg.pose.body import LIMBS, Limbs, body_distance, coverage
from jaxpedseg.pose.dynamics import Stride, stays_put
from jaxpedseg.pose.heatmaps import Heatmaps
from jaxpedseg.pose.keypoints import Keypoints

_LAB_EDGES = [12.5 * level for level in range(1, 8)], [4], [4]
COLOUR_BINS = 32
_LEGS = np.array([name.endswith(("thigh", "shin")) for name in LIMBS]).nonzero()[0]
_ALONG = np.array([0.2, 0.45, 0.7, 0.95], np.float32)[:, None, None]

LEG_POINTS = len(_LEGS) * len(_ALONG)

Histogram = Float[Array, " colour_bins"]
LogLikelihood = Float[Array, "*particles"]
_SOFTNESS = 0.7  # pixels of the window, over which the body's outline fades


class Likelihoods(NamedTuple):
    """The weights of Eq. 6, and a sharpness for each term, which the paper leaves at 1."""

    colour_weight: Weight = 0.3
    motion_weight: Weight = 0.3
    silhouette_weight: Weight = 0.4
    colour_sharpness: Weight = 0.81
    motion_sharpness: Weight = 260.0  # per body height of error
    silhouette_sharpness: Weight = 1300.0  # per squared body height of evidence covered
    stable_share: Share = 0.8  # λs; the wandering component has the rest
    colour_spread: Positive = 0.5  # σs and σw, in Bhattacharyya distance
    travel_rate: Weight = 25.0  # independent measurements of the velocity in a second
    still_share: Share = 0.03  # of that rate for someone who stays put, perhaps on a treadmill
    facing: Weight = 15.0  # concentration of the heading about the direction of travel
    across_spread: Positive = 0.2  # body heights a second
    depth_spread: Positive = 0.31  # body heights a second
    keypoint_spread: Fixed[Positive] = 0.03  # body heights by which the gait may miss a given joint


class Observed(NamedTuple):
    """What the pose sees of a frame, in a window about the person."""

    window: Window
    evidence: Plane
    """1 where the image shows the person, -1 where it shows that they are not, 0 if unknown."""
    lab: Image
    motion: Image
    """How far each pixel has come since the last frame, in source pixels."""
    keypoints: Keypoints | None = None
    heatmaps: Heatmaps | None = None

    def halved(self) -> "Observed":
        evidence, lab, motion = map(halve, (self.evidence, self.lab, self.motion))
        return self._replace(
            window=self.window.coarser(2), evidence=evidence, lab=lab, motion=motion
        )

    def chequered(self) -> Float[Array, "3 pixels"]:
        """Source x, y and evidence on a chessboard's black squares.

        That is half the work, with every row and column still seen.
        """
        x, y = self.window.axes(self.evidence.shape)
        planes = jnp.stack(jnp.broadcast_arrays(x, y, self.evidence))
        black = jnp.stack([planes[:, ::2, ::2], planes[:, 1::2, 1::2]], 1)
        return barrier(black.reshape(3, -1))


class LegColours(NamedTuple):
    """The legs' histograms in the person's first frame, and in their latest."""

    stable: Histogram
    wandering: Histogram
    seen: Bool[Array, ""]

    @staticmethod
    def unseen() -> "LegColours":
        return LegColours(jnp.zeros(COLOUR_BINS), jnp.zeros(COLOUR_BINS), jnp.array(False))

    def updated(self, now: Histogram) -> "LegColours":
        return LegColours(jnp.where(self.seen, self.stable, now), now, jnp.array(True))


def silhouette(
    params: Likelihoods, observed: Observed, body: Limbs, height: Scalar
) -> LogLikelihood:
    """Eq. 8, over the union of the limbs, so that two legs gain nothing by sharing one.

        log p = sharpness Σ covered(x) evidence(x) / height²

    >>> from jaxpedseg import pose
    >>> truth = pose.Pose(jnp.full(2, 16.0), 28.0, 0.0, pose.gait_angles(0.0), jnp.ones(4))
    >>> evidence = 2 * jax.jit(pose.silhouette, static_argnums=1)(truth, (32, 32)) - 1
    >>> seen = Observed(Window(jnp.zeros(2), jnp.ones(2)), evidence, None, None)
    >>> score = jax.jit(lambda body: silhouette(Likelihoods(), seen, pose.limbs(body), 28.0))
    >>> bool(score(truth) > score(truth._replace(angles=pose.gait_angles(0.25))))
    True
    """
    x, y, evidence = observed.chequered()
    covered = coverage(body_distance(body, x, y), _SOFTNESS * observed.window.step.max())
    pixel_area = 2 * observed.window.step.prod() / height**2
    return params.silhouette_sharpness * pixel_area * (covered @ evidence)


def motion(
    params: Likelihoods,
    observed: Observed,
    before: Float[Array, "points 2"],
    now: Float[Array, "points 2"],
    height: Scalar,
) -> LogLikelihood:
    """Eq. 7: do points on the legs move as the optical flow does?

        log p = -sharpness mean ‖now - before - flow(now)‖ / height

    >>> flow = jnp.ones((4, 4, 2))
    >>> observed = Observed(Window(jnp.zeros(2), jnp.ones(2)), flow[..., 0], flow, flow)
    >>> still, moved = (motion(Likelihoods(), observed, flow[0], flow[0] + d, 9.0) for d in (0, 1))
    >>> bool(moved > still)
    True
    """
    error = now - before - sample_points(observed.motion, observed.window.from_source(now))
    return -params.motion_sharpness * jnp.sqrt((error**2).sum(-1) / height**2 + 1e-6).mean()


def colour(params: Likelihoods, seen: Histogram, known: LegColours) -> LogLikelihood:
    """Do the legs have the colours that they had at first (stable) or just now (wandering)?

        p = λs exp(-d(seen, stable)² / 2σ²) + λw exp(-d(seen, wandering)² / 2σ²)

    >>> red, blue = jnp.eye(COLOUR_BINS)[:2]
    >>> known = LegColours.unseen().updated(red)
    >>> bool(colour(Likelihoods(), red, known) > colour(Likelihoods(), blue, known))
    True
    """
    distances_squared = 1 - jnp.sqrt(seen * jnp.stack([known.stable, known.wandering]) + 1e-8).sum(
        -1
    )
    shares = jnp.stack([params.stable_share, 1 - params.stable_share])
    density = shares @ jnp.exp(-jnp.maximum(distances_squared, 0) / (2 * params.colour_spread**2))
    return params.colour_sharpness * jnp.log(density + 1e-30)


def travel(params: Likelihoods, stride: Stride, measured: Point, seconds: Scalar) -> LogLikelihood:
    """Does the gait carry the person over the ground as they were seen to go?

    The tails are heavy, for treadmills and for cameras that follow. An outline hardly tells front
    from back, so people are also taken to face the way that they go.
    """
    error = (stride.velocity() - measured) / jnp.stack([params.across_spread, params.depth_spread])
    speed = jnp.sqrt(measured @ measured + 1e-8)
    ahead = (measured[0] * jnp.cos(stride.heading) + measured[1] * jnp.sin(stride.heading)) / speed
    facing = params.facing * ahead * speed**2 / (speed**2 + params.depth_spread**2)
    telling = 1 - (1 - params.still_share) * stays_put(measured)
    pace = telling * jnp.log1p((error**2).sum(-1) / 2)
    return params.travel_rate * seconds * (facing - pace)


def leg_points(body: Limbs) -> Float[Array, "points 2"]:
    """Points along the thighs and shins."""
    start, end = body.start[_LEGS, :2], body.end[_LEGS, :2]
    return (start + _ALONG * (end - start)).reshape(-1, 2)


def leg_histogram(observed: Observed, points: Float[Array, "points 2"]) -> Histogram:
    """The Lab histogram at these points: eight levels of lightness by the signs of a and b."""
    bins = quantise(sample_points(observed.lab, observed.window.from_source(points)).T, _LAB_EDGES)
    return reduce(jnp.add, (jax.nn.one_hot(one, COLOUR_BINS) for one in bins)) / len(bins)


def other_legs(points: Float[Array, "particles points 2"]) -> Float[Array, "particles points 2"]:
    """`leg_points` with left and right exchanged."""
    return points.reshape(len(points), len(_ALONG), 2, -1)[:, :, ::-1].reshape(points.shape)
