import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from jaxpedseg import InputError, open_video
from jaxpedseg.io.video.decoding import Decoder
from jaxpedseg.io.video.source import Clock
from jaxpedseg.results.footage import Footage

COUNT = 30


def numbered_frames(count=COUNT):
    """A red corner shows which way is up, and the grey level which frame it is."""
    frames = np.empty((count, 48, 64, 3), np.uint8)
    frames[:] = 8 * np.arange(count)[:, None, None, None]
    frames[:, :16, :16] = 220, 30, 30
    return frames


FRAMES = numbered_frames()


def encode(
    path,
    frames=FRAMES,
    codec="libx264",
    times=None,
    aspect=None,
    title=None,
    options=None,
    **container,
):
    with av.open(str(path), "w", options=container) as file:
        if title:
            file.metadata["title"] = title
        usual = {"crf": "10", "g": "8", "sc_threshold": "0"} if codec == "libx264" else {}
        stream = file.add_stream(codec, 25, usual | (options or {}))
        coder = stream.codec_context
        coder.height, coder.width = frames.shape[1:3]
        coder.pix_fmt = {"mjpeg": "yuvj420p", "ffv1": "yuv444p10le"}.get(codec, "yuv420p")
        if aspect:
            coder.sample_aspect_ratio = aspect
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))
            frame.pts = index if times is None else times[index]
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def read(video, **options):
    frames = list(open_video(video, **options).frames())
    return np.stack([frame.image for frame in frames]), [frame.time for frame in frames]


def assert_shows(images, frames=FRAMES):
    assert images.shape == frames.shape
    assert np.abs(images.astype(int) - frames).mean(axis=(1, 2, 3)).max() < 3.5


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("plain.mp4", "libx264"),
        ("12:30 café 歩行者 100%.MP4", "libx264"),
        ("no_count.mkv", "libx264"),
        ("late_start.ts", "libx264"),
        ("no_times.h264", "libx264"),
        ("reordered.avi", "libx264"),
        ("full_range.avi", "mjpeg"),
        ("ten_bits.mkv", "ffv1"),
    ],
)
def test_containers_give_the_same_frames_times_and_samples(tmp_path, monkeypatch, name, codec):
    encode(tmp_path / name, codec=codec)
    monkeypatch.chdir(tmp_path)
    images, times = read(name)
    assert_shows(images)
    np.testing.assert_allclose(times, np.arange(COUNT) / 25, atol=1e-6)
    for count in (1, 3, 7, 40):
        wanted = np.linspace(0, COUNT - 1, count).round().astype(int)
        np.testing.assert_array_equal(open_video(name).sample(count), images[wanted])


def test_sampling_decodes_only_near_the_samples(tmp_path, monkeypatch):
    clip = open_video(encode(tmp_path / "long.mp4", np.tile(FRAMES, (10, 1, 1, 1))))
    decoded, decode = [], Decoder.decode
    monkeypatch.setattr(Decoder, "decode", lambda *both: decoded.append(1) or decode(*both))
    assert_shows(clip.sample(3), FRAMES[[0, 0, -1]])
    assert len(decoded) < 30


@pytest.mark.parametrize(
    ("stored", "matrix"),
    [
        (np.rot90(FRAMES, 1, (1, 2)), (0, 1, -1, 0)),
        (np.rot90(FRAMES, 2, (1, 2)), (-1, 0, 0, -1)),
        (np.rot90(FRAMES, 3, (1, 2)), (0, -1, 1, 0)),
        (FRAMES[:, :, ::-1], (-1, 0, 0, 1)),
    ],
)
def test_phone_video_comes_upright(tmp_path, stored, matrix):
    path = encode(tmp_path / "phone.mp4", stored)
    content, (a, b, c, d) = bytearray(path.read_bytes()), [entry << 16 for entry in matrix]
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    assert_shows(read(path)[0])


def test_wide_pixels_stay_as_other_tools_see_them(tmp_path):
    path = encode(tmp_path / "a.mp4", FRAMES[:, :, ::2], aspect=Fraction(2))
    assert_shows(read(path)[0], FRAMES[:, :, ::2])
    assert open_video(path).pixel_aspect == 2
    first_release = {"path": str(path), "width": 64, "height": 48, "length": COUNT}
    assert_shows(Footage(first_release).image(3)[None], FRAMES[2:3])


