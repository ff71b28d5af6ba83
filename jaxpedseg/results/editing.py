"""Drop people, merge them, or exchange their left and right, into a new result."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.migrations import upgraded
from jaxpedseg.io.video.reader import Video
from jaxpedseg.results.folder import OVERLAY, claimed
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.results.loading import Result, load, read_through
from jaxpedseg.results.people import last_frames
from jaxpedseg.results.person import LARGEST_LABEL, Matte, Person
from jaxpedseg.results.records import mask_values
from jaxpedseg.results.writer import Summary, write_result

Place = str | os.PathLike[str]
_OF_THE_FILES = ("version", "finished", "frames", "people", "overflow_frames", "files", "checksum")


def edit(result: Result | Place, output: Place, **options: Any) -> Result:
    """Write a corrected copy of a result or its folder, and return it.

    Args:
        drop: The ids to remove.
        merge: Groups of ids that are one person each, as `[(2, 5)]`. The first id stays.
        swap_sides: The ids whose left and right are to be exchanged.
        video: The run's input, if it has moved. The overlay needs it.
        overlay: Draw overlay.mp4 anew, unless the result has none.
        overwrite: Replace an earlier result in `output`.
    """
    write_edited(result, Path(output), **options)
    return load(output)


def write_edited(
    result: Result | Place,
    output: Path,
    *,
    drop: Iterable[int] = (),
    merge: Iterable[Sequence[int]] = (),
    swap_sides: Iterable[int] = (),
    video: Video | None = None,
    overlay: bool = True,
    overwrite: bool = False,
    watch: Callable[[Iterator[FrameResult], int], Iterable[FrameResult]] = lambda frames, _: frames,
) -> Summary:
    """`edit` in constant memory."""
    if isinstance(result, Result):
        frames, known = iter(result), set(result.ids)
    else:
        result, frames = read_through(folder := Path(result))
        known = set(last_frames(folder))
    record, inputs = result.record, [result.folder] if result.folder else []
    if any(output.resolve().is_relative_to(folder.resolve()) for folder in inputs):
        raise InputError(f"{output} is in the result that is being edited; choose another folder")
    edits = _checked(known, drop, merge, swap_sides)
    new_ids = dict.fromkeys(edits["drop"]) | {i: ids[0] for ids in edits["merge"] for i in ids[1:]}
    labels = {id: id for id in known} | mask_values(record)
    frames = (_edited(frame, new_ids, edits["swap_sides"], labels) for frame in frames)

    if overlay := overlay and all((folder / OVERLAY).exists() for folder in inputs):
        try:
            footage = result.footage if video is None else replace(result.footage, video=video)
            frames, inputs = footage.behind(frames), [*inputs, *footage.open().files[:1]]
        except InputError as error:
            if video is not None:
                raise
            overlay = False
            log.warning(f"there is no overlay, since {error}")
    about = record["input"]
    kept = {key: value for key, value in record.items() if key not in _OF_THE_FILES}
    kept["params"] = upgraded(record.get("params"), record.get("version", np.inf))
    kept["edits"] = [*record.get("edits", []), edits]
    with claimed(output, overwrite, inputs):
        return write_result(
            output,
            watch(frames, len(result)),
            lambda: kept,
            overlay_fps=about["fps"] if overlay else None,
            pixel_aspect=about.get("pixel_aspect", 1),
            slides=bool(about.get("photos")),
        )


def _checked(known: set[int], drop: Any, merge: Any, swap_sides: Any) -> dict[str, Any]:
    def ids(name: str, values: Any) -> list[int]:
        values = list(values) if isinstance(values, Iterable) else [None]
        if not all(isinstance(value, Integral) for value in values):
            raise TypeError(f"{name} must be a list of ids")
        for stranger in (value for value in values if value not in known):
            raise InputError(f"the result has nobody with id {stranger}")
        return list(map(int, values))

    drop, swap_sides = sorted({*ids("drop", drop)}), sorted({*ids("swap_sides", swap_sides)})
    merge = [ids("each group of merge", group) for group in merge]
    if not (drop or merge or swap_sides):
        raise InputError("there is nothing to edit: give ids to drop, to merge, or to swap sides")
    if any(len(group) < 2 for group in merge):
        raise InputError("a merge needs two ids or more")
    named = [*drop, *(id for group in merge for id in group)]
    for twice in (id for id in named if named.count(id) > 1):
        raise InputError(f"id {twice} is dropped or merged twice; name each id once")
    return {"drop": drop, "merge": merge, "swap_sides": swap_sides}


def _edited(
    frame: FrameResult,
    new_ids: Mapping[int, int | None],
    swapped: list[int],
    labels: Mapping[int, int],
) -> FrameResult:
    values = np.arange(LARGEST_LABEL + 1, dtype=np.uint16)
    for old, new in new_ids.items():
        values[labels[old]] = 0 if new is None else labels[new]
    people: dict[int, Person] = {}
    for person in sorted(
        frame.people, key=lambda p: -p.box[2:].prod() * np.nan_to_num(p.visible_share, nan=1)
    ):
        if person.id in swapped:
            person = replace(person.sides_exchanged(), sides_confidence=1.0)
        if (id := new_ids.get(person.id, person.id)) is not None:
            person = replace(person, id=id, label=labels[id])
            people[id] = _together(people[id], person) if id in people else person
    return replace(
        frame, mask=values[frame.mask], people=tuple(people[id] for id in sorted(people))
    )


def _together(main: Person, part: Person) -> Person:
    """Two ids in one frame: the larger one's skeleton, in a box and a matte that hold both."""
    boxes = np.array([main.box, part.box])
    start, stop = boxes[:, :2].min(0), (boxes[:, :2] + boxes[:, 2:]).max(0)
    mattes = [person.matte for person in (main, part) if person.matte]
    return replace(main, box=np.r_[start, stop - start], matte=_sum(mattes) if mattes else None)


def _sum(mattes: list[Matte]) -> Matte:
    left, top = min(matte.left for matte in mattes), min(matte.top for matte in mattes)
    regions = [Matte(matte.left - left, matte.top - top, matte.alpha).region for matte in mattes]
    alpha = np.zeros(np.max([[side.stop for side in region] for region in regions], 0), np.float32)
    for region, matte in zip(regions, mattes, strict=True):
        alpha[region] += matte.alpha
    return Matte(left, top, alpha.clip(max=1))
