"""`jaxpedseg.tune`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax

from jaxpedseg import scene, tuning
from jaxpedseg.io.boxes import Boxes
from jaxpedseg.io.errors import InputError, expect_integer
from jaxpedseg.io.params import expect_in_range
from jaxpedseg.io.video.reader import Video
from jaxpedseg.pipeline.prompts.given import MOST_PEOPLE
from jaxpedseg.pipeline.settings import chosen_model, files_among
from jaxpedseg.tuning.fitting.dataset import Dataset, split
from jaxpedseg.tuning.fitting.outcome import Tuned, plot_path
from jaxpedseg.tuning.fitting.rounds import fit
from jaxpedseg.tuning.fitting.schedule import Schedule
from jaxpedseg.tuning.fitting.trials import LabelledClip, Watch, unwatched

Place = str | os.PathLike[str]


def tune(
    video: Video | Sequence[Video],
    labels: Place | Sequence[Place],
    output: Place | None = None,
    *,
    boxes: Boxes | Sequence[Boxes | None] | None = None,
    params: scene.Params | Place = "default",
    config: scene.Config | None = None,
    free: str | Sequence[str] | None = None,
    fps: float | None = None,
    live: bool = False,
    seed: int = 0,
    max_people: int | None = None,
    overwrite: bool = False,
    watch: Watch = unwatched,
    **schedule: Any,
) -> Tuned:
    """Fit the parameters to labelled frames. On those that it holds back, they are never worse.

    Args:
        video: A video file, a folder of images or an array of frames.
        labels: A labels folder or COCO JSON. With a list, `video` and `boxes` are lists as well.
        output: The parameter file to write. The loss plot goes beside it.
        params: Where to start, and what the pull draws towards.
        free: Groups, branches or leaves, such as "masks" or "person.*.epsilon". By default,
            "retouch" if masks are labelled and "pose" if joints are; missed and false
            people are then mended too.
        schedule: The fields of `Schedule`: rounds, steps, batch, span, rate, pull and hold_back.

    The other options are those of `run`. Give both calls the same ones.
    """
    plan = Schedule(**schedule)
    expect_integer("seed", seed, 0, 2**32 - 1)
    if max_people is not None:
        expect_integer("max_people", max_people, 1, MOST_PEOPLE)
    preset, base, start = chosen_model(scene, params, config)
    expect_in_range(start)
    rows = _per_clip(video, labels, boxes)
    if output is not None:
        _expect_room(Path(output), overwrite, files_among(*(part for row in rows for part in row)))
    clips = [
        LabelledClip(
            source, Path(folder), given, base, fps=fps, live=live, seed=seed, max_people=max_people
        )
        for source, folder, given in rows
    ]
    datasets = [clip.dataset for clip in clips]
    leaves = _free_leaves(free, datasets, base, start)
    split(datasets, plan.hold_back)
    if output is not None:
        Path(output).parent.mkdir(parents=True, exist_ok=True)
        if not os.access(Path(output).parent, os.W_OK):
            raise InputError(f"{output} cannot be written")
    mend = free is None and all(given is None for *_, given in rows)
    tuned = fit(clips, preset, start, leaves, plan, seed, watch, mend)
    if output is not None and jax.process_index() == 0:
        tuned.save(Path(output))
    return tuned


def _per_clip(video: Any, labels: Any, boxes: Any) -> list[tuple[Any, Any, Any]]:
    if isinstance(labels, str | os.PathLike):
        return [(video, labels, boxes)]
    boxes = [None] * len(labels) if boxes is None else boxes
    for name, values in (("video", video), ("boxes", boxes)):
        if not isinstance(values, list | tuple) or len(values) != len(labels) or not values:
            raise InputError(f"{name} must be a list with an entry for each labels folder")
    return list(zip(video, labels, boxes, strict=True))


def _free_leaves(
    free: str | Sequence[str] | None,
    clips: list[Dataset],
    config: scene.Config,
    params: scene.Params,
) -> tuple[str, ...]:
    """Labels that no free leaf can learn from are dropped, or their noise would veto rounds."""
    masks, joints = any(c.areas for c in clips), any(c.skeletons for c in clips)
    if not masks and not joints:
        raise InputError(f"{clips[0].labels.folder} has no masks and no joints")
    if free is None:
        # The default cues' weights come from many clips, and a few frames of one only bend them.
        fitted = config.person.cues == scene.Config().person.cues
        free = ["retouch" if fitted else "masks"] * masks + ["pose"] * joints
    try:
        leaves = tuning.chosen([free] if isinstance(free, str) else free, params)
    except ValueError as error:
        raise InputError(str(error)) from None
    if tuning.replay_kind(leaves) is not tuning.SceneReplay:
        if not masks:
            raise InputError('the labels have no masks; to learn from joints, free "pose"')
        for dataset in clips:
            dataset.skeletons.clear()
    return tuple(name for name in leaves if masks or name not in tuning.chosen(["retouch"]))


def _expect_room(output: Path, overwrite: bool, inputs: list[Path]) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder; name a file, such as params.json")
    for file in (output, plot_path(output)):
        if file.exists() and not overwrite:
            raise InputError(f"{file} exists; choose another name, or use --overwrite")
        if file.exists() and any(file.samefile(path) for path in inputs):
            raise InputError(f"{file} is an input and would be replaced; choose another name")
