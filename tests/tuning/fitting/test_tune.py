"""End to end."""

import json
import shutil
from types import SimpleNamespace

import cv2
import jax
import numpy as np
import pytest
from PIL import Image

import jaxpedseg
from jaxpedseg import FrameResult, InputError, person, scene, tuning
from jaxpedseg.cli import main
from jaxpedseg.pipeline.prompts.outside import Outside
from jaxpedseg.results.writer import write_result
from jaxpedseg.tuning.fitting import tune
from jaxpedseg.tuning.fitting.dataset import MOST_TRAINING, read_dataset, split
from jaxpedseg.tuning.fitting.recording import Recorder
from jaxpedseg.tuning.fitting.trials import LabelledClip

FRAMES = range(13, 41, 3)
QUICK = {"rounds": 1, "steps": 2}


def label(folder, masks, frames):
    (folder / "masks").mkdir(parents=True)
    for frame in frames:
        Image.fromarray(np.uint8(masks[frame - 1])).save(folder / "masks" / f"{frame:06d}.png")
    return folder


@pytest.fixture(scope="module")
def generous(clip):
    """The masks of a labeller who draws a pixel outside the outline."""
    return [cv2.dilate(np.uint8(mask), np.ones((3, 3))) for mask in clip.masks]


@pytest.fixture(scope="module")
def labels(generous, tmp_path_factory):
    return label(tmp_path_factory.mktemp("labels"), generous, FRAMES)


def test_the_command_gains_on_unseen_frames_and_reports_what_run_gives(
    video, labels, generous, tmp_path, capsys
):
    file = tmp_path / "new" / "params.json"
    arguments = ["tune", str(video), "--labels", str(labels), "-o", str(file)]
    assert main([*arguments, "--steps", "10", "--rounds", "1"]) == 0
    assert "2 frames held back" in capsys.readouterr().out
    assert Image.open(tmp_path / "new" / "params.loss.png").width > 500
    record = json.loads(file.read_text())["tuning"]
    held_back = label(tmp_path / "held", generous, *record["held_back"])
    unseen, errors = label(tmp_path / "unseen", generous, set(range(1, 41)) - set(FRAMES)), {}
    for when, params in (("before", "default"), ("after", file)):
        jaxpedseg.run(video, tmp_path / when, params=params, overlay=False)
        scores = jaxpedseg.evaluate(tmp_path / when, held_back)
        expected = {"mask_error": 1 - scores["mask_f"], "person_error": 1 - scores["person_f"]}
        assert record[when] == pytest.approx(expected, abs=2e-3)
        errors[when] = 1 - jaxpedseg.evaluate(tmp_path / when, unseen)["mask_f"]
    assert errors["after"] < 0.7 * errors["before"]

    written = file.read_bytes()
    assert main(arguments) == 1
    assert "params.json exists" in capsys.readouterr().err and file.read_bytes() == written
    # Tuning again starts from the stored retouch, and a far weaker one does not replace it.
    again = ["--params", shutil.copy(file, tmp_path), "--free", "retouch", "--steps", "1"]
    assert main([*arguments, *again, "--overwrite"]) == 0
    first, second = json.loads(written), json.loads(file.read_text())
    assert second["params"] == first["params"] and second["tuning"]["before"] == record["after"]


@pytest.mark.slow
def test_a_teacher_that_it_already_equals_changes_nothing(clip, tmp_path):
    video = clip.frames[:12]
    jaxpedseg.run(video, tmp_path, overlay=False)
    tuned = tune(video, tmp_path, free="masks", **QUICK)
    assert tuned.before["mask_error"] < 2e-3 < tuned.rounds[1].errors["mask_error"]
    assert tuned.params == scene.Params() and tuned.after == tuned.before
    assert "unchanged" in str(tuned)


@pytest.mark.slow
def test_several_clips_with_plain_masks(video, clip, generous, tmp_path):
    plain = [255 * (mask > 0) for mask in generous]
    folders = [label(tmp_path / "a", plain, [20, 30]), label(tmp_path / "b", plain, [25])]
    tuned = tune([video, clip.frames], folders, steps=4)
    assert tuned.held_back == [[30], []]
    assert (
        list(tuned.after) == ["mask_error"]
        and tuned.after["mask_error"] < tuned.before["mask_error"]
    )


def recorded(video, folder, kind, budget=1 << 30):
    clip, params = LabelledClip(video, folder, None, scene.Config()), scene.Params()
    clip.dataset.training = clip.dataset.held_back = [30, 40]
    recorder = Recorder(clip.dataset, clip.tracking, params, [kind], 3, budget)
    return clip, clip.run(params, recorder).held_back, recorder.recording(kind).replays


