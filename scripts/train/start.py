"""The weights that training starts from: an ImageNet trunk, and random heads."""

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from jaxpedseg.joints import JOINTS
from jaxpedseg.network.layers import Layer
from jaxpedseg.network.model import CROP, TRUNK_STRIDE, Weights

TRUNK = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
BATCH_NORM_EPSILON = 1e-5
TRUNK_WIDTHS = {4: 32, 8: 64, 16: 96, 32: 128}
# For each stride of a decoder: its channels, and its depthwise kernel's size.
DETECTOR = {16: (64, 5), 8: (48, 3)}
PERSON = {16: (96, 5), 8: (64, 5), 4: (32, 3)}
TOP, SUMMARY = 96, 128
PRIOR_CENTRE_LOGIT = -4.0


def starting_weights(seed: int) -> Weights:
    random = np.random.default_rng(seed)

    def dense(inputs: int, outputs: int, gain: float = 1.0) -> Layer:
        kernel = random.normal(0, gain / np.sqrt(inputs), (inputs, outputs))
        return Layer(kernel.astype(np.float32), np.zeros(outputs, np.float32))

    def refinement(name: str, width: int, size: int) -> Weights:
        kernel = random.normal(0, 1 / size, (size, size, width)).astype(np.float32)
        return {
            f"{name}.depthwise": Layer(kernel, np.zeros(width, np.float32)),
            f"{name}.pointwise": dense(width, width, 0.7),
        }

    weights = _trunk()
    for head, levels in (("detector", DETECTOR), ("person", PERSON)):
        weights[f"{head}.top"], above = dense(TRUNK_WIDTHS[32], TOP, 0.5), TOP
        for stride, (width, size) in levels.items():
            weights[f"{head}.{stride}.narrow"] = dense(above, width)
            weights[f"{head}.{stride}.lateral"] = dense(TRUNK_WIDTHS[stride], width, 0.5)
            weights |= refinement(f"{head}.{stride}", width, size)
            above = width
    cells = CROP[0] * CROP[1] // TRUNK_STRIDE**2
    weights |= refinement("detector.last", *DETECTOR[8]) | {
        "detector.out": dense(DETECTOR[8][0], 5, 0.1),
        "person.summary": dense(cells * TRUNK_WIDTHS[32], SUMMARY, 0.5),
        "person.contents": dense(len(weights["blocks.4.0"].bias), SUMMARY, 0.0),
        "person.spread": dense(SUMMARY, cells * TOP, 0.5),
        "person.score": dense(SUMMARY, 1, 0.1),
        "person.out": dense(PERSON[4][0], 8 + len(JOINTS), 0.2),
    }
    weights["detector.out"].bias[0] = PRIOR_CENTRE_LOGIT
    return weights


def _trunk() -> Weights:
    stored = load_file(hf_hub_download(TRUNK, "model.safetensors"))
    names = {"stem": ("conv_stem", "bn1")}
    for key in stored:
        name = key.removesuffix(".conv.weight")
        if name != key:
            names[name] = f"{name}.conv", f"{name}.{'bn' if name.count('.') == 3 else 'bn1'}"
    weights = {}
    for name, (convolution, norm) in names.items():
        deviation = np.sqrt(stored[f"{norm}.running_var"] + BATCH_NORM_EPSILON)
        scale = stored[f"{norm}.weight"] / deviation
        weights[name] = Layer(
            np.squeeze(stored[f"{convolution}.weight"].transpose(2, 3, 1, 0) * scale),
            stored[f"{norm}.bias"] - stored[f"{norm}.running_mean"] * scale,
        )
    return weights
