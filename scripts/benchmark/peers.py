"""What a user of OpenCV, MediaPipe or YOLO would write. They import nothing of the project.

peers.py foreground VIDEO DIR     MOG2 at its defaults, and a PNG a frame
peers.py blobs VIDEO DIR          MediaPipe on each of MOG2's blobs; nothing is written
peers.py boxes VIDEO BOXES        MediaPipe on each box; prints the seconds of its inference alone
peers.py nano VIDEO DIR           prints the seconds that each of two networks takes for a frame
"""

import itertools
import json
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

CROP, PERSON = 256, 180  # pixels; MediaPipe finds people most often at about this share of a crop
NANO = ("yolo26n-seg", "yolo26n-pose")
NANO_SIDE, NANO_FRAMES = 640, 100


def frames_of(video: str) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(video)
    while (shot := capture.read())[0]:
        yield shot[1]


def crop(frame: np.ndarray, left: float, top: float, width: float, height: float) -> np.ndarray:
    scale = PERSON / height
    shift = CROP / 2 - scale * np.array([left + width / 2, top + height / 2])
    window = cv2.warpAffine(frame, np.column_stack([scale * np.eye(2), shift]), (CROP, CROP))
    return cv2.cvtColor(window, cv2.COLOR_BGR2RGB)


def pose_model() -> object:
    """In video mode, its quickest: while it keeps finding someone, it skips its detector."""
    import mediapipe

    return mediapipe.solutions.pose.Pose(enable_segmentation=True)


def foreground(video: str, output: str) -> None:
    (masks := Path(output, "masks")).mkdir(parents=True)
    subtractor = cv2.createBackgroundSubtractorMOG2()
    for number, frame in enumerate(frames_of(video), 1):
        _, mask = cv2.threshold(subtractor.apply(frame), 200, 255, cv2.THRESH_BINARY)
        cv2.imwrite(str(masks / f"{number:06d}.png"), mask)


def blobs(video: str, _: str) -> None:
    subtractor, model = cv2.createBackgroundSubtractorMOG2(), pose_model()
    for frame in frames_of(video):
        mask = cv2.medianBlur(np.uint8(subtractor.apply(frame) == 255), 5)
        for *box, area in cv2.connectedComponentsWithStats(mask)[2][1:]:
            if box[3] > len(frame) / 14 and area > mask.size / 1500:
                model.process(crop(frame, *box))


def boxes(video: str, file: str) -> None:
    rows, models = np.loadtxt(file, delimiter=",", ndmin=2), defaultdict(pose_model)
    total, found = 0.0, []
    for number, frame in enumerate(frames_of(video), 1):
        for _, person, *box in rows[rows[:, 0] == number, :6]:
            known, window = person in models, crop(frame, *box)
            model, start = models[person], time.perf_counter()
            seen = model.process(window).pose_landmarks
            if known:  # A first call loads the model.
                total += (seconds := time.perf_counter() - start)
                found += [seconds] * bool(seen)
    print(json.dumps({"total": total, "median": float(np.median(found))}))


def nano(video: str, scratch: str) -> None:
    """With untrained weights, which take as long as trained ones and need no download."""
    os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_VERBOSE": "0"}
    import onnxruntime
    from ultralytics import YOLO

    frames = list(itertools.islice(frames_of(video), NANO_FRAMES))
    shape = np.array(frames[0].shape[:2])
    rows, columns = (32 * np.ceil(shape * NANO_SIDE / shape.max() / 32)).astype(int).tolist()
    blobs = [
        cv2.dnn.blobFromImage(frame, 1 / 255, (columns, rows), swapRB=True) for frame in frames
    ]
    os.chdir(scratch)
    medians = {}
    for name in NANO:
        file = YOLO(f"{name}.yaml").export(format="onnx", imgsz=(rows, columns), simplify=False)
        session, times = onnxruntime.InferenceSession(file), []
        for blob in blobs:
            start = time.perf_counter()
            session.run(None, {"images": blob})
            times.append(time.perf_counter() - start)
        medians[name] = float(np.median(times))
    print(json.dumps(medians))


if __name__ == "__main__":
    {"foreground": foreground, "blobs": blobs, "boxes": boxes, "nano": nano}[sys.argv[1]](
        *sys.argv[2:]
    )
