"""Masks and mattes as PNG files. Text chunks carry their time or place, and a checksum."""

import io
import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np
from isal import isal_zlib as zlib
from jaxtyping import Bool, Float, Integer
from PIL import Image

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.images import open_image
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.results.palette import PALETTE
from jaxpedseg.results.person import FOREGROUND, SOFT_EDGE, Matte

Mask = Integer[np.ndarray, "height width"]

_SIGNATURE, _GREY, _INDEXED = b"\x89PNG\r\n\x1a\n", 0, 3


def encode_frame(frame: FrameResult) -> bytes:
    return encode_mask(frame.mask, time=frame.time, overflow=frame.overflow)


def encode_matte(matte: Matte, box: Float[np.ndarray, "4"], own: Bool[np.ndarray, "h w"]) -> bytes:
    """The alpha in grey, over the rounded box, which grows if the alpha leaves it.

    `own` is the person's part of the frame's mask.
    """
    start, stop = _extent(box, own.shape)
    shown = np.argwhere(matte.alpha > 0.5 / 255)[:, ::-1] + (matte.left, matte.top)
    if ((shown < start) | (shown >= stop)).any():
        start, stop = _extent(box, own.shape, own)
        start, stop = np.minimum(start, shown.min(0)), np.maximum(stop, shown.max(0) + 1)
    alpha = Image.fromarray(np.round(255 * np.asarray(matte.alpha)).astype(np.uint8))
    corners = (np.stack([start, stop]) - (matte.left, matte.top)).ravel().tolist()
    pixels = np.asarray(alpha.crop(tuple(corners)))
    return _encode(pixels, None, {"left": start[0], "top": start[1]})


def encode_mask(mask: Mask, **notes: object) -> bytes:
    """A palette PNG, or 16-bit grey if an id is over 254. In a uint8 mask, 255 is white."""
    if mask.dtype != np.uint8 and mask.max() >= FOREGROUND:
        return _encode(mask.astype(np.uint16), None, notes)
    return _encode(mask.astype(np.uint8, copy=False), PALETTE.tobytes(), notes)


def decode(
    png: Path | bytes, shape: tuple[int, ...] | None = None, of: str = "the video"
) -> tuple[Mask, dict[str, str]]:
    """The values and the notes of a mask, also one that an image editor has saved.

    Its header must state any `shape`, which is that `of` something else.
    """
    with open_image(io.BytesIO(png) if isinstance(png, bytes) else png) as image:
        if shape and image.size != shape[::-1]:
            found = f"{image.width}x{image.height}"
            raise InputError(f"{png!s} is {found}, but {of} is {shape[1]}x{shape[0]}")
        notes = {str(key): value for key, value in image.info.items() if isinstance(value, str)}
        if image.mode == "L" or image.mode.startswith("I"):
            return np.asarray(image), notes
        if image.mode == "P":
            # An editor may renumber a palette, or store black and white as 0 and 1.
            colours, indices = np.reshape(image.getpalette() or [], (-1, 3)), np.asarray(image)
            values = _values_of(colours)[indices]
            return (indices if values.min() < 0 else values.astype(np.uint8)), notes
        rgba = np.asarray(image.convert("RGBA"))
    values = _values_of(rgba[..., :3] * (rgba[..., 3:] > 127))
    if values.min() < 0:
        raise InputError(f"{png!s} must be black and white, grey, or in the masks' own colours")
    return values.astype(np.uint8), notes


def decode_matte(file: Path, box: Float[np.ndarray, "4"], own: Callable[[], np.ndarray]) -> Matte:
    """If an editor has dropped its place, the box and the person's `own` pixels tell it."""
    alpha, notes = decode(file)
    if notes.get("left", "").isdecimal() and notes.get("top", "").isdecimal():
        start = np.array([int(notes["left"]), int(notes["top"])])
    else:
        pixels = own()
        start, stop = _extent(box, pixels.shape, pixels)
        if tuple(stop - start) != alpha.shape[::-1]:
            start = _extent(box, pixels.shape)[0]
    return Matte(int(start[0]), int(start[1]), alpha / np.float32(255))


def is_as_written(file: Path) -> bool:
    """Whether this package wrote the file, and nobody has painted on it since."""
    try:
        pixels, notes = decode(file)
    except InputError:
        return False
    return notes.get("checksum") == _checksum(pixels)


def _extent(
    box: Float[np.ndarray, "4"], shape: tuple[int, ...], own: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the rounded box in the frame, with any `own` pixels and their soft edge."""
    start, stop = np.round(box[:2]).astype(int), np.round(box[:2] + box[2:]).astype(int)
    if own is not None and own.any():
        points = np.argwhere(own)[:, ::-1]
        start = np.minimum(start, points.min(0) - SOFT_EDGE)
        stop = np.maximum(stop, points.max(0) + 1 + SOFT_EDGE)
    size = np.array(shape[::-1])
    start = np.clip(start, 0, size - 1)
    return start, np.clip(stop, start + 1, size)


def _encode(pixels: Mask, palette: bytes | None, notes: dict[str, object]) -> bytes:
    """By hand, since ISA-L deflates a mask several times faster than any PNG library does."""
    height, width = pixels.shape
    rows = np.zeros((height, 1 + width * pixels.itemsize), np.uint8)  # A first 0 means no filter.
    rows[:, 1:].view(pixels.dtype.newbyteorder(">"))[:] = pixels
    kind = _INDEXED if palette else _GREY
    notes = notes | {"checksum": _checksum(pixels)}
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, kind),
        *([b"PLTE" + palette] if palette else []),
        *(f"tEXt{key}\0{value!s}".encode("latin-1") for key, value in notes.items()),
        b"IDAT" + zlib.compress(rows.data, 1),
        b"IEND",
    ]
    return _SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _checksum(pixels: Mask) -> str:
    return f"{zlib.crc32(np.ascontiguousarray(pixels).data):08x}"


def _values_of(colours: Integer[np.ndarray, "... 3"]) -> Integer[np.ndarray, "..."]:
    """Each colour's place in the palette, or -1."""
    packed, known = (np.dot(rgb.astype(np.int32), [65536, 256, 1]) for rgb in (colours, PALETTE))
    order = np.argsort(known)
    places = order[np.searchsorted(known, packed, sorter=order)]
    return np.where(known[places] == packed, places, -1)
