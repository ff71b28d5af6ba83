"""A detector and a segmenter, which are slow, and so see only one frame in so many."""

import os
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from jaxpedseg.io.boxes import UNLINKED
from jaxpedseg.io.errors import InputError, expect_integer
from jaxpedseg.io.video.source import Pixels, Source
from jaxpedseg.pipeline.prompts.clues import Clue
from jaxpedseg.pipeline.prompts.packing import Row, as_row, checked
from jaxpedseg.results.frames import FrameResult


class KeyFrames:
    """Each of the two is a model's name or folder, a callable, or None."""

    def __init__(self, detector: Any, segmenter: Any, every: int, source: Source) -> None:
        expect_integer("every", every, 1, 10**9)
        self._detect = _network(detector, "detector")
        self._segment = _network(segmenter, "segmenter")
        self._every, self._first = 1 if source.photos else every, source.first
        self._scouted: Iterator[list[Clue]] | None = None

    def prompt_from(self, results: Iterator[FrameResult], named: Collection[int]) -> None:
        """A segmenter needs boxes. With no others, take those of a run without it."""
        self._scouted = (
            [Clue(id=p.id if p.id in named else None, box=p.box) for p in frame.people]
            for frame in results
            if self._is_key(frame.number)
        )

    def is_searched(self, number: int) -> bool:
        return self._detect is not None and self._is_key(number)

    def detected(self, number: int, image: Pixels) -> list[Clue]:
        if self.is_searched(number):
            return checked(self._detect(image), "detector")
        return next(self._scouted, []) if self._scouted and self._is_key(number) else []

    def segmented(self, number: int, image: Pixels, rows: list[Row]) -> list[Row]:
        """The rows, with a mask for each that had none."""
        bare = [index for index, row in enumerate(rows) if row.mask is None]
        if self._segment is None or not (bare and self._is_key(number)):
            return rows
        masks = self._segment(image, np.array([rows[index].box for index in bare], float))
        if len(masks) != len(bare):
            raise InputError(f"the segmenter gave {len(masks)} masks for {len(bare)} boxes")
        found = {
            index: as_row(Clue(mask=mask), UNLINKED, image.shape).mask
            for index, mask in zip(bare, masks, strict=True)
            if np.any(mask)
        }
        return [row._replace(mask=found.get(index, row.mask)) for index, row in enumerate(rows)]

    def _is_key(self, number: int) -> bool:
        return number == self._first or is_key(number, self._every)


def is_key(number: int, every: int) -> bool:
    return (number - 1) % every == 0


def leave_gpu_memory() -> None:
    """For torch. JAX would take three quarters of it as soon as it is asked for its devices."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def _network(model: Any, role: str) -> Any:
    if model is None or callable(model):
        return model
    if not isinstance(model, str | os.PathLike):
        raise TypeError(f"{role} must be a name, a folder or callable, not {type(model).__name__}")
    leave_gpu_memory()
    from jaxpedseg.pipeline.prompts import pretrained

    return pretrained.Detector(model) if role == "detector" else pretrained.Segmenter(model)
