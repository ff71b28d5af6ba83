"""The shell about `tuning`: from videos and labels folders to a parameter file."""

from jaxpedseg.tuning.fitting.api import tune
from jaxpedseg.tuning.fitting.outcome import Tuned

__all__ = ["Tuned", "tune"]
