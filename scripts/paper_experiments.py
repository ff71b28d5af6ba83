"""Repeat the experiments of Li 2013, Sec. 7, with its constants and with the defaults.

    python scripts/paper_experiments.py CLIPS [skeleton] [silhouette] [mincut] [grabcut]

CLIPS holds a folder per clip with `video.mp4`, `boxes.txt`, and `masks.npz` or `joints.csv`.
Min-cut needs PyMaxflow. Table 5's templates alone are measured by `template_search.py`.
"""

import argparse
import dataclasses
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import jax
import numpy as np

import jaxpedseg
from jaxpedseg import background, person, scene
from jaxpedseg.evaluation import metrics
from jaxpedseg.image import guided_filter, sample_window, to_grey
from jaxpedseg.io.boxes import read_boxes
from jaxpedseg.person import cues, segmenter
from jaxpedseg.results.labels import Labels

PRESETS = {"paper": scene.PAPER, "default": (scene.Config(), scene.Params())}
SETS = ("weizmann", "davis", "kitti")
UNSCORED = 255
SMOOTHNESS = (0.1, 0.3, 1.0, 3.0)  # min-cut gets the best of these, over the mean evidence


def changed(tree: Any, path: str, value: Any) -> Any:
    """Nested `Params` or `Config` with the field at a dotted path replaced."""
    name, _, rest = path.partition(".")
    new = {name: changed(getattr(tree, name), rest, value) if rest else value}
    return (
        dataclasses.replace(tree, **new) if dataclasses.is_dataclass(tree) else tree._replace(**new)
    )


def zeroed(params: scene.Params, *paths: str) -> scene.Params:
    for path in paths:
        params = changed(params, path, 0.0)
    return params


def true_masks(clip: Path) -> dict[int, np.ndarray]:
    with np.load(clip / "masks.npz") as labels:
        return dict(zip(labels["frames"], labels["masks"], strict=True))


def f_measure(truth: np.ndarray, who: int, found: np.ndarray) -> float:
    return metrics.overlap(truth == who, found & (truth != UNSCORED)).f_measure


def frames_of(
    clip: Path, config: scene.Config, params: scene.Params
) -> Iterator[jaxpedseg.FrameResult]:
    return iter(
        jaxpedseg.stream(clip / "video.mp4", boxes=clip / "boxes.txt", config=config, params=params)
    )


def mask_score(config: scene.Config, params: scene.Params, clip: Path) -> float:
    truth = true_masks(clip)
    scores = [
        f_measure(truth[frame.number], who, frame.mask == who)
        for frame in frames_of(clip, config, params)
        for who in set(np.unique(truth.get(frame.number, 0))) - {0, UNSCORED}
    ]
    return float(np.mean(scores))


def leg_error(config: scene.Config, params: scene.Params, clip: Path) -> float:
    """In % of height, with the sides exchanged wherever that fits better."""
    truth = Labels(clip).joints or {}
    heights = {(row.frame, row.id): row.box[3] for row in read_boxes(clip / "boxes.txt")}
    errors = [
        min(
            metrics.joint_errors(
                truth[frame.number][found.id],
                found.joints,
                heights[frame.number, found.id],
                exchanged,
            )[metrics.LEGS].mean()
            for exchanged in (False, True)
        )
        for frame in frames_of(clip, config, params)
        for found in frame.people
        if found.id in truth.get(frame.number, {})
    ]
    return float(np.mean(errors))


def print_by_set(title: str, clips: Path, score: Callable[[Path], float]) -> None:
    groups = {name: sorted(clips.glob(f"{name}-*")) for name in SETS}
    cells = (
        f"{name} {np.mean([*map(score, group)]):.3f}" for name, group in groups.items() if group
    )
    print(f"{title:34}", *cells, flush=True)


def skeleton(clips: Path) -> None:
    """Table 2: mean F-measure with and without the pose's cue."""

    def without(params: scene.Params, *names: str) -> scene.Params:
        return zeroed(
            params, *(f"person.{camera}.{name}" for camera in ("fixed", "moving") for name in names)
        )

    blind = without(scene.Params(), "foreground", "not_foreground", "differs", "matches")
    for preset, (config, params) in (PRESETS | {"no scenery": (scene.Config(), blind)}).items():
        boneless = without(params, "skeleton", "in_body", "off_body", "on_ground")
        print_by_set(f"{preset}, with the skeleton", clips, partial(mask_score, config, params))
        print_by_set(f"{preset}, without", clips, partial(mask_score, config, boneless))


def silhouette(clips: Path) -> None:
    """Table 3: leg error with and without the silhouette, and Eq. 6's sum against a product."""
    paths = ("likelihoods.silhouette_weight", "prior_sigma.stiffness")
    for clip in sorted(clips.glob("campus-*")):
        for preset, (config, params) in PRESETS.items():
            other = "sum" if config.person.pose.fusion == "product" else "product"
            for title, variant in {
                "with the silhouette": (config, params),
                "without": (config, zeroed(params, *(f"person.pose.{path}" for path in paths))),
                f"as a {other}": (changed(config, "person.pose.fusion", other), params),
            }.items():
                print(
                    f"{clip.name}, {preset}, {title}: {leg_error(*variant, clip):.2f}", flush=True
                )


@partial(jax.jit, static_argnums=0)
def step_with_evidence(
    config: person.Config,
    params: person.Params,
    state: person.State,
    key: jax.Array,
    view: person.View,
    dt: float,
) -> tuple[person.State, jax.Array]:
    """One person's step, and the sum of the cues given its mask."""
    after, output = person.step(config, params, state, key, view, dt)
    context = segmenter.context_of(view, state.appearance, config.sharp_flow)
    context = context._replace(pose=output.figure.pose, belief=after.appearance.mask)
    return after, cues.total(config.mask_cues + config.pass_cues, params.fixed, context)


