"""End to end. One compiled scene serves all but the paper's preset."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jaxpedseg
from jaxpedseg import background, scene, tuning
from jaxpedseg.cli import main
from jaxpedseg.evaluation import metrics
from jaxpedseg.io.video.movie import MovieWriter
from jaxpedseg.runtime import program

EXTREMES = (-1e3, 0.0, 1e-6, 1.0, 1e3)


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


def test_no_size_box_lag_or_retouch_compiles_the_scene_again(result, clip):
    programs = program._prepared.cache_info().misses
    for frames in (clip.frames[:2, :97, :33], np.zeros((2, 1080, 1920, 3), np.uint8)):
        assert jaxpedseg.run(frames).masks().shape == frames.shape[:3]
    jaxpedseg.run(clip.frames[:2], boxes=[[1, 1, 9, 9, 20, 50]])
    jaxpedseg.run(clip.frames[:2], params=tuning.with_blank_retouch(scene.Params()))
    assert program._prepared.cache_info().misses == programs


def test_a_live_run_finds_people_and_uses_no_later_frame(clip, video, tmp_path):
    assert main(["run", str(video), "-o", str(tmp_path), "--live"]) == 0
    whole = jaxpedseg.load(tmp_path).masks()
    assert metrics.overlap(clip.masks[15:] > 0, whole[15:] > 0).f_measure > 0.75
    frames = (frame.image for frame in itertools.islice(jaxpedseg.open_video(video).frames(), 25))
    np.testing.assert_array_equal(jaxpedseg.run(frames).masks(), whole[:25])


@pytest.mark.slow
def test_the_papers_method_runs_and_its_skeleton_helps(clip, video, tmp_path):
    rows = [[n + 1, 1, *box + np.array([1, 1, 0, 0])] for n, box in enumerate(clip.boxes[:, 1])]
    np.savetxt(tmp_path / "boxes.txt", rows, "%g", ",")
    words = "run", video, "--boxes", tmp_path / "boxes.txt", "--params", "paper", "--live"
    assert main([*map(str, words), "-o", str(tmp_path / "out")]) == 0
    params, silent = scene.PAPER[1], scene.PAPER[1].person.fixed._replace(skeleton=0.0)
    params = params._replace(person=params.person._replace(fixed=silent, moving=silent))
    results = (
        jaxpedseg.load(tmp_path / "out"),
        jaxpedseg.run(video, boxes=rows, params=params, live=True),
    )
    whole, without = (metrics.overlap(clip.masks == 2, r.masks() == 1).f_measure for r in results)
    assert whole > max(0.6, without)


@settings(max_examples=15)
@given(st.data(), st.sampled_from([1e-4, 0.1, 25, 1e4]))
def test_legal_parameters_give_finite_results_or_are_refused(clip, data, fps):
    leaves = tuning.named(scene.Params())
    for name in data.draw(st.lists(st.sampled_from(list(leaves)), min_size=20, max_size=60)):
        leaves[name] = data.draw(st.sampled_from([*filter(tuning.range_of(name).holds, EXTREMES)]))
    params = jax.tree.unflatten(jax.tree.structure(scene.Params()), leaves.values())
    try:
        result = jaxpedseg.run(clip.frames[:4], params=params, fps=fps, live=True)
    except jaxpedseg.InputError as error:
        assert "no finite number" in str(error)
    else:
        assert all(np.isfinite([*p.box, *p.joints.ravel()]).all() for f in result for p in f.people)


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


def test_settings_choose_the_configuration(clip):
    def config(video=clip.frames, **options):
        with jaxpedseg.stream(video, **options) as frames:
            return frames.describe()["settings"]["config"]

    assert config()["lag"] == scene.Config().lag
    assert config(live=True)["lag"] == config(iter(clip.frames))["lag"] == 0
    assert config(np.broadcast_to(np.uint8(0), (2, 4320, 7680, 3)))["lag"] == 4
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


def test_every_public_name_loads():
    assert all(getattr(jaxpedseg, name) for name in jaxpedseg.__all__)
