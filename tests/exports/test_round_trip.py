"""COCO and YOLO data sets, out and back in. Datumaro is CVAT's reader and writer."""

import json
import shutil

import cv2
import numpy as np
import pytest
import supervision
from hypothesis import given
from hypothesis.extra.numpy import arrays

import jaxpedseg
from jaxpedseg import InputError
from jaxpedseg.exports.yolo import outline
from jaxpedseg.results.coco_labels import open_labels


@pytest.fixture
def exported(exact, street, tmp_path):
    def write(format, **options):
        jaxpedseg.export(exact, tmp_path / format, format, video=street.frames, **options)
        return tmp_path / format

    return write


@pytest.fixture
def document(exported):
    return json.loads(exported("coco").read_text())


def labels_of(document, folder):
    (folder / "labels.json").write_text(json.dumps(document), "utf-8-sig")
    return open_labels(folder / "labels.json")


def test_our_export_scores_perfectly_as_a_folder_a_file_or_a_zip(exact, exported):
    folder = exported("coco", images=True)
    archive = shutil.make_archive(folder, "zip", folder)
    for labels in (folder, folder / "annotations/instances_default.json", archive):
        scores = jaxpedseg.evaluate(exact, labels)
        assert [scores[name] for name in ("mask_f", "person_f", "idf1")] == [1, 1, 1]
        assert scores["joint_error"] < 0.1


@pytest.mark.parametrize("mode", ["rle", "polygons"])
def test_datumaro_reads_the_folder_and_what_it_writes_comes_back(exact, exported, street, mode):
    datumaro = pytest.importorskip("datumaro")
    folder = exported("coco", images=True)
    dataset = datumaro.Dataset.import_from(str(folder), "coco_instances")
    item = dataset.get("frame_000009", "default")
    assert np.abs(item.media.data[..., ::-1] - street.frames[9].astype(int)).mean() < 4
    masks = {a.attributes["track_id"]: a.image for a in item.annotations if a.type.name == "mask"}
    np.testing.assert_array_equal(sum(id * mask for id, mask in masks.items()), street.masks[9])
    assert len(datumaro.Dataset.import_from(str(folder), "coco_person_keypoints")) == 36

    back = folder.with_name("back")
    dataset.export(str(back), "coco_instances", segmentation_mode={"rle": "mask"}.get(mode, mode))
    scores = jaxpedseg.evaluate(exact, back)
    assert scores["person_f"] > (0.999 if mode == "rle" else 0.8) and scores["id_switches"] == 0


def test_cvats_tracks_count_from_0_and_its_masks_are_crowds(document, street, tmp_path):
    del document["info"]
    document["categories"] = [{"id": 1, "name": "Pedestrian"}, {"id": 2, "name": "car"}]
    kept = [a for a in document["annotations"] if a["image_id"] == 10]
    for annotation in kept:
        pixels = (street.masks[9] == annotation["attributes"]["track_id"]).ravel("F")
        counts = np.diff([0, *(np.flatnonzero(np.diff(pixels)) + 1), len(pixels)]).tolist()
        annotation["segmentation"]["counts"], annotation["iscrowd"] = counts, 1
        annotation["attributes"]["track_id"] -= 1
    crowd = {
        "image_id": 10,
        "category_id": 1,
        "iscrowd": 1,
        "segmentation": [[0, 0, 9, 0, 9, 5, 0, 5]],
    }
    document["annotations"] = [*kept, crowd, crowd | {"category_id": 2, "image_id": 3}]
    labels = labels_of(document, tmp_path)
    assert list(labels.masks) == [10]
    np.testing.assert_array_equal(labels.mask(10), street.masks[9])
    assert (~labels.scored(10, (160, 240))).sum() == 45


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda d: d.pop("images"), "lacks 'images'"),
        (lambda d: d.update(annotations=3), "is not COCO JSON"),
        (lambda d: d["images"][0].update(width=10**6), "outside the limits"),
        (lambda d: d["annotations"][0]["segmentation"].update(size=[2, 2]), "not of the image's"),
        (lambda d: d["annotations"][0]["segmentation"].update(counts=[5]), "do not fit"),
        (lambda d: d["annotations"][0].update(segmentation=[[0, 0, 1e9, 0, 0, 9]]), "far outside"),
        (lambda d: d["images"][1].update(file_name="frame_000000.jpg"), "are the same frame"),
        (lambda d: (d.pop("info"), d["images"][0].update(file_name="a.png")), "a.png is none of"),
    ],
)
def test_a_bad_file_is_named(document, damage, cause, tmp_path):
    damage(document)
    with pytest.raises(InputError, match=cause):
        labels_of(document, tmp_path)


def test_supervision_reads_the_yolo_outlines(exported, street):
    folder = exported("yolo")
    places = (str(folder / name) for name in ("images/train", "labels/train", "data.yaml"))
    dataset = supervision.DetectionDataset.from_yolo(*places, force_masks=True)
    assert dataset.classes == ["person"] and len(dataset) == 36
    found = dataset.annotations[str(folder / "images/train/frame_000002.jpg")]
    for walker, mask in enumerate(found.mask, 1):
        assert jaxpedseg.metrics.overlap(street.masks[2] == walker, mask).f_measure > 0.85


def test_yolo_poses_are_shares_of_the_image(exported, street):
    folder = exported("yolo-pose")
    rows = np.loadtxt(folder / "labels/train/frame_000002.txt")
    assert (
        rows.shape == (2, 5 + 17 * 3) and "kpt_shape: [17, 3]" in (folder / "data.yaml").read_text()
    )
    points = rows[:, 5:].reshape(2, 17, 3)[:, 5:, :2] * [240, 160] - 0.5
    np.testing.assert_allclose(points, street.joints[2, :, 2:14], atol=0.02)


@given(arrays(bool, (5, 6)).filter(np.any))
def test_one_outline_holds_every_piece_and_no_hole(blocks):
    pixels = np.kron(blocks, np.ones((20, 20), bool))
    drawn = cv2.fillPoly(np.zeros(pixels.shape, np.uint8), [np.int32(outline(pixels))], 1) > 0
    assert drawn[pixels].all() and drawn[~pixels].mean() < 0.1 if not pixels.all() else drawn.all()


def test_the_edges_draw_every_bone(exact_frames):
    _, key_points = jaxpedseg.to_supervision(exact_frames[2])
    annotator = supervision.EdgeAnnotator(supervision.Color.WHITE, edges=jaxpedseg.EDGES)
    picture = annotator.annotate(np.zeros((160, 240, 3), np.uint8), key_points)
    joints = dict(zip(jaxpedseg.JOINTS, exact_frames[2].people[0].joints, strict=True))
    for start, end in (bone for bone in jaxpedseg.BONES if "right_wrist" not in bone):
        x, y = np.int32((joints[start] + joints[end]) / 2)
        assert picture[y - 1 : y + 2, x - 1 : x + 2].any()
