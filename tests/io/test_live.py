import base64
import io
import itertools
import shutil
import ssl
import subprocess
import threading
import time
import traceback
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from jaxpedseg import InputError, open_video
from jaxpedseg.io.video import arrivals, cameras, live
from jaxpedseg.io.video.source import TimedFrame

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
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)


def test_a_slow_reader_loses_old_frames_and_gets_the_newest(address, monkeypatch):
    monkeypatch.setattr(cameras, "RETRY", (60, 60))
    monkeypatch.setattr(live, "MOST_EARLY", 0.001)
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


@contextmanager
def serving(answer, context=None):
    """A server on loopback, whose `answer(path)` gives the content's type, and then its parts."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            parts = iter(answer(self.path))
            self.send_response(200)
            self.send_header("Content-Type", next(parts))
            self.end_headers()
            with suppress(OSError):
                for part in parts:
                    self.wfile.write(part)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def paced(parts, fps):
    began = time.monotonic()
    for index, part in enumerate(parts):
        time.sleep(max(began + index / fps - time.monotonic(), 0))
        yield part


def jpeg_parts(content=None):
    noise = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    content = content or cv2.imencode(".jpg", noise)[1].tobytes()
    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(content)
    return itertools.repeat(head + content + b"\r\n")


MJPEG = "multipart/x-mixed-replace; boundary=frame"


def test_mjpeg_takes_its_time_from_the_clock():
    with serving(lambda _: itertools.chain([MJPEG], paced(jpeg_parts(), 12.5))) as address:
        source = open_video(f"http://{address}/video")
        with closing(source.frames()) as frames:
            times = [frame.time for frame in itertools.islice(frames, 26)]
    assert times[-1] == pytest.approx(2 + source.dropped / 12.5, rel=0.2)


def test_arrival_times_survive_a_backlog_a_burst_and_a_new_rate(monkeypatch):
    clock = SimpleNamespace(now=1.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(arrivals, "time", clock)
    taken = np.r_[np.arange(80) / 12.5, 6.4 + np.arange(150) / 30]
    sent = np.where((taken > 4) & (taken < 4.25), 4.25, taken)

    def items():
        for index, moment in enumerate(sent):
            clock.now = max(clock.now, moment)
            yield index

    timed = arrivals.Arrivals(items(), 25)
    assert timed.fps == pytest.approx(12.5)
    clock.now += 1  # before anyone reads
    times = np.array([seconds for _, seconds in timed])
    np.testing.assert_allclose(times[:50], taken[:50], atol=1e-6)
    np.testing.assert_allclose(times, taken, atol=0.2)
    assert times[-1] == pytest.approx(taken[-1]) and np.diff(times).min() > 0.015


class Bursts(live.Feed):
    """Two segments of a second each, whose frames come all at once."""

    name, fps, endless = "bursts", 50.0, True

    def __init__(self):
        image = np.zeros((48, 64, 3), np.uint8)
        segments = paced([range(50), range(50, 100)], 1)
        self._start(TimedFrame(image, n / 50) for segment in segments for n in segment)


@pytest.mark.parametrize(("work", "keeps_up"), [(0.002, True), (0.1, False)])
def test_bursts_cost_frames_only_if_the_reader_is_slower_than_the_stream(work, keeps_up):
    source = Bursts()
    times = [time.sleep(work) or frame.time for frame in source.frames()]
    assert (len(times) + source.dropped, times[-1]) == (100, 99 / 50)
    assert source.dropped == 0 if keeps_up else source.dropped > 50


def test_a_live_playlist_loses_nothing(address):
    source = open_video(f"http://admin:{PASSWORD}@{address}/now.m3u8")
    with closing(source.frames()) as frames:
        times = [time.sleep(0.002) or frame.time for frame in itertools.islice(frames, COUNT - 20)]
    np.testing.assert_allclose(times, np.arange(COUNT - 20) / 25, atol=1e-6)


def test_a_stream_that_turns_to_garbage_is_opened_again(monkeypatch, caplog):
    monkeypatch.setattr(cameras, "TIMEOUT", 1)
    monkeypatch.setattr(cameras, "RETRY", (0.01, 0.02))

    def answer(_):
        parts = itertools.chain(itertools.islice(jpeg_parts(), 3), jpeg_parts(bytes(3000)))
        return itertools.chain([MJPEG], paced(parts, 50))

    with serving(answer) as address:
        source = open_video(f"http://{address}/video", fps=50)
        with closing(source.frames()) as frames:
            assert len(list(itertools.islice(frames, 4))) == 4
    assert "sent no frame that can be decoded for 1 s; opening it again" in caplog.text
    assert source.reconnections == 1


@pytest.mark.skipif(not shutil.which("openssl"), reason="it makes the certificate")
@pytest.mark.parametrize("page", ["a.mkv", "a.m3u8"])
def test_https_is_verified_and_a_refusal_names_its_cause(tmp_path, monkeypatch, page):
    line = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    line += " -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run(["openssl", *line.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    playlist = b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:0.4,\na.ts\n#EXT-X-ENDLIST\n"
    pages = {"/a.mkv": encoded("matroska", 10), "/a.ts": encoded("mpegts", 10), "/a.m3u8": playlist}
    with serving(lambda path: ["application/octet-stream", pages[path]], context) as address:
        url = f"https://{address.replace('127.0.0.1', 'localhost')}/{page}"
        with pytest.raises(InputError, match=r"certificate .* not trusted \(self.signed"):
            open_video(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        assert len(list(open_video(url).frames())) == 10
        if page == "a.m3u8":  # A live one, whose second segment comes later.
            pages["/a.m3u8"] = playlist.removesuffix(b"#EXT-X-ENDLIST\n")
            pages["/a.ts"] = encoded("mpegts", 150)
            source = open_video(url)
            pages["/a.m3u8"] += b"#EXTINF:0.4,\na.ts\n"
            with closing(source.frames()) as frames:
                times = [frame.time for frame in itertools.islice(frames, 200)]
            np.testing.assert_allclose(times, np.arange(200) / 25, atol=1e-6)
