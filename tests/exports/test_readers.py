"""Each export, loaded by the reader of the tool that it is for."""

import dataclasses
import json
import zipfile

import numpy as np
import pytest
import supervision
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from jaxpedseg import JOINTS, FrameResult, InputError, export, load, to_supervision
from jaxpedseg.exports.coco import run_lengths
from jaxpedseg.exports.job import Region

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


@pytest.fixture
def trackeval():
    # It asks for a second build of OpenCV, which it does not use.
    return pytest.importorskip("trackeval", reason="pip install --no-deps trackeval tabulate")


def scores_of(trackeval, dataset, found, truth, frames):
    """TrackEval's view of the file `found`, against the rows `truth`."""
    (labels := found.with_name("truth.txt")).write_text("\n".join(truth))
    reader = getattr(trackeval.datasets, dataset)(
        {
            "GT_LOC_FORMAT": str(labels),
            "TRACKERS_FOLDER": str(found.parent),
            "TRACKERS_TO_EVAL": ["."],
            "TRACKER_SUB_FOLDER": ".",
            "SEQ_INFO": {found.stem: frames},
            "SKIP_SPLIT_FOL": True,
        }
    )
    raw = reader.get_raw_seq_data(".", found.stem)
    data = reader.get_preprocessed_seq_data(raw, "pedestrian")
    return raw, trackeval.metrics.CLEAR().eval_sequence(data)


def test_run_lengths_go_down_the_columns():
    pixels = np.zeros((4, 5), bool)
    pixels[1:3, 1:4] = True
    assert run_lengths(Region(1, 1, None, pixels)) == {"size": [4, 5], "counts": "5220003"}


def test_trackeval_reads_mots(trackeval, exact, street, tmp_path):
    counts = export(exact, tmp_path / "street.txt", "mots")
    truth = [
        f"{n + 1} {2007 + w} 2 160 240 "
        + run_lengths(Region(1, 1, None, street.masks[n] == w + 1))["counts"]
        for n, w in np.argwhere(street.visible)
    ]
    raw, scores = scores_of(trackeval, "MOTSChallenge", tmp_path / "street.txt", truth, 36)
    assert raw["tracker_ids"][0].tolist() == [2001, 2002]
    assert (scores["sMOTA"], scores["CLR_TP"]) == (1, counts["masks"])


def test_trackeval_reads_the_tracks_as_they_are(trackeval, exact, street):
    truth = [
        ",".join(map(str, [n + 1, w + 7, *street.boxes[n, w] + [1, 1, 0, 0], 1, 1, 1]))
        for n, w in np.argwhere(street.visible)
    ]
    _, scores = scores_of(trackeval, "MotChallenge2DBox", exact / "tracks.txt", truth, 36)
    assert scores["MOTA"] == 1
    assert scores["MOTP"] > 0.999


def test_mot_is_ground_truth_with_a_class_that_has_a_name(exact, street, tmp_path):
    assert export(exact, tmp_path / "a.zip", "mot") == {"boxes": street.visible.sum()}
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert archive.read("gt/labels.txt") == b"person\n"
        rows = np.loadtxt(archive.open("gt/gt.txt"), delimiter=",")
    np.testing.assert_allclose(rows[:, 2:6], street.boxes[street.visible] + [1, 1, 0, 0], atol=0.01)
    assert (rows[:, 6:8] == 1).all() and rows[:, 8].max() == 1 > rows[:, 8].min()


@pytest.mark.parametrize(
    ("heading", "across"),
    [(90, [0, 3, -3, 7, -7]), (0, [10, 8, 8, 0, 0]), (180, [-10, -8, -8, 0, 0])],
)
def test_cocoeval_finds_the_face_on_the_head(save, make_frame, tmp_path, heading, across):
    """A person of 170 pixels, against a face placed by an adult's measures in centimetres."""
    frame = make_frame(1, size=(200, 100))
    joints = (frame.people[0].joints - [10, 10]) * [4, 170 / 30] + [50, 10]
    joints[1] = 50, 33
    frame.mask[10:180, 32:68] = 1
    person = dataclasses.replace(frame.people[0], joints=joints, heading=heading)
    export(save([dataclasses.replace(frame, people=(person,))]), tmp_path / "a.json", "coco")
    truth, face = COCO(tmp_path / "a.json"), np.c_[50 + np.array(across), [25, 21, 21, 23, 23]]
    truth.anns[1]["keypoints"][:15] = np.c_[face, [2] * 5].ravel().tolist()
    scorer = COCOeval(truth, COCO(tmp_path / "a.json"), "keypoints")
    scorer.evaluate()
    assert scorer.ious[1, 1].item() > 0.98


def test_ids_beyond_mots_get_free_ones_and_a_key(save, make_frame, tmp_path, caplog):
    frames = [make_frame(1, (999, 1000, 70000), (999, 1000, 2)), make_frame(2, (1, 1000))]
    export(save(frames, mask_values={"70000": 2}), tmp_path / "a.txt", "mots")
    rows = [row.split()[:2] for row in (tmp_path / "a.txt").read_text().splitlines()]
    assert sorted(map(",".join, rows)) == ["1,2002", "1,2003", "1,2999", "2,2001", "2,2002"]
    assert (tmp_path / "a.txt.ids.csv").read_text() == "id,mots_id\n1000,2002\n70000,2003\n"
    assert "a.txt.ids.csv" in caplog.text