OPEN_GOPS = {
    "x265": ("libx265", {"x265-params": "keyint=8:bframes=3:b-adapt=0:scenecut=0:log-level=none"}),
    "x264": ("libx264", {"x264-params": "open-gop=1:keyint=7:bframes=3:b-adapt=0"}),
    "mpeg2": ("mpeg2video", {"g": "9", "bf": "2", "sc_threshold": "1000000000"}),
    "mpeg4": ("mpeg4", {"g": "9", "bf": "2", "sc_threshold": "1000000000"}),
    "refresh": ("libx264", {"x264-params": "intra-refresh=1:keyint=8:bframes=0"}),
}


@pytest.mark.parametrize(
    "name",
    [
        *(f"{codec}.{kind}" for codec in OPEN_GOPS for kind in ("mp4", "ts", "cut.ts")),
        *("x265.mkv", "x265.hevc", "mpeg4.avi", "mpeg2.mpg"),
    ],
)
def test_seeking_gives_the_frame_that_reading_in_order_gives(tmp_path, name):
    codec, options = OPEN_GOPS[name.partition(".")[0]]
    path = encode(tmp_path / name, codec=codec, options=options)
    if "cut" in name:
        with av.open(str(path)) as file:
            start = [packet.pos for packet in file.demux(video=0)][4]
        path.write_bytes(path.read_bytes()[start:])
    images, clip = read(path)[0], open_video(path)
    assert clip.length == len(images) > COUNT / 3
    np.testing.assert_array_equal([clip.at(index) for index in range(clip.length)], images)
    wanted = np.linspace(0, clip.length - 1, 4).round().astype(int)
    np.testing.assert_array_equal(clip.sample(4), images[wanted])


@pytest.mark.parametrize(
    ("size", "tags", "stored", "shown"),
    [
        ((64, 48), {}, (92, 101, 192), (191, 47, 34)),
        ((1280, 720), {}, (82, 106, 192), (192, 47, 30)),
        ((1280, 720), {"colorspace": 6}, (92, 101, 192), (191, 47, 34)),
        # (192, 48, 32) and mid-grey, by zimg with paper white at 203 nits.
        ((64, 48), {"color_trc": 18}, (88, 107, 162), (192, 48, 32)),
        ((64, 48), {"color_trc": 16}, (91, 114, 147), (192, 48, 32)),
        ((64, 48), {"color_trc": 16}, (107, 128, 128), (128, 128, 128)),
    ],
)
def test_colours_are_those_that_a_player_shows(tmp_path, size, tags, stored, shown):
    hdr = "color_trc" in tags
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        stream = file.add_stream("libx264", 25, {"qp": "0"}, width=size[0], height=size[1])
        for name, value in (
            tags | {"colorspace": 9, "color_primaries": 9} if hdr else tags
        ).items():
            setattr(stream.codec_context, name, value)
        frame = av.VideoFrame(*size, "yuv420p")
        for plane, value in zip(frame.planes, stored, strict=True):
            plane.update(bytes([value]) * plane.buffer_size)
        file.mux(stream.encode(frame) + stream.encode())
    np.testing.assert_allclose(
        open_video(tmp_path / "a.mp4").at(0)[9, 9], shown, atol=18 if hdr else 3
    )


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    path = encode(tmp_path / "a.avi", codec="mjpeg", title="Entr#e")
    path.write_bytes(path.read_bytes().replace(b"Entr#e", "Entrée".encode("latin-1")))
    assert_shows(read(path)[0])


def test_variable_rate_keeps_its_times_unless_fps_is_given(tmp_path):
    ticks = np.cumsum([250] + [1] * 14 + [3] * 15).tolist()
    path = encode(tmp_path / "a.mp4", times=ticks)
    np.testing.assert_allclose(read(path)[1], (np.array(ticks) - 250) / 25, atol=1e-6)
    np.testing.assert_allclose(read(path, fps=10)[1], np.arange(COUNT) / 10)


def test_joined_recordings_keep_the_first_size_and_run_on_in_time(tmp_path):
    large = FRAMES[15:].repeat(2, 1).repeat(2, 2)
    parts = encode(tmp_path / "a.ts", FRAMES[:15]), encode(tmp_path / "b.ts", large)
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    images, times = read(tmp_path / "both.ts")
    assert_shows(images)
    np.testing.assert_allclose(np.diff(times), 0.04, atol=1e-6)
    np.testing.assert_array_equal(open_video(tmp_path / "both.ts").at(25), images[25])


