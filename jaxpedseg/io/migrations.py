"""What was stored under format version 1, in today's keys."""

from collections.abc import Mapping
from typing import Any

KEYS: dict[str, str | None] = {
    # Parameters, in parameter files, in run.json and in saved background models.
    "background.colour_unrest": "background.colour_gradient_variance",
    "background.contour_doubt": "background.contour_abstentions",
    "background.contour_unrest": "background.contour_gradient_variance",
    "background.first_unrest": "background.first_gradient_variance",
    "background.texture_unrest": "background.texture_gradient_variance",
    "fixed_slack": "slack",
    "person.pose.doubt": "person.pose.uncertainty",
    "person.pose.freedom.mark": "person.pose.prior_sigma.keypoint",
    "person.pose.freedom": "person.pose.prior_sigma",
    "person.pose.likelihoods.mark_spread": "person.pose.likelihoods.keypoint_spread",
    "person.sight_scale": "person.silhouette_scale",
    "tracks.link.astray": "tracks.link.drifted",
    "person.pose.sides.rate": None,  # It weighed a second fit, which the network made needless.
    # These set the rules that the person network replaced.
    **dict.fromkeys(
        [
            "moving_slack",
            "person.fixed.least_foreground",
            "person.moving.least_foreground",
            "tracks.blind_rate",
            "tracks.evidence",
            "tracks.outline",
            "tracks.plain",
            "tracks.plane",
            "tracks.sure",
            "tracks.unsure_shrink",
            "tracks.birth.limb",
            "tracks.birth.limb_share",
            "tracks.birth.odd",
            "tracks.birth.oddest",
            "tracks.birth.present",
            "tracks.fate.certain",
            "tracks.fate.narrowest",
            "tracks.fate.settle",
            "tracks.fate.travel",
            "tracks.fate.widest",
            "tracks.fate.width_memory",
            "tracks.fit.blind",
            "tracks.fit.sliver",
            "tracks.link.ground",
            "tracks.link.undetected",
            "tracks.link.veto",
            "tracks.link.worth",
        ]
    ),
    "tracks.fate": "tracks.lifecycle",
    # The arrays of a saved background model.
    "course.astray": "motion.lost",
    "course": "motion",
    "scenery.unrest": "scenery.gradient_variance",
}
"""From the dotted name of a leaf or a branch to today's, or to None. The first match counts."""


def key_today(key: str) -> str | None:
    for old, new in KEYS.items():
        if f"{key}.".startswith(f"{old}."):
            return new and new + key.removeprefix(old)
    return key


def upgraded(tree: Any, version: int) -> Any:
    """Nested dictionaries of parameters. What is not understood is left for the reader to name."""
    if version > 1 or not isinstance(tree, dict):
        return tree
    today: dict[str, Any] = {}
    for old, value in _flattened(tree).items():
        if key := key_today(old):
            *branches, leaf = key.split(".")
            branch = today
            for name in branches:
                branch = branch.setdefault(name, {})
                if not isinstance(branch, dict):
                    return tree
            branch[leaf] = value
    return today


def _flattened(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    leaves: dict[str, Any] = {}
    for name, value in tree.items():
        branch = isinstance(value, dict) and value
        leaves |= _flattened(value, f"{prefix}{name}.") if branch else {prefix + name: value}
    return leaves
