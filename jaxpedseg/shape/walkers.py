"""The built-in templates: the body model standing, walking and running, seen from all round."""

from functools import cache
from itertools import product
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxpedseg import pose
from jaxpedseg.shape.files import load_tree
from jaxpedseg.shape.templates import CANVAS, CENTRE, HEIGHT
from jaxpedseg.shape.tree import Tree, build_tree

_SIDE, _OBLIQUE, _FRONT = (0, 4), (1, 3, 5, 7), (2, 6)  # headings, in eighths of a turn
# Headings, phases, then builds of (step length, running, girth of trunk, girth of limbs).
# Side views differ most, so they get most. Clothes make nearly everyone thicker than the model.
_GROUPS = (
    (_SIDE, 12, ((0.34, 0, 1.3, 1.15), (0.4, 0, 1.55, 1.3), (0.47, 0, 1.3, 1.15))),
    (_OBLIQUE, 8, ((0.38, 0, 1.4, 1.3), (0.45, 0, 1.2, 1.15))),
    (_FRONT, 4, ((0.39, 0, 1.0, 1.0), (0.39, 0, 1.2, 1.2), (0.39, 0, 1.4, 1.35))),
    (_SIDE, 12, ((0.62, 1, 1.4, 1.2),)),
    (range(8), 1, ((0, 0, 1.15, 1.1), (0, 0, 1.4, 1.3))),
)
_HEAD_GIRTH = 1.15

STORED = Path(__file__).with_name("walkers.npz")
"""`walker_tree`, which takes seconds, as saved by `scripts/build_templates.py`."""


@cache
def default_tree() -> Tree:
    """The tree of the 200 built-in templates. Their phases cover one step, from 0 to 0.5."""
    return load_tree(STORED)


def walker_tree() -> Tree:
    """Draw the built-in templates and build their tree."""
    gaits = np.array(
        [
            (phase / (2 * phases), eighths * np.pi / 4, *build)
            for headings, phases, builds in _GROUPS
            for eighths, phase, build in product(headings, range(phases), builds)
        ],
        np.float32,
    )
    masks, joints = jax.device_get(jax.jit(jax.vmap(_draw))(gaits))
    phase, heading, step_length = gaits.T[:3]
    return build_tree(masks, joints, phase=phase, heading=heading, step_length=step_length)


def _draw(gait: Array) -> tuple[Array, Array]:
    phase, heading, step_length, running, trunk, limbs = gait
    angles = pose.gait_angles(phase, step_length, running=running)
    thickness = jnp.array([_HEAD_GIRTH, trunk, limbs, limbs])
    body = pose.Pose(jnp.asarray(CENTRE), float(HEIGHT), heading, angles, thickness)
    return pose.silhouette(body, CANVAS, 0.75), pose.joints(body)