def test_a_truncated_file_gives_its_frames_and_a_warning(tmp_path, caplog):
    path = encode(tmp_path / "a.mp4", movflags="faststart")
    path.write_bytes(path.read_bytes()[:-200])
    images, _ = read(path)
    assert 8 <= len(images) < COUNT
    assert_shows(images[:8], FRAMES[:8])
    assert f"{len(images)} frames could be read" in caplog.text
    np.testing.assert_array_equal(open_video(path).sample(5)[0], images[0])


@given(st.lists(st.none() | st.floats(-1e5, 1e5), min_size=1, max_size=20))
def test_times_start_at_zero_and_increase_whatever_the_stamps(stamps):
    clock = Clock(25)
    times = [clock.time_of(stamp) for stamp in stamps]
    assert times[0] == 0
    assert (np.diff(times) > 0).all()


def test_a_folder_is_read_in_natural_order_past_clutter(tmp_path):
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    for number, frame in enumerate(FRAMES, 1):
        if number % 3 == 0:
            Image.fromarray(np.rot90(frame)).save(tmp_path / f"f{number}.JPG", exif=turned)
        else:
            Image.fromarray(frame).convert("RGBA").save(tmp_path / f"f{number}.png")
    for junk in ("Thumbs.db", "._f1.png"):
        (tmp_path / junk).write_bytes(bytes(60))
    assert_shows(read(tmp_path)[0])


def test_sixteen_bit_grey_is_scaled(tmp_path):
    Image.fromarray(np.full((40, 40), 100 * 257, np.uint16)).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read(tmp_path / "a.png")[0], np.full((1, 40, 40, 3), 100))


def test_a_mot_sequence_names_its_folder_and_rate(tmp_path):
    (tmp_path / "img1").mkdir()
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nimDir=img1\nframeRate=10\n")
    for number in (1, 2):
        Image.fromarray(FRAMES[number]).save(tmp_path / "img1" / f"{number:06d}.png")
    assert read(tmp_path)[1] == [0, 0.1]


def test_arrays_lists_and_iterators_agree():
    for video in (FRAMES, list(FRAMES), iter(FRAMES)):
        images, times = read(video, fps=10)
        np.testing.assert_array_equal(images, FRAMES)
        assert times[-1] == 2.9


def sound_only(path):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("aac", 8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 4000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        file.mux(stream.encode(silence) + stream.encode())


def without_index(path):
    content = encode(path).read_bytes()
    path.write_bytes(content[: content.rindex(b"moov") - 4])


def mixed_sizes(path):
    path.mkdir()
    for number in range(1, 6):
        Image.new("RGB", (50, 40) if number == 2 else (64, 48)).save(path / f"{number}.png")


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.mp4", lambda path: None, "does not exist"),
        ("a.mp4", lambda path: path.touch(), "is empty"),
        ("a.mp4", lambda path: path.write_text("The link has expired."), "not a video"),
        ("a.png", lambda path: path.write_text("The link has expired."), "not an image"),
        ("a.mp4", without_index, "no index"),
        ("a.mp4", sound_only, "no video stream"),
        ("folder", lambda path: path.mkdir(), "no images"),
        ("folder", mixed_sizes, "2.png is 50x40, but 1.png is 64x48"),
        ("a.png", lambda path: Image.new("1", (9000, 40)).save(path), "9000x40 are outside"),
    ],
)
def test_unusable_files_are_refused_on_opening(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        open_video(tmp_path / name)


@pytest.mark.parametrize(
    ("video", "error", "expected"),
    [
        (FRAMES / 255, TypeError, "uint8 RGB in 0..255, not float64; scale"),
        (FRAMES[..., 0], ValueError, r"\(frames, height, width, 3\), not \(30, 48, 64\)"),
        (FRAMES.transpose(0, 3, 1, 2), ValueError, "height, width, 3"),
        (FRAMES[:0], ValueError, "at least one frame"),
        (FRAMES[:, :8], ValueError, "outside the limits"),
        ([FRAMES[0], FRAMES[1, :40]], ValueError, "the first's shape"),
        (iter([]), ValueError, "no frame"),
        (None, TypeError, "a path, a URL, a camera index or frames"),
    ],
)
def test_wrong_arrays_are_told_what_was_expected(video, error, expected):
    with pytest.raises(error, match=expected):
        read(video)


@pytest.mark.parametrize("fps", [0, -1, float("nan"), "25", 1e12, 1e-9])
def test_the_rate_must_be_positive(fps):
    with pytest.raises(InputError, match="fps must be"):
        open_video(FRAMES, fps)
