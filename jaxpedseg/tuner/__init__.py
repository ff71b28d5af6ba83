"""The shell about `tuning`: from videos and labels folders to a parameter file."""

from jaxpedseg.tuner.api import tune
from jaxpedseg.tuner.outcome import Tuned

__all__ = ["Tuned", "tune"]
