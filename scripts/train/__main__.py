"""One stage of the person network's training, on a CPU or a GPU.

    python -m scripts.train DATA OUT --minutes 60 [--resume WEIGHTS] [--anneal 0.3]

Every few minutes it writes OUT/weights.npz, from which the next stage can resume, and adds a row
to OUT/curve.csv. docs/network.md says how to prepare DATA.
"""

import argparse
import csv
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import jax
import numpy as np

from jaxpedseg.network.files import load_weights, save_weights
from jaxpedseg.network.model import Weights, describe, detect
from jaxpedseg.runtime.program import compiler_options
from scripts.train import conditioning, descent
from scripts.train.crop_samples import crop_sample
from scripts.train.frame_samples import frame_sample
from scripts.train.losses import crop_loss, frame_loss
from scripts.train.pictures import load_sets
from scripts.train.pools import Pools, make_pools
from scripts.train.start import starting_weights

FROZEN = ("stem", "blocks.0")  # Their gradients would cost a third of the time.
WARM_UP_STEPS, REPORT_SECONDS = 60, 180
VALIDATION_BATCHES = 64
# Each with its sampler, its loss, and the size of a batch that stays in a CPU's cache.
TASKS = {"crops": (crop_sample, crop_loss, 8), "frames": (frame_sample, frame_loss, 4)}
STEP = ("frames",) * 2 + ("crops",) * 6
VALIDATION, CALIBRATION, TRAINING = range(3)


def batch(task: str, pools: Pools, seed: tuple[int, ...], times: int = 1) -> Any:
    sampler, _, size = TASKS[task]
    random = np.random.default_rng(seed)
    samples = [sampler(random, pools) for _ in range(size * times)]
    rgb, *labels = zip(*samples, strict=True)
    return type(samples[0])(np.stack(rgb), *(np.array(label, np.float32) for label in labels))


def gradient_of(loss: Callable[..., Any]) -> Callable[..., Any]:
    gradient = jax.grad(lambda free, frozen, data: loss(free | frozen, data), has_aux=True)
    return jax.jit(gradient, compiler_options=compiler_options())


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
    parser.add_argument("--times", type=int, default=1, help="enlarges the batches, for a GPU")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=int(time.time()))
    args = parser.parse_args()
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # Each thread does its own sums.
    cv2.setNumThreads(0)
    args.out.mkdir(parents=True, exist_ok=True)

    sets = load_sets(args.data)
    pools, left_out = (make_pools(args.data, sets, validation) for validation in (False, True))
    checks = [
        (task, batch(task, left_out, (VALIDATION, i)))
        for task in TASKS
        for i in range(VALIDATION_BATCHES)
    ]
    crops, frames = (
        batch(task, pools, (CALIBRATION,), 8 if task == "crops" else 4).rgb / np.float32(255)
        for task in TASKS
    )
    start = load_weights(args.resume) if args.resume else starting_weights(args.seed)
    start, scales = jax.jit(
        lambda weights, crops, frames: conditioning.measured(
            weights,
            lambda probes: (describe(probes, crops), detect(probes, frames)),
            not args.resume,
        )
    )(start, crops, frames)
    frozen = {name: layer for name, layer in start.items() if name.startswith(FROZEN)}
    free = {name: layer for name, layer in start.items() if name not in frozen}
    gradients = {task: gradient_of(loss) for task, (_, loss, _) in TASKS.items()}
    state = descent.init(free)

    def work(weights: Weights, step: int, part: int) -> Weights:
        data = batch(STEP[part], pools, (TRAINING, args.seed, step, part), args.times)
        return jax.block_until_ready(gradients[STEP[part]](weights, frozen, data)[0])

    def report(step: int) -> None:
        weights = jax.jit(conditioning.changed)(free, state.average, scales)
        sums: dict[str, Any] = {}
        for task, data in checks:
            for name, tally in jax.jit(TASKS[task][1])(weights | frozen, data)[1].items():
                sums[name] = sums.get(name, 0) + np.array(tally)
        row = {"step": step, "CPU minutes": round(time.process_time() / 60, 1)}
        row |= {name: round(float(total / count), 4) for name, (total, count) in sums.items()}
        print(row, flush=True)
        with (args.out / "curve.csv").open("a", newline="") as file:
            table = csv.DictWriter(file, row)
            if not file.tell():
                table.writeheader()
            table.writerow(row)
        save_weights(args.out / "partial.npz", weights | frozen)
        (args.out / "partial.npz").replace(args.out / "weights.npz")

    weights, step = free, 0
    report(step)
    began = reported = time.monotonic()
    with ThreadPoolExecutor(args.threads) as threads:
        while (left := 1 - (time.monotonic() - began) / (60 * args.minutes)) > 0:
            parts = list(threads.map(partial(work, weights, step), range(len(STEP))))
            step += 1
            rate = args.rate * min(1, step / WARM_UP_STEPS, left / max(args.anneal, 1e-6))
            state, weights = descent.step(state, free, scales, parts, rate)
            if time.monotonic() - reported > REPORT_SECONDS:
                report(step)
                reported = time.monotonic()
    report(step)


if __name__ == "__main__":
    main()
