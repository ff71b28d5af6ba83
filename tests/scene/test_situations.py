"""What users bring, with nothing given."""

import numpy as np
import pytest

import jaxpedseg
from jaxpedseg.evaluation import metrics
from jaxpedseg.synthetic import Car, Scene, Walker, render

SIZE = (320, 180)


def film(*walkers, frames=40, **options):
    return render(Scene(SIZE, frames=frames, walkers=walkers, **options))


def f_measure(clip, result):
    return metrics.overlap(clip.masks > 0, result.masks() > 0).f_measure


@pytest.mark.parametrize("frames", [1, 40], ids=["a photo", "a video"])
def test_two_who_never_move_are_found(frames):
    standing = (Walker(((0, x, y),), heading=1.2) for x, y in ((0.3, 0.95), (0.7, 0.85)))
    clip = film(*standing, frames=frames, cars=(Car(((0, 0.5, 0.62),)),))
    result = jaxpedseg.run(clip.frames)
    assert len(result.ids) == 2
    assert f_measure(clip, result) > 0.85


def test_a_walker_whom_the_camera_follows_is_one_person():
    clip = film(Walker(((0, 0.4, 0.95), (2, 0.8, 0.95))), pan=0.2, shake=2.0)
    result = jaxpedseg.run(clip.frames)
    assert len(result.ids) == 1
    assert f_measure(clip, result) > 0.85


def test_someone_close_up_and_cut_by_the_frame_is_one_person():
    clip = film(Walker(((0, 0.3, 1.35), (2, 0.7, 1.35))))
    result = jaxpedseg.run(clip.frames)
    assert len(result.ids) == 1
    assert f_measure(clip, result) > 0.85


def test_a_crowd_needs_no_option():
    places = [(x, 0.95) for x in np.linspace(0.05, 0.95, 10)]
    places += [(x, 0.7) for x in np.linspace(0.1, 0.9, 9)]
    clip = film(*(Walker(((0, x, y), (20, x + 1, y)), phase=7 * x) for x, y in places), frames=30)
    result = jaxpedseg.run(clip.frames)
    assert 16 < len(result[-1].people) <= len(places)
    assert not any(frame.overflow for frame in result)


def test_a_time_lapse_has_its_people_and_finite_results():
    clip = film(Walker(((0, 0.3, 0.95), (2, 0.7, 0.95))), frames=6)
    people = [person for frame in jaxpedseg.run(clip.frames, fps=0.01) for person in frame.people]
    assert people
    assert all(np.isfinite([*person.box, *person.joints.ravel()]).all() for person in people)
