"""Background subtraction by recursive kernel density learning (Zhu, Zhang and Xie 2012)."""

from jaxpedseg.background.model import Output, State, init, picture, scan, step
from jaxpedseg.background.settings import PAPER, Config, Params

__all__ = ["PAPER", "Config", "Output", "Params", "State", "init", "picture", "scan", "step"]