def windows(
    clip: Path, config: person.Config, params: person.Params
) -> Iterator[tuple[int, person.View, jax.Array]]:
    """Each frame's number, view and evidence, in a fixed-camera clip of one person."""
    source = jaxpedseg.open_video(clip / "video.mp4")
    frames, model = np.stack([frame.image for frame in source.frames()]), background.Config()
    samples = frames[np.linspace(0, len(frames) - 1, model.priming_frames).astype(int)]
    start = jax.jit(background.init, static_argnums=0)(model, background.Params(), samples)
    _, scenery = jax.jit(background.scan, static_argnums=0)(
        model, background.Params(), start, frames, 1 / source.fps
    )
    observe, reduction = (
        jax.jit(person.observe, static_argnums=(0, 4)),
        model.reduction(*frames.shape[1:3]),
    )
    state = None
    for row in read_boxes(clip / "boxes.txt"):
        now = background.Output(*(field[row.frame - 1] for field in scenery))
        view, key = (
            observe(config.window, frames[row.frame - 1], np.float32(row.box), now, reduction),
            jax.random.key(row.frame),
        )
        state = state or jax.jit(person.init, static_argnums=0)(config, params, key, view)
        state, evidence = step_with_evidence(config, params, state, key, view, 1 / source.fps)
        yield row.frame, view, evidence


def cut(rgb: np.ndarray, evidence: np.ndarray, smoothness: float) -> np.ndarray:
    """Eq. 9 with a contrast-sensitive Potts term: 1 on the person and -1 elsewhere."""
    import maxflow

    graph = maxflow.Graph[float]()
    nodes = graph.add_grid_nodes(evidence.shape)
    for axis, neighbour in enumerate(
        ([[0, 0, 0], [0, 0, 0], [0, 1, 0]], [[0, 0, 0], [0, 0, 1], [0, 0, 0]])
    ):
        contrast = ((np.roll(rgb, -1, axis) - rgb) ** 2).sum(-1)
        weights = smoothness * np.abs(evidence).mean() * np.exp(-contrast / (2 * contrast.mean()))
        graph.add_grid_edges(nodes, weights, np.array(neighbour), symmetric=True)
    graph.add_grid_tedges(nodes, np.maximum(-evidence, 0), np.maximum(evidence, 0))
    graph.maxflow()
    return 2.0 * graph.get_grid_segments(nodes) - 1


def mincut(clips: Path) -> None:
    """Table 1: the guided filter against min-cut, on the same evidence, on the Weizmann clips."""
    for preset, (config, params) in PRESETS.items():
        stage, epsilon = config.person, params.person.fixed.epsilon

        @jax.jit
        def filtered(
            rgb: jax.Array,
            evidence: jax.Array,
            stage: person.Config = stage,
            epsilon: float = epsilon,
        ) -> jax.Array:
            guide = rgb if stage.colour_guide else to_grey(rgb)
            return guided_filter(guide, evidence, radius=stage.radius, epsilon=epsilon)

        solvers = {"guided filter": filtered} | {
            f"min-cut {s}": partial(cut, smoothness=s) for s in SMOOTHNESS
        }
        scores, seconds = defaultdict(list), defaultdict(list)
        for clip in sorted(clips.glob("weizmann-*")):
            truth = true_masks(clip)
            for number, view, evidence in windows(clip, stage, params.person):
                inputs = np.asarray(view.rgb), np.asarray(evidence)
                to_window = type(view.window)(
                    view.window.from_source(np.zeros(2)), 1 / view.window.step
                )
                for name, solve in solvers.items():
                    start = time.perf_counter()
                    signed = np.asarray(solve(*inputs))
                    seconds[name].append(time.perf_counter() - start)
                    bordered = np.pad(signed[1:-1, 1:-1], 1, constant_values=-1)
                    found = np.asarray(sample_window(bordered, to_window, truth[number].shape)) > 0
                    scores[name].append(f_measure(truth[number], 1, found))
        for name in solvers:
            print(
                f"{preset}, {name}: F {np.mean(scores[name]):.3f},",
                f"{1e3 * np.median(seconds[name]):.2f} ms",
            )


def grabcut(clips: Path) -> None:
    """Table 5: OpenCV's GrabCut from each box with no scribbles, on every fifth frame."""

    def score(clip: Path) -> float:
        truth, scores = true_masks(clip), []
        images = [frame.image for frame in jaxpedseg.open_video(clip / "video.mp4").frames()]
        for row in read_boxes(clip / "boxes.txt"):
            left, top, width, height = map(round, row.box)
            if row.frame % 5 != 1 or min(width, height) < 3:
                continue
            margin = height // 4
            x, y = max(left - margin, 0), max(top - margin, 0)
            crop = np.s_[y : top + height + margin, x : left + width + margin]
            labels, *_ = cv2.grabCut(
                images[row.frame - 1][crop].copy(),
                None,
                (left - x, top - y, width, height),
                None,
                None,
                5,
                cv2.GC_INIT_WITH_RECT,
            )
            scores.append(f_measure(truth[row.frame][crop], row.id, labels % 2 == 1))
        return float(np.mean(scores))

    print_by_set("GrabCut", clips, score)


def main() -> None:
    experiments = {run.__name__: run for run in (skeleton, silhouette, mincut, grabcut)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("clips", type=Path)
    parser.add_argument("names", nargs="*", metavar="experiment")
    arguments = parser.parse_args()
    for name in arguments.names or experiments:
        print(experiments[name].__doc__)
        experiments[name](arguments.clips)


if __name__ == "__main__":
    main()
