"""A frame's result in the types of the supervision package, which must be installed for this."""

from typing import TYPE_CHECKING

import numpy as np

from jaxpedseg.joints import JOINTS
from jaxpedseg.results.frames import FrameResult

if TYPE_CHECKING:
    import supervision


def to_supervision(frame: FrameResult) -> tuple["supervision.Detections", "supervision.KeyPoints"]:
    """Both have a row for each of `frame.people`. The key points are those of `JOINTS`.

    To draw them, use `supervision.EdgeAnnotator(edges=jaxpedseg.EDGES)`.
    """
    import supervision

    def column(name: str, *shape: int, dtype: type = np.float32) -> np.ndarray:
        return np.array([getattr(p, name) for p in frame.people], dtype).reshape(-1, *shape)

    boxes, count = column("box", 4), len(frame.people)
    names = {"class_name": np.full(count, "person")}
    detections = supervision.Detections(
        xyxy=np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]),
        mask=frame.mask == column("label", 1, 1, dtype=int),
        confidence=column("confidence"),
        class_id=np.zeros(count, int),
        tracker_id=column("id", dtype=int),
        data={**names},
    )
    key_points = supervision.KeyPoints(
        xy=np.nan_to_num(column("joints", len(JOINTS), 2)),  # There, (0, 0) means "missing".
        class_id=np.zeros(count, int),
        keypoint_confidence=np.nan_to_num(column("joint_confidence", len(JOINTS))),
        detection_confidence=column("confidence"),
        visible=column("joint_visible", len(JOINTS), dtype=bool),
        data={**names},
    )
    return detections, key_points
