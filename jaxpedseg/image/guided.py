"""The guided filter (He, Sun and Tang 2010), with a grey or a colour guide."""

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane, Scalar
from jaxpedseg.image.box import box_planes
from jaxpedseg.image.checks import expect_float, expect_shape
from jaxpedseg.image.symmetric import UPPER, solve_symmetric


def guided_filter(
    guide: Float[Array, "height width *channels"], source: Plane, *, radius: int, epsilon: Scalar
) -> Plane:
    """Smooth `source` while giving it the edges of `guide`, which is grey or has three channels.

    In each window the source is fitted as a linear function of the guide. Variations of the guide
    whose variance is well below `epsilon` count as flat.
    """
    coefficients = guided_coefficients(guide, source, radius=radius, epsilon=epsilon)
    return apply_coefficients(coefficients, guide)


def guided_coefficients(
    guide: Float[Array, "height width *channels"], source: Plane, *, radius: int, epsilon: Scalar
) -> Float[Array, "height width terms"]:
    """The filter's linear model, averaged over the windows: a slope per channel, then the offset.

    The coefficients are smooth, so they can be enlarged and applied to a sharper guide.
    """
    expect_shape("source", source, ("height", "width"))
    expect_shape("guide", guide, source.shape, (*source.shape, 3))
    expect_float("guide", guide)
    # Centred, so that less of each variance is lost in the difference of two float32 means.
    channels = [channel - 0.5 for channel in _channels(guide)]
    count = len(channels)
    pairs = UPPER if count == 3 else UPPER[:1]

    def mean(plane: Array) -> Array:
        return box_planes(plane, radius)

    means, source_mean = [mean(channel) for channel in channels], mean(source)
    cross = [mean(channels[i] * source) - means[i] * source_mean for i in range(count)]
    covariance = [mean(channels[i] * channels[j]) - means[i] * means[j] for i, j in pairs]
    if count == 3:
        slopes = solve_symmetric(covariance, cross, jnp.asarray(epsilon))
    else:
        slopes = [cross[0] / (jnp.maximum(covariance[0], 0) + epsilon)]
    offset = source_mean - sum(slopes[i] * (means[i] + 0.5) for i in range(count))
    return jnp.stack([mean(plane) for plane in (*slopes, offset)], axis=-1)


def apply_coefficients(
    coefficients: Float[Array, "height width terms"], guide: Float[Array, "height width *channels"]
) -> Plane:
    """Evaluate the linear model of `guided_coefficients` on a guide of the same size."""
    expect_shape("guide", guide, ("height", "width"), ("height", "width", 3))
    expect_float("guide", guide)
    channels = _channels(guide)
    expect_shape("coefficients", coefficients, (*guide.shape[:2], len(channels) + 1))
    terms = (coefficients[..., index] * channel for index, channel in enumerate(channels))
    return sum(terms, coefficients[..., -1])


def _channels(guide: Array) -> list[Array]:
    return [guide] if guide.ndim == 2 else [guide[..., index] for index in range(3)]