def test_more_people_than_mots_holds_are_refused(save, make_frame, tmp_path):
    folder = save([make_frame(1)])
    (folder / "tracks.txt").write_text("".join(f"1,{i},1,1,9,9\n" for i in range(1001)))
    with pytest.raises(InputError, match="holds 1000 people, and this result has 1001"):
        export(folder, tmp_path / "a.txt", "mots")


def test_pycocotools_reads_coco(exact, street, tmp_path):
    export(exact, tmp_path / "a.json", "coco")
    coco = COCO(tmp_path / "a.json")
    assert coco.imgs[1]["file_name"] == "frame_000000.png"
    assert (len(coco.imgs), len(coco.anns)) == (36, street.visible.sum())
    for row in coco.anns.values():
        index, person = row["image_id"] - 1, row["attributes"]["track_id"]
        np.testing.assert_array_equal(coco.annToMask(row), street.masks[index] == person)
        y, x = np.nonzero(street.masks[index] == person)
        assert row["bbox"] == [x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1]
        assert row["area"] == len(x)
        points = np.reshape(row["keypoints"], (17, 3))
        assert row["num_keypoints"] == np.count_nonzero(points[:, 2])
        assert row["attributes"]["keyframe"] is True
        for name, point in zip(coco.cats[1]["keypoints"][5:], points[5:], strict=True):
            joint = street.joints[index, person - 1, JOINTS.index(name)]
            absent = joint[0] >= 239.5
            expected = [0, 0, 0] if absent else [*joint, 1 if name == "right_wrist" else 2]
            np.testing.assert_allclose(point, expected, atol=0.5)
    assert min(row["num_keypoints"] for row in coco.anns.values()) < 12
    for kind in ("segm", "bbox", "keypoints"):
        scorer = COCOeval(coco, COCO(tmp_path / "a.json"), kind)
        scorer.evaluate(), scorer.accumulate(), scorer.summarize()
        assert scorer.stats[0] > 0.97


def test_supervision_reads_coco_beside_the_input_images(save, exact_frames, street, tmp_path):
    (images := tmp_path / "images").mkdir()
    for number in (9, 10, 11):
        Image.fromarray(street.frames[number - 9]).save(images / f"shot {number}.jpg")
    export(save(exact_frames[:3], images), tmp_path / "a.json", "coco")
    dataset = supervision.DetectionDataset.from_coco(str(images), str(tmp_path / "a.json"))
    assert dataset.classes == ["person"]
    found = dataset.annotations[str(images / "shot 10.jpg")]
    np.testing.assert_array_equal(found.mask, street.masks[1] == [[[1]], [[2]]])


def test_a_result_in_memory_gives_what_its_folder_gives(exact, tmp_path):
    export(exact, tmp_path / "a.json", "coco")
    export(load(exact), tmp_path / "b.json", "coco")
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()


def test_foreground_is_one_crowd_and_has_no_ids_or_angles(save, street, tmp_path):
    masks = (street.masks[:2] > 0) * np.uint8(255)
    folder = save([FrameResult(n + 1, n, masks[n]) for n in (0, 1)], command="foreground")
    export(folder, tmp_path / "a.json", "coco")
    coco = COCO(tmp_path / "a.json")
    assert (coco.cats[1]["name"], coco.anns[2]["iscrowd"]) == ("foreground", 1)
    np.testing.assert_array_equal(coco.annToMask(coco.anns[2]), masks[1] > 0)
    assert export(folder, tmp_path / "gait", "silhouettes")["silhouettes"] == 2
    assert (tmp_path / "gait/foreground/000002.png").exists()
    for format in ("mots", "angles"):
        with pytest.raises(InputError, match="a result of foreground"):
            export(folder, tmp_path / format, format)


def test_a_result_with_nobody_gives_empty_exports(save, make_frame, tmp_path):
    folder, video = save([make_frame(1, ())]), np.zeros((48, 64, 3), np.uint8)
    for format in ("mots", "coco", "silhouettes", "cutouts", "angles"):
        assert next(iter(export(folder, tmp_path / format, format, video=video).values())) == 0
    assert (tmp_path / "mots").read_text() == ""
    assert json.loads((tmp_path / "coco").read_text())["annotations"] == []
    assert len((tmp_path / "angles/summary.csv").read_text().splitlines()) == 1


def test_supervision_gets_rows_in_one_order_and_draws_them(make_frame):
    frame = make_frame(1, (3, 70000), (3, 1))
    detections, points = to_supervision(frame)
    assert detections.tracker_id.tolist() == [3, 70000]
    assert detections.xyxy.tolist() == [[5, 10, 15, 40], [25, 10, 35, 40]]
    assert detections.area.tolist() == detections.box_area.tolist() == [300, 300]
    np.testing.assert_allclose(points.xy[1], frame.people[1].joints)
    np.testing.assert_allclose(points.keypoint_confidence[1], frame.people[1].joint_confidence)
    for tool, rows in (("MaskAnnotator", detections), ("VertexAnnotator", points)):
        assert (getattr(supervision, tool)().annotate(frame.image.copy(), rows) != 61).any()
    assert [len(rows) for rows in to_supervision(dataclasses.replace(frame, people=()))] == [0, 0]
