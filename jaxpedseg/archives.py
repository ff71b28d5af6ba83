"""NumPy archives, read without taking their word for how much memory they need."""

import math
import os
import tokenize
import zipfile
import zlib
from typing import IO

import numpy as np

_ALWAYS_ALLOWED, _MOST_PACKING = 256 << 20, 100  # bytes, and bytes for each byte of the file


def read_arrays(file: IO[bytes]) -> dict[str, np.ndarray]:
    """Every array of an .npz file. Any damage is a `ValueError`."""
    allowed = max(_ALWAYS_ALLOWED, _MOST_PACKING * file.seek(0, os.SEEK_END))
    try:
        with zipfile.ZipFile(file) as archive:
            if (size := sum(member.file_size for member in archive.infolist())) > allowed:
                raise ValueError(f"it would unpack to {size:,} bytes")
            return {m.filename.removesuffix(".npy"): _array(archive, m) for m in archive.infolist()}
    except (zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, RuntimeError) as error:
        raise ValueError(str(error)) from error


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as stream:
        if np.lib.format.read_magic(stream) != (1, 0):
            raise ValueError(f"{member.filename} is no plain array")
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        if math.prod(shape) * max(dtype.itemsize, 1) > member.file_size:
            raise ValueError(f"{member.filename} claims the shape {shape}, and does not hold it")
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)
