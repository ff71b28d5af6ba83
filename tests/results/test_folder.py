import contextlib
import dataclasses
import io
import json
import pickle
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from jaxpedseg import InputError, Stream, load, open_video, save
from jaxpedseg.io.video.movie import MovieWriter
from jaxpedseg.mattes import Matte
from jaxpedseg.results import pictures
from jaxpedseg.results.folder import claimed, make_room
from jaxpedseg.results.loading import collect
from jaxpedseg.results.writer import write_result

RECORD = {
    "command": "run",
    "input": {"fps": 10.0, "width": 64, "height": 48},
    "mask_values": {"70000": 2},
}


def write(folder, frames, **options):
    make_room(folder, overwrite=True)
    return write_result(folder, frames, RECORD.copy, overlay_fps=10, **options)


def overlay_of(folder):
    with av.open(str(folder / "overlay.mp4")) as file:
        return list(file.decode(video=0))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path, make_frame):
    write(tmp_path, map(make_frame, range(1, 6)))
    return tmp_path


def test_a_result_loads_back_as_it_was_written(tmp_path, make_frame):
    cast = [((), None), ((254,), None), ((255, 70000), (255, 2)), ((1, 65535), None)]
    frames = [make_frame(number, *who) for number, who in enumerate(cast, 1)]
    write(tmp_path, frames)
    for result in (load(tmp_path), collect(frames, RECORD.copy)):
        assert result.ids == [1, 254, 255, 65535, 70000]
        assert list(result.track(70000)) == [3]
        np.testing.assert_array_equal(result.masks(), [frame.mask for frame in frames])
        for written, loaded in zip(frames, result, strict=True):
            assert (loaded.number, loaded.time) == (written.number, written.time)
            for before, after in zip(written.people, loaded.people, strict=True):
                for name, value in vars(before).items():
                    assert getattr(after, name) == pytest.approx(value, abs=0.006), name


def test_other_readers_see_the_documented_formats(tmp_path, make_frame):
    write(tmp_path, [make_frame(1, (254,)), make_frame(2, (255,))])
    with Image.open(tmp_path / "masks/000001.png") as mask:
        assert (mask.mode, np.max(mask)) == ("P", 254)
    with Image.open(tmp_path / "masks/000002.png") as mask:
        assert (mask.mode, np.max(mask)) == ("I;16", 255)
    tracks = np.loadtxt(tmp_path / "tracks.txt", delimiter=",")
    assert tracks[0].tolist() == [1, 254, 6, 11, 10, 30, 0.75, -1, -1, -1]
    header, first = (tmp_path / "joints.csv").read_text().splitlines()[:2]
    assert header == "frame,time,id,joint,x,y,confidence,visible"
    assert first.startswith("1,0.000000,254,head_top,10.00,10.00,")
    assert json.loads((tmp_path / "run.json").read_text())["finished"] is True


@pytest.mark.parametrize("foot", [0, 1])
def test_a_matte_is_stored_over_its_box_and_whatever_leaves_it(tmp_path, make_frame, foot):
    frame, alpha = make_frame(1), np.zeros((48, 64), np.float32)
    frame.mask[36:44, 2:6] = foot
    alpha[frame.mask > 0] = 0.6
    person = dataclasses.replace(frame.people[0], matte=Matte(1, 8, alpha[8:46, 1:20]))
    write(tmp_path, [dataclasses.replace(frame, people=(person,))])
    for _ in ("as written", "saved by an editor, which drops the text chunks"):
        loaded, found = load(tmp_path)[0].people[0].matte, np.zeros_like(alpha)
        found[loaded.region] = loaded.alpha
        np.testing.assert_allclose(found, alpha, atol=0.003)
        assert foot or (loaded.left, loaded.top, loaded.alpha.shape) == (5, 10, (30, 10))
        file = tmp_path / "mattes/000001_1.png"
        Image.fromarray(np.array(Image.open(file))).save(file)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"mask_values": [1]}, "mask_values cannot be"),
        ({"mask_values": {"a": 1}}, "mask_values cannot be"),
        ({"mask_values": {"7": None}}, "mask_values cannot be"),
        ({"input": None}, "input cannot be null"),
        ({"input": {"fps": 0}}, "input.fps must be"),
        ({"input": {"fps": 25}}, "input.width cannot be null"),
        ({"command": 3}, "command cannot be 3"),
    ],
)
def test_a_damaged_record_is_refused_by_name(folder, change, cause):
    record = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(record | {"mask_values": None}))
    assert load(folder).ids == [1]
    (folder / "run.json").write_text(json.dumps(record | change))
    with pytest.raises(InputError, match=cause):
        load(folder)


