"""The frames of one stride, cut out about the walker, with the skeleton drawn on them."""

from collections.abc import Iterator

import cv2
import numpy as np

from jaxpedseg.gait.analysis import Gait
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import Pixels
from jaxpedseg.joints import pair
from jaxpedseg.results.footage import Footage
from jaxpedseg.results.overlay import draw_skeleton

COUNT = 9  # at each eighth of the stride, and its end
SIZE = np.array([220, 320])  # of a picture
MARGIN = 1.2  # its height over the walker's
_BLANK = 48  # the grey that stands in for an input that is gone


def filmstrip(gait: Gait, footage: Footage) -> Iterator[tuple[str, Pixels]]:
    """Captions and pictures of the middle stride, or with none, of one frame."""
    track, about = gait.track, footage.about
    moments, captions = track.time[[len(track.time) // 2]], [""]
    if gait.strides:
        stride = gait.strides[len(gait.strides) // 2]
        later = [step.heel_strike for step in gait.steps if step.heel_strike > stride.heel_strike]
        moments = np.linspace(stride.heel_strike, later[1], COUNT)
        captions = [f"{stride.side} strike", *(f"{s:.0%}" for s in np.linspace(0, 1, COUNT)[1:])]
    rows = np.interp(moments, track.time, np.arange(len(track.time))).round().astype(int)
    rows, firsts = np.unique(rows, return_index=True)
    images = _images(footage, (track.frames[rows] - 1).tolist())
    size, aspect = np.array([about["width"], about["height"]]), [about.get("pixel_aspect", 1), 1]
    tops, bottoms = (end(track.joints[rows, :, 1], axis=1) for end in (np.nanmin, np.nanmax))
    scale = SIZE[1] / (MARGIN * (bottoms - tops).max() + 1e-6)
    for row, first, image, level in zip(rows, firsts, images, (tops + bottoms) / 2, strict=True):
        joints = track.joints[row]
        middle = joints[pair("hip"), 0].mean(), level
        zoom = scale * np.divide(aspect, (size * aspect).max())
        warp = np.c_[np.diag(zoom), SIZE / 2 - scale * np.array(middle) + zoom * (0.5 - size / 2)]
        picture = np.asarray(cv2.warpAffine(image, warp, SIZE.tolist(), borderValue=(_BLANK,) * 3))
        draw_skeleton(picture, SIZE / 2 + scale * (joints - middle), np.isfinite(joints[:, 0]), 2)
        yield f"{captions[first]}<br>frame {track.frames[row]}", picture


def _images(footage: Footage, indices: list[int]) -> list[Pixels]:
    try:
        images = list(footage.open().pick(indices))
    except InputError:
        images = []
    return images + [np.full((1, 1, 3), _BLANK, np.uint8)] * (len(indices) - len(images))
