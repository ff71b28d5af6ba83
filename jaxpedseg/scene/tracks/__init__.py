"""People as boxes: proposed from the foreground or given from outside, and linked over time."""

from jaxpedseg.scene.tracks.boxes import Detections, Tracks
from jaxpedseg.scene.tracks.outlines import Outlines
from jaxpedseg.scene.tracks.release import report
from jaxpedseg.scene.tracks.settings import Config, Params
from jaxpedseg.scene.tracks.tracker import State, init, outlined, step

__all__ = [
    "Config",
    "Detections",
    "Outlines",
    "Params",
    "State",
    "Tracks",
    "init",
    "outlined",
    "report",
    "step",
]
