"""A whole frame: who is there, their masks and their poses. `scan` takes a clip through `step`."""

from jaxpedseg.scene import lookahead, tracks
from jaxpedseg.scene.clips import Scanned, scan
from jaxpedseg.scene.following import Output, Record
from jaxpedseg.scene.hints import Hints
from jaxpedseg.scene.model import State, init, step
from jaxpedseg.scene.observation import Observation
from jaxpedseg.scene.people import People
from jaxpedseg.scene.settings import PAPER, Config, Params

__all__ = [
    "PAPER",
    "Config",
    "Hints",
    "Observation",
    "Output",
    "Params",
    "People",
    "Record",
    "Scanned",
    "State",
    "init",
    "lookahead",
    "scan",
    "step",
    "tracks",
]
