import numpy as np
import pytest

from jaxpedseg import InputError, open_video
from jaxpedseg.io.boxes import read_boxes
from jaxpedseg.pipeline.prompts.given import GivenBoxes
from jaxpedseg.pipeline.prompts.packing import as_detections
from jaxpedseg.pipeline.reporter import FIRST_TRACKER_ID, Reporter
from jaxpedseg.scene.people import People

CLIP = open_video(np.zeros((10, 48, 64, 3), np.uint8))


def given(table):
    rows = read_boxes(table)
    return GivenBoxes(rows, CLIP, Reporter(rows).labels)


def at(boxes, frame):
    return as_detections(boxes.rows(frame), boxes.most)


def report(reporter, ids, box=(-5, 10, 20, 50)):
    """Slot i owns the pixel in column i."""
    shapes = [(), (4,), (), (18, 2), (18,), (18,), (), (2,), (2,), (), (), (), ()]
    people = People(*(np.zeros((len(ids), *shape), int) for shape in shapes))
    owners = np.zeros((48, 64), np.uint8)
    owners[0, : len(ids)] = 1 + np.arange(len(ids))
    boxes = np.tile(np.float32(box), (len(ids), 1))
    mask, found = reporter.report(owners, people._replace(ids=np.array(ids), boxes=boxes))
    return mask[0, : len(ids)].tolist(), found


def test_gaps_are_filled_from_an_ids_first_row_to_its_last():
    boxes = given([[2, 5, 1, 1, 10, 20], [6, 5, 9, 1, 10, 40]])
    frames = [at(boxes, frame) for frame in range(1, 8)]
    assert [frame.ids.sum() for frame in frames] == [0, 5, 5, 5, 5, 5, 0]
    assert [frame.measured.sum() for frame in frames] == [0, 1, 0, 0, 0, 1, 0]
    np.testing.assert_array_equal(at(boxes, 3).boxes[0], [2, 0, 10, 25])


def test_confidences_on_any_scale_become_ranks():
    boxes = given([[1, -1, left, 1, 9, 9, score] for left, score in enumerate([80, -3, 5, 5], 1)])
    assert at(boxes, 1).scores[:4].tolist() == [1, 0.25, 0.75, 0.75]
    assert at(boxes, 1).ids[:5].tolist() == [-1, -1, -1, -1, 0]


@pytest.mark.parametrize(("people", "slots"), [(1, 16), (16, 16), (17, 32), (255, 255)])
def test_there_is_room_for_everyone_in_steps_of_sixteen(people, slots):
    boxes = given([[1, person, 1, 1, 9, 9] for person in range(1, people + 1)])
    assert boxes.capacity == slots
    assert np.count_nonzero(at(boxes, 1).ids) == people


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ([[1, 1, 1, 1, 9, 9], [11, 1, 1, 1, 9, 9]], r"boxes\[1\]: frame 11 is past the end"),
        ([[1, 1, 100, 1, 9, 9]], "outside the 64x48 frame"),
        ([[1, person, 1, 1, 9, 9] for person in range(256)], "the limits are 255"),
    ],
)
def test_boxes_that_cannot_belong_to_the_clip_are_refused(table, cause):
    with pytest.raises(InputError, match=cause):
        given(table)


def test_a_stray_box_is_left_out_with_a_warning(caplog):
    assert at(given([[1, 1, 100, 1, 9, 9], [1, 2, 1, 1, 9, 9]]), 1).ids.sum() == 2
    assert "boxes[0]: the box lies outside" in caplog.text


def test_given_ids_are_kept_and_the_trackers_are_counted_around_them():
    reporter = Reporter(read_boxes([[1, person, 1, 1, 9, 9] for person in (0, 2, 2**40)]))
    assert reporter.labels == {0: 1, 2: 2, 2**40: 3}
    values, people = report(reporter, [FIRST_TRACKER_ID + 7, 3, 0, 1, FIRST_TRACKER_ID + 2])
    assert values == [5, 3, 0, 1, 4]
    assert [(p.id, p.label) for p in people] == [(0, 1), (4, 4), (5, 5), (2**40, 3)]
    assert [p.box.tolist() for p in people[:2]] == [[0, 10, 15, 38]] * 2
    assert report(reporter, [FIRST_TRACKER_ID + 20, FIRST_TRACKER_ID + 7])[0] == [6, 5]
