"""What is reported about the people in one frame."""

from typing import NamedTuple

from jaxtyping import Array, Bool, Float, Int


class People(NamedTuple):
    """One row per slot. A slot whose id is 0 holds nobody, and its other fields mean nothing."""

    ids: Int[Array, " slots"]
    boxes: Float[Array, "slots 4"]
    """The whole body, hidden parts too."""
    confidence: Float[Array, " slots"]
    joints: Float[Array, "slots joints 2"]
    """In source pixels, in the order of `pose.JOINTS`."""
    joint_confidence: Float[Array, "slots joints"]
    joint_visible: Bool[Array, "slots joints"]
    heading: Float[Array, " slots"]
    """Radians: 0 faces the image's right, π/2 the camera."""
    hip_flexion: Float[Array, "slots 2"]
    """Radians, left then right; 0 when straight."""
    knee_flexion: Float[Array, "slots 2"]
    stance: Int[Array, " slots"]
    """The leg that carries the weight: 0 left, 1 right."""
    visible_share: Float[Array, " slots"]
    sides_confidence: Float[Array, " slots"]
    """The chance that left and right have their true names."""
    sides_evidence: Float[Array, " slots"]
    """What this frame alone adds to the log odds of that."""
