"""The one body renderer: tapered limbs around the skeleton, as a signed distance."""

from functools import reduce
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.joints import SIDES
from jaxpedseg.pose.skeleton import LANDMARKS, Pose, landmarks

REGIONS = ("head", "trunk", "arms", "legs")


class _Limb(NamedTuple):
    name: str
    region: str
    start: dict[str, float]  # a weighted mean of landmarks
    end: dict[str, float]
    radii: tuple[float, float]  # in body heights


def _one_side(side: str) -> list[_Limb]:
    shoulder, elbow, wrist, hip, knee, ankle, toe = (
        f"{side}_{part}" for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")
    )
    chest = {shoulder: 0.38, "neck": 0.42, hip: 0.2}
    waist = {hip: 0.8, "right_hip" if side == "left" else "left_hip": 0.15, "neck": 0.05}
    return [
        # Two columns make a trunk that is wide from the front and narrow from the side.
        _Limb(f"{side}_trunk", "trunk", chest, waist, (0.072, 0.069)),
        _Limb(f"{side}_upper_arm", "arms", {shoulder: 0.9, elbow: 0.1}, {elbow: 1}, (0.033, 0.027)),
        _Limb(f"{side}_forearm", "arms", {elbow: 1}, {wrist: 1.35, elbow: -0.35}, (0.026, 0.018)),
        _Limb(f"{side}_thigh", "legs", {hip: 1}, {knee: 1}, (0.06, 0.043)),
        _Limb(f"{side}_shin", "legs", {knee: 1}, {ankle: 1}, (0.043, 0.031)),
        _Limb(f"{side}_foot", "legs", {ankle: 1.1, knee: -0.1}, {toe: 1}, (0.03, 0.019)),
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
_STARTS = np.array([[limb.start.get(name, 0) for name in LANDMARKS] for limb in _BODY], np.float32)
_ENDS = np.array([[limb.end.get(name, 0) for name in LANDMARKS] for limb in _BODY], np.float32)
_RADII = np.array([limb.radii for limb in _BODY], np.float32)
_REGION = np.array([REGIONS.index(limb.region) for limb in _BODY])


class Limbs(NamedTuple):
    """One row for each of `LIMBS`, in pixels. Points are x, y and nearness to the camera."""

    start: Float[Array, "limbs 3"]
    end: Float[Array, "limbs 3"]
    radii: Float[Array, "limbs 2"]
    """At the start and at the end."""


def limbs(pose: Pose) -> Limbs:
    """The limbs of a posed body."""
    points = landmarks(pose)
    start, end = (jnp.matmul(mix, points, precision="highest") for mix in (_STARTS, _ENDS))
    radii = pose.girth[_REGION, None] * pose.height * _RADII
    # Without the barrier, XLA poses the skeleton again for every pixel that is drawn.
    return lax.optimization_barrier(Limbs(start, end, radii))


def limb_distance(
    limb: Limbs, x: Float[Array, "*points"], y: Float[Array, "*points"]
) -> tuple[Float[Array, "*points"], Float[Array, "*points"]]:
    """Each point's distance outside a limb, and how far along the limb it lies, from 0 to 1.

    The leading axes of `limb` broadcast against the points.
    """
    axis_x, axis_y = (limb.end[..., i] - limb.start[..., i] for i in range(2))
    x, y = x - limb.start[..., 0], y - limb.start[..., 1]
    inverse_length = 1 / (axis_x**2 + axis_y**2 + 1e-6)
    along = jnp.clip((x * axis_x + y * axis_y) * inverse_length, 0, 1)
    radius = limb.radii[..., 0] + along * (limb.radii[..., 1] - limb.radii[..., 0])
    to_axis = jnp.sqrt((x - along * axis_x) ** 2 + (y - along * axis_y) ** 2 + 1e-6)
    return to_axis - radius, along


def each_limb(body: Limbs) -> list[Limbs]:
    """The rows of `body`. Unrolled like this, XLA fuses a whole body into one loop over pixels."""
    return [Limbs(*(field[index] for field in body)) for index in range(len(body.start))]


def body_distance(
    body: Limbs, x: Float[Array, "*points"], y: Float[Array, "*points"]
) -> Float[Array, "*points"]:
    """Each point's distance outside the body, negative inside."""
    return reduce(jnp.minimum, (limb_distance(limb, x, y)[0] for limb in each_limb(body)))


def coverage(distance: Float[Array, "*points"], softness: Scalar) -> Float[Array, "*points"]:
    """1 inside and 0 outside, with a smooth step that reaches `softness` to either side."""
    ramp = jnp.clip(0.5 - distance * (0.5 / softness), 0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def silhouette(pose: Pose, shape: tuple[int, int], softness: Scalar = 1.0) -> Float[Array, "h w"]:
    """The body as a soft mask in an image of this height and width."""
    y, x = jnp.indices(shape, jnp.float32)
    return coverage(body_distance(limbs(pose), x, y), softness)
