from . import background, image, person, pose, scene, shape, synthetic
from .api import foreground, run, save
from .evaluation import evaluate
from .io.errors import InputError
from .io.loading import Result, load
from .io.params import load_params, save_params
from .io.reader import open_video
from .overlay import draw
from .pipelines.foreground import stream_foreground
from .pipelines.people import stream
from .pipelines.stream import Stream
from .pose import BONES, JOINTS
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
]
