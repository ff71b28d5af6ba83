"""How tall people look at each image row: a line, learned from the people seen so far.

On level ground, a person's height in the image is linear in the row of their feet.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.scene.tracks import kalman
from jaxpedseg.scene.tracks.boxes import Bodies, feet

_WELL_KNOWN = 0.15  # heights: a standard deviation


class Params(NamedTuple):
    slope: Scalar = 0.5  # pixels of height per row, expected before anyone is seen
    slope_spread: Scalar = 0.5
    stature: Scalar = 0.08  # heights: the least spread of people around the line
    patience: Scalar = 0.3  # person-seconds that count as one independent sighting
    rate: Scalar = 5.0  # 1/s: how often the line counts as a measurement of someone's height
    memory: Scalar = 120.0  # person-seconds


Sightings = Float[Array, "3 3"]
"""Weighted sums of the products of (1, foot row, height)."""


class Line(NamedTuple):
    row: Scalar
    """The mean foot row."""
    height: Scalar
    """The height there."""
    slope: Scalar
    slope_variance: Scalar
    scatter: Scalar
    """Relative variance of people around the line; huge while nobody has been seen."""

    def expect(self, bodies: Bodies) -> tuple[Float[Array, "*people"], Float[Array, "*people"]]:
        """The height of someone who stands where each body does, and its variance."""
        offset = feet(bodies) - self.row
        height = self.height + self.slope * offset
        scale = jnp.maximum(height, bodies[..., 2] / 2)
        return height, self.scatter * scale**2 + self.slope_variance * offset**2

    def oddness(self, bodies: Bodies) -> Float[Array, "*people"]:
        """How unusual each height is: 0 on the line, with a heavy tail for children and stairs."""
        height, variance = self.expect(bodies)
        return jnp.log1p((bodies[..., 2] - height) ** 2 / (4 * variance))

    def familiarity(self, bodies: Bodies) -> Float[Array, "*people"]:
        """1 for a body on the line where that is well known, and 0 off it or where it is not."""
        known = jnp.minimum((_WELL_KNOWN * bodies[..., 2]) ** 2 / self.expect(bodies)[1], 1.0)
        return known * jnp.exp(-2 * self.oddness(bodies))


def learn(
    params: Params, sightings: Sightings, bodies: Bodies, seconds: Float[Array, " people"]
) -> Sightings:
    """Add bodies, each seen whole for so many seconds."""
    terms = jnp.stack([jnp.ones_like(seconds), feet(bodies), bodies[:, 2]])
    return sightings * jnp.exp(-seconds.sum() / params.memory) + (terms * seconds) @ terms.T


def pull(params: Params, line: Line, motion: kalman.Gaussian, seconds: Scalar) -> kalman.Gaussian:
    """Draw a body towards the line, the less the further off it is."""
    weights = jnp.array([0.0, -line.slope, 1 - line.slope / 2])
    precision = params.rate * seconds / line.expect(motion.body)[1]
    precision *= jnp.exp(-line.oddness(motion.body))
    return kalman.constrain(motion, weights, line.height - line.slope * line.row, precision)


def line(params: Params, sightings: Sightings) -> Line:
    """Bayesian linear regression of height on foot row."""
    count = sightings[0, 0] / params.patience + 1e-6
    moments = sightings / (count * params.patience)
    row, height = moments[0, 1], jnp.maximum(moments[0, 2], 1.0)
    rows = jnp.maximum(moments[1, 1] - row**2, 0.0)
    both, heights = moments[1, 2] - row * height, moments[2, 2] - height**2
    # Successive frames show the same few people, so certainty grows slower than their number.
    weight = jnp.sqrt(count) / (params.stature * height) ** 2
    slope_variance = 1 / (params.slope_spread**-2 + weight * rows)
    slope = slope_variance * (params.slope / params.slope_spread**2 + weight * both)
    residual = jnp.maximum(heights - 2 * slope * both + slope**2 * rows, 0.0) / height**2
    scatter = residual + params.stature**2 * (1 + 4 / count)
    return Line(row, height, slope, slope_variance, scatter)
