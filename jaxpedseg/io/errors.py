"""How the shell tells users about their input: one line that names the cause."""

import logging
from numbers import Integral
from typing import Any

from jaxpedseg.io.addresses import without_secrets

log = logging.getLogger("jaxpedseg")


class InputError(ValueError):
    """An input, a setting or an output folder cannot be used. The message says why."""

    def __init__(self, message: str = "") -> None:
        super().__init__(without_secrets(message))


class LoginRefused(InputError):
    """Never tried again, since cameras lock an account after a few tries."""


def expect_integer(name: str, value: Any, lowest: int, highest: int) -> None:
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {type_name(value)}")
    if not lowest <= int(value) <= highest:
        raise InputError(f"{name} must be {lowest} to {highest}, not {value}")


def type_name(value: Any) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")
