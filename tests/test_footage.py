"""Ranges, regions and photos from end to end, in the scene that test_api.py has compiled."""

import json

import numpy as np
import pytest
from PIL import Image

import jaxpedseg
from jaxpedseg.cli import main
from jaxpedseg.evaluation import metrics
from jaxpedseg.runtime import program
from jaxpedseg.synthetic import Scene, Walker, render


def test_a_part_keeps_its_numbers_and_times_in_every_file(video, clip, tmp_path):
    out = tmp_path / "part"
    assert main(["run", str(video), "-o", str(out), "--start", "0:00.6", "--end", "1.2"]) == 0
    result = jaxpedseg.load(out)
    assert [frame.number for frame in result] == list(range(16, 31))
    assert result[0].time == pytest.approx(0.6)
    assert metrics.overlap(clip.masks[15:30] > 0, result.masks() > 0).f_measure > 0.8
    assert jaxpedseg.open_video(out / "overlay.mp4").length == 15
    jaxpedseg.export(out, tmp_path / "cutouts", "cutouts")
    assert min(file.name for file in tmp_path.glob("cutouts/*/*.png")) == "000016.png"

    (tmp_path / "masks").mkdir()
    for number in (3, 20):
        Image.fromarray(np.uint8(clip.masks[number - 1])).save(tmp_path / f"masks/{number}.png")
    assert jaxpedseg.evaluate(out, tmp_path)["mask_f"] > 0.8


def test_nobody_is_reported_in_an_ignored_region():
    walkers = (Walker(((0, x, 0.9), (1, x + 0.1, 0.9))) for x in (0.2, 0.7))
    clip = render(Scene((240, 160), frames=20, walkers=tuple(walkers)))
    region = np.broadcast_to(np.arange(240) < 120, (160, 240))
    result = jaxpedseg.run(clip.frames, ignore=region)
    assert result.ids == [1] and len(jaxpedseg.run(clip.frames).ids) == 2
    assert metrics.overlap(clip.masks == 2, result.masks() > 0).f_measure > 0.85


def test_photos_of_mixed_sizes_get_their_own_people_and_export_as_one_set(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    truths = []
    for index, size in enumerate([(240, 160), (150, 220), (200, 200)]):
        walker = Walker(((0, 0.5, 0.92), (1, 0.7, 0.92)), phase=index / 3)
        clip = render(Scene(size, frames=1, walkers=(walker,), seed=index))
        Image.fromarray(clip.frames[0]).save(folder / f"{index}.png")
        truths.append(clip.masks[0] > 0)
    alone = jaxpedseg.run(folder / "1.png")
    programs = program._prepared.cache_info().misses
    result = jaxpedseg.run(folder, tmp_path / "out")
    assert program._prepared.cache_info().misses == programs
    assert [[person.id for person in frame.people] for frame in result] == [[1], [2], [3]]
    np.testing.assert_array_equal(result[1].mask > 0, alone[0].mask > 0)
    for frame, truth in zip(result, truths, strict=True):
        assert metrics.overlap(truth, frame.mask > 0).f_measure > 0.75

    jaxpedseg.export(tmp_path / "out", file := tmp_path / "set.json", "coco")
    images = json.loads(file.read_text())["images"]
    assert [(i["file_name"], i["width"]) for i in images] == [
        ("0.png", 240),
        ("1.png", 150),
        ("2.png", 200),
    ]
    assert jaxpedseg.evaluate(tmp_path / "out", file)["mask_f"] == 1
