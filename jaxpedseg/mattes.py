"""An alpha matte for each person, at the source's resolution (Li 2013, Sec. 6)."""

from itertools import product

import cv2
import jax
import numpy as np
from numpy.typing import ArrayLike

from jaxpedseg.image import MattingParams, bayesian_matte
from jaxpedseg.results.person import SOFT_EDGE, Matte

# Tiles have one size, so that one compilation serves people of any size.
_CORE, _HALO = 44, 10
_BAND_SHARE = 1 / 80  # of a person's height, on either side of the outline
_BAND_LIMITS = (2, SOFT_EDGE)  # pixels

_matte_tile = jax.jit(bayesian_matte)


def person_mattes(
    frame: ArrayLike, ids: ArrayLike, params: MattingParams | None = None
) -> dict[int, Matte]:
    """Soften the outline of each person in `ids` (0 is nobody) by the colours of an RGB `frame`.

    The alphas of different people sum to at most 1 in every pixel.
    """
    frame, ids = np.asarray(frame), np.asarray(ids)
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3:
        raise ValueError(f"frame must be uint8 (height, width, 3), not {frame.dtype} {frame.shape}")
    if ids.dtype.kind not in "biu" or ids.shape != frame.shape[:2]:
        raise ValueError(f"ids must be integers {frame.shape[:2]}, not {ids.dtype} {ids.shape}")
    params = params or MattingParams()
    people = np.unique(ids[ids != 0])
    mattes = {int(person): _matte(frame, ids == person, params) for person in people}
    total = np.zeros(ids.shape, np.float32)
    for matte in mattes.values():
        total[matte.region] += matte.alpha
    for matte in mattes.values():
        matte.alpha[:] /= np.maximum(total[matte.region], 1)
    return mattes


def _matte(frame: np.ndarray, mask: np.ndarray, params: MattingParams) -> Matte:
    mask = mask.view(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    band = int(np.clip(round(max(width, height) * _BAND_SHARE), *_BAND_LIMITS))
    left, top = max(x - band, 0), max(y - band, 0)
    width = min(x + width + band, mask.shape[1]) - left
    height = min(y + height + band, mask.shape[0]) - top

    # Whole tiles and their halo; beyond the frame, its edge continues.
    rows = np.arange(top - _HALO, top + height + _CORE + _HALO).clip(0, mask.shape[0] - 1)
    columns = np.arange(left - _HALO, left + width + _CORE + _HALO).clip(0, mask.shape[1] - 1)
    picture, mask = frame[rows][:, columns], mask[rows][:, columns]
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * band + 1,) * 2)
    unknown = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, disc).astype(bool)
    guess = np.where(unknown, cv2.GaussianBlur(mask.astype(np.float32), (0, 0), band / 3), mask)

    params = params._replace(falloff=params.falloff * (band / _BAND_LIMITS[0]) ** 0.5)
    alpha, side, inner = guess[_HALO:, _HALO:].copy(), _CORE + 2 * _HALO, slice(_HALO, -_HALO)
    for row, column in product(range(0, height, _CORE), range(0, width, _CORE)):
        tile = np.s_[row : row + side, column : column + side]
        if unknown[tile][inner, inner].any():
            solved = _matte_tile(
                picture[tile] / np.float32(255), guess[tile], unknown[tile], params
            )
            alpha[row : row + _CORE, column : column + _CORE] = np.asarray(solved)[inner, inner]
    return Matte(left, top, alpha[:height, :width].clip(0, 1))
