import cv2
import numpy as np
import pytest
from skimage import color

from jaxpedseg.image import rgb_to_lab, to_grey

LEVELS = np.array([0, 0.01, 0.04, 0.05, 0.2, 0.5, 0.9, 1], np.float32)
CUBE = np.stack(np.meshgrid(LEVELS, LEVELS, LEVELS), -1)


def test_lab_matches_scikit_image():
    np.testing.assert_allclose(rgb_to_lab(CUBE), color.rgb2lab(CUBE), atol=0.02)


def test_grey_matches_opencv():
    image = CUBE.reshape(64, 8, 3)
    np.testing.assert_allclose(to_grey(image), cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), atol=1e-6)


def test_bytes_and_other_channel_counts_are_refused():
    with pytest.raises(TypeError, match="divide bytes by 255"):
        rgb_to_lab(np.zeros((4, 4, 3), np.uint8))
    with pytest.raises(ValueError, match=r"shape \(\.\.\., 3\), not \(4, 4\)"):
        to_grey(np.zeros((4, 4)))
