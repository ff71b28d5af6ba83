"""The one scorer, for `evaluate` and for `tune`."""

from jaxpedseg.evaluation import metrics

__all__ = ["metrics"]
