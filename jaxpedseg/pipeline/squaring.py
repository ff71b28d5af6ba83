"""Pixels that are not square: the scan sees true proportions, and users the stored pixels."""

from typing import Any

import cv2
import numpy as np

from jaxpedseg import scene
from jaxpedseg.io.video.source import Source


class Squaring:
    """Within `most` pixels it only enlarges, so that a given mask comes back pixel for pixel."""

    def __init__(self, source: Source, most: float = np.inf) -> None:
        aspect, self._stored = source.pixel_aspect, (source.width, source.height)
        self.size = round(source.width * max(aspect, 1)), round(source.height / min(aspect, 1))
        if (shrink := (most / np.prod(self.size)) ** 0.5) < 1:
            self.size = int(self.size[0] * shrink), int(self.size[1] * shrink)
        self._filter = cv2.INTER_AREA if shrink < 1 else cv2.INTER_LINEAR
        self._scale = np.divide(self.size, self._stored).astype(np.float32)

    def image(self, image: np.ndarray) -> np.ndarray:
        return (
            image
            if self.size == self._stored
            else cv2.resize(image, self.size, interpolation=self._filter)
        )

    def labels(self, labels: np.ndarray) -> np.ndarray:
        return labels if self.size == self._stored else resized_labels(labels, self.size)

    def points(self, points: np.ndarray) -> np.ndarray:
        return _points(points, self._scale)

    def observation(self, seen: scene.Observation) -> scene.Observation:
        if self.size == self._stored:
            return seen
        detections, hints = seen.detections, seen.hints
        if detections is not None:
            detections = detections._replace(boxes=_boxes(detections.boxes, self._scale))
        if hints is not None:
            claims, masked, (points, known) = hints
            keypoints = type(hints.keypoints)(_points(points, self._scale), known)
            hints = type(hints)(resized_labels(claims, self.size), masked, keypoints)
        frame: Any = self.image(np.asarray(seen.frame))
        return seen._replace(frame=frame, detections=detections, hints=hints)

    def undone(self, owners: np.ndarray, people: Any) -> tuple[np.ndarray, Any]:
        """A frame's slots and people, in stored pixels."""
        if self.size == self._stored:
            return owners, people
        boxes, joints = (
            _boxes(people.boxes, 1 / self._scale),
            _points(people.joints, 1 / self._scale),
        )
        return resized_labels(owners, self._stored), people._replace(boxes=boxes, joints=joints)


def _boxes(boxes: Any, scale: np.ndarray) -> Any:
    return boxes * np.tile(scale, 2)


def _points(points: Any, scale: np.ndarray) -> Any:
    return (points + 0.5) * scale - 0.5


def resized_labels(labels: Any, size: tuple[int, int]) -> Any:
    """The value under each new pixel's centre."""
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip(size[::-1], labels.shape, strict=True)
    )
    return labels[np.ix_(rows, columns)]
