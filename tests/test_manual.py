"""The manual's examples."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest

import jaxpedseg
from jaxpedseg import synthetic
from jaxpedseg.cli import main
from jaxpedseg.cli.arguments import parser
from jaxpedseg.io.video.movie import MovieWriter

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Each needs a camera or a compilation of its own, and has its own tests. These are only parsed.
COSTLY = {"tune", "--labels", "--params", "--no-overlay"}


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


def commands(script):
    lines = (line for line in script.replace("\\\n", "").splitlines() if line[:10] == "jaxpedseg ")
    return [shlex.split(line, comments=True)[1:] for line in lines]


def test_the_examples_run_one_after_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clip = synthetic.render(synthetic.demo_scene(size=(320, 180), frames=16))
    with MovieWriter(tmp_path / "street.mp4", clip.fps, crf=12) as movie:
        for index, frame in enumerate(clip.frames):
            movie.write(frame, index / clip.fps)
    names = {}
    for page in ("README.md", "docs/guide.md", "docs/exports.md", "docs/gait.md"):
        for language, example in blocks(ROOT / page):
            if language == "python":
                exec(example, names)
            for words in commands(example):
                assert COSTLY & set(words) or main(words) == 0, words
    assert 0 < max(names["apart"]) < 1
    assert (
        len(names["detections"]) > 0 and 0 < max(names["seconds"].values()) <= 15 / clip.fps + 1e-6
    )
    blurred = jaxpedseg.open_video("blurred.mp4").at(8).astype(int)
    detail = [
        np.abs(np.diff(image, axis=1))[clip.masks[8, :, 1:] > 0].mean()
        for image in (blurred, clip.frames[8].astype(int))
    ]
    assert detail[0] < 0.3 * detail[1]
    assert list(tmp_path.glob("cutouts/1/*.png"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse(page):
    for _, example in blocks(page):
        for words in commands(example):
            parser().parse_args(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_reference_is_what_the_docstrings_say():
    written = runpy.run_path(str(ROOT / "scripts/reference.py"))["page"]()
    assert (ROOT / "docs/reference.md").read_text("utf-8") == written, "run scripts/reference.py"
