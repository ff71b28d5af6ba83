"""The person network: MobileNetV4's small trunk, under a detector and a head for one person."""

from typing import NamedTuple

import jax.numpy as jnp
from jax.nn import relu
from jaxtyping import Array, Float

from jaxpedseg.network.layers import Features, Layer, enlarged, pixel_shuffle

type Weights = dict[str, Layer]
type Images = Float[Array, "batch height width 3"]

CROP = (128, 96)
"""The rows and columns of one person's crop."""
MASK_STRIDE, HEATMAP_STRIDE, DETECTOR_STRIDE, TRUNK_STRIDE = 2, 4, 8, 32
BLOCKS = 6  # inverted bottlenecks at each of the two coarsest strides
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours
CROP_MARGIN = 0.14  # of a box's longer side, all round it
CROP_ASPECT = 0.62  # the least width over height, so that a stride fits beside a narrow box
UNIT_DISTANCE = 16.0  # pixels from a cell to a box's side, where the detector's output is 0


class Centres(NamedTuple):
    """The detector's output for each cell of `DETECTOR_STRIDE` pixels."""

    logits: Float[Array, "batch rows columns"]
    """That a person's box is centred here."""
    distances: Float[Array, "batch rows columns 4"]
    """From the cell's centre to that box's left, top, right and bottom, in pixels."""


class Maps(NamedTuple):
    """What the network makes of the person in the middle of a crop. All are logits."""

    mask: Float[Array, "*batch 64 48"]
    heatmaps: Float[Array, "*batch 32 24 joints"]
    """A softmax over the pixels says where each of `JOINTS` is."""
    sides: Float[Array, "*batch 2 24"]
    """A softmax over the columns says where the body's left and right ends are."""
    ends: Float[Array, "*batch 2 32"]
    """Likewise its top and bottom, over the rows."""
    score: Float[Array, "*batch"]
    """That the crop is about one whole person: not a part, a pair or a thing."""


def crop_extent(size: Float[Array, "*boxes 2"]) -> Float[Array, "*boxes 2"]:
    """The width and height that the crop about a box covers. Its pixels need not be square."""
    arrays = size.__array_namespace__()  # Training cuts its crops in NumPy.
    extent = size + 2 * CROP_MARGIN * size.max(-1, keepdims=True)
    return arrays.maximum(extent, CROP_ASPECT * extent[..., ::-1])


def detect(weights: Weights, images: Images) -> Centres:
    """Look for people of about 24 to 160 pixels in RGB images in [0, 1].

    The images' sides are multiples of `TRUNK_STRIDE`.
    """
    _, eighth, sixteenth, coarsest = _trunk(weights, images)
    features = relu(weights["detector.top"](coarsest))
    features = _merge(weights, "detector.16", features, sixteenth)
    features = _merge(weights, "detector.8", features, eighth)
    output = weights["detector.out"](_refine(weights, "detector.last", features))
    return Centres(output[..., 0], UNIT_DISTANCE * jnp.exp(jnp.minimum(output[..., 1:], 4)))


def describe(weights: Weights, crops: Images) -> Maps:
    """Segment, pose, bound and verify the person in each RGB crop in [0, 1] of shape `CROP`."""
    quarter, eighth, sixteenth, coarsest = _trunk(weights, crops)
    # Every pixel hears of the whole crop, which tells whose limb it is and which way they face.
    layout = weights["person.summary"](coarsest.reshape(len(crops), 1, 1, -1))
    contents = relu(weights["blocks.4.0"](coarsest)).mean((1, 2), keepdims=True)
    summary = relu(layout + weights["person.contents"](contents))
    spread = weights["person.spread"](summary).reshape(*coarsest.shape[:3], -1)
    features = relu(weights["person.top"](coarsest) + spread)
    features = _merge(weights, "person.16", features, sixteenth)
    features = _merge(weights, "person.8", features, eighth)
    features = _merge(weights, "person.4", features, quarter)
    output = weights["person.out"](features)
    mask, sides, ends, heatmaps = jnp.split(output, (4, 6, 8), -1)
    return Maps(
        mask=pixel_shuffle(mask),
        heatmaps=heatmaps,
        sides=sides.max(1).swapaxes(1, 2),
        ends=ends.max(2).swapaxes(1, 2),
        score=weights["person.score"](summary).ravel(),
    )


def _trunk(weights: Weights, images: Images) -> list[Features]:
    """Features at strides 4, 8, 16 and 32."""
    features = (images - jnp.array(MEAN, images.dtype)) / jnp.array(DEVIATION, images.dtype)
    features = relu(weights["stem"](features, 2))
    levels = []
    for stage in (0, 1):
        features = relu(weights[f"blocks.{stage}.0"](features, 2))
        features = relu(weights[f"blocks.{stage}.1"](features))
        levels.append(features)
    for stage in (2, 3):
        features = _bottleneck(weights, f"blocks.{stage}.0", features, 2)
        for block in range(1, BLOCKS):
            features += _bottleneck(weights, f"blocks.{stage}.{block}", features, 1)
        levels.append(features)
    return levels


def _bottleneck(weights: Weights, name: str, features: Features, stride: int) -> Features:
    """MobileNetV4's universal inverted bottleneck. Either depthwise layer may be absent."""
    if f"{name}.dw_start" in weights:
        features = weights[f"{name}.dw_start"](features)
    features = relu(weights[f"{name}.pw_exp"](features))
    if f"{name}.dw_mid" in weights:
        features = relu(weights[f"{name}.dw_mid"](features, stride))
    return weights[f"{name}.pw_proj"](features)


def _merge(weights: Weights, name: str, coarse: Features, fine: Features) -> Features:
    """One step of a top-down decoder."""
    coarse = enlarged(weights[f"{name}.narrow"](coarse))
    return _refine(weights, name, relu(coarse + weights[f"{name}.lateral"](fine)))


def _refine(weights: Weights, name: str, features: Features) -> Features:
    mixed = weights[f"{name}.depthwise"](features)
    return features + relu(weights[f"{name}.pointwise"](mixed))
