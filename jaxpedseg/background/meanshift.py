"""Finding a density's peaks, and merging the modes that share one (Zhu 2012, Eq. 3 to 11)."""

import math

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar, barrier
from jaxpedseg.background.density import TINY, Modes, gaussian, heaviest_first, squared_distance
from jaxpedseg.image.planes import total

Points = Float[Array, "points 3 rows columns"]


def mean_shift(modes: Modes, points: Points, steps: int) -> Points:
    """Eq. 3 to 5: climb the density from each point, by p ← (Σ ζᵢ Cᵢ⁻¹)⁻¹ Σ ζᵢ Cᵢ⁻¹ pᵢ.

    >>> ones = jnp.ones((2, 3, 1, 1))
    >>> modes = Modes(ones[:, 0] / 2, ones.at[0].set(-1) / 4, ones)  # at -0.25 and 0.25
    >>> bool(abs(mean_shift(modes, modes.mean, 9)).max() < 1e-3)
    True
    """

    def climb(points: Points, _: None) -> tuple[Points, None]:
        offset = modes.mean[:, None] - points
        variance = modes.variance[:, None]
        # Eq. 4, without the denominator, which cancels.
        zeta = barrier(modes.weight[:, None] * gaussian(offset, variance))
        pull = zeta[:, :, None] / variance
        return points + total(pull * offset) / (total(pull) + TINY), None

    return lax.scan(climb, points, length=steps)[0]


def curvature(modes: Modes, points: Points, members: Array | float = 1.0) -> Points:
    """Eq. 6: the diagonal of the density's Hessian at each point.

    `members`, of shape (slots, points, rows, columns), limits which modes count for each point.

    H = Σ ωᵢ N(p; pᵢ, Cᵢ) ((p - pᵢ)² / Cᵢ - 1) / Cᵢ
    """
    offset, variance = modes.mean[:, None] - points, modes.variance[:, None]
    height = barrier(members * modes.weight[:, None] * gaussian(offset, variance))
    return total(height[:, :, None] * (offset**2 / variance - 1) / variance)


def variance_from_curvature(weight: Array, hessian: Points) -> Points:
    """Eq. 7: the variance of the Gaussian of this weight whose peak has this (negative) Hessian.

    With P = -H⁻¹ it is ω^(2/5) P / det(2πP)^(1/5), here in logarithms because det P underflows.

    >>> ones = jnp.ones((1, 3, 1, 1))
    >>> modes = Modes(ones[:, 0], ones, 4 * ones)
    >>> print(variance_from_curvature(modes.weight, curvature(modes, ones)).ravel().round(3))
    [4. 4. 4.]
    """
    log_p = -jnp.log(-hessian)
    log_det = sum(log_p[:, c] for c in range(3)) + 3 * math.log(2 * math.pi)
    return jnp.exp(log_p + ((2 * jnp.log(weight) - log_det) / 5)[:, None])


def merge(modes: Modes, steps: int, tolerance: Scalar, floor: Array) -> Modes:
    """Eq. 8 to 11: replace the modes that climb to one peak by one Gaussian at that peak.

    Peaks are the same within `tolerance` standard deviations. The freed slots get weight zero,
    no variance falls below `floor`, and a mode that is alone on its peak is left as it is.

    >>> ones = jnp.ones((2, 3, 1, 1))
    >>> modes = Modes(ones[:, 0] / 2, ones.at[0].set(-1) / 4, ones)  # at -0.25 and 0.25
    >>> merge(modes, 3, 0.5, 0.0).weight.ravel().tolist()
    [1.0, 0.0]
    """
    peaks = mean_shift(modes, modes.mean, steps)
    members = _groups(modes, peaks, tolerance)
    shares = members * modes.weight[:, None]
    weight, merged = barrier((total(shares), total(members) > 1))
    safe_weight = jnp.maximum(weight, TINY)

    hessian = barrier(curvature(modes, peaks, members))
    peaked = (total(jnp.moveaxis(hessian, 1, 0), jnp.maximum) < -1e-6)[:, None]
    curved = variance_from_curvature(safe_weight, jnp.where(peaked, hessian, -1))
    spread = modes.variance[:, None] + (modes.mean[:, None] - peaks) ** 2
    moments = total(shares[:, :, None] * spread) / safe_weight[:, None]
    # A plateau has almost no curvature, and Eq. 7 would make it far wider than its samples.
    peaked &= (curved < 2 * moments).all(axis=1, keepdims=True)
    variance = jnp.maximum(jnp.where(peaked, curved, moments), floor)
    return heaviest_first(
        Modes(
            weight,
            jnp.where(merged[:, None], peaks, modes.mean),
            jnp.where(merged[:, None], variance, modes.variance),
        )
    )


def _groups(modes: Modes, peaks: Points, tolerance: Scalar) -> Array:
    """1 at [i, j] where slot j is the first whose peak mode i shares."""
    slots = len(peaks)
    narrower = jnp.minimum(modes.variance[:, None], modes.variance)
    near = squared_distance(peaks[:, None] - peaks, narrower) < tolerance**2
    near = barrier(near & (modes.weight > 0) & (modes.weight[:, None] > 0))
    free, columns = jnp.ones(modes.weight.shape, bool), []
    for slot in range(slots):
        columns.append(free & free[slot] & near[:, slot])
        free &= ~columns[-1]
    return barrier(jnp.stack(columns, axis=1).astype(jnp.float32))
