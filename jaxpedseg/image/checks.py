"""Checks on the shapes and types of arguments. They run while tracing, so they cost nothing."""

import jax.numpy as jnp
from jaxtyping import Array

SMALLEST_SIDE = 16


def expect_shape(name: str, array: Array, *patterns: tuple[int | str, ...]) -> None:
    """Raise unless the array fits a pattern: a name is any size, a leading "..." any axes."""
    shape = jnp.shape(array)
    if not any(_fits(shape, pattern) for pattern in patterns):
        wanted = " or ".join(f"({', '.join(map(str, pattern))})" for pattern in patterns)
        raise ValueError(f"{name} must have shape {wanted}, not {shape}")


def expect_float(name: str, array: Array) -> None:
    """Raise on integers, which here nearly always mean an image that is still in 0..255."""
    dtype = jnp.result_type(array)
    if not jnp.issubdtype(dtype, jnp.floating):
        raise TypeError(f"{name} must hold floats in [0, 1], not {dtype}; divide bytes by 255")


def expect_frames(name: str, frames: Array, pattern: tuple[int | str, ...]) -> None:
    """For one frame, or a stack of them."""
    expect_shape(name, frames, pattern)
    if frames.dtype != jnp.uint8:
        raise TypeError(f"{name} must hold uint8 RGB, not {frames.dtype}")
    if min(frames.shape[-3:-1]) < SMALLEST_SIDE:
        raise ValueError(
            f"{name} must be {SMALLEST_SIDE} pixels a side or more, not {frames.shape}"
        )
    if 0 in frames.shape:
        raise ValueError(f"{name} must not be empty, but has shape {frames.shape}")


def _fits(shape: tuple[int, ...], pattern: tuple[int | str, ...]) -> bool:
    if pattern[0] == "...":
        pattern = pattern[1:]
        shape = shape[-len(pattern) :]
    return len(shape) == len(pattern) and all(
        isinstance(wanted, str) or wanted == size
        for wanted, size in zip(pattern, shape, strict=True)
    )
