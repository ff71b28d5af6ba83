"""How results show themselves in a notebook: a frame as a picture, and a result as a video."""

import base64
import html
import io
import itertools
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.footage import Footage
from jaxpedseg.io.movie import MovieWriter
from jaxpedseg.overlay import draw
from jaxpedseg.results import FrameResult

# A notebook stores what it shows, so both are limited.
LONGEST_SIDE, MOST_FRAMES = 960, 600
_BLANK = 48  # The grey that stands in for an input that is gone.


def as_png(frame: FrameResult) -> bytes:
    image = frame.image
    if image is None and frame._reread:
        with suppress(InputError):
            image = frame._reread()
    _picture(frame, image).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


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
                movie.write(np.asarray(_picture(frame, frame.image)), frame.time)
        return path.read_bytes() if path.exists() else b""


def _picture(frame: FrameResult, image: np.ndarray | None) -> Image.Image:
    image = np.full((*frame.mask.shape, 3), _BLANK, np.uint8) if image is None else image
    picture = Image.fromarray(draw(frame, image))
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return picture
