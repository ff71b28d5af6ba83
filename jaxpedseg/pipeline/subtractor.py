"""The background model as an object that is given one frame at a time, as OpenCV's are."""

import dataclasses
import functools
import io
import json
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8
from numpy.typing import ArrayLike

from jaxpedseg import background
from jaxpedseg.archives import read_arrays
from jaxpedseg.arrays import Frame, Scalar
from jaxpedseg.background import covariance
from jaxpedseg.image import Window, sample_window
from jaxpedseg.io.documents import write_whole
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.migrations import key_today, upgraded
from jaxpedseg.io.params import as_plain
from jaxpedseg.io.video.images import checked_frame
from jaxpedseg.io.video.source import expect_size
from jaxpedseg.pipeline.settings import chosen_model
from jaxpedseg.results.person import FOREGROUND
from jaxpedseg.runtime import driver

VERSION = 2
"""Of the files that `save` writes."""


class BackgroundSubtractor:
    """Foreground masks for one camera. Frames are uint8, RGB or grey, and all of one size.

    >>> subtractor = BackgroundSubtractor(fps=25)
    >>> subtractor.apply(np.zeros((48, 64, 3), np.uint8)).shape
    (48, 64)

    `params` is a `background.Params`, "paper" or a parameter file. `fps` turns the model's
    seconds into frames.
    """

    def __init__(
        self,
        params: background.Params | str | os.PathLike[str] = "default",
        *,
        config: background.Config | None = None,
        fps: float = 25.0,
    ) -> None:
        _, self._config, chosen = chosen_model(background, params, config)
        # As one vector, since each further argument of a compiled function costs time per call.
        self._weights = jnp.array(chosen, jnp.float32)
        self._learning_rate = float(chosen.learning_rate)
        self._fps = _checked_number("fps", fps, zero=False)
        self._size: tuple[int, int] | None = None
        self._state: background.State | None = None
        self._probability: Array | None = None

    def apply(
        self, frame: ArrayLike, *, learning_rate: float | None = None, dt: float | None = None
    ) -> UInt8[np.ndarray, "height width"]:
        """The frame's mask, 255 on the foreground and 0 elsewhere. The model learns from it.

        For this frame alone, `learning_rate` (per second; 0 learns nothing) replaces that of the
        parameters, and `dt` (seconds since the last frame) replaces 1 / `fps`.
        """
        pixels = _as_rgb(frame, self._size)
        rate = self._learning_rate if learning_rate is None else learning_rate
        rate = _checked_number("learning_rate", rate, zero=True)
        dt = _checked_number("dt", 1 / self._fps if dt is None else dt, zero=False)
        if self._state is None:
            self.prime([pixels])
        self._state, mask, self._probability = driver.compiled(_apply, "state")(
            background.step, self._config, self._weights, self._state, pixels, rate, dt
        )
        return np.array(mask)

    def prime(self, frames: Sequence[ArrayLike] | np.ndarray) -> None:
        """Start anew from a clip, or from samples of one, that begins with the frame to come."""
        if not len(frames):
            raise InputError("priming needs at least one frame")
        count = self._config.priming_frames if len(frames) > 1 else 1
        height, width = _as_rgb(frames[0], None).shape[:2]
        picks = np.linspace(0, len(frames) - 1, count).round().astype(int)
        samples = np.stack([_as_rgb(frames[pick], (height, width)) for pick in picks])
        self._state = driver.start(background.init, self._config, self._params(), samples)
        self._size, self._probability = (height, width), None

    def probability(self) -> Float[np.ndarray, "height width"]:
        """Of the foreground in the last frame; its mask is where this is over ½."""
        if self._probability is None:
            raise InputError("there is no probability before the first `apply`")
        return np.array(self._probability)

    def picture(self) -> UInt8[np.ndarray, "height width 3"]:
        """The scenery alone, as it would look in the last frame."""
        state, size = self._started()
        return np.array(_picture(self._config, size, state))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the settings and all that has been learned, as a NumPy .npz file."""
        state, size = self._started()
        header = {
            "version": VERSION,
            "size": size,
            "fps": self._fps,
            "config": dataclasses.asdict(self._config),
            "params": as_plain(self._params()),
        }
        arrays: dict[str, Any] = {
            _name(key): leaf for key, leaf in jax.tree.leaves_with_path(state)
        }
        content = io.BytesIO()
        np.savez(content, header=json.dumps(header), **arrays)
        write_whole(Path(path), content.getvalue())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Carry on exactly where `save` left off."""
        try:
            with open(path, "rb") as file:
                return cls._restore(read_arrays(file))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a whole saved background model") from error

    @classmethod
    def _restore(cls, arrays: dict[str, np.ndarray]) -> Self:
        header = json.loads(str(arrays["header"]))
        if header["version"] not in (1, VERSION):
            raise InputError(
                f"format version {header['version']}; this release reads 1 to {VERSION}"
            )
        config = background.Config(**header["config"])
        preset = background.PAPER[1] if config == background.PAPER[0] else background.Params()
        stored = upgraded({"background": header["params"]}, header["version"])["background"]
        params = background.Params(**(preset._asdict() | stored))
        if header["version"] == 1:
            arrays = {key_today(key) or key: array for key, array in arrays.items()}
            arrays = arrays | _added_since_version_1(arrays)
        loaded = cls(params, config=config, fps=header["fps"])
        height, width = header["size"]
        expect_size("size", width, height, any_smaller=True)
        frames = jax.ShapeDtypeStruct((1, height, width, 3), jnp.uint8)

        def read(key: tuple, expected: jax.ShapeDtypeStruct) -> Array:
            array = arrays[_name(key)]
            if array.shape != expected.shape or not np.isfinite(array).all():
                raise InputError(f"{_name(key)} must be finite, and of shape {expected.shape}")
            return jnp.array(array, expected.dtype)

        layout = jax.eval_shape(lambda frames: background.init(config, params, frames), frames)
        loaded._size, loaded._state = (height, width), jax.tree.map_with_path(read, layout)
        return loaded

    def _params(self) -> background.Params:
        return background.Params(*np.asarray(self._weights))

    def _started(self) -> tuple[background.State, tuple[int, int]]:
        if self._state is None or self._size is None:
            raise InputError("there is no background before the first `apply` or `prime`")
        return self._state, self._size


