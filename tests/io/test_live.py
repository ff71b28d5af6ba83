import base64
import io
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np
import pytest

from jaxpedseg import InputError, open_video
from jaxpedseg.io import live
from jaxpedseg.io.errors import without_secrets

COUNT, PASSWORD = 200, "hunter2"


def encoded(kind, **options):
    with av.open(content := io.BytesIO(), "w", kind, options=options) as file:
        stream = file.add_stream("libx264", 25, {"crf": "5"}, width=64, height=48)
        for index in range(COUNT):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), index, "u1"))))
        file.mux(stream.encode())
    return content.getvalue()


@pytest.fixture(scope="module")
def address():
    """A camera on loopback that wants a password. It has a live stream and a recording."""
    pages = {"/live": encoded("mpegts"), "/recording": encoded("matroska")}
    login = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/silent":
                over.wait()
                return
            allowed = self.headers["Authorization"] == login
            self.send_response(200 if allowed else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            self.wfile.write(pages[self.path] if allowed else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        over.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)


def test_a_slow_reader_loses_old_frames_and_gets_the_newest(address):
    source = open_video(f"http://admin:{PASSWORD}@{address}/live")
    frames = source.frames()
    assert next(frames).time == 0
    for _ in range(3000):
        if source.dropped == COUNT - 1 - live.BACKLOG:
            break
        time.sleep(0.01)
    times = [frame.time for frame in frames]
    np.testing.assert_allclose(times, np.arange(COUNT - live.BACKLOG, COUNT) / 25, atol=1e-6)
    assert source.endless
    assert source.name == f"http://{address}"


def test_a_recording_on_a_server_loses_nothing(address):
    source = open_video(f"http://admin:{PASSWORD}@{address}/recording")
    assert not source.endless
    assert len(list(source.frames())) == COUNT


def test_a_refusal_names_the_cause_and_not_the_password(address):
    url = f"http://admin:{PASSWORD}x@{address}/live?token={PASSWORD}"
    with pytest.raises(InputError, match="401") as refusal:
        open_video(url)
    assert PASSWORD not in "".join(traceback.format_exception(refusal.value))


def test_a_silent_stream_is_given_up(address, monkeypatch):
    monkeypatch.setattr(live, "TIMEOUT", 0.2)
    with pytest.raises(InputError, match=r"sent nothing for 0\.2 s"):
        open_video(f"http://{address}/silent")


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:hunter2@camera:554/main",
        "rtsp://admin:p@ss/#hunter2@camera:554/main",
        "rtsp://camera:554/user=admin_password=hunter2_channel=1",
        "rtsp://camera:554?user=admin&pwd=hunter2",
    ],
)
def test_urls_are_cut_down_to_their_host(url):
    assert without_secrets(f"cannot open {url} now") == "cannot open rtsp://camera:554 now"


class FakeCapture:
    """Camera 0 sends three blue frames and is unplugged; there is no other."""

    def __init__(self, index):
        self.isOpened = lambda: index == 0
        self.get = lambda _: 30.0
        self.shots = [(False, None)] + [(True, np.full((48, 64, 3), (255, 0, 0), np.uint8))] * 3
        self.read, self.release = self.shots.pop, self.shots.clear


def test_a_camera_gives_rgb_and_says_when_it_is_gone(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", FakeCapture)
    frames = open_video(0).frames()
    assert [next(frames).image[0, 0].tolist() for _ in range(3)] == [[0, 0, 255]] * 3
    with pytest.raises(InputError, match="camera 0 stopped"):
        next(frames)
    with pytest.raises(InputError, match="camera 1 cannot be opened"):
        open_video(1)
