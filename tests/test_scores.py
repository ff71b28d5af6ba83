"""Each task of the benchmark, on a short stretch of a real clip, by the benchmark's own scorer."""

import itertools
import runpy

import numpy as np
import pytest

import jaxpedseg

# The task, the clip, how many of its frames, and the bounds of some scores. The first
# walk of campus-c1 is harder than the clip's mean.
CASES = [
    ("foreground", "waving-trees", None, {"F": (0.95, 1)}),
    ("masks", "weizmann-daria-run", None, {"F": (0.935, 1)}),
    ("joints", "campus-c1", 200, {"legs": (0, 4.0), "arms": (0, 6.4)}),
    ("people", "sbi-ibmtest2", None, {"F": (0.96, 1)}),
    ("tracks", "tud-campus", None, {"IDF1": (0.83, 1)}),
    ("linking", "tud-campus", None, {"IDF1": (0.8, 1)}),
    ("nobody", "cdnet-highway", 150, {"false people": (0, 0.02)}),
    ("found", "user-gait-lab", None, {"F": (0.95, 1)}),
    ("gait", "user-wet-floor", None, {"knee": (0, 8), "thigh": (0, 5), "ids": (1, 1)}),
]


def stretch(clip, count, folder):
    """The first frames, with the rows of the clip's tables that belong to them."""
    for table in (*clip.glob("boxes.txt"), *clip.glob("joints.csv")):
        rows = table.read_text().splitlines(keepends=True)
        kept = (row for row in rows if not row[0].isdigit() or int(row.split(",")[0]) <= count)
        (folder / table.name).write_text("".join(kept))
    frames = itertools.islice(jaxpedseg.open_video(clip / "video.mp4").frames(), count)
    return np.stack([frame.image for frame in frames])


@pytest.mark.parametrize(("task", "name", "count", "bounds"), CASES, ids=[c[0] for c in CASES])
def test_a_task_keeps_its_score(clips, tmp_path, task, name, count, bounds):
    command, boxes, score = runpy.run_path(str(clips.parent / "bench/score.py"))["TASKS"][task]
    video = stretch(clips / name, count, tmp_path) if count else clips / name / "video.mp4"
    labels = tmp_path if count else clips / name
    options = {"boxes": labels / boxes} if boxes else {"live": command == "foreground"}
    getattr(jaxpedseg, command)(video, tmp_path / "out", overlay=False, **options)
    scores = score(labels, tmp_path / "out")
    assert {k: scores[k] for k, (low, high) in bounds.items() if not low <= scores[k] <= high} == {}
