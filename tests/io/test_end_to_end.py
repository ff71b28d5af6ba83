"""From a video file to a result folder."""

import dataclasses
import gc
import sys

import av
import numpy as np

import jaxpedseg
from jaxpedseg.io.video.movie import MovieWriter
from jaxpedseg.results.writer import write_result


def test_reading_and_writing_ten_times_the_frames_takes_the_same_memory(tmp_path, make_frame):
    """The scan between the two has its own test, in test_driver.py."""
    with MovieWriter(tmp_path / "long.mp4", 25) as movie:
        for index in range(1500):
            movie.write(np.full((48, 64, 3), index % 200, np.uint8), index / 25)
    someone, held = make_frame(1), {}

    def frames():
        for number, shot in enumerate(jaxpedseg.open_video(tmp_path / "long.mp4").frames(), 1):
            if number in (150, 1500):
                gc.collect()
                held[number] = sys.getallocatedblocks()
            yield dataclasses.replace(someone, number=number, time=shot.time, image=shot.image)

    write_result(tmp_path, frames(), dict, overlay_fps=25)
    assert held[1500] - held[150] < 1000  # One object kept for each frame would be 1,350.


def test_an_odd_size_and_a_variable_rate_reach_every_output(tmp_path):
    ticks = np.cumsum([0, 1, 1, 1, 3, 3, 7, 1, 2, 1]).tolist()
    street = np.random.default_rng(0).integers(90, 130, (563, 1001, 1), np.uint8).repeat(3, axis=2)
    blocks = np.zeros((len(ticks), 563, 1001), bool)
    with av.open(str(tmp_path / "odd.mkv"), "w") as file:
        stream = file.add_stream("ffv1", 25, width=1001, height=563, pix_fmt="bgr0")
        for index, tick in enumerate(ticks):
            blocks[index, 363:, 921 - 90 * index : 1001 - 90 * index] = True
            pixels = np.where(blocks[index, ..., None], np.uint8([220, 30, 30]), street)
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts = tick
            file.mux(stream.encode(frame))
        file.mux(stream.encode())

    result = jaxpedseg.foreground(tmp_path / "odd.mkv", tmp_path / "out")
    assert ((result.masks() > 0) != blocks).sum() < 0.05 * blocks.sum()
    with av.open(str(tmp_path / "out" / "overlay.mp4")) as file:
        shown = list(file.decode(video=0))
    assert {(f.format.name, f.width, f.height) for f in shown} == {("yuv420p", 1002, 564)}
    for frames in (result, shown):
        np.testing.assert_allclose([f.time for f in frames], np.divide(ticks, 25), atol=1e-4)