def test_a_persons_replay_repeats_the_run_and_keeps_to_its_memory(video, labels):
    clip, _, replays = recorded(video, labels, tuning.PersonReplay, budget=6 << 20)
    assert len(replays) == 2 and sum(leaf.nbytes for leaf in jax.tree.leaves(replays)) < 6 << 20
    moments = []
    witness = SimpleNamespace(wants=lambda number: number in (30, 40), add=moments.append)
    list(clip.tracking.reports(scene.Params(), witness))
    found = np.vstack([moment.after.following.masks.coefficients for moment in moments])
    masks = jax.jit(tuning.PersonReplay.masks, static_argnums=1)
    again = masks(replays[0], person.Config(), scene.Params().person).coefficients[-1]
    assert min(np.abs(again - slot).mean() for slot in found) < 1e-3


def test_joints_are_scored_and_reach_their_slots_in_the_scenes_replays(video, clip, tmp_path):
    rows = [
        f"{frame},7,{name},{x},{y}"
        for frame in (30, 40)
        for name, (x, y) in zip(jaxpedseg.JOINTS[8:], clip.joints[frame - 1, 0, 8:], strict=True)
    ]
    (tmp_path / "joints.csv").write_text("\n".join(["frame,id,joint,x,y", *rows]))
    _, errors, replays = recorded(video, tmp_path, tuning.SceneReplay)
    assert list(errors) == ["pose_error"] and errors["pose_error"] < 0.08
    assert len(replays) == 2
    for replay in replays:
        [slot] = np.flatnonzero(replay.joints.loss_weights.any(1))
        assert (
            np.abs(
                replay.state.finding.tracks.table.boxes[slot, :2] - replay.joints.points[slot, 8]
            ).max()
            < 50
        )
        assert not replay.masks.loss_weights.any()
    with pytest.raises(InputError, match='to learn from joints, free "pose"'):
        tune(video, tmp_path, free="masks")


def test_dense_labels_are_thinned_and_a_corrected_result_counts_for_its_corrections(
    tmp_path, caplog
):
    mask, video = (
        np.ones((32, 32), np.uint16),
        jaxpedseg.open_video(np.zeros((200, 32, 32, 3), np.uint8)),
    )
    frames = (FrameResult(number, number / 25, mask, ()) for number in range(1, 201))
    write_result(tmp_path, frames, dict, tables=True, overlay_fps=None, endless=False)
    split([dense := read_dataset(tmp_path, video)], 0.3)
    assert (len(dense.training), len(dense.held_back)) == (MOST_TRAINING, 60)
    assert not set(dense.training) & set(dense.held_back) and dense.held_back[0] == 141

    for frame in (5, 9):
        Image.fromarray(np.uint8(np.eye(32))).save(tmp_path / "masks" / f"{frame:06d}.png")
    assert list(read_dataset(tmp_path, video).areas) == [5, 9]
    assert "2 of its 200 masks" in caplog.text


def test_a_segmenters_result_counts_for_its_key_frames(tmp_path):
    video = jaxpedseg.open_video(np.zeros((12, 32, 32, 3), np.uint8))
    record = {"settings": Outside(video, 16, segmenter=lambda image, boxes: [], every=5).record}
    frames = (FrameResult(n, n / 25, np.ones((32, 32), np.uint16), ()) for n in range(1, 13))
    write_result(tmp_path, frames, record.copy)
    assert list(read_dataset(tmp_path, video).areas) == [1, 6, 11]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"free": "person.fixed.color"}, 'the nearest is "person.fixed.colour"'),
        ({"free": ["masks", "tracks"]}, 'no gradient reaches "tracks"'),
        ({"free": []}, "at least one"),
        ({"rate": -1}, "rate must be 0 or more"),
        ({"steps": 0}, "steps must be 1 to"),
        ({"params": scene.Params(smoothing=0.0)}, "params.smoothing must be above 0, not 0"),
    ],
)
def test_a_bad_option_is_named(video, labels, options, cause):
    with pytest.raises(InputError, match=cause):
        tune(video, labels, **options)


def test_bad_labels_and_inputs_are_named(video, clip, labels, tmp_path):
    for name, masks, frames, cause in (
        (
            "small",
            clip.masks[:, ::2, ::2],
            [3, 4],
            "000003.png is 160x90, but the video is 320x180",
        ),
        ("late", [clip.masks[0]] * 41, [3, 41], "frame 41, .* has 40 frames"),
        ("one", clip.masks, [3], "two frames or more"),
    ):
        with pytest.raises(InputError, match=cause):
            tune(video, label(tmp_path / name, masks, frames))
    with pytest.raises(InputError, match="nobody was being followed"):
        tune(video, label(tmp_path / "first", clip.masks, [1, 2]), free="cues")
    with pytest.raises(InputError, match="is live"):
        tune(iter(clip.frames), labels)
    with pytest.raises(InputError, match="video must be a list"):
        tune([video], [labels, labels])
    copy = shutil.copy(video, tmp_path)
    with pytest.raises(InputError, match="is an input"):
        tune(copy, labels, copy, overwrite=True)
