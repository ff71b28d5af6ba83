"""Score the gait report, from video to figures, on the walkers of `scripts.gait.render`.

python -m scripts.gait.score CLIPS
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.signal import find_peaks

import jaxpedseg
from jaxpedseg.gait.analysis import ANGLES, Gait
from jaxpedseg.joints import OTHER_SIDE, SIDES, pair

HEIGHT = 1.715  # metres: the bodies' stature, in shoes
NEAR = 0.15  # seconds within which an event is the true one
COLUMNS = (*ANGLES, "strike", "toe-off", "step", "found", "sides", "sure")


def true_angles(metres: np.ndarray) -> np.ndarray:
    """Hip, knee and ankle of each side, in the plane of the walk, which is along z."""

    def swing(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        _, up, forwards = np.moveaxis(end - start, -1, 0)
        return np.degrees(np.arctan2(forwards, -up))

    hip, knee, ankle, heel, toe = (metres[:, pair(p)] for p in (*ANGLES, "heel", "toe"))
    thigh, shin = swing(hip, knee), swing(knee, ankle)
    trunk = swing(metres[:, 1:2], hip.mean(1, keepdims=True))
    return np.stack([thigh - trunk, thigh - shin, swing(heel, toe) - shin - 90], 1)


def errors(gait: Gait, truth: dict[str, np.ndarray]) -> dict[str, float]:
    """Mean absolute ones. All but `sides` are with the naming that fits the whole clip better."""
    times, metres, track = truth["times"], truth["metres"], gait.track
    size = truth["size"]
    found, pixels = track.joints * size.max() + size / 2 - 0.5, truth["pixels"][track.frames - 1]
    legs = np.r_[pair("knee"), pair("ankle")]
    named, exchanged = (
        np.linalg.norm(found - joints, axis=-1)[:, legs].mean(1)
        for joints in (pixels, pixels[:, OTHER_SIDE])
    )
    apart = np.abs(named - exchanged) > np.median(np.abs(named - exchanged)) / 2
    scores = {"sides": np.mean((named < exchanged)[apart]), "sure": gait.sides_confidence}
    metres = metres if scores["sides"] > 0.5 else metres[:, OTHER_SIDE]
    angles = true_angles(metres)[np.searchsorted(times, track.time - 1e-4)]
    scores |= dict(zip(ANGLES, np.nanmean(np.abs(gait.flexion - angles), (0, 2)), strict=True))

    ahead = metres[..., 2] - metres[:, pair("hip"), 2].mean(1, keepdims=True)
    strikes, offs = (
        [find_peaks(sign * ahead[:, joint], prominence=0.03)[0] for joint in pair(part)]
        for sign, part in ((1, "heel"), (-1, "toe"))
    )
    gaps: dict[str, list[float]] = {"strike": [], "toe-off": [], "step": []}
    for step in gait.steps:
        side = SIDES.index(step.side)
        row = strikes[side][np.abs(times[strikes[side]] - step.heel_strike).argmin()]
        gaps["strike"].append(step.heel_strike - times[row])
        # Feet slide under the disorders, so the rear heel's place is taken from its planted toe.
        heels, toes = (metres[row, pair(part)] for part in ("heel", "toe"))
        rear = toes[1 - side, 2] - np.linalg.norm(toes - heels, axis=1)[1 - side]
        gaps["step"].append(step.step_length - (heels[side, 2] - rear))
    for time, side in gait.toe_offs:
        gaps["toe-off"].append(min(time - times[offs[side]], key=abs))
    scores["found"] = np.sum(np.abs(gaps["strike"]) < NEAR) / sum(map(len, strikes))
    return scores | {name: np.abs(values or np.nan).mean() for name, values in gaps.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    rows = {}
    for clip in sorted(parser.parse_args().clips.iterdir()):
        gaits = jaxpedseg.analyse_gait(jaxpedseg.run(clip / "video.mp4"), HEIGHT).values()
        longest = max(gaits, key=lambda gait: len(gait.track.time))
        scores = errors(longest, dict(np.load(clip / "truth.npz")))
        rows[clip.name] = [scores[name] for name in COLUMNS]
    words = sorted({word for name in rows for word in name.split("-", 2)})
    groups = {word: [rows[name] for name in rows if word in name.split("-", 2)] for word in words}
    means = {
        word: np.mean(group, 0) for word, group in (groups | {"all": [*rows.values()]}).items()
    }
    print(f"{'':24}", *(f"{name:>7}" for name in COLUMNS))
    for name, row in (rows | means).items():
        print(f"{name:24}", *(f"{value:7.3f}" for value in row))


if __name__ == "__main__":
    main()
