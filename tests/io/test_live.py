import base64
import io
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from jaxpedseg import InputError, open_video
from jaxpedseg.io import cameras, live

COUNT, PASSWORD = 200, "hunter2"


def encoded(kind, count=COUNT, width=64):
    with av.open(content := io.BytesIO(), "w", kind) as file:
        stream = file.add_stream("libx264", 25, {"crf": "5"}, width=width, height=48)
        for index in range(count):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), index, "u1"))))
        file.mux(stream.encode())
    return content.getvalue()


@pytest.fixture(scope="module")
def script():
    return []


@pytest.fixture(scope="module")
def address(script):
    """A camera on loopback that wants a password. It has a live stream and recordings.

    Each visit to /scripted takes the next of `script`: a status, or a stream to send.
    """
    pages = {"/live": encoded("mpegts"), "/recording": encoded("matroska")}
    pages["/bare"] = encoded("h264")  # It has a size, but no duration.
    pages["/part.ts"] = pages["/live"]
    pages["/now.m3u8"] = b"#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\npart.ts\n"
    login = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/silent":
                over.wait()
                return
            if self.path == "/scripted":
                page = script.pop(0)() if script else 503
            else:
                page = pages[self.path] if self.headers["Authorization"] == login else 401
            self.send_response(page if isinstance(page, int) else 200)
            if self.path in ("/bare", "/now.m3u8") and page != 401:
                self.send_header("Content-Length", len(page))
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            self.wfile.write(b"" if isinstance(page, int) else page)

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


def test_a_slow_reader_loses_old_frames_and_gets_the_newest(address, monkeypatch):
    monkeypatch.setattr(cameras, "RETRY", (60, 60))
    source = open_video(f"http://admin:{PASSWORD}@{address}/live")
    frames = source.frames()
    assert next(frames).time == 0
    for _ in range(3000):
        if source.dropped == COUNT - 1 - live.BACKLOG:
            break
        time.sleep(0.01)
    times = [next(frames).time for _ in range(live.BACKLOG)]
    frames.close()
    np.testing.assert_allclose(times, np.arange(COUNT - live.BACKLOG, COUNT) / 25, atol=1e-6)
    assert source.endless
    assert source.name == f"http://{address}"


@pytest.mark.parametrize("page", ["recording", "bare"])
def test_a_recording_on_a_server_loses_nothing_and_ends(address, page):
    source = open_video(f"http://admin:{PASSWORD}@{address}/{page}")
    assert not source.endless
    assert len(list(source.frames())) == COUNT


def test_a_playlist_without_an_end_is_live_though_it_has_a_size(address):
    assert open_video(f"http://admin:{PASSWORD}@{address}/now.m3u8").endless


@pytest.fixture
def clock(monkeypatch):
    """The time as the reader sees it, which passes only when a test says so."""
    clock = SimpleNamespace(now=500.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(cameras, "time", clock)
    monkeypatch.setattr(cameras, "RETRY", (0.01, 0.02))
    monkeypatch.setattr(live, "BACKLOG", 100)
    return clock


def test_a_lost_stream_comes_back_with_true_times(address, script, clock, caplog):
    def down():
        clock.now += 45
        return 503

    # It restarts its time stamps, changes its size, and at last takes the password no more.
    first, second = encoded("mpegts", 10), encoded("mpegts", 5, width=96)
    script[:] = lambda: first, down, down, lambda: second, lambda: 403
    source, frames = open_video(f"http://admin:{PASSWORD}@{address}/scripted"), []
    with pytest.raises(InputError, match="403"):
        frames.extend(source.frames())
    expected = np.r_[np.arange(10) / 25, 90 + np.arange(5) / 25]
    np.testing.assert_allclose([frame.time for frame in frames], expected, atol=1e-6)
    assert {frame.image.shape for frame in frames} == {(48, 64, 3)}
    assert source.describe()["reconnections"] == 1
    assert "is back after 89.6 s" in caplog.text
    assert PASSWORD not in caplog.text + str(source.describe())


def test_closing_a_lost_stream_ends_the_attempts(address, script, clock):
    script[:] = [lambda: encoded("mpegts", 10)]
    frames = open_video(f"http://{address}/scripted").frames()
    before = set(threading.enumerate())
    next(frames)
    (reader,) = (t for t in set(threading.enumerate()) - before if t.name.endswith("(read)"))
    frames.close()
    reader.join(30)
    assert not reader.is_alive()


def test_ctrl_c_reaches_a_thread_that_waits_for_a_lost_stream(address, script, clock):
    script[:] = [lambda: encoded("mpegts", 10)]
    source = open_video(f"http://{address}/scripted")
    source.interrupted = threading.Event()
    source.interrupted.set()
    with pytest.raises(KeyboardInterrupt):
        list(source.frames())


def test_a_refusal_names_the_cause_and_not_the_password(address):
    url = f"http://admin:{PASSWORD}x@{address}/live?token={PASSWORD}"
    with pytest.raises(InputError, match="401") as refusal:
        open_video(url)
    assert PASSWORD not in "".join(traceback.format_exception(refusal.value))


def test_a_silent_stream_is_given_up(address, monkeypatch):
    monkeypatch.setattr(cameras, "TIMEOUT", 0.2)
    with pytest.raises(InputError, match=r"sent nothing for 0\.2 s"):
        open_video(f"http://{address}/silent")


class FakeCapture:
    """Camera 0 sends three blue frames and is unplugged; there is no other."""

    def __init__(self, index):
        self.isOpened = lambda: index == 0
        self.get = lambda _: 30.0
        self.shots = [(False, None)] + [(True, np.full((48, 64, 3), (255, 0, 0), np.uint8))] * 3
        self.read, self.release = self.shots.pop, self.shots.clear


def test_a_camera_gives_rgb_and_is_opened_again(monkeypatch, clock, caplog):
    monkeypatch.setattr(cv2, "VideoCapture", FakeCapture)
    frames = open_video(0).frames()
    assert [next(frames).image[0, 0].tolist() for _ in range(5)] == [[0, 0, 255]] * 5
    frames.close()
    assert "camera 0 stopped sending frames; opening it again" in caplog.text
    with pytest.raises(InputError, match="camera 1 cannot be opened"):
        open_video(1)
