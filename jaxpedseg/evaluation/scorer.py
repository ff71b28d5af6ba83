"""Masks and joints scored frame by frame."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool

from jaxpedseg.evaluation import metrics
from jaxpedseg.evaluation.metrics import ARMS, LEGS, Ids, Skeleton


class Scorer:
    def __init__(self) -> None:
        self._overlaps: list[metrics.Overlap] = []
        self._people: list[float] = []
        self._skeletons: list[metrics.SkeletonMatch] = []

    def add_masks(
        self, labelled: Ids, reported: Ids, scored: Bool[np.ndarray, "height width"], ids: bool
    ) -> None:
        """`ids` says whether both masks tell people apart."""
        labelled, reported = labelled * scored, reported * scored
        self._overlaps.append(metrics.overlap(labelled > 0, reported > 0))
        if ids:
            self._people.extend(metrics.person_f_measures(labelled, reported))

    def add_skeletons(
        self,
        labelled: Sequence[Skeleton],
        reported: Sequence[Skeleton],
        heights: Sequence[float | None] | None = None,
    ) -> None:
        self._skeletons += metrics.match_skeletons(labelled, reported, heights)

    def scores(self) -> dict[str, float]:
        """Those that the labels allow. `pose_error` is of all joints, with the sides that fit."""
        scores = {}
        if self._overlaps:
            pooled = metrics.Overlap(*np.sum(self._overlaps, axis=0).tolist())
            scores["mask_f"] = pooled.f_measure
            scores["mask_precision"], scores["mask_recall"] = pooled.precision, pooled.recall
        if self._people:
            scores["person_f"] = float(np.mean(self._people))
        if self._skeletons:
            named, fitted = np.swapaxes([match[1:] for match in self._skeletons], 0, 1)
            errors = {
                "joint_error": named,
                "leg_error": fitted[:, LEGS],
                "arm_error": fitted[:, ARMS],
                "pose_error": fitted,
            }
            scores |= {n: metrics.mean_error(e) for n, e in errors.items() if not np.isnan(e).all()}
        return scores