def _added_since_version_1(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Until they are learned, patches are taken to vary as the heaviest mode does."""
    variance = jnp.asarray(arrays["scenery.modes.variance"][:1], jnp.float32).squeeze(0)
    return {"scenery.covariance": np.asarray(covariance.diagonal(variance))}


def _apply(
    step: Callable[..., tuple[background.State, background.Output]],
    config: background.Config,
    weights: Array,
    state: background.State,
    frame: Frame,
    learning_rate: Scalar,
    dt: Scalar,
) -> tuple[background.State, Array, Array]:
    params = background.Params(*weights)._replace(learning_rate=learning_rate)
    state, output = step(config, params, state, frame, dt)
    mask = jnp.where(output.probability > 0.5, FOREGROUND, 0).astype(jnp.uint8)
    return state, mask, output.probability


@functools.partial(jax.jit, static_argnums=(0, 1))
def _picture(config: background.Config, size: tuple[int, int], state: background.State) -> Frame:
    step = jnp.full(2, 1 / config.reduction(*size))
    picture = sample_window(background.picture(state), Window((step - 1) / 2, step), size)
    return jnp.round(255 * picture).astype(jnp.uint8)


def _as_rgb(frame: ArrayLike, size: tuple[int, int] | None) -> np.ndarray:
    pixels = np.asarray(frame)
    return checked_frame(np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels, size)


def _checked_number(name: str, value: float, *, zero: bool) -> float:
    if not math.isfinite(value) or value < 0 or (value == 0 and not zero):
        raise InputError(f"{name} must be {'0 or more' if zero else 'above 0'}, not {value}")
    return float(value)


def _name(key: tuple) -> str:
    return jax.tree_util.keystr(key, simple=True, separator=".")
