"""Settings for the whole process, which are the command's to make and never a library's."""

import os
from contextlib import suppress
from pathlib import Path

import cv2
import jax
import platformdirs

from jaxpedseg.cli import cache, launch
from jaxpedseg.runtime import traces


def set_up_process() -> None:
    cv2.setNumThreads(0)  # Drawing runs beside the scan, which needs the cores.
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        with suppress(OSError):  # Without a home folder, each run compiles.
            own = platformdirs.user_cache_dir("jaxpedseg", ensure_exists=True)
            jax.config.update("jax_compilation_cache_dir", own)
            cache.trim(Path(own))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if not launch.began:
        return
    jax.config.update("jax_traceback_in_locations_limit", 0)  # They slow lowering and loading.
    folder = jax.config.values["jax_compilation_cache_dir"]
    if folder and jax.config.values["jax_enable_compilation_cache"]:
        cache.trim(Path(folder, "traces"))  # The rest of a user's own folder may be others'.
        cache.drop_damaged_entries(Path(folder))
        traces.keep_in(Path(folder, "traces"), launch.began)
