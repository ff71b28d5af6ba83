"""How a gait moves on from frame to frame (Li 2013, Sec. 5.1): the filter's transition prior."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from jaxpedseg.arrays import Point, Scalar
from jaxpedseg.pose.gait import TYPICAL_CADENCE, TYPICAL_STEP, gait_angles
from jaxpedseg.pose.skeleton import Angles

Values = Float[Array, "*particles"]
NOISES = 6  # normal draws for one particle


class Dynamics(NamedTuple):
    """Each noise is the standard deviation that builds up in one second."""

    phase_noise: Scalar = 0.088  # strides
    cadence_noise: Scalar = 0.31  # steps a second
    step_noise: Scalar = 0.19  # body heights
    heading_noise: Scalar = 0.9  # radians
    knee_noise: Scalar = 0.3  # radians
    knee_damping: Scalar = 0.3  # the share of the swing knee's rate that a frame keeps (Eq. 5)
    cadence_pull: Scalar = 1.1  # per second, towards the regime's usual cadence
    running_cadence: Scalar = 2.7  # steps a second
    running_speed: Scalar = 1.2  # body heights a second, at which half of people run
    switch_rate: Scalar = 3.4  # per second: how often a particle starts afresh from the travel
    slip_noise: Scalar = 0.012  # body heights, of the pelvis about its prediction, in each frame


class Stride(NamedTuple):
    """One particle, or a row of them: where someone is in which gait."""

    phase: Values
    """Strides since a strike of the left heel."""
    cadence: Values
    step_length: Values
    running: Values
    heading: Values
    knee: Values
    """How much more the swing knee is bent than the gait has it."""
    knee_rate: Values
    slip: Values
    """How far right of its prediction the pelvis is."""

    def angles(self) -> Angles:
        """The joint angles of one particle."""
        angles = gait_angles(self.phase, self.step_length, self.cadence, self.running)
        swinging = jax.nn.relu(-jnp.sin(2 * jnp.pi * (self.phase + jnp.array([0.0, 0.5]))))
        return angles._replace(knee=angles.knee + self.knee * swinging)

    def velocity(self) -> Float[Array, "*particles 2"]:
        """Over the ground, rightwards and towards the camera, in body heights a second."""
        direction = jnp.stack([jnp.cos(self.heading), jnp.sin(self.heading)], -1)
        return direction * (self.step_length * self.cadence)[..., None]


def scatter(
    params: Dynamics, key: PRNGKeyArray, count: int, phase: Scalar, heading: Scalar
) -> Stride:
    """Particles about a first guess, which may mistake the gait, or front for back."""
    noise = lax.optimization_barrier(jax.random.normal(key, (NOISES, count)))
    index, still = jnp.arange(count), jnp.zeros(count)
    running = (index % 5 == 0).astype(float)
    return Stride(
        phase=phase + 0.1 * noise[0],
        cadence=_usual_cadence(params, running) + 0.15 * noise[1],
        step_length=jnp.abs(TYPICAL_STEP + 0.15 * noise[2]),
        running=running,
        heading=heading + 0.5 * noise[3] + jnp.pi * (index % 3 == 0),
        knee=still,
        knee_rate=still,
        slip=still,
    )


def advance(
    params: Dynamics,
    draws: Float[Array, "draws particles"],
    strides: Stride,
    travel: Point,
    dt: Scalar,
) -> Stride:
    """Move each particle on by `dt` seconds, given `NOISES` + 1 uniform draws for each.

    People start, stop, turn and break into a run faster than noise could follow. So a few particles
    switch to a gait that would explain `travel`, the velocity over the ground.
    """
    normal = 2**0.5 * lax.erf_inv((2 * draws[:NOISES] - 1) * (1 - 1e-6))
    noise, root_dt = lax.optimization_barrier(normal), jnp.sqrt(dt)
    pull = -jnp.expm1(-params.cadence_pull * dt) * (
        _usual_cadence(params, strides.running) - strides.cadence
    )
    cadence = jnp.abs(strides.cadence + pull + params.cadence_noise * root_dt * noise[0])
    knee_rate = params.knee_damping * strides.knee_rate + params.knee_noise * root_dt * noise[1]
    carried = Stride(
        phase=strides.phase + cadence / 2 * dt + params.phase_noise * root_dt * noise[2],
        cadence=cadence,
        step_length=jnp.abs(strides.step_length + params.step_noise * root_dt * noise[3]),
        running=strides.running,
        heading=strides.heading + params.heading_noise * root_dt * noise[4],
        knee=(strides.knee + knee_rate) * jnp.exp(-cadence * dt),
        knee_rate=knee_rate,
        slip=params.slip_noise * noise[5],
    )
    switches = draws[NOISES] < -jnp.expm1(-params.switch_rate * dt)
    switched = jnp.stack(_switched(params, carried, travel, noise))
    return Stride(*lax.optimization_barrier(jnp.where(switches, switched, jnp.stack(carried))))


def mean_stride(strides: Stride, weights: Float[Array, " particles"]) -> Stride:
    """The weighted mean of particles that lie in one mode."""
    mean = Stride(*(jnp.stack(strides) @ weights))
    across, near = jnp.cos(strides.heading) @ weights, jnp.sin(strides.heading) @ weights
    return mean._replace(heading=jnp.arctan2(near, across + 1e-6))


def fold(strides: Stride, phase: Scalar) -> Stride:
    """Bring every particle within a quarter stride of `phase`.

    Half a stride on, the outline is nearly the same with left and right exchanged. A mean over
    both modes would have legs that never part, so the particles keep to one of them.
    """
    return strides._replace(phase=phase % 1 + (strides.phase - phase + 0.25) % 0.5 - 0.25)


def _switched(
    params: Dynamics, strides: Stride, travel: Point, noise: Float[Array, "noises particles"]
) -> Stride:
    rightwards, nearer = travel[0] + 0.1 * noise[3], travel[1] + 0.15 * noise[4]
    speed = jnp.sqrt(rightwards**2 + nearer**2 + 1e-6)
    running = (speed + 0.25 * noise[1] > params.running_speed).astype(float)
    # Slow walkers take fewer steps as well as shorter ones.
    slowness = jnp.minimum(speed / (TYPICAL_STEP * TYPICAL_CADENCE), 1) ** 0.3
    cadence = _usual_cadence(params, running) * (0.4 + 0.6 * slowness) * jnp.exp(0.08 * noise[0])
    step_length = jnp.minimum(jax.nn.relu(speed - 0.1 * (1 - slowness)) / cadence, 0.7)
    return strides._replace(
        phase=strides.phase + 0.08 * noise[2],
        cadence=cadence,
        step_length=step_length,
        running=running,
        # Someone who stops keeps facing the same way.
        heading=jnp.where(speed > 0.2, jnp.arctan2(nearer, rightwards), strides.heading),
    )


def _usual_cadence(params: Dynamics, running: Values) -> Values:
    return TYPICAL_CADENCE + running * (params.running_cadence - TYPICAL_CADENCE)
