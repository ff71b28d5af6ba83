"""Heel strikes and cadence, from video to export, against rendered walkers' exact gait."""

import csv
import tempfile
from pathlib import Path

import numpy as np

import jaxpedseg
from jaxpedseg import synthetic

WALKS = {  # frames a second, and waypoints
    "walk": (25, ((0, 0.1, 0.95), (4.4, 0.9, 0.95))),
    "slow walk, leftwards": (25, ((0, 0.85, 0.9), (5.2, 0.25, 0.9))),
    "walk, 10 frames a second": (10, ((0, 0.1, 0.9), (4.4, 0.9, 0.9))),
    "run": (25, ((0, 0.05, 0.85), (2.4, 0.95, 0.85))),
}


def table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def main() -> None:
    print("| | strikes found | named rightly | mean error | worst | cadence | true |")
    for name, (fps, route) in WALKS.items():
        walkers, frames = (synthetic.Walker(route, phase=0.25),), round(route[-1][0] * fps)
        clip = synthetic.render(synthetic.Scene((320, 180), fps, frames, walkers, shadow=0.7))
        with tempfile.TemporaryDirectory() as scratch:
            jaxpedseg.export(jaxpedseg.run(clip.frames, fps=fps), scratch, "angles")
            strikes = [row for row in table(Path(scratch, "1.csv")) if row["heel_strike"]]
            cadence = table(Path(scratch, "summary.csv"))[0]["cadence"]
        steps = np.arange(1, 2 * clip.phase[-1, 0])
        true = np.interp(steps / 2, clip.phase[:, 0], np.arange(frames) / fps)
        found = np.array([float(row["heel_strike_time"]) for row in strikes])
        nearest = np.abs(found[:, None] - true).argmin(axis=1)
        errors = 1000 * np.abs(found - true[nearest])
        named = sum(steps[nearest] % 2 == [row["heel_strike"] == "right" for row in strikes])
        print(
            f"| {name} | {len(found)} of {len(true)} | {named} | {errors.mean():.0f} ms "
            f"| {errors.max():.0f} ms | {cadence} | {60 / np.diff(true).mean():.1f} |"
        )


if __name__ == "__main__":
    main()
