"""The face's keypoints, which are not tracked: where an average head has them."""

import numpy as np
from jaxtyping import Float

from jaxpedseg.joints import JOINTS
from jaxpedseg.results.person import Person

FACE = {
    "nose": (0.6, 0.42, 0.0),
    "left_eye": (0.47, 0.33, 0.14),
    "right_eye": (0.47, 0.33, -0.14),
    "left_ear": (0.53, -0.03, 0.32),
    "right_ear": (0.53, -0.03, -0.32),
}
"""Down from the crown, forwards and to the left, in lengths from the crown to the neck."""


def face_points(person: Person) -> Float[np.ndarray, "5 2"]:
    crown, neck = (person.joints[JOINTS.index(name)] for name in ("head_top", "neck"))
    axis, heading = neck - crown, np.radians(np.nan_to_num(person.heading, nan=90))
    down, forwards, left = np.transpose(list(FACE.values()))
    across = forwards * np.cos(heading) + left * np.sin(heading)
    return crown + np.outer(down, axis) + np.outer(across, [axis[1], -axis[0]])
