"""Each kernel beside OpenCV's, on the same pixels, which are already on the device."""

import functools
import itertools
from argparse import Namespace
from collections.abc import Callable

import cv2
import jax
import numpy as np
from clips import Clip
from jax import lax
from measuring import best, ratio, row, table, timed

from jaxpedseg import BackgroundSubtractor, background, image, person, streams
from jaxpedseg.runtime import driver

WINDOWS, FRAMES, RADIUS, EPSILON = 48, 64, 2, 0.01
Times = tuple[float, float | None, float | None]
"""Seconds for one item, the peer's seconds, and seconds to compile."""


def kernels(clip: Clip, _: Namespace) -> None:
    """Each kernel beside OpenCV's: filters, flow, the background, and a person against GrabCut."""
    colour, grey = _windows(clip)
    pairs, pixels = (grey[:-1], grey[1:]), np.uint8(255 * grey)
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    side = (2 * RADIUS + 1,) * 2

    def show(name: str, own: float, peer: float | None, compiling: float | None) -> None:
        row(name, 1000 * own, peer and 1000 * peer, ratio(peer, own), compiling)

    table("kernel; OpenCV's", "ms", "OpenCV's ms", "speed", "s to compile")
    box = functools.partial(image.box_filter, radius=RADIUS)
    show("box filter", *_on_windows(box, lambda plane: cv2.blur(plane, side), grey))
    show("guided filter, grey", *guided(clip, colour=False))
    show("guided filter, colour", *guided(clip, colour=True))
    lab = functools.partial(cv2.cvtColor, code=cv2.COLOR_RGB2Lab)
    show("RGB to Lab", *_on_windows(image.rgb_to_lab, lab, colour))
    own, _, compiling = _on_windows(image.optical_flow, None, *pairs)
    peer = best(lambda: [dis.calc(*two, None) for two in itertools.pairwise(pixels)])
    show("optical flow; DIS, fast", own, peer / len(pairs[0]), compiling)
    own, compiling = one_person(clip)
    show("`person.step`; GrabCut, 2 iterations", own, _grab_cut(colour[:8]), compiling)
    frames, mog2 = clip.images(FRAMES), cv2.createBackgroundSubtractorMOG2()
    peer = best(lambda: list(map(mog2.apply, frames))) / len(frames)
    own, compiling = background_scan(frames[None])
    show(f"`background.scan`, {clip.size}; MOG2", own, peer, compiling)
    subtractor = BackgroundSubtractor(fps=clip.fps)
    own = best(lambda: list(map(subtractor.apply, frames))) / len(frames)
    show("`BackgroundSubtractor.apply`; MOG2", own, peer, None)


def guided(clip: Clip, *, colour: bool) -> Times:
    """OpenCV has the filter only in its contrib build."""
    colours, grey = _windows(clip)
    own = functools.partial(image.guided_filter, radius=RADIUS, epsilon=EPSILON)
    peer = None
    if hasattr(cv2, "ximgproc"):
        peer = functools.partial(cv2.ximgproc.guidedFilter, radius=RADIUS, eps=EPSILON)
    return _on_windows(own, peer, colours if colour else grey, np.float32(grey > 0.4))


def one_person(clip: Clip, copies: int = 1) -> tuple[float, float]:
    """Seconds for a person in a frame, window and all, and to compile. Births are left out."""
    config, params, key = person.Config(), driver.as_arrays(person.Params()), jax.random.key(0)
    frames, boxes = clip.longest_track(WINDOWS)
    # It does the same work whatever the background model says.
    small = frames[0, ::4, ::4] / np.float32(255)
    scenery = background.Output(None, small[..., 0], small, np.zeros(2, "f"), np.float32(0.5))
    view = person.observe(config.window, frames[0], boxes[0], scenery, 4)
    state = driver.start(person.init, config, params, key, view)

    def follow(
        config: person.Config, shared: tuple, state: person.State, shift: jax.Array
    ) -> tuple:
        params, scenery, frames, boxes = shared

        def step(state: person.State, seen: tuple) -> tuple[person.State, person.Output]:
            view = person.observe(config.window, seen[0], seen[1] + shift, scenery, 4)
            return person.step(config, params, state, key, view, 1 / clip.fps)

        return lax.scan(step, state, (frames, boxes))

    states = jax.tree.map(lambda leaf: np.stack([leaf] * copies), state)
    shifts, shared = np.linspace(0, 1, copies, dtype="f"), (params, scenery, frames, boxes)
    total, compiling = timed(
        functools.partial(streams.over(follow), config), shared, states, shifts
    )
    return total / len(frames) / copies, compiling


def background_scan(clips: np.ndarray) -> tuple[float, float]:
    """Seconds for a frame's mask in a batch of clips, and seconds to compile."""
    config, params = background.Config(), driver.as_arrays(background.Params())

    def masks(config: background.Config, params: object, state: object, frames: jax.Array) -> tuple:
        state, output = background.scan(config, params, state, frames, 0.04)
        return state, output.probability > 0.5

    states = driver.start(streams.over(background.init), config, params, clips[:, :1])
    total, compiling = timed(functools.partial(streams.over(masks), config), params, states, clips)
    return total / clips.shape[0] / clips.shape[1], compiling


def _on_windows(own: Callable, peer: Callable | None, *batches: np.ndarray) -> Times:
    count, over = len(batches[0]), streams.over(lambda _, __, *windows: own(*windows))
    total, compiling = timed(functools.partial(over, None, None), *batches, repeats=50)
    theirs = peer and best(lambda: list(map(peer, *batches, strict=True)), 50) / count
    return total / count, theirs, compiling


def _windows(clip: Clip) -> tuple[np.ndarray, np.ndarray]:
    """One person's windows in colour and in grey, from 0 to 1."""
    shape, windows = person.Config().window, []
    for frame, box in zip(*clip.longest_track(WINDOWS), strict=True):
        origin, step = map(np.array, person.window_around(box, shape))
        matrix, flags = np.column_stack([np.diag(step), origin]), cv2.WARP_INVERSE_MAP | 1
        windows.append(cv2.warpAffine(frame, matrix, shape[::-1], flags=flags) / np.float32(255))
    return np.stack(windows), np.mean(windows, axis=-1)


def _grab_cut(windows: np.ndarray) -> float:
    rows, columns = windows.shape[1:3]
    box = columns // 5, rows // 10, 3 * columns // 5, 4 * rows // 5

    def cut(window: np.ndarray) -> object:
        return cv2.grabCut(window, None, box, None, None, 2, cv2.GC_INIT_WITH_RECT)

    return best(lambda: list(map(cut, np.uint8(255 * windows))), 2) / len(windows)
