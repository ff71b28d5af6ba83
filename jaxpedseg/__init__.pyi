from . import background, image, person, pose, scene, shape, synthetic
from .api import foreground, run, save
from .evaluation import evaluate
from .exports.conversions import to_supervision
from .exports.writing import export
from .io.errors import InputError
from .io.loading import Result, load
from .io.params import load_params, save_params
from .io.reader import open_video
from .joints import BONES, JOINTS
from .overlay import draw
from .pipelines.foreground import stream_foreground
from .pipelines.people import stream
from .pipelines.stream import Stream
from .results import FrameResult, Person
from .subtractor import BackgroundSubtractor

__version__: str
__all__ = [
    "BONES",
    "JOINTS",
    "BackgroundSubtractor",
    "FrameResult",
    "InputError",
    "Person",
    "Result",
    "Stream",
    "background",
    "draw",
    "evaluate",
    "export",
    "foreground",
    "image",
    "load",
    "load_params",
    "open_video",
    "person",
    "pose",
    "run",
    "save",
    "save_params",
    "scene",
    "shape",
    "stream",
    "stream_foreground",
    "synthetic",
    "to_supervision",
]
