"""Joint segmentation and pose tracking (Li, Zhou and Wu 2013) of one person in one window."""

from jaxpedseg.person import cues, paper_cues, retouch
from jaxpedseg.person.figure import Figure, no_figure
from jaxpedseg.person.mask import Mask, lift
from jaxpedseg.person.own_cues import cue
from jaxpedseg.person.segmenter import Output, State, init, step, vacant
from jaxpedseg.person.settings import PAPER, Config, Params
from jaxpedseg.person.view import View, observe, window_around

__all__ = [
    "PAPER",
    "Config",
    "Figure",
    "Mask",
    "Output",
    "Params",
    "State",
    "View",
    "cue",
    "cues",
    "init",
    "lift",
    "no_figure",
    "observe",
    "paper_cues",
    "retouch",
    "step",
    "vacant",
    "window_around",
]
