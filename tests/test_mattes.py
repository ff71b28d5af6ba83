import cv2
import numpy as np
import pytest

from jaxpedseg import mattes
from jaxpedseg.mattes import person_mattes
from jaxpedseg.synthetic import Scene, Walker, render


@pytest.fixture(scope="module")
def clip():
    """Two people who overlap, and one who is half out of the frame."""
    places = ((0.45, 0.85), (0.5, 0.95), (0.99, 0.9))
    walkers = tuple(Walker(((0, x, y), (1, x - 0.2, y))) for x, y in places)
    return render(Scene(size=(400, 300), frames=1, walkers=walkers))


def total_alpha(frame, ids):
    total = np.zeros(ids.shape)
    for matte in person_mattes(frame, ids).values():
        total[matte.region] += matte.alpha
    return total


@pytest.mark.parametrize(("blur", "shift", "share"), [(0, 0, 0.75), (1, 0, 0.4), (0, 1, 0.55)])
def test_alpha_is_nearer_the_truth_than_the_mask_is(clip, blur, shift, share):
    frame, truth = clip.frames[0], clip.alpha[0] / 255
    if blur:
        frame, truth = (cv2.GaussianBlur(image, (0, 0), blur) for image in (frame, truth))
    ids = np.pad(clip.masks[0], ((0, 0), (shift, 0)))[:, : truth.shape[1]]
    error = np.abs(total_alpha(frame, ids) - truth).sum()
    assert error < share * np.abs((ids > 0) - truth).sum()


def test_each_person_gets_a_tight_crop_and_alphas_sum_to_at_most_one(clip):
    found = person_mattes(clip.frames[0], clip.masks[0])
    assert sorted(found) == [1, 2, 3]
    for person, matte in found.items():
        mask = clip.masks[0] == person
        assert matte.alpha.dtype == np.float32 and matte.alpha.min() >= 0
        assert mask[matte.region].sum() == mask.sum()
        assert np.mean((matte.alpha > 0.5) != mask[matte.region]) < 0.03
        box = cv2.boundingRect(mask.astype(np.uint8))
        np.testing.assert_allclose((matte.left, matte.top, *matte.alpha.shape[::-1]), box, atol=4)
    assert total_alpha(clip.frames[0], clip.masks[0]).max() <= 1 + 1e-6


def test_where_colour_cannot_tell_the_mask_stands():
    ids = np.zeros((60, 60), np.int32)
    ids[10:50, 20:40] = 70_000
    np.testing.assert_array_equal(total_alpha(np.zeros((60, 60, 3), np.uint8), ids) > 0.5, ids > 0)


def test_no_size_of_person_or_frame_compiles_again(clip):
    person_mattes(clip.frames[0], clip.masks[0])
    compiled = mattes._matte_tile._cache_size()
    for size in (1, 7, 520):
        ids = np.tri(size, 9, dtype=np.uint16)
        assert np.isfinite(total_alpha(np.zeros((size, 9, 3), np.uint8), ids)).all()
    assert mattes._matte_tile._cache_size() == compiled


def test_nobody_and_bad_input(clip):
    frame, ids = clip.frames[0], clip.masks[0]
    assert person_mattes(frame, 0 * ids) == {}
    with pytest.raises(ValueError, match="frame must be uint8"):
        person_mattes(frame / 255, ids)
    with pytest.raises(ValueError, match=r"ids must be integers \(300, 400\)"):
        person_mattes(frame, ids[1:])
