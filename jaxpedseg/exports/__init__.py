"""Results in other tools' formats. `writing.export` is the way in; each format has a module."""

FORMATS = {
    "mot": "boxes and ids as ground truth in one zip file, for CVAT",
    "mots": "masks and ids in one text file, for TrackEval",
    "coco": "masks, boxes and keypoints in one JSON file, for pycocotools and CVAT",
    "yolo": "pictures and outlines, to train Ultralytics' segmenters",
    "yolo-pose": "pictures, boxes and keypoints, to train its pose models",
    "silhouettes": "a folder of 64x64 silhouettes for each person, for gait recognition",
    "cutouts": "a folder of RGBA pictures for each person",
    "angles": "each person's gait: angles, events and strides, in tables and a report",
    "opensim": "each person's markers and angles, for OpenSim",
}
