"""How the shell tells users about their input: one line that names the cause."""

import logging

from jaxpedseg.io.addresses import without_secrets

log = logging.getLogger("jaxpedseg")


class InputError(ValueError):
    """An input, a setting or an output folder cannot be used. The message says why."""

    def __init__(self, message: str = "") -> None:
        super().__init__(without_secrets(message))


class LoginRefused(InputError):
    """Never tried again, since cameras lock an account after a few tries."""
