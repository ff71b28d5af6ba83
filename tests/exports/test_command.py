"""The command, on results as users leave them, and over files that must not be lost."""

import json
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from jaxpedseg import InputError, export, load
from jaxpedseg.cli import main
from jaxpedseg.exports import silhouettes


@pytest.fixture
def folder(save, make_frame):
    return save([make_frame(number, (1, 2)) for number in (1, 2, 3)])


@pytest.fixture
def cli(folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(silhouettes, "LEAST_VISIBLE", 0)
    return lambda line: (main(["export", "result", *line.split()]), *capsys.readouterr())


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def edit(file, change):
    file.write_text("\n".join(change(file.read_text().splitlines())) + "\n")


def test_the_summary_counts_what_was_written(cli):
    expected = "Wrote new/a.json (annotations: 6, images: 3)\n"
    assert cli("--format coco -o new/a.json") == (0, expected, "")


def test_overwriting_removes_stale_files_and_no_others(cli, save, make_frame, tmp_path):
    cli("--format silhouettes -o out")
    (tmp_path / "out/1/notes.txt").write_text("mine")
    save([make_frame(1)])
    assert "use --overwrite" in cli("--format silhouettes -o out")[2]
    assert cli("--format silhouettes -o out --overwrite")[0] == 0
    left = sorted(str(path.relative_to(tmp_path / "out")) for path in contents(tmp_path / "out"))
    assert left == [".silhouettes.exported", "1", "1/000001.png", "1/notes.txt"]
    statuses = [cli(f"--format mots -o a.txt {flag}")[0] for flag in ("", "", "--overwrite")]
    assert statuses == [0, 1, 0]


@pytest.mark.parametrize(
    ("format", "output", "file", "cause"),
    [
        ("mots", "a.txt", "a.txt", "a.txt was edited"),
        ("silhouettes", "out", "out/2/000001.png", "000001.png was edited"),
        ("mots", "mine.txt", "mine.txt", "mine.txt was not written by this export"),
        ("mots", "result/tracks.txt", "mine.txt", "tracks.txt was not written"),
        ("silhouettes", "mine", "mine/1/000003.png", "000003.png was not written"),
        ("coco", "mine", "mine/a", "mine is a folder"),
        ("angles", "mine.txt", "mine.txt", "mine.txt is a file"),
        ("cutouts", "new", "mine.txt", "(array) was not a file; give it with --input"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(cli, tmp_path, format, output, file, cause):
    cli("--format mots -o a.txt"), cli("--format silhouettes -o out")
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text("mine")
    before = contents(tmp_path)
    status, out, err = cli(f"--format {format} -o {output} --overwrite")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err
    assert contents(tmp_path) == before


def test_a_ledger_has_no_say_outside_its_folder(cli, tmp_path):
    cli("--format mots -o a.txt"), cli("--format silhouettes -o out")
    entry = (tmp_path / ".a.txt.exported").read_text().splitlines()[1].replace(" ", " ../")
    edit(tmp_path / "out/.silhouettes.exported", lambda rows: [*rows, entry])
    assert cli("--format silhouettes -o out --overwrite")[0] == 0
    assert (tmp_path / "a.txt").exists()


def test_a_stopped_export_leaves_the_last_one(cli, tmp_path, monkeypatch):
    def stop(_):
        raise KeyboardInterrupt

    cli("--format silhouettes -o out")
    before = contents(tmp_path)
    monkeypatch.setattr(silhouettes, "aligned", stop)
    assert cli("--format silhouettes -o out --overwrite")[0] == 130
    assert contents(tmp_path) == before


def test_an_unfinished_run_gives_its_whole_frames(cli, folder, tmp_path):
    (folder / "masks/000003.png").unlink()
    edit(folder / "run.json", lambda rows: [r.replace('shed": true', 'shed": false') for r in rows])
    status, out, err = cli("--format angles -o out")
    assert (status, err) == (0, "warning: the run in result did not finish; it holds 2 frames\n")
    assert "people: 2" in out
    assert len((tmp_path / "out/2.csv").read_text().splitlines()) == 3


def test_tables_that_a_spreadsheet_sorted_give_the_same_export(cli, folder, tmp_path):
    cli("--format coco -o before.json")
    edit(folder / "tracks.txt", lambda rows: rows[::-1])
    for name in ("joints.csv", "people.csv"):
        edit(folder / name, lambda rows: [r.replace(",", ";") for r in rows[:1] + rows[:0:-1]])
    cli("--format coco -o after.json")
    assert (tmp_path / "before.json").read_text() == (tmp_path / "after.json").read_text()


def test_corrections_are_exported(cli, folder, make_frame, tmp_path):
    painted = make_frame(2, (1, 0, 9)).mask.astype(np.uint8)  # 2 is erased, and 9 added
    Image.fromarray(painted).save(folder / "masks/000002.png")
    edit(folder / "joints.csv", lambda rows: [r for r in rows if not r.startswith("2,0.100000,1,")])
    status, _, err = cli("--format coco -o a.json")
    assert status == 0
    assert "such as 9, have pixels in frames where tracks.txt has no row" in err
    rows = json.loads((tmp_path / "a.json").read_text())["annotations"]
    found = [(r["attributes"]["track_id"], r["num_keypoints"]) for r in rows if r["image_id"] == 2]
    assert found == [(1, 0), (9, 0)]
    assert load(folder)[1].time == 0.1  # The editor dropped it from the mask.

    Image.fromarray(painted > 0).save(folder / "masks/000002.png")
    assert "frame 2 is black and white" in cli("--format mots -o a.txt")[2]
    Image.fromarray(painted[:40]).save(folder / "masks/000002.png")
    assert "frame 2 is 64x40, but the video is 64x48" in cli("--format mots -o a.txt")[2]


def test_memory_grows_by_no_more_than_a_file_name_a_frame(save, make_frame, tmp_path):
    def peak(count):
        folder = save([make_frame(number, (1, 2, 3)) for number in range(1, count + 1)])
        tracemalloc.start()
        export(folder, tmp_path / "a.txt", "mots", overwrite=True)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    _, short, long = map(peak, (1, 10, 50))
    assert (long - short) / 40 < 2000  # One frame's people take over 4,000 bytes.


def test_only_new_mattes_need_jax(folder, tmp_path):
    script = """if True:
        import sys, jaxpedseg.cli
        for format in ("mots", "coco", "silhouettes", "angles"):
            assert jaxpedseg.cli.main(["export", "result", "--format", format, "-o", format]) == 0
        assert "jax" not in sys.modules
    """
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(("first", "second"), [("mots", "coco"), ("angles", "silhouettes")])
def test_a_second_export_to_the_same_path_is_refused(folder, tmp_path, first, second):
    def meanwhile(frames, _):
        with pytest.raises(InputError, match="is being written"):
            export(folder, tmp_path / "out", second, overwrite=True)
        export(folder, tmp_path / "beside", second)
        yield from frames

    assert export(folder, tmp_path / "out", first, watch=meanwhile)
    assert (tmp_path / "beside").exists() and not list(tmp_path.rglob("*lock"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_need_not_be_utf8(folder, tmp_path):
    line = [sys.executable, "-m", "jaxpedseg", "export", folder, "--format", "mots", "--overwrite"]
    strict = os.environ | {"PYTHONIOENCODING": "utf-8"}
    for _ in range(2):
        subprocess.run([*line, "-o", b"caf\xe9"], cwd=tmp_path, env=strict, check=True)
    assert len((tmp_path / os.fsdecode(b"caf\xe9")).read_text().splitlines()) == 6
