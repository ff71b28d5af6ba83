"""What the scene is given for one frame."""

from typing import NamedTuple

from jaxtyping import Array, Bool

from jaxpedseg.arrays import Frame, Scalar
from jaxpedseg.image import Raster
from jaxpedseg.scene.hints import Hints
from jaxpedseg.scene.tracks import Detections


class Observation(NamedTuple):
    frame: Frame | Raster
    """With a `Raster`, one compiled step serves every size that fits into it."""
    dt: Scalar
    """Seconds since the last frame."""
    detections: Detections | None = None
    """If given, only these people are followed, unless `Config.tracks.search` is set."""
    hints: Hints | None = None
    """Masks and joints for some of the detections."""
    ignored: Bool[Array, "rows columns"] | None = None
    """Where nobody is to be followed, at any resolution."""
