"""From one frame's labels to what each slot should have reported."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Integer
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from jaxpedseg import tuning
from jaxpedseg.evaluation.metrics import Ids, Skeleton
from jaxpedseg.image import Window
from jaxpedseg.io.video.source import Pixels
from jaxpedseg.pipeline.squaring import Squaring
from jaxpedseg.pose import JOINTS
from jaxpedseg.results.labels import has_ids

UNSCORED = -1


class Truth(NamedTuple):
    """One frame's labels."""

    mask: Ids | None
    scored: Bool[np.ndarray, "height width"]
    skeletons: list[Skeleton]

    def squared(self, squaring: Squaring) -> "Truth":
        mask = None if self.mask is None else squaring.labels(self.mask)
        return Truth(mask, squaring.labels(self.scored), list(map(squaring.points, self.skeletons)))


def true_owners(labelled: Ids, scored: np.ndarray, owners: Ids) -> Integer[np.ndarray, "..."]:
    """What `owners` should have been: 1 + a slot, 0 for the background, or `UNSCORED`.

    A labelled id goes to the slot that it overlaps most, one to one. Without ids, each labelled
    pixel goes to the nearest slot. Someone whom no slot overlaps is the tracker's miss.
    """
    if has_ids(labelled):
        people, rows = np.unique(labelled[labelled > 0], return_inverse=True)
        shared = np.zeros((len(people), 256))
        np.add.at(shared, (rows, owners[labelled > 0]), 1)
        shared[:, 0] = 0
        slots, matched = np.full(len(people), UNSCORED), linear_sum_assignment(shared, True)
        slots[matched[0]] = np.where(shared[matched] > 0, matched[1], UNSCORED)
        rightful = slots[rows]
    else:
        nearest = ndimage.distance_transform_edt(owners == 0, None, False, True)
        blobs, _ = ndimage.label(labelled)
        found = np.isin(blobs, blobs[owners > 0])
        rightful = np.where(found, owners[tuple(nearest)].astype(int), UNSCORED)[labelled > 0]
    wanted = np.zeros(labelled.shape, np.int16)
    wanted[labelled > 0] = rightful
    return np.where(scored, wanted, UNSCORED)


def mask_target(
    frame: Pixels,
    wanted: Integer[np.ndarray, "height width"],
    slot: int,
    window: Window,
    shape: tuple[int, int],
    usual_area: float,
    each_person: bool,
) -> tuning.MaskTarget:
    """The source pixel nearest to each of the window's, with its part in the error 1 - F.

    That F is of all pixels pooled or, with `each_person`, half that and half this person's own.
    """
    (left, top), (across, down) = np.asarray(window.origin), np.asarray(window.step)
    x, y = np.meshgrid(left + across * np.arange(shape[1]), top + down * np.arange(shape[0]))
    points = np.stack([x, y], -1).round()
    held = points.clip(0, np.array(wanted.shape[::-1]) - 1)
    columns, rows = np.moveaxis(held.astype(int), -1, 0)
    here = np.where((held == points).all(-1), wanted[rows, columns], UNSCORED)
    signs = np.select([here == slot + 1, here != UNSCORED], [1, -1])
    loss_weights = (signs * across * down / (2 * usual_area)).astype(np.float32)
    own_share = np.float32(0.5 * (each_person and (signs > 0).any()))
    fields: Any = points.astype(np.float32), frame[rows, columns], loss_weights, own_share
    return tuning.MaskTarget(*fields)


def joint_target(skeleton: Skeleton | None, height: float) -> tuning.JointTarget:
    points = np.full((len(JOINTS), 2), np.nan) if skeleton is None else skeleton
    known = ~np.isnan(points[:, 0])
    loss_weights = known / max(int(known.sum()), 1)
    fields: Any = map(np.float32, (np.nan_to_num(points), loss_weights, max(height, 1)))
    return tuning.JointTarget(*fields)
