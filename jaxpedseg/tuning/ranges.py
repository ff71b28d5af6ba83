"""The values that each leaf of `scene.Params` may take, and the leaves that no gradient reaches.

A leaf goes by its dotted name, such as `person.fixed.colour`.
"""

from enum import Enum
from fnmatch import fnmatchcase
from typing import Any

import jax
import jax.numpy as jnp

from jaxpedseg.arrays import Scalar


class Range(Enum):
    ANY = "a finite number"
    POSITIVE = "above 0"
    WEIGHT = "0 or more"
    SHARE = "from 0 to 1"

    def holds(self, value: float) -> bool:
        if self is Range.POSITIVE:
            return value > 0
        return self is Range.ANY or 0 <= value <= (1 if self is Range.SHARE else jnp.inf)

    def shifted(self, value: Scalar, offset: Scalar) -> Scalar:
        """Add an offset to the value, to its logarithm or to its log odds, whichever keeps it in.

        An offset of 0 changes no bit, and a value at an end of its range stays there.
        """
        if self is Range.ANY:
            return value + offset
        grown = value * jnp.exp(offset)
        return grown / (1 - value + grown) if self is Range.SHARE else grown


# The first pattern that matches counts. Every other leaf is a weight.
_RANGES = {
    Range.ANY: """
        background.context_bias background.foreground_dark background.foreground_level
        background.ghost_contour background.log_threshold background.lost_agreement
        background.object_contour person.*.within person.retouch tracks.birth.threshold
        tracks.cut.correlation tracks.cut.detail tracks.cut.steady tracks.fate.confirm
        tracks.score.offset tracks.fate.reject tracks.measure.sure
    """,
    Range.SHARE: """
        background.*_share background.absorption background.exposure_leak person.*.colour_reach
        person.*.local_reach person.*.persistence_cost person.learning.within_box
        person.matching.foreground person.pose.dynamics.knee_damping
        person.pose.heat.confusion person.pose.likelihoods.stable_share tracks.score.first
        tracks.fit.*_share tracks.link.rank_memory tracks.link.width_rate tracks.measure.lead
    """,
    Range.POSITIVE: """
        *_floor *_scale *_softness *epsilon *limit *memory background.*_bandwidth
        background.aim_seconds background.align_noise background.calm_seconds
        background.colour_ceiling background.exposure_noise background.foreground_tint
        background.full_brightness background.lost_seconds background.pan_speed
        background.priming_spread background.shadow_ratio background.texture_noise
        person.*.coherence_noise person.*.differs_at person.*.noise person.least_first_foreground
        person.fixed.sharpness person.moving.sharpness person.pose.*reach
        person.pose.dynamics.running_cadence person.pose.freedom.mark
        person.pose.likelihoods.*_spread person.pose.travel smoothing tracks.fate.nearby
        tracks.fit.depth tracks.fit.samples tracks.fit.usual_share
        tracks.link.*guess tracks.link.exact tracks.link.height tracks.link.place
        tracks.link.tolerance tracks.fate.lost
        tracks.birth.*interval tracks.score.loyalty tracks.measure.error tracks.measure.gate
        person.pose.heat.error person.pose.heat.floor
    """,
}

# These act only through a hard decision, or on nothing that a mask or a joint's place depends on,
# or only with joints from outside, or outside `scene.step`: in priming, or in the look-ahead.
# `unseen_fade` acts only on the frame's rim, which a replay rarely holds.
_UNTUNABLE = """
    background.*contour* background.align_* background.blank_share background.edge_epsilon
    background.exposure_* background.first_* background.ghost_seconds background.lost_agreement
    background.lost_seconds background.match_reach background.merge_tolerance
    background.moving_share background.patience background.priming_* background.shade_ratio
    background.still_change person.matching person.pose.*.mark* person.pose.doubt
    person.pose.dynamics.running_speed person.pose.dynamics.switch_rate person.pose.sides smoothing
    tracks background.unseen_fade person.least_first_foreground person.pose.heat.naming
    person.template_weight limbs
"""


def named(params: Any) -> dict[str, Any]:
    """Every leaf, by its dotted name."""
    return {
        jax.tree_util.keystr(path, simple=True, separator="."): leaf
        for path, leaf in jax.tree.leaves_with_path(params)
    }


def matches(name: str, pattern: str) -> bool:
    """A pattern names a leaf or a whole branch, and may hold `*`."""
    return fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}.*")


def range_of(name: str) -> Range:
    return next((kind for kind in _RANGES if _listed(name, _RANGES[kind])), Range.WEIGHT)


def is_tunable(name: str) -> bool:
    return not _listed(name, _UNTUNABLE)


def _listed(name: str, patterns: str) -> bool:
    return any(matches(name, pattern) for pattern in patterns.split())
