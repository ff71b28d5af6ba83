import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from jaxpedseg.results import pictures
from jaxpedseg.results.palette import PALETTE


@given(arrays(st.sampled_from([np.uint8, np.uint16]), array_shapes(min_dims=2, max_dims=2)))
def test_libpng_reads_what_is_written(mask):
    png = pictures.encode_mask(mask[::-1].T, time=0.04)
    found = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
    expected = mask[::-1].T if found.ndim == 2 else PALETTE[mask[::-1].T, ::-1]
    np.testing.assert_array_equal(found, expected)
    assert pictures.decode(png)[1]["time"] == "0.04"
