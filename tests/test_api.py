"""End to end. Each compiled scene costs tens of seconds, so all share one frame size."""

import re
from pathlib import Path

import numpy as np
import pytest

import jaxpedseg
from jaxpedseg import background, metrics, scene
from jaxpedseg.cli import main
from jaxpedseg.io.movie import MovieWriter
from jaxpedseg.pipelines.feeding import Feeding


@pytest.fixture(scope="module")
def result(video):
    return jaxpedseg.run(video)


def everything(result):
    return [(f.number, f.mask, [vars(person) for person in f.people]) for f in result]


def test_people_are_found_in_their_own_frames(result, clip):
    assert [frame.number for frame in result] == list(range(1, 41))
    assert result.ids == list(range(1, len(result.ids) + 1))
    found, truth = result.masks() > 0, clip.masks > 0
    late, aligned, early = (metrics.overlap(truth, np.roll(found, n, 0)) for n in (1, 0, -1))
    assert aligned.f_measure > max(0.75, late.f_measure, early.f_measure)
    for frame in result:
        assert set(np.unique(frame.mask)) - {0} <= {person.label for person in frame.people}


def test_an_array_gives_what_its_file_gives(result, video):
    frames = np.stack([frame.image for frame in jaxpedseg.open_video(video).frames()])
    np.testing.assert_equal(everything(jaxpedseg.run(frames)), everything(result))


@pytest.mark.slow
def test_the_chunk_length_does_not_matter(result, video):
    np.testing.assert_equal(everything(jaxpedseg.stream(video, chunk=3)), everything(result))


def test_the_command_repeats_the_call_and_another_seed_does_not(result, video, tmp_path, capsys):
    assert main(["run", str(video), "-o", str(tmp_path)]) == 0
    assert f"found {len(result.ids)} people in 40 frames" in capsys.readouterr().out
    np.testing.assert_array_equal(jaxpedseg.load(tmp_path).masks(), result.masks())
    other = jaxpedseg.run(video, seed=1)
    assert not np.array_equal(other[20].people[0].joints, result[20].people[0].joints)


def test_a_run_that_finds_nobody_says_so(tmp_path, capsys):
    with MovieWriter(tmp_path / "black.mp4", 25) as movie:
        movie.write(np.zeros((180, 320, 3), np.uint8), 0)
    assert main(["run", str(tmp_path / "black.mp4"), "-o", str(tmp_path / "out")]) == 0
    said = capsys.readouterr()
    assert "found nobody in 1 frame;" in said.out
    assert "give --boxes" in said.err
    assert (tmp_path / "out" / "tracks.txt").read_text() == ""


@pytest.mark.slow
def test_a_given_id_is_kept_in_every_output_across_its_gaps(clip, video, tmp_path):
    boxed = [*range(3, 12), *range(20, 38)]
    rows = [[n, 70000, *clip.boxes[n - 1, 1] + [1, 1, 0, 0]] for n in boxed]
    result = jaxpedseg.run(video, tmp_path, boxes=rows, mattes=True)
    assert result.ids == [70000]
    assert result.record["mask_values"] == {"70000": 1}
    assert list(result.track(70000)) == list(range(3, 38))
    assert metrics.overlap(clip.masks[2:37] == 2, result.masks()[2:37] == 1).f_measure > 0.75
    frame = result[24]
    matte = frame.people[0].matte
    assert metrics.overlap(frame.mask[matte.region] == 1, matte.alpha > 0.5).f_measure > 0.8


def test_overflow_is_never_silent(video, tmp_path, capsys, monkeypatch):
    scan = Feeding.scan

    def crowded(*arguments, **options):
        for frame, (owners, _, people) in scan(*arguments, **options):
            yield frame, (owners, 2 * (frame is not None and frame.time > 1), people)

    monkeypatch.setattr(Feeding, "scan", crowded)
    assert main(["run", str(video), "-o", str(tmp_path), "--no-overlay"]) == 0
    err = capsys.readouterr().err
    assert "frame 27 has more people than the 64" in err
    assert "14 frames had up to 2 more people" in err
    assert jaxpedseg.load(tmp_path).record["overflow_frames"] == 14


def test_settings_choose_the_configuration(clip):
    def config(video=clip.frames, **options):
        with jaxpedseg.stream(video, **options) as frames:
            return frames.describe()["settings"]["config"]

    assert config()["lag"] == scene.Config().lag
    assert config(live=True)["lag"] == config(iter(clip.frames))["lag"] == 0
    assert config(np.broadcast_to(np.uint8(0), (1, 4320, 7680, 3)))["lag"] == 4
    assert config(max_people=40)["tracks"]["capacity"] == 40
    assert config(params="paper") == config(params=scene.PAPER[1]) != config()


@pytest.mark.parametrize(
    ("options", "error", "expected"),
    [
        ({"params": background.Params()}, TypeError, r"params must be a scene\.Params"),
        ({"params": scene.Params(smoothing=np.nan)}, ValueError, "smoothing must be finite"),
        ({"config": {"lag": 0}}, TypeError, r"config must be a scene\.Config, not dict"),
        ({"seed": 0.5}, TypeError, "seed must be an integer"),
        ({"chunk": 0}, ValueError, "chunk must be 1 to"),
        ({"boxes": [[1, 1, 1, 1, 9, 9]]}, ValueError, "boxes need a file or an array"),
    ],
)
def test_wrong_options_are_refused_before_any_work(clip, options, error, expected):
    with pytest.raises(error, match=expected):
        jaxpedseg.stream(iter(clip.frames), **options)


@pytest.mark.slow
def test_the_examples_of_the_manual_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert names["result"].ids
    assert np.asarray(names["people"].ids).any()
    assert np.isfinite(names["gradient"].learning_rate)


def test_every_public_name_loads():
    assert all(getattr(jaxpedseg, name) for name in jaxpedseg.__all__)
