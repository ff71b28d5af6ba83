"""A whole frame: who is there, their masks and their poses. A clip is `lax.scan` over `step`."""

from jaxpedseg.scene import lookahead, tracks
from jaxpedseg.scene.hints import Hints
from jaxpedseg.scene.model import (
    PAPER,
    Config,
    Observation,
    Output,
    Params,
    Record,
    State,
    init,
    step,
)
from jaxpedseg.scene.people import People

__all__ = [
    "PAPER",
    "Config",
    "Hints",
    "Observation",
    "Output",
    "Params",
    "People",
    "Record",
    "State",
    "init",
    "lookahead",
    "step",
    "tracks",
]
