import dataclasses

import numpy as np
import pytest

from jaxpedseg import JOINTS, FrameResult, draw
from jaxpedseg.results.overlay import LEFT, RIGHT, TINT
from jaxpedseg.results.palette import PALETTE, colour_of


def enlarged(frame, factor):
    people = (
        dataclasses.replace(p, box=p.box * factor, joints=p.joints * factor) for p in frame.people
    )
    mask, image = (a.repeat(factor, 0).repeat(factor, 1) for a in (frame.mask, frame.image))
    return FrameResult(1, 0.0, mask, tuple(people), image=image)


@pytest.mark.parametrize("factor", [3, 45])
def test_masks_are_tinted_by_id_and_sides_have_their_colours(make_frame, factor):
    frame = enlarged(make_frame(5, (300, 2)), factor)
    canvas = draw(frame)
    for person in frame.people:
        x, y = np.round(person.box[:2] + person.box[2:] * [0.5, 0.85]).astype(int)
        tinted = (1 - TINT) * frame.image[y, x] + TINT * np.array(colour_of(person.id))
        np.testing.assert_allclose(canvas[y, x], tinted, atol=1)
        for side, colour in (("left", LEFT), ("right", RIGHT)):
            shin = [JOINTS.index(f"{side}_{joint}") for joint in ("knee", "ankle")]
            x, y = np.round(person.joints[shin].mean(0)).astype(int)
            np.testing.assert_allclose(canvas[y, x], colour, atol=40)
    np.testing.assert_array_equal(canvas[:, -10 * factor :], frame.image[:, -10 * factor :])
    assert (frame.image == 65).all()


def test_every_id_of_a_palette_has_its_own_colour():
    assert len(np.unique(PALETTE, axis=0)) == 256


def test_someone_far_outside_the_frame_does_no_harm(make_frame):
    frame = make_frame(1)
    lost = dataclasses.replace(frame.people[0], joints=frame.people[0].joints * 1e9)
    assert (draw(dataclasses.replace(frame, people=(lost,)))[-5:, -5:] == 61).all()


def test_a_stored_frame_needs_its_image(make_frame):
    frame = make_frame(1)
    stored = dataclasses.replace(frame, image=None)
    np.testing.assert_array_equal(draw(stored, frame.image), draw(frame))
    with pytest.raises(ValueError, match="pass the frame"):
        draw(stored)
    with pytest.raises(ValueError, match=r"uint8 of shape \(48, 64, 3\)"):
        draw(stored, frame.image[:10])
