"""Render walkers whose joints are known, for `scripts.gait.score`. Needs the `teachers` extra.

    python -m scripts.gait.render MOCAP OUT [--seed N]

MOCAP has 02.asf, 02_01.amc and 02_02.amc of mocap.cs.cmu.edu, a subject whom training leaves out.
Each clip gets video.mp4, and truth.npz with the joints in metres and in pixels.
"""

import argparse
import itertools
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from jaxpedseg.io.video.movie import MovieWriter
from scripts.gait.strides import CROUCH, GAITS, Stride, first_stride
from scripts.train.render.body import make_bodies
from scripts.train.render.camera import painted, view_from
from scripts.train.render.clothes import Pattern, dress
from scripts.train.render.fabric import Fabrics
from scripts.train.render.motion import LEG, limb

SIZE, FOCAL_LENGTH = np.array([768, 432]), 700.0  # pixels
CAMERA_HEIGHT, DISTANCE, WALL = 1.0, 5.0, 9.0  # metres
FPS, FINE = 30, 8  # The joints in metres are interpolated to FINE times the rate.
VIEWS = (0, 30)  # degrees from the side
LANE, TREADMILL_SECONDS = 4.4, 4.0  # metres on the ground; seconds on the spot
NOISE = 2.0  # grey levels


def room(rng: np.random.Generator) -> np.ndarray:
    """A tiled floor, and a wall with things on it."""
    x, y = np.meshgrid(*(np.arange(side) + 0.5 - side / 2 for side in SIZE))
    depth = np.minimum(CAMERA_HEIGHT * FOCAL_LENGTH / np.maximum(y, 1), WALL)
    tiles = (np.floor(2 * x * depth / FOCAL_LENGTH) + np.floor(2 * depth)) % 2
    floor, wall = rng.uniform(70, 190, (2, 1)) + rng.normal(0, 12, (2, 3))
    image = np.where((depth < WALL)[..., None], floor * (1 - 0.1 * tiles[..., None]), wall)
    for _ in range(14):
        left, top = rng.integers(0, (SIZE[0], 190))
        width, height = rng.integers(10, 90, 2)
        image[top : top + height, left : left + width] = rng.uniform(30, 220) + rng.normal(0, 25, 3)
    return cv2.GaussianBlur(image + rng.normal(0, 4, x.shape)[..., None], None, 0.7)


def film(
    folder: Path, pattern: Pattern, stride: Stride, gait: str, view: int, treadmill: bool, seed: int
) -> None:
    rng = np.random.default_rng(seed)
    fabrics, scenery = Fabrics(folder / "no photos", rng), room(rng)
    azimuth = rng.choice((90, 270)) + rng.choice((-1, 1)) * view
    camera, body = view_from(azimuth, 0), pattern.body
    leg = np.linalg.norm(np.diff(body.pivots[limb("Left", LEG[:3])], axis=0), axis=1).sum()
    leg *= np.cos(np.radians(CROUCH * (gait == "crouch")))
    speed = leg * stride.travel[-1, 2] / stride.seconds
    seconds, start = TREADMILL_SECONDS if treadmill else LANE / speed, rng.uniform(0, 1)

    def projected(points: np.ndarray) -> np.ndarray:
        x, y, z = camera @ (points - [0, CAMERA_HEIGHT, 0]).T
        return np.c_[SIZE / 2 + FOCAL_LENGTH * np.c_[x, y] / (z + DISTANCE)[:, None], z]

    figures, places = [], []
    times = np.arange(int(seconds * FPS)) / FPS
    for time in times:
        pose, place = stride.at(start + time, gait)
        figures.append(dress(pattern, pose, fabrics, np.random.default_rng(seed)))
        places.append(leg * place)
    metres = np.array([figure.joints for figure in figures]) + np.array(places)[:, None]
    lift = [0, np.quantile(metres[:, -4:, 1].min(1), 0.5) - 0.015, metres[:, 8:10, 2].mean()]
    belt = np.outer(treadmill * speed * (times - times.mean()), [0, 0, 1])
    shifts = places - belt - lift

    folder.mkdir(parents=True, exist_ok=True)
    pixels = []
    with MovieWriter(folder / "video.mp4", FPS, crf=20) as movie:
        for figure, shift, time in zip(figures, shifts, times, strict=True):
            points = projected(figure.mesh.points + shift)
            shade = np.zeros(SIZE[::-1], np.float32)
            fallen = projected((figure.mesh.points[::8] + shift) * [1, 0, 1])[:, :2]
            cv2.fillConvexPoly(shade, cv2.convexHull(fallen.astype(np.int32)), 0.25)
            frame = scenery * (1 - cv2.GaussianBlur(shade, None, 3))[..., None]
            corner = np.clip(points[:, :2].min(0).astype(int) - 1, 0, SIZE - 1)
            size = np.clip(points[:, :2].max(0).astype(int) + 2, corner + 1, SIZE) - corner
            local = np.float32(points - [*corner, 0])
            sprite = painted(figure, local, size, azimuth, np.random.default_rng(seed))
            window = frame[corner[1] :, corner[0] :][: size[1], : size[0]]
            window[:] = window * (1 - sprite[..., 3:]) + 255 * sprite[..., :3]
            frame += NOISE * rng.standard_normal((*SIZE[::-1], 1), np.float32)
            movie.write(frame.clip(0, 255).astype(np.uint8), time)
            pixels.append(projected(figure.joints + shift)[:, :2] - 0.5)
    fine = np.linspace(0, times[-1], FINE * (len(times) - 1) + 1)
    metres = CubicSpline(times, metres - lift)(fine)
    np.savez(folder / "truth.npz", times=fine, metres=metres, pixels=pixels, size=SIZE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mocap", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=1, help="0 would give training's bodies")
    args = parser.parse_args()
    strides = [first_stride(args.mocap / f"02_0{trial}.amc") for trial in (1, 2)]
    cases = list(itertools.product(VIEWS, (False, True), GAITS))
    bodies = make_bodies(len(cases), np.random.default_rng(args.seed))
    for index, ((view, treadmill, gait), body) in enumerate(zip(cases, bodies, strict=True)):
        name = f"{view}-{'treadmill' if treadmill else 'ground'}-{gait}"
        stride, seed = strides[(index + index // 4) % 2], 1000 * args.seed + index
        film(args.out / name, Pattern(body), stride, gait, view, treadmill, seed)
        print(name, flush=True)


if __name__ == "__main__":
    main()
