"""Adults' mean angles at their natural cadence (Winter, Biomechanics and Motor Control of Human
Gait), as Fourier series that keep within 1.5° of his table."""

import numpy as np

from jaxpedseg.gait.strides import CYCLE

# Degrees, for the mean and the first six harmonics of the hip, the knee and the ankle.
_AMPLITUDES = np.array(
    [
        [7.0, 16.0, 3.1, 1.6, 0.2, 0.3, 0.1],
        [24.8, 20.3, 17.6, 5.1, 1.3, 1.1, 0.4],
        [0.5, 8.0, 6.8, 3.7, 1.9, 1.2, 0.3],
    ]
)
_PHASES = np.array(
    [
        [0, 16, 156, -101, 93, -146, -72],
        [0, 101, -151, -102, -147, -112, -61],
        [180, -95, 76, -176, -3, 73, 8],
    ]
)
_TURNS = 2 * np.pi * np.outer(range(7), CYCLE) + np.radians(_PHASES)[..., None]
NORMAL = (_AMPLITUDES[..., None] * np.cos(_TURNS)).sum(1)
BAND = 6.0
"""Degrees to either side that the report shades: about the spread among healthy adults."""
