import io
import zipfile

import numpy as np
import pytest

from jaxpedseg import BackgroundSubtractor, archives, shape


@pytest.mark.parametrize("load", [BackgroundSubtractor.load, shape.load_tree])
def test_a_header_that_claims_terabytes_is_refused(tmp_path, load):
    header = {"descr": "<f4", "fortran_order": False, "shape": (1 << 20, 1 << 20)}
    with (
        zipfile.ZipFile(tmp_path / "a.npz", "w") as archive,
        archive.open("header.npy", "w") as file,
    ):
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(ValueError, match=r"a\.npz is not a"):
        load(tmp_path / "a.npz")


def test_what_would_unpack_to_far_more_than_its_size_is_refused(monkeypatch):
    np.savez_compressed(file := io.BytesIO(), zeros=np.zeros(1 << 20, np.uint8))
    assert archives.read_arrays(file)["zeros"].shape == (1 << 20,)
    monkeypatch.setattr(archives, "_ALWAYS_ALLOWED", 1000)
    with pytest.raises(ValueError, match="would unpack to 1,048,"):
        archives.read_arrays(file)
