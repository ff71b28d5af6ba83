from . import background, image, network, person, pose, scene, shape, streams, synthetic, tuning
from .api import foreground, run, run_many, save
from .evaluation import metrics
from .evaluation.folders import evaluate
from .exports.conversions import to_supervision
from .exports.writing import export
from .gait.analysis import Gait, analyse_gait
from .io.errors import InputError
from .io.params import load_params, save_params
from .io.video.reader import open_video
from .joints import BONES, EDGES, JOINTS
from .pipeline.foreground import stream_foreground
from .pipeline.people import stream
from .pipeline.prompts.clues import Clue
from .pipeline.stream import Stream
from .pipeline.subtractor import BackgroundSubtractor
from .results.editing import edit
from .results.frames import FrameResult, draw
from .results.loading import Result, load
from .results.person import Person
from .runtime.batch import Batch
from .tuning.fitting import Tuned, tune

__version__: str
__all__ = [
    "BONES",
    "EDGES",
    "JOINTS",
    "BackgroundSubtractor",
    "Batch",
    "Clue",
    "FrameResult",
    "Gait",
    "InputError",
    "Person",
    "Result",
    "Stream",
    "Tuned",
    "analyse_gait",
    "background",
    "draw",
    "edit",
    "evaluate",
    "export",
    "foreground",
    "image",
    "load",
    "load_params",
    "metrics",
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
