"""A small network that knows what people look like. docs/network.md is its model card."""

from jaxpedseg.network.detection import find_people
from jaxpedseg.network.files import default_weights, load_weights, save_weights
from jaxpedseg.network.model import Weights
from jaxpedseg.network.prediction import Prediction, predict

__all__ = [
    "Prediction",
    "Weights",
    "default_weights",
    "find_people",
    "load_weights",
    "predict",
    "save_weights",
]
