import numpy as np
import pytest
from scipy.cluster.vq import kmeans2

from jaxpedseg.image import kmeans, seed_centres

RANDOM = np.random.default_rng(0)
BLOBS = np.array([[0, 0, 0], [9, 0, 1], [0, 8, -4]], np.float32)
POINTS = np.repeat(BLOBS, 30, 0) + RANDOM.normal(0, 1, (90, 3)).astype(np.float32)
COUNTS = RANDOM.integers(0, 4, 90)


def test_weights_count_as_repeats_do_in_scipy():
    start = POINTS[[0, 1, 40]]
    expected = kmeans2(np.repeat(POINTS, COUNTS, 0), start, iter=4, minit="matrix")[0]
    found = kmeans(POINTS, COUNTS.astype(np.float32), start, iterations=4)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_an_empty_cluster_keeps_its_centre():
    start = np.float32([[0, 0, 0], [9, 0, 1], [99, 99, 99]])
    found = kmeans(POINTS, np.ones(90, np.float32), start, iterations=4)
    np.testing.assert_array_equal(found[2], start[2])


def test_seeds_fall_one_in_each_blob_and_never_on_a_weightless_outlier():
    points, weights = POINTS.copy(), np.ones(90, np.float32)
    points[0], weights[0] = 500, 0
    gaps = np.linalg.norm(seed_centres(points, weights, 3)[:, None] - BLOBS, axis=-1)
    assert gaps.min(0).max() < 5


def test_weights_of_another_length_are_refused():
    with pytest.raises(ValueError, match=r"weights must have shape \(90\)"):
        seed_centres(POINTS, np.ones(3), 2)
