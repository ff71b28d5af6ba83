"""Settings for the whole process, which are the command's to make and never a library's."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import jax
import platformdirs

from jaxpedseg import cli, traces
from jaxpedseg.io.errors import InputError

_MONTH = 30 * 24 * 3600
"""How long a host that has finished waits for the others; JAX would end them after 5 minutes."""


def set_up_process() -> None:
    cv2.setNumThreads(0)  # Drawing runs beside the scan, which needs the cores.
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        with suppress(OSError):  # Without a home folder, each run compiles.
            cache = platformdirs.user_cache_dir("jaxpedseg", ensure_exists=True)
            jax.config.update("jax_compilation_cache_dir", cache)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if not cli.launched:
        return
    jax.config.update("jax_traceback_in_locations_limit", 0)  # They slow lowering and loading.
    folder = jax.config.values["jax_compilation_cache_dir"]
    if folder and jax.config.values["jax_enable_compilation_cache"]:
        traces.keep_in(Path(folder, "traces"), cli.launched)


def join_cluster(arguments: dict[str, Any]) -> None:
    """Wait for the other hosts. It must come before anything asks JAX for its devices."""
    jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
    try:
        jax.distributed.initialize(**arguments, shutdown_timeout_seconds=_MONTH)
    except ValueError as error:
        raise InputError(f"--cluster found no cluster: {error}") from None
