"""What the background model can be told: shapes and switches, and every weight and threshold."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp

from jaxpedseg.arrays import Scalar
from jaxpedseg.parameters import Fixed, Positive, Share, Signed, Weight


@dataclass(frozen=True)
class Config:
    """Shapes and switches. A change here compiles anew."""

    slots: int = 3
    """The most modes that one pixel's density can have."""
    working_pixels: int = 108_000
    """Larger frames are modelled at a whole fraction of their size that has no more pixels."""
    learning_pixels: int = 13_000
    """Every pixel is scored in every frame, but only a strip of about this many learns."""
    merging_pixels: int = 2_000
    """The size of the strip whose modes are merged in each frame."""
    mean_shift_steps: int = 3
    priming_frames: int = 32
    """How many frames, sampled across the shot, `init` should be given."""
    align: bool = True
    """Follow the camera's shake, and start afresh when it moves away."""
    exposure: bool = True
    """Follow changes of exposure and white balance."""
    shadows: bool = True
    """Discount colours that could be shade. This is part of `context`."""
    texture: bool = True
    """Compare the slopes and the patches of the frame with those of the background picture."""
    context: bool = True
    """Pool evidence beyond the eight neighbours, and over time."""
    selective: bool = True
    """Learn nothing under real objects, and absorb ghosts. Otherwise every sample is learned."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(getattr(Config, name), bool) and not (
                isinstance(value, int) and value >= 1
            ):
                raise ValueError(f"{name} must be a whole number, 1 or more, not {value!r}")

    def reduction(self, height: int, width: int) -> int:
        """Source pixels per working pixel, along each axis."""
        return math.ceil(math.sqrt(height * width / self.working_pixels))

    def working_shape(self, height: int, width: int) -> tuple[int, int]:
        """Rows and columns of the model. The last of each may reach past the frame's edge."""
        factor = self.reduction(height, width)
        return -(-height // factor), -(-width // factor)


class Params(NamedTuple):
    """Colours are in [0, 1], lengths in working pixels and evidence in log odds."""

    # The density.
    learning_rate: Weight = 0.1  # per second; zero freezes the model
    luma_bandwidth: Positive = 0.009  # standard deviation of each sample's kernel
    chroma_bandwidth: Positive = 0.005  # the same for Cb and Cr
    first_sway: Fixed[Weight] = 0.8  # pixels by which scenery seen only once is expected to move
    first_gradient_variance: Fixed[Weight] = 0.7  # share of its squared slopes expected to change
    first_patch_share: Fixed[Share] = 0.1  # share of its local variance by which patches will vary
    grain_bandwidth_share: Share = 0.5  # of the sensor's noise variance, added to each kernel
    match_reach: Fixed[Weight] = 3.5  # ε of Eq. 15, in standard deviations
    merge_tolerance: Fixed[Weight] = 0.5  # standard deviations within which two peaks are one

    # The evidence of one pixel.
    luma_noise: Weight = 0.024  # standard deviation added to every mode when scoring
    chroma_noise: Weight = 0.0086  # the same for Cb and Cr
    flicker: Weight = 0.081  # the same, as a share of the brightness
    luma_grain: Weight = 0.3  # variance added to every mode, per unit of the sensor's
    chroma_grain: Weight = 1.1  # the same for Cb and Cr
    sway: Weight = 0.086  # pixels by which scenery may be out of place
    motion_blur: Weight = 0.027  # further sway per pixel that the camera moved
    chroma_slack: Weight = 0.039  # chroma's share of the variance from flicker, sway and slopes
    full_brightness: Positive = 0.73  # mean luma below which the noise figures shrink in proportion
    rare_weight: Weight = 0.099  # modes lighter than this count for less than their weight
    foreground_level: Signed = -2.7  # added to the log density of a foreground colour
    foreground_tint: Positive = 0.018  # the spread of its chroma
    foreground_dark: Signed = 2.5  # how much likelier black is, in log density
    colour_weight: Weight = 0.56  # of the log likelihood ratio
    colour_ceiling: Positive = 3.1  # the most that colour can say for the foreground
    shadow_ratio: Positive = 0.36  # shadows are rarely darker than this share of the light
    shadow_softness: Positive = 0.013  # how gradual that limit is
    shade_tint: Weight = 0.01  # chroma that shade may add
    shade_grain: Weight = 1.9  # variance added to that, per unit of the sensor's
    shade_ratio: Fixed[Weight] = 1.1  # brightness ratio above which nothing is shade
    shade_gradient_variance: Weight = 150.0  # one over the variance that halves a shadow's odds
    grey_shade_share: Share = 0.28  # of the odds of shade that are lost in grey video
    texture_noise: Positive = 0.03  # slopes below this are noise
    texture_gradient_variance: Weight = 7.2  # factor on that variance, added to the noise
    colour_gradient_variance: Weight = 0.14  # factor on that variance, added to every mode's
    texture_changed: Weight = 5.4  # evidence from a wholly different texture
    texture_kept: Weight = 3.8  # and against, from the same texture

    # The evidence of a patch of 3x3 pixels, against the covariance of its mean colour.
    patch_luma_noise: Weight = 0.012  # standard deviation added to the covariance when scoring
    patch_chroma_noise: Weight = 0.009  # the same for Cb and Cr
    patch_grain: Weight = 0.28  # variance added, per unit of the sensor's
    patch_reach: Weight = 1.8  # standard deviations at which a patch is half way to changed
    patch_changed: Weight = 1.2  # evidence from a patch far outside
    patch_kept: Weight = 1.4  # and against, from one at the centre
    patch_limit: Positive = 5.0  # standard deviations beyond which a sample widens it no further

    # Shadows in full sun.
    umbra_weight: Weight = 7.8  # evidence against a pixel that passes for one in every way
    penumbra_weight: Weight = 1.3  # of the evidence against an umbra, that reaches its rim
    umbra_ratio: Weight = 0.27  # they leave about or under this share of the light
    umbra_blue: Weight = 0.014  # the Cb that the sky gives them
    umbra_red: Weight = 0.0084  # and the Cr that it takes away
    umbra_tint: Weight = 0.027  # the spread of their chroma
    umbra_slope: Weight = 0.045  # and of their slopes
    umbra_grain: Weight = 0.8  # squared slope that they may have, per unit of the sensor's noise
    umbra_share: Share = 0.22  # of a blob's height, from its foot, in which they lie
    umbra_softness: Positive = 0.86  # how gradual that limit is, in cells
    umbra_aspect: Weight = 0.35  # the width of the blob there is more than this times its height
    umbra_fill: Weight = 0.43  # a cell with this share of foreground is wholly part of the blob

    # The classifier.
    side_penalty: Weight = 0.1  # B of Eq. 16
    corner_penalty: Weight = 0.072  # C of Eq. 16
    log_threshold: Signed = -0.34  # log T of Eq. 17
    balance: Weight = 6.5  # ε of Eq. 19
    own_weight: Weight = 0.43  # of the result of Eq. 18
    above_weight: Weight = 2.0  # of the votes, from -1 to 1, of the pixels above
    below_weight: Weight = 1.6  # the same for those below
    beside_weight: Weight = 0.71  # of the strongest vote within about six pixels
    enclosed_weight: Weight = 2.5  # of the votes after a morphological closing
    shade_weight: Weight = 6.6  # against shade with nothing solid below it
    past_weight: Weight = 0.5  # of the last frame's vote
    context_bias: Signed = -3.3  # raise it to flag more
    unseen_fade: Fixed[Weight] = 0.5  # log odds lost per pixel beyond the model's edge
    edge_epsilon: Fixed[Positive] = 0.001  # the guided filter's, for frames above the working size

    # What is learned.
    ghost_contour: Fixed[Signed] = -0.15  # a blob whose contour scores below this is a ghost
    object_contour: Fixed[Signed] = 0.2  # and above this a real object; the scale is -1 to 1
    contour_noise: Fixed[Weight] = 0.01  # slopes across a contour below this are noise
    contour_gradient_variance: Fixed[Weight] = 0.3  # share of it that counts as a picture's edge
    contour_luma_share: Fixed[Share] = 0.85  # of luma's weight that is lost where slopes vary
    contour_gradient_noise: Fixed[Weight] = 0.06  # slope variation that takes half of that
    contour_abstentions: Fixed[Weight] = 0.005  # votes for neither, added to each cell
    beside_share: Share = 0.3  # of the usual learning, right beside an object
    ghost_seconds: Fixed[Weight] = 0.2  # a ghost must be still for this long
    absorption: Share = 0.9  # the share of the density that it then gets
    still_change: Fixed[Weight] = 0.04  # a pixel whose luma changes by less is still
    patience: Fixed[Weight] = 120.0  # seconds after which a real object becomes background

    # The camera. Its cells are 16 pixels a side.
    align_noise: Fixed[Positive] = 0.02  # luma residual beyond which a pixel is an outlier
    align_gain: Fixed[Weight] = 0.03  # share of the misfit that a new offset must remove
    align_gradient_noise: Fixed[Weight] = 0.06  # slope variation that halves a pixel's weight
    align_lasting_gradient: Fixed[Weight] = 0.05  # squared steps under this times it will not last
    align_rigid_match: Fixed[Weight] = 0.75  # a cell whose texture correlates better is rigid
    align_rigid_share: Fixed[Share] = 0.1  # of the cells; if more are rigid, the view is not new
    align_anchor_share: Fixed[Share] = 0.25  # still cells per moved cell that mean a still camera
    align_tone_share: Fixed[Share] = 0.2  # a cell with less of its change in its mean only ripples
    align_ripple_share: Fixed[Share] = 0.8  # of changed cells; if more ripple, the view is old
    exposure_faded_share: Fixed[Share] = 0.6  # of cells; if more are black or flat, it is blank
    exposure_blank_seconds: Fixed[Weight] = 3.0  # for how long the model outlasts blank frames
    exposure_noise: Fixed[Positive] = 0.02  # as `align_noise`, for the log of the exposure
    exposure_leak: Fixed[Share] = 0.02  # share of an exposure change left for the density to learn
    blank_share: Fixed[Share] = 0.06  # scenery with edges on less of its area is not aligned
    lost_agreement: Fixed[Signed] = 0.35  # share of edges kept, below which the view is new
    lost_seconds: Fixed[Positive] = 0.5  # for how long it must be below
    calm_seconds: Positive = 2.0  # a moved camera is trusted again from this to 1.5 times this
    aim_seconds: Positive = 2.0  # over which the camera's shake is averaged into its aim
    pan_speed: Positive = 0.01  # widths a second of steady drift; trust is gone at twice this
    moving_share: Fixed[Share] = 0.6  # of priming frames in another view, for a moving camera
    priming_spread: Fixed[Positive] = 0.05  # colours closer than this support each other
    priming_noise: Fixed[Weight] = 1.5  # times the usual squared distance is added to its square


SMALLEST, LARGEST, LONGEST = 1e-4, 1e3, 1e9
_DIVISORS = (
    *("bandwidth", "brightness", "ceiling", "epsilon", "fill", "limit", "noise", "ratio"),
    *("reach", "seconds", "slope", "softness", "speed", "spread", "tint"),
)
_UNLIMITED = ("ceiling", "patience", "seconds")


def bounded(params: Params) -> Params:
    """In float32, and short of where squares and quotients overflow. A name's last word decides."""

    def bound(name: str, value: Scalar) -> Scalar:
        least = SMALLEST if name.endswith(_DIVISORS) else -LARGEST
        most = LONGEST if name.endswith(_UNLIMITED) else LARGEST
        return jnp.clip(jnp.asarray(value, jnp.float32), least, most)

    return Params(*map(bound, params._fields, params, strict=True))


PAPER = (
    Config(
        align=False, exposure=False, shadows=False, texture=False, context=False, selective=False
    ),
    Params(
        learning_rate=0.005,
        rare_weight=3.0,
        foreground_level=-3.7,
        balance=16.0,
        first_sway=0.0,
        luma_noise=0.07,
        chroma_noise=0.012,
        grain_bandwidth_share=0.0,
        luma_grain=0.0,
        chroma_grain=0.0,
        flicker=0.0,
        sway=0.0,
        colour_gradient_variance=0.0,
        foreground_dark=0.0,
        colour_ceiling=1e6,
        log_threshold=-0.64,
    ),
)
"""The paper's parts alone: the density, mean shift and the Bayes classifier."""
