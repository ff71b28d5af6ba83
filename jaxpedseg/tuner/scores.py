"""The errors of what a run reports on the frames that are held back."""

from collections.abc import Sequence

import jax
import numpy as np

from jaxpedseg import metrics
from jaxpedseg.io.labels import has_ids
from jaxpedseg.tuner.footage import Report
from jaxpedseg.tuner.targets import Truth, matched_skeletons

Errors = dict[str, float]

MEANINGS = {
    "mask_error": "1 - F of all people's pixels together",
    "person_error": "1 - the mean F of each person in each frame",
    "pose_error": "mean distance to the labelled joints, in heights",
}


class Tally:
    """Takes the frames of one clip."""

    def __init__(self) -> None:
        self._overlaps: list[metrics.Overlap] = []
        self._people: list[float] = []
        self._poses: list[float] = []

    def add(self, truth: Truth, report: Report) -> None:
        _, owners, people = jax.device_get(report)
        shown = people.ids != 0
        if truth.mask is not None:
            labelled = truth.mask * truth.scored
            found = owners * np.append(False, shown)[owners] * truth.scored
            self._overlaps.append(metrics.overlap(labelled > 0, found > 0))
            if has_ids(labelled):
                self._people.extend(metrics.person_f_measures(labelled, found))
        matched = matched_skeletons(truth.skeletons, people.joints[shown], people.boxes[shown, 3])
        self._poses += [error for _, error in matched.values()]
        self._poses += [metrics.MISSED_JOINT] * (len(truth.skeletons) - len(matched))

    def errors(self) -> Errors:
        """Those of `MEANINGS` that the labels allow."""
        errors = {}
        if self._overlaps:
            errors["mask_error"] = 1 - metrics.Overlap(*np.sum(self._overlaps, 0)).f_measure
        if self._people:
            errors["person_error"] = 1 - np.mean(self._people)
        if self._poses:
            errors["pose_error"] = np.mean(self._poses) / 100
        return {name: float(error) for name, error in errors.items()}


def averaged(clips: Sequence[Errors]) -> Errors:
    """Each error's mean over the clips that have it."""
    columns = {name: [errors[name] for errors in clips if name in errors] for name in MEANINGS}
    return {name: float(np.mean(column)) for name, column in columns.items() if column}
