"""The skeleton, the body around it, how it walks, and the filter that tracks it."""

from jaxpedseg.joints import BONES, JOINTS, OTHER_SIDE
from jaxpedseg.pose.body import (
    LIMBS,
    Limbs,
    body_distance,
    coverage,
    each_limb,
    limb_distance,
    limbs,
    silhouette,
)
from jaxpedseg.pose.gait import TYPICAL_CADENCE, TYPICAL_STEP, gait_angles
from jaxpedseg.pose.keypoints import Keypoints
from jaxpedseg.pose.particles import resample, reweigh
from jaxpedseg.pose.skeleton import Angles, Pose, joints, landmarks, pelvis_height

__all__ = [
    "BONES",
    "JOINTS",
    "LIMBS",
    "OTHER_SIDE",
    "TYPICAL_CADENCE",
    "TYPICAL_STEP",
    "Angles",
    "Keypoints",
    "Limbs",
    "Pose",
    "body_distance",
    "coverage",
    "each_limb",
    "gait_angles",
    "joints",
    "landmarks",
    "limb_distance",
    "limbs",
    "pelvis_height",
    "resample",
    "reweigh",
    "silhouette",
]
