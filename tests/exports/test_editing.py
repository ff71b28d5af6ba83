"""`edit`, on results made from exact labels."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest

import jaxpedseg
from jaxpedseg import JOINTS
from jaxpedseg.cli import main


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_dropping_and_swapping_leave_the_rest_and_the_input_as_they_are(exact, street, tmp_path):
    before, old = contents(exact), jaxpedseg.load(exact)
    assert (
        main(["edit", str(exact), "-o", str(tmp_path / "new"), "--drop", "1", "--swap-sides", "2"])
        == 0
    )
    new = jaxpedseg.load(tmp_path / "new")
    assert contents(exact) == before and new.ids == [2]
    np.testing.assert_array_equal(new.masks(), 2 * (street.masks == 2))
    left, right = JOINTS.index("left_toe"), JOINTS.index("right_toe")
    for was, now in zip(old.track(2).values(), new.track(2).values(), strict=True):
        np.testing.assert_array_equal(now.joints[[left, right, 0]], was.joints[[right, left, 0]])
        np.testing.assert_array_equal(now.knee_flexion, was.knee_flexion[::-1])
    assert new.record["edits"] == [{"drop": [1], "merge": [], "swap_sides": [2]}]


def test_merged_ids_are_one_person_also_where_both_are_in_a_frame(save, make_frame, tmp_path):
    frames = [make_frame(1, (5,)), make_frame(2, (5, 8)), make_frame(3, (8, 300))]
    new = jaxpedseg.edit(save(frames), tmp_path / "new", merge=[(8, 5)])
    assert [[person.id for person in frame.people] for frame in new] == [[8], [8], [8, 300]]
    np.testing.assert_array_equal(new[1].mask, 8 * (frames[1].mask > 0))
    np.testing.assert_allclose(new[1].people[0].box, [6, 10, 30, 30])


def test_the_overlay_is_drawn_anew_or_said_to_be_missing(
    save, exact_frames, street, tmp_path, caplog
):
    result = dataclasses.replace(jaxpedseg.load(save(exact_frames, street.frames)), folder=None)
    jaxpedseg.edit(result, tmp_path / "a", drop=[1])
    assert "there is no overlay" in caplog.text and not (tmp_path / "a/overlay.mp4").exists()
    jaxpedseg.edit(result, tmp_path / "b", drop=[1, 2], video=street.frames)
    drawn = jaxpedseg.open_video(tmp_path / "b/overlay.mp4").at(9)
    assert np.abs(drawn - street.frames[9].astype(int))[street.masks[9] > 0].mean() < 12


def test_a_result_of_the_first_release_keeps_its_mattes_and_parameters(tmp_path):
    stored = Path(__file__).parents[1] / "stored/version1/result"
    new = jaxpedseg.edit(stored, tmp_path / "new", merge=[(70000, 7)], overlay=False)
    [person], old = new[0].people, jaxpedseg.load(stored)[0].people
    assert (person.id, person.label) == (70000, 1)
    assert person.matte.alpha.sum() == pytest.approx(sum(p.matte.alpha.sum() for p in old), 0.01)
    np.testing.assert_equal(*(jaxpedseg.load_params(f / "run.json") for f in (stored, new.folder)))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "nothing to edit"),
        (["--drop", "9"], "nobody with id 9"),
        (["--merge", "1"], "two ids or more"),
        (["--merge", "1,2", "--drop", "2"], "id 2 is dropped or merged twice"),
        (["--drop", "1", "--overwrite", "-o", "result"], "is in the result that is being edited"),
        (["--drop", "1", "-o", "result/masks/new"], "is in the result that is being edited"),
    ],
)
def test_a_bad_edit_gets_one_line_and_writes_nothing(exact, words, cause, monkeypatch, capsys):
    monkeypatch.chdir(exact.parent)
    before = contents(exact.parent)
    assert main(["edit", "result", "-o", "new", *words]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line and contents(exact.parent) == before
