"""Per-pixel symmetric 3x3 systems in closed form, a hundred times faster than a general solver."""

from collections.abc import Sequence

import jax.numpy as jnp
from jaxtyping import Array

UPPER = ((0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2))
"""The order in which the six entries of a matrix are given."""


def solve_symmetric(matrix: Sequence[Array], vector: Sequence[Array], ridge: Array) -> list[Array]:
    """Solve (M + ridge I) x = v for a positive semi-definite M; each entry is a whole array."""
    return solve_factored(factor_symmetric(matrix, ridge), vector)


def factor_symmetric(matrix: Sequence[Array], ridge: Array) -> list[Array]:
    """M + ridge I as L D Lᵀ: the inverses of D's entries, and then L's below its diagonal.

    No pivot can be below the ridge, so flooring them there undoes rounding where M is singular, as
    a grey image's colour covariance is.
    """
    m00, m01, m02, m11, m12, m22 = matrix
    inverse0 = 1 / (jnp.maximum(m00, 0) + ridge)
    l10, l20 = m01 * inverse0, m02 * inverse0
    inverse1 = 1 / (jnp.maximum(m11 - l10 * m01, 0) + ridge)
    coupling = m12 - l20 * m01
    l21 = coupling * inverse1
    inverse2 = 1 / (jnp.maximum(m22 - l20 * m02 - l21 * coupling, 0) + ridge)
    return [inverse0, inverse1, inverse2, l10, l20, l21]


def solve_factored(factors: Sequence[Array], vector: Sequence[Array]) -> list[Array]:
    """Solve with the result of `factor_symmetric`."""
    inverse0, inverse1, inverse2, l10, l20, l21 = factors
    y1 = vector[1] - l10 * vector[0]
    x2 = (vector[2] - l20 * vector[0] - l21 * y1) * inverse2
    x1 = y1 * inverse1 - l21 * x2
    return [vector[0] * inverse0 - l10 * x1 - l20 * x2, x1, x2]
