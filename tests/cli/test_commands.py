"""The commands on the background model, which compiles quickly. `run` is in test_api.py."""

import errno
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

import jaxpedseg
from jaxpedseg import synthetic
from jaxpedseg.cli import main
from jaxpedseg.cli.commands.demo import write_demo
from jaxpedseg.cli.console import advancing, progress_bar, under_way
from jaxpedseg.cli.signals import handled, stopping_at_once_unless
from jaxpedseg.results import writer


@pytest.fixture(scope="module")
def clip():
    return synthetic.render(synthetic.demo_scene(size=(320, 180), frames=40))


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys, clip):
    """Runs a command line in a folder that has the images street/."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "street").mkdir()
    for number, frame in enumerate(clip.frames[::2], 1):
        Image.fromarray(frame).save(f"street/{number}.bmp")

    def call(line):
        try:
            status = main(line.split())
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return call


def test_foreground_writes_masks_that_evaluate_scores(cli, clip, tmp_path):
    status, out, err = cli("foreground street -o out --fps 12.5")
    assert (status, err) == (0, "")
    assert "% foreground in 20 frames" in out
    assert sorted(os.listdir("out")) == ["masks", "overlay.mp4", "run.json"]
    masks = jaxpedseg.load("out").masks()
    assert np.unique(masks).tolist() == [0, 255]
    np.testing.assert_array_equal(masks, jaxpedseg.foreground(clip.frames[::2], fps=12.5).masks())

    os.makedirs("labels/masks")
    Image.fromarray(clip.masks[20] > 0).save("labels/masks/000011.png")
    assert json.loads(cli("evaluate out --labels labels --json")[1])["mask_f"] > 0.7
    assert "mask_recall" in cli("evaluate out --labels labels")[1]


def test_a_runs_record_serves_as_a_parameter_file(cli, tmp_path):
    content = {"version": 1, "params": {"background": {"learning_rate": 0.5}}}
    (tmp_path / "quick.json").write_text(json.dumps(content))
    assert cli("foreground street -o first --params quick.json --no-overlay")[0] == 0
    assert cli("foreground street -o second --params first/run.json --no-overlay")[0] == 0
    assert jaxpedseg.load("second").record["params"]["background"]["learning_rate"] == 0.5
    assert not os.path.exists("second/overlay.mp4")
    assert "is an input" in cli("foreground street -o first --params first/run.json --overwrite")[2]


def test_one_bad_input_does_not_stop_the_rest_and_names_do_not_collide(cli):
    os.rename("street/1.bmp", "STREET.bmp")
    status, out, err = cli("foreground street absent.mp4 STREET.bmp -o out")
    assert status == 1
    assert err == "error: absent.mp4 does not exist\n1 of 3 inputs failed.\n"
    assert "found no foreground in 1 frame;" in out
    assert {name: len(jaxpedseg.load(f"out/{name}")) for name in os.listdir("out")} == {
        "street": 19,
        "STREET-2": 1,
    }


def test_an_earlier_result_goes_only_with_overwrite_and_a_good_input(cli):
    cli("foreground street -o out")
    assert "--overwrite" in cli("foreground street/1.bmp -o out")[2]
    assert cli("foreground absent.mp4 -o out --overwrite")[0] == 1
    assert len(jaxpedseg.load("out")) == 20
    assert cli("foreground street/1.bmp -o out --overwrite")[0] == 0
    assert len(jaxpedseg.load("out")) == 1


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("run absent.mp4 -o out", 1, "absent.mp4 does not exist"),
        ("run street -o street/1.bmp", 1, "is a file"),
        ("run street -o street/1.bmp/out", 1, "Not a directory"),
        ("run street -o out --boxes absent.txt", 1, "absent.txt: No such file"),
        ("run street street -o out --boxes a.txt", 1, "--boxes belongs to one video"),
        ("run street -o out --params papr", 1, "papr: No such file"),
        ("run street -o out --max-people 999", 1, "must be 1 to 255, not 999"),
        ("run street -o out --seed -1", 1, "seed must be 0 to"),
        ("run street -o out --fps 0", 1, "fps must be"),
        ("evaluate street --labels street", 1, "holds none of"),
        ("demo -o street", 1, "not empty"),
        ("run street street -o out --at-once 0", 1, "at_once must be 1 to"),
        ("run street -o out --cluster here:1,2,2", 2, "INDEX from 0"),
        ("run street", 2, "required: -o/--output"),
        ("evaluate a rtsp://me:hunter2@camera/1 --labels b", 2, "rtsp://camera (see"),
        ("evaluate rtsp://me:hunter2@camera/1 --labels b", 1, "rtsp:/camera is not"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(cli, line, status, cause):
    found, out, err = cli(line)
    assert (found, out, err.count("\n")) == (status, "", 1)
    assert err.startswith("error: ")
    assert cause in err
    assert os.listdir() == ["street"]


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    ("mishap", "status", "message"),
    [
        (fill_disk, 1, "error: cannot write the result: No space left on device\n"),
        (lambda: os.kill(os.getpid(), signal.SIGTERM), 130, "Stopped."),
    ],
)
def test_a_stopped_run_says_so_and_can_be_read(cli, monkeypatch, mishap, status, message):
    write = writer.write_whole
    monkeypatch.setattr(
        writer,
        "write_whole",
        lambda path, png: (path.stem == "000006" and mishap()) or write(path, png),
    )
    found, _, err = cli("foreground street -o out")
    assert found == status
    assert err.startswith(message)
    result = jaxpedseg.load("out")
    assert not result.record["finished"]
    assert 5 <= len(result) == result.record["frames"] < 20


def test_stopping_several_inputs_leaves_each_readable_and_starts_no_more(cli, monkeypatch):
    write = writer.write_whole

    def stop_once(path, png):
        if str(path) == "out/street/masks/000002.png":
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(0.3)  # For the main thread to pass it on.
        write(path, png)

    monkeypatch.setattr(writer, "write_whole", stop_once)
    assert cli("foreground street street -o out --at-once 1")[0] == 130
    assert os.listdir("out") == ["street"]
    result = jaxpedseg.load("out/street")
    assert not result.record["finished"]
    assert 2 <= len(result) == result.record["frames"] < 20


def test_ctrl_c_need_not_wait_for_the_compiler(monkeypatch):
    killed = []
    monkeypatch.setattr(signal, "raise_signal", lambda n: killed.append(signal.getsignal(n)))
    bar = progress_bar()

    def press():
        with stopping_at_once_unless(lambda: under_way(bar)):
            signal.getsignal(signal.SIGINT)(signal.SIGINT, None)

    with handled(signal.SIGINT, signal.default_int_handler), advancing(bar, "clip", 2) as watch:
        press()
        next(watch("frames"))
        with pytest.raises(KeyboardInterrupt):
            press()
    assert killed == [signal.SIG_DFL]


def test_the_demos_labels_are_exact_and_edits_to_them_are_safe(tmp_path, monkeypatch, clip):
    monkeypatch.setattr(synthetic, "render", lambda _: clip)
    write_demo(tmp_path, overwrite=False)
    write_demo(tmp_path, overwrite=True)
    assert jaxpedseg.open_video(tmp_path / "street.mp4").length == 40
    np.testing.assert_array_equal(Image.open(tmp_path / "labels/masks/000040.png"), clip.masks[-1])
    scores = jaxpedseg.evaluate(tmp_path / "labels", tmp_path / "labels")
    assert (scores["person_f"], scores["joint_error"], scores["idf1"]) == (1, 0, 1)
    (tmp_path / "labels/tracks.txt").write_text("mine")
    with pytest.raises(jaxpedseg.InputError, match=r"tracks\.txt is not the demo's"):
        write_demo(tmp_path, overwrite=True)


def test_the_help_needs_no_jax_and_the_core_neither_opencv_nor_pyav():
    script = """if True:
        import sys, jaxpedseg.cli
        assert "jax" not in sys.modules
        from jaxpedseg import background, image, person, pose, scene, shape
        assert not {"av", "cv2"} & sys.modules.keys()
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
