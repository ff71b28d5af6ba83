"""Hugging Face models as a detector and a segmenter. Only this module imports torch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from jaxtyping import Bool, Float

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import Pixels
from jaxpedseg.pipeline.prompts.clues import Clue

try:
    import torch
    import transformers
except ImportError as error:
    raise InputError(
        f"a network needs {error.name}; install the extra, in a clone with: "
        'pip install ".[networks]"'
    ) from None

_PEOPLE = ("person", "people", "pedestrian")


class Detector:
    """Boxes from any object-detection model that knows people, such as facebook/detr-resnet-50."""

    def __init__(self, model: str | os.PathLike[str], least_confidence: float = 0.5) -> None:
        with _loading(model, "detector") as name:
            self._processor = transformers.AutoImageProcessor.from_pretrained(name, **_NO_CODE)
            self._model = _network(transformers.AutoModelForObjectDetection, name)
        classes = self._model.config.id2label.items()
        self._classes = {index for index, label in classes if label.lower() in _PEOPLE}
        if not self._classes:
            raise InputError(f"the detector {name} has no class named person")
        self._least_confidence = least_confidence

    @torch.inference_mode()
    def __call__(self, image: Pixels) -> list[Clue]:
        inputs = _prepared(self._processor, self._model, image)
        (found,) = self._processor.post_process_object_detection(
            self._model(**inputs), threshold=self._least_confidence, target_sizes=[image.shape[:2]]
        )
        rows = zip(*(found[key].tolist() for key in ("labels", "scores", "boxes")), strict=True)
        return [
            Clue(box=(left, top, right - left, bottom - top), confidence=score)
            for label, score, (left, top, right, bottom) in rows
            if label in self._classes and right > left and bottom > top
        ]


class Segmenter:
    """Masks from a model that is prompted with boxes, such as facebook/sam2.1-hiera-tiny."""

    def __init__(self, model: str | os.PathLike[str]) -> None:
        with _loading(model, "segmenter") as name:
            self._processor = transformers.AutoProcessor.from_pretrained(name, **_NO_CODE)
            self._model = _network(transformers.AutoModelForMaskGeneration, name)

    @torch.inference_mode()
    def __call__(
        self, image: Pixels, boxes: Float[np.ndarray, "people 4"]
    ) -> Bool[np.ndarray, "people height width"]:
        corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
        inputs = _prepared(self._processor, self._model, image, input_boxes=[corners.tolist()])
        logits = self._model(**inputs, multimask_output=False).pred_masks
        sizes = [inputs[key] for key in ("original_sizes", "reshaped_input_sizes") if key in inputs]
        (masks,) = self._processor.post_process_masks(logits, *sizes)
        return masks[:, 0].cpu().numpy()


_NO_CODE: dict[str, Any] = {"trust_remote_code": False}


def _network(kind: Any, name: str) -> Any:
    return kind.from_pretrained(name, **_NO_CODE).to("cuda" if torch.cuda.is_available() else "cpu")


def _prepared(processor: Any, model: Any, image: Pixels, **prompts: Any) -> Any:
    return processor(
        images=np.array(image), input_data_format="channels_last", return_tensors="pt", **prompts
    ).to(model.device)


@contextmanager
def _loading(model: str | os.PathLike[str], role: str) -> Iterator[str]:
    try:
        yield os.fspath(model)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot load the {role} {os.fspath(model)}: {cause}") from None
