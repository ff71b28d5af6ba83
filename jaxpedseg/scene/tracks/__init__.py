"""People as boxes: proposed by the detector and the foreground or given, and linked over time."""

from jaxpedseg.scene.tracks.boxes import Detections, Tracks
from jaxpedseg.scene.tracks.reporting import report
from jaxpedseg.scene.tracks.settings import Config, Params
from jaxpedseg.scene.tracks.tracker import State, init, step

__all__ = [
    "Config",
    "Detections",
    "Params",
    "State",
    "Tracks",
    "init",
    "report",
    "step",
]
