"""Parts of a file, regions to ignore, and telling photos from a video's frames."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from jaxpedseg import InputError, open_video
from jaxpedseg.io.regions import read_region
from jaxpedseg.io.video.excerpts import excerpt, seconds
from jaxpedseg.io.video.movie import MovieWriter


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """A video whose frames come at growing intervals, and those frames."""
    path = tmp_path_factory.mktemp("uneven") / "clip.mp4"
    with MovieWriter(path, 25) as movie:
        for index in range(30):
            movie.write(np.full((32, 48, 3), 8 * index, np.uint8), index**1.3 / 25)
    return open_video(path), list(open_video(path).frames())


@given(cut=st.floats(0.01, 3.1))
def test_two_parts_make_the_whole_with_its_numbers_and_times(uneven, cut):
    clip, whole = uneven
    before, after = excerpt(clip, None, cut), excerpt(clip, cut, None)
    assert [*before.numbers, *after.numbers] == list(range(1, 31))
    np.testing.assert_equal([*before.frames(), *after.frames()], whole)


def test_a_part_is_primed_from_its_first_frame_and_the_whole_file(uneven):
    clip, whole = uneven
    part = excerpt(clip, 1, 1.2)
    samples = part.sample(4)
    np.testing.assert_array_equal(samples[[0, -1]], [whole[part.first - 1].image, whole[-1].image])


@pytest.mark.parametrize(
    ("text", "value"), [("90.5", 90.5), ("1:30", 90), ("01:02:03.5", 3723.5), ("75:00", 4500)]
)
def test_clock_times(text, value):
    assert seconds("start", text) == value


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        ("1:75", None, "start must be seconds"),
        (-1, None, "start must be seconds"),
        (None, float("nan"), "end must be seconds"),
        (2, 1, "must be after start"),
        ("1:00", None, "ends at 3.1"),
        (0.01, 0.02, "has no frame from"),
    ],
)
def test_a_bad_range_is_named(uneven, start, end, cause):
    with pytest.raises(InputError, match=cause):
        excerpt(uneven[0], start, end)


def test_a_region_as_editors_save_it(uneven, tmp_path):
    region = np.arange(48) < np.arange(32)[:, None]
    white, none = np.uint8(255 * region), np.zeros((32, 48), np.uint8)
    for name, pixels in {
        "bits.png": region,
        "ones.png": np.uint8(region),
        "deep.png": np.uint16(white) * 257,
        "red.png": np.dstack([white, none, none]),
        "layer.png": np.dstack([none, none, none, white]),
        "lossy.jpg": white,
    }.items():
        Image.fromarray(pixels).save(tmp_path / name)
        np.testing.assert_array_equal(read_region(tmp_path / name, uneven[0]), region, name)
    for wrong, cause in ((region[1:], "is 48x31, but"), (none + 1, "covers the whole frame")):
        with pytest.raises(InputError, match=cause):
            read_region(wrong, uneven[0])


@pytest.mark.parametrize("name", ["mot16-11a", "davis-parkour", "pets09-s2l1"])
def test_a_videos_frames_are_no_photos(clips, tmp_path, name):
    for index, image in enumerate(open_video(clips / name / "video.mp4").pick(range(0, 24, 2))):
        Image.fromarray(image).save(tmp_path / f"{index}.jpg")
    assert not open_video(tmp_path).photos and open_video(tmp_path, photos=True).photos


def test_unrelated_pictures_of_one_size_are_photos(clips, tmp_path):
    for video in sorted(clips.glob("[cmu]*/video.mp4")):
        picture = Image.fromarray(open_video(video).at(0)).resize((160, 120))
        picture.save(tmp_path / f"{video.parent.name[::-1]}.jpg")
    assert open_video(tmp_path).photos
