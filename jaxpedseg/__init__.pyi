from . import background, image, network, person, pose, scene, shape, streams, synthetic, tuning
from .api import foreground, run, run_many, save
from .batch import Batch
from .clues import Clue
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
from .tuner import Tuned, tune

__version__: str
__all__ = [
    "BONES",
    "JOINTS",
    "BackgroundSubtractor",
    "Batch",
    "Clue",
    "FrameResult",
    "InputError",
    "Person",
    "Result",
    "Stream",
    "Tuned",
    "background",
    "draw",
    "evaluate",
    "export",
    "foreground",
    "image",
    "load",
    "load_params",
    "network",
    "open_video",
    "person",
    "pose",
    "run",
    "run_many",
    "save",
    "save_params",
    "scene",
    "shape",
    "stream",
    "stream_foreground",
    "streams",
    "synthetic",
    "to_supervision",
    "tune",
    "tuning",
]
