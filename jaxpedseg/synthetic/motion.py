"""From waypoints to a place on the ground and a pose in every frame."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxpedseg import pose
from jaxpedseg.arrays import Scalar
from jaxpedseg.synthetic.scene import (
    CAMERA_HEIGHT,
    FOCAL_LENGTH,
    HORIZON,
    Scene,
    Walker,
    Waypoint,
    pixels_per_metre,
)

_EASE = 0.18  # seconds over which people start, stop and turn
_RUN_SPEEDS = (1.2, 1.5)  # body heights a second, between which a walk becomes a run
_PLANTED = (0.08, 0.42)  # the phases between which the left foot is flat on the ground
_ANKLE = pose.JOINTS.index("left_ankle")


class Route(NamedTuple):
    """One row per frame."""

    ground: np.ndarray
    """Metres to the right of the camera, and towards it (so always negative)."""
    pixel: np.ndarray
    scale: np.ndarray
    """Pixels per metre."""


class Stance(NamedTuple):
    """A walker in one frame, in the pixels of a camera that has not moved."""

    pose: pose.Pose
    limbs: pose.Limbs
    joints: np.ndarray
    ground: np.ndarray
    """The point of the ground beneath the pelvis."""
    phase: float
    """Strides since the left heel struck before the first frame."""


def follow(waypoints: tuple[Waypoint, ...], scene: Scene) -> Route:
    """Go straight and at a steady speed on the ground between waypoints, easing round each."""
    width, height = scene.size
    times, x, y = np.array(waypoints, float).T
    metre = pixels_per_metre(y, height)
    places = (x - 0.5) * width / metre, -FOCAL_LENGTH * height / metre
    now = np.arange(max(scene.frames, 2)) / scene.fps
    right, near = (_ease(np.interp(now, times, axis), scene.fps) for axis in places)
    scale = -FOCAL_LENGTH * height / near
    pixel = width / 2 + right * scale - 0.5, HORIZON * height + CAMERA_HEIGHT * scale - 0.5
    return Route(np.stack([right, near], -1), np.stack(pixel, -1), scale)


def walk(walker: Walker, scene: Scene) -> list[Stance]:
    """The walker in every frame. The phase follows the distance covered, so feet do not slide."""
    route = follow(walker.waypoints, scene)
    velocity = np.gradient(route.ground, axis=0) * scene.fps / walker.height
    speeds = np.hypot(*velocity.T)
    headings = _headings(velocity, walker.heading, scene.fps)
    girth = np.array([1, walker.girth, walker.girth, walker.girth], np.float32)
    stances, phase = [], walker.phase
    for frame in range(scene.frames):
        ground, tilt = route.pixel[frame], -CAMERA_HEIGHT / route.ground[frame, 1]
        size = walker.height * route.scale[frame]
        values = np.array([phase % 1, speeds[frame], headings[frame], size, tilt], np.float32)
        *body, strides = jax.device_get(_stand(values, ground.astype(np.float32), girth))
        stances.append(Stance._make([*body, ground, phase]))
        phase += float(strides) / scene.fps
    return stances


@jax.jit
def _stand(
    values: Array, ground: Array, girth: Array
) -> tuple[pose.Pose, pose.Limbs, Array, Array]:
    """The pose, its limbs and joints, and the strides a second that keep up with the speed."""
    phase, speed, heading, size, tilt = values
    effort = jnp.sqrt(speed / (pose.TYPICAL_STEP * pose.TYPICAL_CADENCE))
    step, cadence = pose.TYPICAL_STEP * effort, pose.TYPICAL_CADENCE * effort
    running = jnp.interp(speed, jnp.array(_RUN_SPEEDS), jnp.array([0.0, 1.0]))

    def angles_at(phase: Array, reach: Scalar) -> pose.Angles:
        """With the legs further apart by the factor `reach`."""
        angles = pose.gait_angles(phase, step, cadence, running)
        knee = angles.knee
        legs = angles.hip - knee / 2
        return angles._replace(hip=knee / 2 + legs.mean() + reach * (legs - legs.mean()))

    def planted_stride(reach: Scalar) -> Array:
        """A walker advances as fast as the planted foot goes back."""
        early, late = (
            pose.joints(pose.Pose(jnp.zeros(2), 1.0, 0.0, angles_at(at, reach), girth))[_ANKLE, 0]
            for at in jnp.array(_PLANTED)
        )
        return (early - late) / (_PLANTED[1] - _PLANTED[0])

    # The gait's foot does not roll, so its legs must part further to cover a true step.
    short, long = jax.vmap(planted_stride)(jnp.array([1.0, 2.0]))
    reach = 1 + (1 - running) * jnp.clip((2 * step - short) / (long - short + 1e-6), 0, 1)
    stride = (1 - running) * planted_stride(reach) + running * 2 * step  # A runner also flies.
    angles = angles_at(phase, reach)
    pelvis = ground - jnp.array([0.0, size]) * pose.pelvis_height(angles)
    body = pose.Pose(pelvis, size, heading, angles, girth, tilt)
    return body, pose.limbs(body), pose.joints(body), speed / jnp.maximum(stride, 0.02)


def _headings(velocity: np.ndarray, at_rest: float, fps: float) -> np.ndarray:
    """People face where they go, and while they stand, where they last went."""
    moving = np.flatnonzero(np.hypot(*velocity.T) > 0.02)
    if not len(moving):
        return np.full(len(velocity), at_rest)
    latest = np.maximum(np.searchsorted(moving, np.arange(len(velocity)), side="right") - 1, 0)
    right, near = velocity[moving[latest]].T
    return _ease(np.unwrap(np.arctan2(near, right)), fps)


def _ease(values: np.ndarray, fps: float) -> np.ndarray:
    """Smooth in time. The odd reflection leaves steady motion as it is, up to the clip's ends."""
    reach = int(3 * _EASE * fps)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (_EASE * fps)) ** 2)
    padded = np.pad(values, reach, mode="reflect", reflect_type="odd")
    return np.convolve(padded, kernel / kernel.sum(), mode="valid")
