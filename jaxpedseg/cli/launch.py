"""What must come before the imports, and would be rude in anyone else's process."""

import atexit
import gc
import io
import os
import sys
import time

began: float | None = None
"""When this process began to run its own command line; None in a program that calls `main`."""


def take_over_process() -> None:
    global began
    began = time.time()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # Each error gets one line of our own.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name need not be text.
    # Importing and tracing make many objects and little garbage, and the exit frees them all.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
