"""The guided filter (He, Sun and Tang 2010), with a grey or a colour guide."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane, Scalar, barrier
from jaxpedseg.image.box import box_planes
from jaxpedseg.image.checks import expect_float, expect_shape
from jaxpedseg.image.planes import from_planes, to_planes
from jaxpedseg.image.symmetric import UPPER, factor_symmetric, solve_factored


def guided_filter(
    guide: Float[Array, "height width *channels"],
    source: Float[Array, "height width *sources"],
    *,
    radius: int,
    epsilon: Scalar,
    cumulative: bool | None = None,
) -> Float[Array, "height width *sources"]:
    """Smooth `source` while giving it the edges of `guide`, which is grey or has three channels.

    In each window the source p is fitted as a linear function of the guide I (Li 2013, Sec. 6):

        a, b = argmin Σ (a I + b - p)² + ε a²        q = mean(a) I + mean(b)

    Variations of the guide whose variance is well below `epsilon` count as flat. Each channel of
    the source is filtered on its own. `cumulative` is that of `box_filter`.

    >>> edge = jnp.array([[0.0, 0.0, 1.0, 1.0]])
    >>> guided_filter(edge, 2 * edge + 1, radius=1, epsilon=1e-6).round().tolist()
    [[1.0, 1.0, 3.0, 3.0]]
    """
    expect_shape("source", source, ("height", "width"), ("height", "width", "channels"))
    expect_shape("guide", guide, source.shape[:2], (*source.shape[:2], 3))
    fit = guided_by(guide, radius=radius, epsilon=epsilon, cumulative=cumulative)

    def filtered(plane: Plane) -> Plane:
        return apply_coefficients(fit(plane), guide)

    return (
        filtered(source) if source.ndim == 2 else from_planes(lax.map(filtered, to_planes(source)))
    )


def guided_coefficients(
    guide: Float[Array, "height width *channels"], source: Plane, *, radius: int, epsilon: Scalar
) -> Float[Array, "height width terms"]:
    """The filter's linear model, averaged over the windows: a slope per channel, then the offset.

    The coefficients are smooth, so they can be enlarged and applied to a sharper guide.
    """
    expect_shape("source", source, ("height", "width"))
    expect_shape("guide", guide, source.shape, (*source.shape, 3))
    return guided_by(guide, radius=radius, epsilon=epsilon)(source)


def guided_by(
    guide: Float[Array, "height width *channels"],
    *,
    radius: int,
    epsilon: Scalar,
    cumulative: bool | None = None,
) -> Callable[[Plane], Float[Array, "height width terms"]]:
    """`guided_coefficients` as a function of the source. The work on the guide is done once."""
    expect_float("guide", guide)
    fit = window_fits(_channels(guide), radius, epsilon, cumulative)
    return lambda source: from_planes(box_planes(fit(source), radius, cumulative))


def window_fits(
    guide: Float[Array, "channels height width"],
    radius: int,
    epsilon: Scalar,
    cumulative: bool | None = None,
) -> Callable[[Plane], Float[Array, "terms height width"]]:
    """From a source to its ridge regression on the guide in the window about each pixel."""
    # Centred, so that less of each variance is lost in the difference of two float32 means.
    channels = guide - 0.5
    count = len(channels)
    pairs = UPPER if count == 3 else UPPER[:1]

    def means_of(planes: Array) -> Array:
        return barrier(box_planes(planes, radius, cumulative))

    moments = means_of(jnp.stack([*channels, *(channels[i] * channels[j] for i, j in pairs)]))
    means, products = moments[:count], moments[count:]
    covariance = [products[k] - means[i] * means[j] for k, (i, j) in enumerate(pairs)]
    if count == 3:
        factors = factor_symmetric(covariance, jnp.asarray(epsilon))
    else:
        factors = [1 / (jnp.maximum(covariance[0], 0) + epsilon)]

    def coefficients(source: Plane) -> Array:
        moments = means_of(jnp.stack([source, *(channels * source)]))
        cross = list(moments[1:] - means * moments[0])
        slopes = solve_factored(factors, cross) if count == 3 else [factors[0] * cross[0]]
        offset = moments[0] - sum(slopes[i] * (means[i] + 0.5) for i in range(count))
        return barrier(jnp.stack([*slopes, offset]))

    return coefficients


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


def _channels(guide: Array) -> Float[Array, "channels height width"]:
    return jnp.asarray(guide)[None] if guide.ndim == 2 else to_planes(guide)
