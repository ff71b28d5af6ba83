"""Masks, skeletons and ids drawn over a frame."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from jaxtyping import Float, Integer, UInt8

from jaxpedseg.joints import BONES, JOINTS
from jaxpedseg.results.palette import colour_of
from jaxpedseg.results.person import FOREGROUND, Person

Canvas = UInt8[np.ndarray, "height width 3"]

LEFT, RIGHT, MIDDLE, INK = (255, 150, 30), (40, 200, 255), (255, 255, 255), (20, 20, 25)
TINT = 0.38
_SHIFT = 4  # OpenCV draws between pixels when points come in sixteenths.


def _bone_colour(bone: tuple[str, str]) -> tuple[int, int, int]:
    sides = {joint.split("_")[0] for joint in bone} & {"left", "right"}
    return LEFT if sides == {"left"} else RIGHT if sides == {"right"} else MIDDLE


_BONES = np.array([[JOINTS.index(joint) for joint in bone] for bone in BONES])
_BONES_IN = {
    colour: np.array([_bone_colour(bone) == colour for bone in BONES])
    for colour in (MIDDLE, RIGHT, LEFT)
}


def overlaid(
    image: Canvas, mask: Integer[np.ndarray, "height width"], people: Sequence[Person]
) -> Canvas:
    canvas = np.array(image, order="C")
    far_to_near = sorted(people, key=lambda person: person.box[1] + person.box[3])
    labels = [person.label for person in far_to_near] or [FOREGROUND]
    for label, window in _windows(mask, labels):
        colour = colour_of(label if people else 1)
        _draw_region(canvas, window, (mask[window] == label).view(np.uint8), colour)
    for person in far_to_near:
        thickness = max(2 if person.box[3] > 90 else 1, round(person.box[3] / 80))
        draw_skeleton(canvas, person.joints, person.joint_visible, thickness)
    for person in far_to_near:
        _draw_id(canvas, person)
    return canvas


def _windows(mask: np.ndarray, labels: list[int]) -> Iterator[tuple[int, tuple[slice, slice]]]:
    """The bounds of each label that has pixels. Empty rows and columns are looked at only once."""
    rows = np.flatnonzero(mask.max(axis=1))
    band = mask[rows]
    columns = np.flatnonzero(band.max(axis=0, initial=0))
    occupied = band.take(columns, axis=1)
    for label in labels if occupied.size else ():
        left, top, width, height = cv2.boundingRect((occupied == label).view(np.uint8))
        if width:
            last_row, last_column = rows[top + height - 1], columns[left + width - 1]
            yield label, np.s_[rows[top] : last_row + 1, columns[left] : last_column + 1]


def _draw_region(
    canvas: Canvas, window: tuple[slice, slice], inside: np.ndarray, colour: tuple[int, ...]
) -> None:
    pixels, corner = canvas[window], (window[1].start, window[0].start)
    blend = np.column_stack([np.eye(3) * (1 - TINT), np.multiply(colour, TINT)])
    cv2.copyTo(cv2.transform(pixels, blend), inside, pixels)
    outlines, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_KCOS, offset=corner)
    thickness = max(1, round(min(canvas.shape[:2]) / 700))
    cv2.polylines(canvas, outlines, True, colour, thickness, cv2.LINE_AA)


def draw_skeleton(
    canvas: Canvas, joints: Float[np.ndarray, "joints 2"], visible: np.ndarray, thickness: int
) -> None:
    lines, seen = _fixed_point(joints)[_BONES], visible[_BONES].any(axis=1)
    known = np.isfinite(joints)[_BONES].all(axis=(1, 2))  # A correction may remove joints.

    def stroke(chosen: np.ndarray, colour: tuple[int, ...], width: int) -> None:
        cv2.polylines(
            canvas, list(lines[chosen & known]), False, colour, width, cv2.LINE_AA, _SHIFT
        )

    if thickness > 1:  # On a small person, a dark rim would hide the body.
        stroke(seen, INK, thickness + 2)
    for colour, on_side in _BONES_IN.items():
        stroke(on_side & ~seen, colour, max(1, thickness // 3))
        stroke(on_side & seen, colour, thickness)
    if thickness > 1:
        radius = round(0.8 * thickness * 2**_SHIFT)
        for point in _fixed_point(joints[visible]).tolist():
            cv2.circle(canvas, point, radius, MIDDLE, cv2.FILLED, cv2.LINE_AA, _SHIFT)


def _draw_id(canvas: Canvas, person: Person) -> None:
    """A tag over the head, kept inside the frame."""
    rows, columns = canvas.shape[:2]
    size = max(9, round(min(rows, columns) / 38))
    text, font, weight, margin = str(person.id), cv2.FONT_HERSHEY_SIMPLEX, 1 + size // 14, size // 4
    scale = cv2.getFontScaleFromHeight(font, size, weight)
    width, height = cv2.getTextSize(text, font, scale, weight)[0][0] + 2 * margin, size + 2 * margin
    left = round(max(0, min(person.box[0] + (person.box[2] - width) / 2, columns - width)))
    top = round(max(0, min(person.box[1] - height - margin, rows - height)))
    colour = colour_of(person.label)
    cv2.rectangle(canvas, (left, top, width, height), colour, cv2.FILLED)
    ink = INK if np.dot(colour, (0.3, 0.59, 0.11)) > 110 else MIDDLE
    origin = left + margin, top + height - margin - 1
    cv2.putText(canvas, text, origin, font, scale, ink, weight, cv2.LINE_AA)


def _fixed_point(points: Float[np.ndarray, "points 2"]) -> np.ndarray:
    return (np.nan_to_num(points).clip(-3e4, 3e4) * 2**_SHIFT).round().astype(np.int32)
