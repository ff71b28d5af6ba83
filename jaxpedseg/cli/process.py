"""Settings for the whole process, which are the command's to make and never a library's."""

import os
from contextlib import suppress

import cv2
import jax
import platformdirs


def set_up_process() -> None:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    cv2.setNumThreads(0)  # Drawing runs beside the scan, which needs the cores.
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        with suppress(OSError):  # Without a home folder, each run compiles.
            cache = platformdirs.user_cache_dir("jaxpedseg", ensure_exists=True)
            jax.config.update("jax_compilation_cache_dir", cache)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
