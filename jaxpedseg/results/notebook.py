"""How a result shows itself in a notebook: as a video."""

import base64
import html
import itertools
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.movie import MovieWriter
from jaxpedseg.results.footage import Footage
from jaxpedseg.results.frames import FrameResult, thumbnail

MOST_FRAMES = 600  # since a notebook stores what it shows


def as_html(result: Sequence[FrameResult], footage: Footage) -> str:
    notes = [f"{footage.about.get('name')}: {len(result)} frames"]
    if len(result) > MOST_FRAMES:
        notes.append(f"The first {MOST_FRAMES} frames are shown")
    try:
        movie = _movie(footage.behind(itertools.islice(result, MOST_FRAMES)), footage)
    except InputError:
        movie = _movie(itertools.islice(result, MOST_FRAMES), footage)
        notes.append("The input is gone or has changed, so it is not shown")
    source = f"data:video/mp4;base64,{base64.b64encode(movie).decode()}"
    video = f'<video controls loop muted style="max-width: 100%" src="{source}"></video>'
    # The caption is code, since notebooks typeset other text between dollar signs.
    return f"{video if result else ''}<p><code>{html.escape('. '.join(notes))}</code></p>"


def _movie(frames: Iterable[FrameResult], footage: Footage) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        with MovieWriter(path := Path(scratch, "shown.mp4"), footage.about["fps"], crf=26) as movie:
            for frame in frames:
                movie.write(np.asarray(thumbnail(frame, frame.image)), frame.time)
        return path.read_bytes() if path.exists() else b""