@pytest.mark.parametrize("field", ["box", "joints", "heading", "confidence", "knee_flexion"])
def test_nothing_that_is_not_finite_is_written(tmp_path, make_frame, field):
    frame = make_frame(2)
    person = dataclasses.replace(
        frame.people[0], **{field: getattr(frame.people[0], field) * np.nan}
    )
    frames = (f for f in (make_frame(1), dataclasses.replace(frame, people=(person,))))
    stream = Stream(open_video(frame.image), [], frames, {}, finds_people=True)
    with pytest.raises(InputError, match=f"the {field} of id 1 in frame 2"):
        save(stream, tmp_path)
    assert len(load(tmp_path)) == 1
    assert not any(
        b"nan" in text
        for path, text in contents(tmp_path).items()
        if path.suffix in (".txt", ".csv")
    )


def test_the_overlay_suits_browsers_and_keeps_the_timing(tmp_path, make_frame):
    frames = [make_frame(number, size=(47, 63)) for number in range(1, 9)]
    write(tmp_path, frames)
    shown = overlay_of(tmp_path)
    assert {(f.format.name, f.width, f.height) for f in shown} == {("yuv420p", 64, 48)}
    np.testing.assert_allclose([f.time for f in shown], [f.time for f in frames], atol=1e-4)
    corner = shown[-1].to_ndarray(format="rgb24")[-4:, -4:]
    np.testing.assert_allclose(corner, frames[-1].image[-4:, -4:], atol=3)


@pytest.mark.parametrize("endless", [False, True])
def test_ctrl_c_leaves_a_readable_result_and_finishes_only_a_stream(tmp_path, make_frame, endless):
    def frames():
        assert json.loads((tmp_path / "run.json").read_text())["finished"] is False
        yield from map(make_frame, range(1, 8))
        raise KeyboardInterrupt

    with contextlib.nullcontext() if endless else pytest.raises(KeyboardInterrupt):
        write(tmp_path, frames(), endless=endless)
    result = load(tmp_path)
    assert result.record["finished"] is endless
    assert len(result) == result.record["frames"] == len(overlay_of(tmp_path)) == 7


@pytest.mark.parametrize(
    ("mishap", "status"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))", 1),
    ],
    ids=["kill", "full disk"],
)
def test_what_was_written_survives(tmp_path, make_frame, mishap, status):
    script = f"""if True:
        import os, pathlib, pickle, resource, signal, sys
        from jaxpedseg.results.writer import write_result

        def frames():
            for frame in pickle.load(sys.stdin.buffer):
                if frame.number == 40:
                    {mishap}
                yield frame

        write_result(pathlib.Path(), frames(), {RECORD}.copy, overlay_fps=10)
    """
    frames = pickle.dumps([make_frame(number) for number in range(1, 200)])
    done = subprocess.run(
        [sys.executable, "-c", script], input=frames, cwd=tmp_path, capture_output=True
    )
    assert done.returncode == status
    result = load(tmp_path)
    assert not result.record["finished"]
    assert 30 <= len(result) < 199
    assert all(np.isfinite(frame.people[0].joints).all() for frame in result)
    assert len(overlay_of(tmp_path)) >= 25
    for name in ("tracks.txt", "people.csv", "joints.csv", "overlay.mp4", "run.json"):
        written = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(written.replace(b"1", b"2"))
        with pytest.raises(InputError, match=name):
            make_room(tmp_path, overwrite=True)
        (tmp_path / name).write_bytes(written)
    make_room(tmp_path, overwrite=True)
    assert not contents(tmp_path)


