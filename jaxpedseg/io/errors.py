"""How the shell tells users about their input: one line that names the cause."""

import logging
import re

log = logging.getLogger("jaxpedseg")


class InputError(ValueError):
    """An input, a setting or an output folder cannot be used. The message says why."""


def without_secrets(text: str) -> str:
    """Cut every URL down to its scheme and host: cameras take passwords in all other parts."""
    return re.sub(r"(\w\w+://?)(?:\S*@)?([\w.\-]*(?:\[[\w:]*\])?(?::\d+)?)\S*", r"\1\2", text)
