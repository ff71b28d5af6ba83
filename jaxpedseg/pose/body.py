"""The one body renderer: tapered limbs around the skeleton, as a signed distance."""

from functools import reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar, barrier
from jaxpedseg.joints import JOINTS, SIDES
from jaxpedseg.pose.skeleton import Pose, landmarks

REGIONS = ("head", "trunk", "arms", "legs")


class _Limb(NamedTuple):
    name: str
    region: str
    start: dict[str, float]  # a weighted mean of joints
    end: dict[str, float]
    radii: tuple[float, float]  # in body heights


def _one_side(side: str) -> list[_Limb]:
    shoulder, elbow, wrist, hip, knee, ankle, heel, toe = (
        name for name in JOINTS if name.startswith(side)
    )
    instep, ball = {ankle: 0.55, heel: 0.4, toe: 0.05}, {ankle: 0.14, toe: 0.86}
    chest = {shoulder: 0.38, "neck": 0.42, hip: 0.2}
    waist = {hip: 0.8, "right_hip" if side == "left" else "left_hip": 0.15, "neck": 0.05}
    return [
        # Two columns make a trunk that is wide from the front and narrow from the side.
        _Limb(f"{side}_trunk", "trunk", chest, waist, (0.072, 0.069)),
        _Limb(f"{side}_upper_arm", "arms", {shoulder: 0.9, elbow: 0.1}, {elbow: 1}, (0.033, 0.027)),
        _Limb(f"{side}_forearm", "arms", {elbow: 1}, {wrist: 1.35, elbow: -0.35}, (0.026, 0.018)),
        _Limb(f"{side}_thigh", "legs", {hip: 1}, {knee: 1}, (0.06, 0.043)),
        _Limb(f"{side}_shin", "legs", {knee: 1}, {ankle: 1}, (0.043, 0.031)),
        _Limb(f"{side}_foot", "legs", instep, ball, (0.03, 0.019)),
    ]


_BODY = [
    _Limb(
        "head",
        "head",
        {"head_top": 0.6, "neck": 0.4},
        {"head_top": -0.1, "neck": 1.1},
        (0.055, 0.035),
    ),
    *(limb for side in SIDES for limb in _one_side(side)),
]
LIMBS = tuple(limb.name for limb in _BODY)
_STARTS = np.array([[limb.start.get(name, 0) for name in JOINTS] for limb in _BODY], np.float32)
_ENDS = np.array([[limb.end.get(name, 0) for name in JOINTS] for limb in _BODY], np.float32)
_RADII = np.array([limb.radii for limb in _BODY], np.float32)
_REGION = np.array([REGIONS.index(limb.region) for limb in _BODY])


class Limbs(NamedTuple):
    """One row for each of `LIMBS`, in pixels. Points are x, y and nearness to the camera."""

    start: Float[Array, "limbs 3"]
    end: Float[Array, "limbs 3"]
    radii: Float[Array, "limbs 2"]
    """At the start and at the end."""


@jax.jit
def limbs(pose: Pose) -> Limbs:
    """The limbs of a posed body."""
    return limbs_about(landmarks(pose), pose)


def limbs_about(points: Float[Array, "joints 3"], pose: Pose) -> Limbs:
    """`limbs`, if the pose's landmarks are at hand."""
    start, end = jnp.split(
        jnp.matmul(points.T, np.vstack([_STARTS, _ENDS]).T, precision="highest").T, 2
    )
    return Limbs(start, end, pose.girth[_REGION, None] * pose.height * _RADII)


def limb_distance(
    limb: Limbs, x: Float[Array, "*points"], y: Float[Array, "*points"]
) -> tuple[Float[Array, "*points"], Float[Array, "*points"]]:
    """Each point's distance outside a limb, and how far along the limb it lies, from 0 to 1.

    The leading axes of `limb` broadcast against the points.
    """
    return _distance(limb, _inverse_square(limb), x, y)


def _inverse_square(limb: Limbs) -> Array:
    axis = limb.end - limb.start
    return 1 / (axis[..., 0] ** 2 + axis[..., 1] ** 2 + 1e-6)


@jax.jit  # so that it is traced once for all limbs
def _distance(limb: Limbs, inverse_square: Array, x: Array, y: Array) -> tuple[Array, Array]:
    axis_x, axis_y = (limb.end[..., i] - limb.start[..., i] for i in range(2))
    x, y = x - limb.start[..., 0], y - limb.start[..., 1]
    along = x * (axis_x * inverse_square) + y * (axis_y * inverse_square)
    along = _lesser(jnp.where(along > 0, along, 0), 1.0)
    radius = limb.radii[..., 0] + along * (limb.radii[..., 1] - limb.radii[..., 0])
    to_axis = jnp.sqrt(1e-6 + (x - along * axis_x) ** 2 + (y - along * axis_y) ** 2)
    return to_axis - radius, along


def _lesser(first: Array, second: Scalar) -> Array:
    """One instruction, where `jnp.minimum` takes three to pass on a NaN."""
    return jnp.where(first < second, first, second)


def each_limb(body: Limbs) -> list[Limbs]:
    """The rows of `body`. Unrolled like this, XLA fuses a whole body into one loop over pixels."""
    return [Limbs(*fields) for fields in zip(*body, strict=True)]


def body_distance(
    body: Limbs, x: Float[Array, "*points"], y: Float[Array, "*points"]
) -> Float[Array, "*points"]:
    """Each point's distance outside the body, negative inside."""
    # Without the barrier, XLA takes all that leads to the limbs into the loop over pixels.
    body = barrier(body)
    rows = zip(each_limb(body), _inverse_square(body), strict=True)
    return reduce(_lesser, (_distance(*row, x, y)[0] for row in rows))


def coverage(distance: Float[Array, "*points"], softness: Scalar) -> Float[Array, "*points"]:
    """1 inside and 0 outside, with a smooth step that reaches `softness` to either side."""
    ramp = jnp.clip(0.5 - distance * (0.5 / softness), 0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def silhouette(pose: Pose, shape: tuple[int, int], softness: Scalar = 1.0) -> Float[Array, "h w"]:
    """The body as a soft mask in an image of this height and width."""
    y, x = jnp.indices(shape, jnp.float32)
    return coverage(body_distance(limbs(pose), x, y), softness)
