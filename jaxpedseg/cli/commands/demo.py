"""`jaxpedseg demo`: a rendered street as a video, its exact labels, and a run on it."""

import itertools
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np

from jaxpedseg import synthetic
from jaxpedseg.cli.console import say
from jaxpedseg.cli.inputs import write
from jaxpedseg.cli.process import set_up_process
from jaxpedseg.evaluation import folders
from jaxpedseg.io.documents import write_whole
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.movie import MovieWriter
from jaxpedseg.joints import JOINTS
from jaxpedseg.pipeline.people import stream
from jaxpedseg.results import pictures
from jaxpedseg.results.folder import OVERLAY, claimed, expect_room, mask_path
from jaxpedseg.results.rows import JOINTS_FILE, TRACKS, track_row

VIDEO, LABELS, RESULT = Path("street.mp4"), Path("labels"), Path("result")


def main(arguments: Namespace) -> int:
    names = itertools.chain(["jaxpedseg-demo"], map("jaxpedseg-demo-{}".format, itertools.count(2)))
    folder = arguments.output or next(path for path in map(Path, names) if not path.exists())
    expect_room(folder, arguments.overwrite)
    set_up_process()
    say("Rendering a street scene with exact labels.")
    write_demo(folder, arguments.overwrite)
    write(stream(folder / VIDEO), folder / RESULT, overlay=True, overwrite=False)
    print(folders.as_table(folders.evaluate(folder / RESULT, folder / LABELS)))
    print(f"Watch {folder / RESULT / OVERLAY}, then try: jaxpedseg run VIDEO -o DIR")
    return 0


def write_demo(folder: Path, overwrite: bool) -> None:
    """Write the video and the labels, and make room for the result."""
    clip = synthetic.render(synthetic.demo_scene())
    files = {folder / name: content for name, content in _files(clip).items()}
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} is not the demo's and would be lost; choose another folder")
    with claimed(folder / RESULT, overwrite):
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, content)


def _files(clip: synthetic.Clip) -> dict[Path, bytes]:
    tracks, joints = "", "frame,id,joint,x,y\n"
    for index, walker in np.argwhere(clip.visible).tolist():
        tracks += track_row(index + 1, walker + 1, clip.boxes[index, walker], 1)
        for name, (x, y) in zip(JOINTS, clip.joints[index, walker], strict=True):
            joints += f"{index + 1},{walker + 1},{name},{x:.2f},{y:.2f}\n"
    return {
        VIDEO: _video(clip),
        LABELS / TRACKS: tracks.encode(),
        LABELS / JOINTS_FILE: joints.encode(),
        **{mask_path(LABELS, n): pictures.encode_mask(m) for n, m in enumerate(clip.masks, 1)},
    }


def _video(clip: synthetic.Clip) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        with MovieWriter(scratch / VIDEO, clip.fps, crf=14) as movie:
            for index, image in enumerate(clip.frames):
                movie.write(image, index / clip.fps)
        return (scratch / VIDEO).read_bytes()
