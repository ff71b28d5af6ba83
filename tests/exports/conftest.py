"""Results made from exact labels, so that no test here runs the model."""

import numpy as np
import pytest

from jaxpedseg import JOINTS, FrameResult, Person, open_video, synthetic
from jaxpedseg.results.folder import make_room
from jaxpedseg.results.writer import write_result


@pytest.fixture(scope="session")
def street():
    """Two people cross, and one passes behind a post and walks out of the frame."""
    walkers = (
        synthetic.Walker(((0, 0.35, 0.95), (3, 1.1, 0.95))),
        synthetic.Walker(((0, 0.75, 0.85), (3, 0.2, 0.85)), phase=0.3),
    )
    pole = synthetic.Pole(0.8, 0.99, width=0.3)
    return synthetic.render(
        synthetic.Scene(size=(240, 160), frames=36, fps=12, walkers=walkers, poles=(pole,))
    )


@pytest.fixture(scope="session")
def exact_frames(street):
    def person(index, walker):
        areas = (street.masks == walker + 1).sum(axis=(1, 2))
        return Person(
            id=walker + 1,
            label=walker + 1,
            box=street.boxes[index, walker],
            confidence=0.9,
            joints=street.joints[index, walker],
            joint_confidence=np.ones(len(JOINTS)),
            joint_visible=np.arange(len(JOINTS)) != JOINTS.index("right_wrist"),
            heading=np.degrees(street.heading[index, walker]),
            hip_flexion=np.degrees(street.hip_flexion[index, walker]),
            knee_flexion=np.degrees(street.knee_flexion[index, walker]),
            stance="left",
            visible_share=min(areas[index] / (0.8 * np.median(areas)), 1),
        )

    return [
        FrameResult(
            index + 1,
            index / street.fps,
            mask.astype(np.uint16),
            tuple(person(index, int(walker)) for walker in np.flatnonzero(street.visible[index])),
        )
        for index, mask in enumerate(street.masks)
    ]


@pytest.fixture
def save(tmp_path):
    """Writes frames as the result of a run on `video`, by default an array."""

    def write(frames, video=None, **record):
        shape = (len(frames), *frames[0].mask.shape, 3)
        source = open_video(np.broadcast_to(np.uint8(0), shape) if video is None else video)
        record = {"command": "run", "input": source.describe()} | record
        make_room(folder := tmp_path / "result", overwrite=True)
        write_result(folder, frames, record.copy, tables=record["command"] == "run")
        return folder

    return write


@pytest.fixture
def exact(save, exact_frames):
    return save(exact_frames)
