import base64
import io
import re

import av
import numpy as np
from PIL import Image

from jaxpedseg import draw, open_video
from jaxpedseg.results import notebook
from jaxpedseg.results.loading import collect

NAME = "<script>alert(1) & co"


def result_of(frames, video):
    record = {"command": "run", "input": open_video(video).describe()}
    return collect(frames, record.copy)


def picture(frame):
    return np.asarray(Image.open(io.BytesIO(frame._repr_png_())))


def video_of(page):
    with av.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', page)[1]))) as file:
        return list(file.decode(video=0))


def test_a_frame_shows_itself_over_its_input_or_else_on_grey(make_frame, tmp_path):
    frame = make_frame(1)
    Image.fromarray(frame.image).save(tmp_path / "a.png")
    result = result_of([frame], tmp_path / "a.png")
    np.testing.assert_array_equal(picture(frame), draw(frame))
    np.testing.assert_array_equal(picture(result[0]), draw(frame))
    (tmp_path / "a.png").unlink()
    np.testing.assert_array_equal(picture(result[0]), draw(frame, np.full_like(frame.image, 48)))
    assert "The input is gone" in result._repr_html_()
    assert picture(make_frame(1, size=(1080, 1920))).shape == (540, 960, 3)


def test_a_result_plays_and_its_name_stays_text(make_frame, tmp_path, monkeypatch):
    monkeypatch.setattr(notebook, "MOST_FRAMES", 4)
    frames, folder = [make_frame(n) for n in range(1, 7)], tmp_path / NAME
    folder.mkdir()
    for frame in frames:
        Image.fromarray(frame.image).save(folder / f"{frame.number}.png")
    page = result_of(frames, folder)._repr_html_()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "The first 4 frames" in page
    shown = video_of(page)
    np.testing.assert_allclose([f.time for f in shown], [f.time for f in frames[:4]], atol=1e-4)
    assert np.abs(shown[3].to_ndarray(format="rgb24") - draw(frames[3]).astype(int)).mean() < 6
    assert "<video" not in result_of([], folder)._repr_html_()
