"""How a gait moves on from frame to frame (Li 2013, Sec. 5.1): the filter's transition prior."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from jaxpedseg.arrays import Point, Scalar, barrier
from jaxpedseg.parameters import Fixed, Positive, Share, Weight
from jaxpedseg.pose.gait import TYPICAL_CADENCE, TYPICAL_STEP, gait_angles
from jaxpedseg.pose.skeleton import Angles

Values = Float[Array, "*particles"]
NOISES = 6  # normal draws for one particle
# Standard deviations of phase, cadence, step length and heading about a first guess.
_FIRST_SPREADS = (0.1, 0.15, 0.15, 0.5)
_RUNNERS, _TURNED = 5, 3  # one first particle in so many runs, or faces the other way
# Those of a particle that switches: of its velocity across and in depth, and of the speed that
# chooses its gait, in body heights a second; of its log cadence; and of its phase.
_ACROSS_SPREAD, _DEPTH_SPREAD, _GAIT_SPREAD, _CADENCE_SPREAD, _PHASE_SPREAD = (
    0.1,
    0.15,
    0.25,
    0.08,
    0.08,
)
_SLOWEST_CADENCE, _SLOWING = (
    0.4,
    0.3,
)  # share of the usual cadence; power of the speed that it follows
_SWAYING, _WALKING = 0.1, 0.2  # body heights a second: that take no steps; that tell a heading
_STAYING = 0.3  # body heights a second
_LONGEST_STEP = 0.7  # body heights


class Dynamics(NamedTuple):
    """Each noise is the standard deviation that builds up in one second."""

    phase_noise: Weight = 0.088  # strides
    cadence_noise: Weight = 0.31  # steps a second
    step_noise: Weight = 0.19  # body heights
    heading_noise: Weight = 0.9  # radians
    knee_noise: Weight = 0.3  # radians
    knee_damping: Share = 0.3  # the share of the swing knee's rate that a frame keeps (Eq. 5)
    cadence_pull: Weight = 1.1  # per second, towards the regime's usual cadence
    running_cadence: Positive = 2.7  # steps a second
    running_speed: Fixed[Weight] = 1.2  # body heights a second, at which half of people run
    switch_rate: Fixed[Weight] = 2.1  # per second: how often a particle restarts from the travel
    belt: Fixed[Weight] = 1.0  # body heights a second: the spread of a treadmill's speed
    any_cadence: Share = 0.9  # of the pull that is lost on the spot, where slow motion is usual
    slip_noise: Weight = 0.012  # body heights, of the pelvis about its prediction, in each frame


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
    noise = barrier(jax.random.normal(key, (NOISES, count)))
    index, still = jnp.arange(count), jnp.zeros(count)
    running = (index % _RUNNERS == 0).astype(float)
    phases, cadences, steps, headings = (
        spread * noise[i] for i, spread in enumerate(_FIRST_SPREADS)
    )
    return Stride(
        phase=phase + phases,
        cadence=_usual_cadence(params, running) + cadences,
        step_length=jnp.abs(TYPICAL_STEP + steps),
        running=running,
        heading=heading + headings + jnp.pi * (index % _TURNED == 0),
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

    The swing knee follows Li's Eq. 5, read as

        rateₜ = damping rateₜ₋₁ + noise        kneeₜ = kneeₜ₋₁ + rateₜ

    >>> strides = scatter(Dynamics(), jax.random.key(0), 8, phase=0.0, heading=0.0)
    >>> later = advance(Dynamics(), jnp.full((NOISES + 1, 8), 0.5), strides, jnp.zeros(2), 0.1)
    >>> bool((later.phase > strides.phase).all())
    True
    """
    normal = 2**0.5 * lax.erf_inv((2 * draws[:NOISES] - 1) * (1 - 1e-6))
    noise, root_dt = barrier(normal), jnp.sqrt(dt)
    pull = -jnp.expm1(-params.cadence_pull * (1 - params.any_cadence * stays_put(travel)) * dt) * (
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
    return Stride(*barrier(jnp.where(switches, switched, jnp.stack(carried))))


def stays_put(travel: Point) -> Float[Array, ""]:
    """From 1 for someone with no velocity over the ground to 0 for someone who goes somewhere."""
    return 1 / (1 + (travel @ travel / _STAYING**2) ** 2)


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
    rightwards, nearer = travel[0] + _ACROSS_SPREAD * noise[3], travel[1] + _DEPTH_SPREAD * noise[4]
    speed = jnp.sqrt(rightwards**2 + nearer**2 + 1e-6)
    facing = jnp.where(speed > _WALKING, jnp.arctan2(nearer, rightwards), strides.heading)
    # Someone who stays put keeps facing the same way, and may be on a treadmill. From the front,
    # steps show too little to be told from standing.
    on_belt = (stays_put(travel) > 0.5) & (noise[5] > 0) & (jnp.cos(2 * strides.heading) > 0)
    speed = jnp.where(on_belt, params.belt * noise[5], speed)
    running = (speed + _GAIT_SPREAD * noise[1] > params.running_speed).astype(float)
    # Slow walkers take fewer steps as well as shorter ones.
    slowness = jnp.minimum(speed / (TYPICAL_STEP * TYPICAL_CADENCE), 1) ** _SLOWING
    cadence = _usual_cadence(params, running) * jnp.exp(_CADENCE_SPREAD * noise[0])
    cadence *= _SLOWEST_CADENCE + (1 - _SLOWEST_CADENCE) * slowness
    step_length = jnp.minimum(
        jax.nn.relu(speed - _SWAYING * (1 - slowness)) / cadence, _LONGEST_STEP
    )
    return strides._replace(
        phase=strides.phase + _PHASE_SPREAD * noise[2],
        cadence=jnp.where(on_belt & (noise[0] > 0), strides.cadence, cadence),
        step_length=step_length,
        running=running,
        heading=jnp.where(on_belt, strides.heading, facing),
    )


def _usual_cadence(params: Dynamics, running: Values) -> Values:
    return TYPICAL_CADENCE + running * (params.running_cadence - TYPICAL_CADENCE)
