"""One stage of the person network's training, on a CPU or a GPU.

    python -m scripts.train DATA OUT --minutes 60 [--resume WEIGHTS] [--anneal 0.3]

Eight times in a stage it writes OUT/weights.npz, from which the next stage can resume, and adds
a row to OUT/curve.csv. docs/network.md says how to prepare DATA.
"""

import argparse
import csv
import os
import time
from pathlib import Path
from typing import Any

import cv2
import jax
import numpy as np

from jaxpedseg.network.files import load_weights, save_weights
from jaxpedseg.network.model import Weights, describe, detect
from jaxpedseg.runtime.program import compiler_options
from scripts.train import conditioning, descent
from scripts.train.batches import batch, stream
from scripts.train.losses import Figures, crop_loss, frame_loss
from scripts.train.pictures import load_sets
from scripts.train.pools import make_pools
from scripts.train.start import starting_weights

WARM_UP_STEPS, REPORTS = 60, 8
VALIDATION_CROPS = 3072
CROPS_A_FRAME, FRAME_SHARE = 6, 0.25  # in a batch; of the loss
VALIDATION, CALIBRATION, TRAINING = range(3)


def loss(weights: Weights, data: dict[str, Any]) -> tuple[jax.Array, Figures]:
    (crops, figures), (frames, more) = (
        crop_loss(weights, data["crops"]),
        frame_loss(weights, data["frames"]),
    )
    return (1 - FRAME_SHARE) * crops + FRAME_SHARE * frames, figures | more


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--resume", type=Path, help="weights; without, an ImageNet trunk")
    parser.add_argument("--rate", type=float, default=0.001, help="the trunk's; the heads' is more")
    parser.add_argument("--anneal", type=float, default=0.3, help="the last share of the time")
    parser.add_argument("--crops", type=int, default=12, help="in a batch; about 200 for a GPU")
    parser.add_argument("--batches", type=int, default=4, help="in a step; 1 for a GPU")
    parser.add_argument("--processes", type=int, default=max(os.cpu_count() - 1, 1))
    parser.add_argument("--seed", type=int, default=int(time.time()))
    args = parser.parse_args()
    cv2.setNumThreads(0)
    args.out.mkdir(parents=True, exist_ok=True)

    sets, sizes = load_sets(args.data), {"crops": args.crops, "frames": args.crops // CROPS_A_FRAME}
    pools, left_out = (make_pools(args.data, sets, validation) for validation in (False, True))
    batches = stream(pools, sizes, (TRAINING, args.seed), args.processes)
    checks = [
        batch(left_out, sizes, (VALIDATION, i)) for i in range(VALIDATION_CROPS // args.crops)
    ]
    sample = batch(pools, {"crops": 64, "frames": 16}, (CALIBRATION,))
    start = load_weights(args.resume) if args.resume else starting_weights(args.seed)
    start = jax.tree.map(np.float32, start)
    start, scales = jax.jit(
        lambda weights, crops, frames: conditioning.measured(
            weights,
            lambda probes: (describe(probes, crops / 255), detect(probes, frames / 255)),
            not args.resume,
        )
    )(start, sample["crops"].rgb, sample["frames"].rgb)
    gradient = jax.jit(jax.grad(loss, has_aux=True), compiler_options=compiler_options())
    state = descent.init(start)

    def report(step: int, minutes: float) -> None:
        weights = jax.jit(conditioning.changed)(start, state.average, scales)
        tallies = jax.device_get([gradient(weights, data)[1] for data in checks])
        sums = jax.tree.map(lambda *each: np.sum(each), *tallies)
        row = {"step": step, "minutes": round(minutes, 1)}
        row |= {name: round(float(total / count), 4) for name, (total, count) in sums.items()}
        print(row, flush=True)
        with (args.out / "curve.csv").open("a", newline="") as file:
            table = csv.DictWriter(file, row)
            if not file.tell():
                table.writeheader()
            table.writerow(row)
        save_weights(args.out / "partial.npz", weights)
        (args.out / "partial.npz").replace(args.out / "weights.npz")

    step, reports = 0, 1
    report(step, 0)
    _, weights = descent.step(state, start, scales, [start] * args.batches, 0.0)  # Compiles it.
    began = time.monotonic()
    while (done := (time.monotonic() - began) / (60 * args.minutes)) < 1:
        # Copies, since JAX may still be reading a batch when its memory is filled again.
        data = [jax.tree.map(np.copy, next(batches)) for _ in range(args.batches)]
        parts = [gradient(weights, each)[0] for each in data]
        step += 1
        rate = args.rate * min(1, step / WARM_UP_STEPS, (1 - done) / max(args.anneal, 1e-6))
        state, weights = descent.step(state, start, scales, parts, rate)
        if done > reports / REPORTS:
            report(step, done * args.minutes)
            reports += 1
    report(step, args.minutes)
    batches.close()


if __name__ == "__main__":
    main()
