"""Outside evidence: what a file, a network or the user's own code knows of one person."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Bool, Float
from numpy.typing import ArrayLike

from jaxpedseg.io.video.source import Pixels


@dataclass(frozen=True, eq=False, kw_only=True)
class Clue:
    """One person in one frame, by any of a box, a mask and joints. Pixels count from 0."""

    id: int | None = None
    """None leaves it to the tracker to say who this is."""
    box: ArrayLike | None = None
    """Left, top, width and height."""
    mask: Bool[np.ndarray, "height width"] | None = field(default=None, repr=False)
    """Their visible pixels, at the frame's size."""
    joints: Float[np.ndarray, "joints 2"] | None = field(default=None, repr=False)
    """x and y in the order of `JOINTS`, and NaN where one is not known. The last four rows, the
    heels and toes, may be left out."""
    confidence: float = 1.0
    """From 0 to 1. It counts only without an id."""


type Evidence = Callable[[int, Pixels], Iterable[Clue] | None]
"""From a frame's number and image to what is known of some people in it."""
type Detect = Callable[[Pixels], Iterable[Clue]]
"""From an image to everyone in it."""
type Segment = Callable[
    [Pixels, Float[np.ndarray, "people 4"]], Bool[np.ndarray, "people height width"]
]
"""From an image and some boxes to a mask for each."""