def test_overwriting_leaves_no_stale_frame_and_keeps_other_files(folder, make_frame):
    others = [folder / "notes.txt", folder / ".draft.partial", folder / "masks" / "sketch.png"]
    for other in others:
        other.write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        make_room(folder, overwrite=False)
    make_room(folder, overwrite=True)
    assert contents(folder) == dict.fromkeys(others, b"mine")


def replace_in(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def repaint(folder):
    """As a careful editor would, with the file's text chunks kept."""
    with Image.open(folder / "masks/000003.png") as mask:
        mask.putpixel((0, 0), 1)
        notes = PngImagePlugin.PngInfo()
        notes.add_text("checksum", mask.info["checksum"])
        mask.save(folder / "masks/000003.png", pnginfo=notes)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (repaint, "000003.png"),
        (lambda folder: (folder / "tracks.txt").write_text("1,1,1,1,9,9\n"), "tracks.txt"),
        (lambda folder: (folder / "overlay.mp4").write_text("mine"), "overlay.mp4"),
        (lambda folder: replace_in(folder / "run.json", "10.0", "12.5"), "run.json"),
        (lambda folder: replace_in(folder / "run.json", "  ", " "), "run.json"),
        (lambda folder: (folder / "run.json").unlink(), "not written by a run"),
        (lambda folder: (folder / "run.json").write_text('{"version": 1}'), "run.json"),
    ],
)
def test_corrected_labels_are_never_overwritten(folder, change, named):
    change(folder)
    before = contents(folder)
    with pytest.raises(InputError, match=named):
        make_room(folder, overwrite=True)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["overlay.mp4", "tracks.txt", "run.json", "masks"])
def test_inputs_are_never_overwritten(folder, name):
    before = contents(folder)
    with pytest.raises(InputError, match="is an input"):
        make_room(folder, overwrite=True, inputs=[folder / "masks" / ".." / name])
    assert contents(folder) == before


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "renumbered"])
def test_a_mask_keeps_its_ids_through_an_image_editor(tmp_path, make_frame, mode):
    mask = make_frame(1, (3, 200)).mask
    image = Image.open(io.BytesIO(pictures.encode_mask(mask)))
    image = image.remap_palette([200, 0, 3]) if mode == "renumbered" else image.convert(mode)
    image.save(tmp_path / "edited.png")
    np.testing.assert_array_equal(pictures.decode(tmp_path / "edited.png")[0], mask)


def test_a_result_of_the_first_release_is_replaced_unless_its_overlay_is_another(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored/version1/result", tmp_path / "a")
    other = shutil.copytree(folder, tmp_path / "b")
    with MovieWriter(other / "overlay.mp4", 25, crf=20) as movie:
        movie.write(np.zeros((48, 64, 3), np.uint8), 0)
    with pytest.raises(InputError, match=r"overlay\.mp4 was edited"):
        make_room(other, overwrite=True)
    make_room(folder, overwrite=True)
    assert not contents(folder)


def test_a_folder_has_one_writer_until_that_one_dies(tmp_path):
    script = """if True:
        import pathlib, sys
        from jaxpedseg.results.folder import claimed
        with claimed(pathlib.Path(), False):
            print(flush=True)
            sys.stdin.read()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as first:
        first.stdout.readline()
        with pytest.raises(InputError, match="is being written"), claimed(tmp_path, True):
            pass
        first.kill()
    with claimed(tmp_path, False):
        pass
    assert not contents(tmp_path)


@pytest.mark.parametrize("fps", [np.float32(25), np.int64(25), 1e-5, 1e-4, 1e5])
def test_any_rate_that_is_taken_can_be_written(tmp_path, make_frame, fps):
    source = open_video(np.zeros((3, 48, 64, 3), np.uint8), fps)
    times = [shot.time for shot in source.frames()]
    frames = [dataclasses.replace(make_frame(n), time=time) for n, time in enumerate(times, 1)]
    record = RECORD | {"input": source.describe()}
    write_result(tmp_path, frames, record.copy, overlay_fps=source.fps, pixel_aspect=8 / 9)
    assert [frame.time for frame in load(tmp_path)] == pytest.approx(np.arange(3) / float(fps))
    assert len(overlay_of(tmp_path)) == 3
    with av.open(str(tmp_path / "overlay.mp4")) as file:
        assert float(file.streams.video[0].sample_aspect_ratio) == 8 / 9
