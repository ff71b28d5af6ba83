"""Results in other tools' formats. `writing.export` is the way in; each format has a module."""

FORMATS = {
    "mot": "boxes and ids as ground truth in one zip file, for CVAT",
    "mots": "masks and ids in one text file, for TrackEval",
    "coco": "masks, boxes and keypoints in one JSON file, for pycocotools and CVAT",
    "silhouettes": "a folder of 64x64 silhouettes for each person, for gait recognition",
    "cutouts": "a folder of RGBA pictures for each person",
    "angles": "a table and a plot of each person's flexion, heel strikes and cadence",
}
