"""The real models. These need the `networks` extra, and download about 300 MB."""

import cv2
import numpy as np
import pytest
from skimage.data import astronaut

from jaxpedseg import InputError, synthetic
from jaxpedseg.evaluation import metrics

pytest.importorskip("transformers")
from jaxpedseg.pipeline.prompts import pretrained

DETECTOR, SEGMENTER = "facebook/detr-resnet-50", "facebook/sam2.1-hiera-tiny"


def test_the_detector_finds_a_person_and_nothing_in_an_empty_street():
    detect = pretrained.Detector(DETECTOR)
    photo = cv2.copyMakeBorder(astronaut(), 0, 0, 300, 0, cv2.BORDER_CONSTANT)
    best = max(detect(photo), key=lambda clue: clue.confidence)
    np.testing.assert_allclose(best.box, (320, 15, 350, 495), atol=40)
    assert best.confidence > 0.9
    assert not detect(synthetic.render(synthetic.Scene(frames=1, walkers=())).frames[0])


def test_the_segmenter_gives_each_box_its_person():
    walkers = tuple(synthetic.Walker(((0.0, x, 0.9), (1.0, x + 0.2, 0.9))) for x in (0.2, 0.7))
    clip = synthetic.render(synthetic.Scene((480, 270), frames=1, walkers=walkers))
    masks = pretrained.Segmenter(SEGMENTER)(clip.frames[0], clip.boxes[0])
    for walker, mask in enumerate(masks, 1):
        assert metrics.overlap(clip.masks[0] == walker, mask).f_measure > 0.85


@pytest.mark.parametrize("kind", [pretrained.Detector, pretrained.Segmenter])
def test_a_folder_without_a_model_gets_one_line(kind, tmp_path):
    with pytest.raises(InputError, match=f"^cannot load the {kind.__name__.lower()} [^\n]*$"):
        kind(tmp_path)
