"""One steady colour per id, shared by the masks' palette and the overlay."""

import colorsys

import numpy as np

from jaxpedseg.results.person import FOREGROUND

_GOLDEN = (5**0.5 - 1) / 2  # As a step in hue, it keeps close ids far apart.


def _colour(index: int) -> list[int]:
    hue, saturation = (0.3 + (index - 1) * _GOLDEN) % 1, (0.85, 0.6, 1.0)[(index - 1) % 3]
    return [round(255 * value) for value in colorsys.hsv_to_rgb(hue, saturation, 1 - index / 2e3)]


PALETTE = np.array([[0] * 3, *map(_colour, range(1, FOREGROUND)), [255] * 3], np.uint8)


def colour_of(label: int) -> tuple[int, ...]:
    return tuple(PALETTE[(label - 1) % (FOREGROUND - 1) + 1].tolist())
