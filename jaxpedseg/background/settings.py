"""What the background model can be told: shapes and switches, and every weight and threshold."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp

from jaxpedseg.arrays import Scalar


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
    learning_rate: Scalar = 0.1  # per second; zero freezes the model
    luma_bandwidth: Scalar = 0.009  # standard deviation of each sample's kernel
    chroma_bandwidth: Scalar = 0.005
    first_sway: Scalar = 0.8  # pixels by which scenery seen only once is expected to move
    first_unrest: Scalar = 0.7  # and the share of its squared slopes expected to change
    first_patch_share: Scalar = 0.1  # and of its local variance, by which its patches will vary
    grain_bandwidth_share: Scalar = 0.5  # of the sensor's noise variance, added to each kernel
    match_reach: Scalar = 3.5  # ε of Eq. 15, in standard deviations
    merge_tolerance: Scalar = 0.5  # standard deviations within which two peaks are one

    # The evidence of one pixel.
    luma_noise: Scalar = 0.024  # standard deviation added to every mode when scoring
    chroma_noise: Scalar = 0.0086
    flicker: Scalar = 0.081  # the same, as a share of the brightness
    luma_grain: Scalar = 0.3  # variance added to every mode, per unit of the sensor's
    chroma_grain: Scalar = 1.1
    sway: Scalar = 0.086  # pixels by which scenery may be out of place
    motion_blur: Scalar = 0.027  # further sway per pixel that the camera moved
    chroma_slack: Scalar = 0.039  # chroma's share of the variance from flicker, sway and unrest
    full_brightness: Scalar = 0.73  # mean luma below which the noise figures shrink in proportion
    rare_weight: Scalar = 0.099  # modes lighter than this count for less than their weight
    foreground_level: Scalar = -2.7  # added to the log density of a foreground colour
    foreground_tint: Scalar = 0.018  # the spread of its chroma
    foreground_dark: Scalar = 2.5  # how much likelier black is, in log density
    colour_weight: Scalar = 0.56  # of the log likelihood ratio
    colour_ceiling: Scalar = 3.1  # the most that colour can say for the foreground
    shadow_ratio: Scalar = 0.36  # shadows are rarely darker than this share of the light
    shadow_softness: Scalar = 0.013  # how gradual that limit is
    shade_tint: Scalar = 0.01  # chroma that shade may add
    shade_grain: Scalar = 1.9  # variance added to that, per unit of the sensor's
    shade_ratio: Scalar = 1.1  # brightness ratio above which nothing is shade
    shade_unrest: Scalar = 150.0  # an unrest of one over this halves the belief in any shadow
    grey_shade_share: Scalar = 0.28  # of the belief in shade that is lost in grey video
    texture_noise: Scalar = 0.03  # slopes below this say nothing
    texture_unrest: Scalar = 7.2  # nor do squared slopes below this many times the unrest
    colour_unrest: Scalar = 0.14  # variance added to every mode, per unit of unrest
    texture_changed: Scalar = 5.4  # evidence from a wholly different texture
    texture_kept: Scalar = 3.8  # and against, from the same texture

    # The evidence of a patch of 3x3 pixels, against the covariance of its mean colour.
    patch_luma_noise: Scalar = 0.012  # standard deviation added to the covariance when scoring
    patch_chroma_noise: Scalar = 0.009
    patch_grain: Scalar = 0.28  # variance added, per unit of the sensor's
    patch_reach: Scalar = 1.8  # standard deviations at which a patch is half way to changed
    patch_changed: Scalar = 1.2  # evidence from a patch far outside
    patch_kept: Scalar = 1.4  # and against, from one at the centre
    patch_limit: Scalar = 5.0  # standard deviations beyond which a sample widens it no further

    # Shadows in full sun.
    umbra_weight: Scalar = 7.8  # evidence against a pixel that passes for one in every way
    penumbra_weight: Scalar = 1.3  # of the evidence against an umbra, that reaches its rim
    umbra_ratio: Scalar = 0.27  # they leave about or under this share of the light
    umbra_blue: Scalar = 0.014  # the Cb that the sky gives them
    umbra_red: Scalar = 0.0084  # and the Cr that it takes away
    umbra_tint: Scalar = 0.027  # the spread of their chroma
    umbra_slope: Scalar = 0.045  # and of their slopes
    umbra_grain: Scalar = 0.8  # squared slope that they may have, per unit of the sensor's noise
    umbra_share: Scalar = 0.22  # of a blob's height, from its foot, in which they lie
    umbra_softness: Scalar = 0.86  # how gradual that limit is, in cells
    umbra_aspect: Scalar = 0.35  # the width of the blob there is more than this times its height
    umbra_fill: Scalar = 0.43  # a cell with this share of foreground is wholly part of the blob

    # The classifier.
    side_penalty: Scalar = 0.1  # B of Eq. 16
    corner_penalty: Scalar = 0.072  # C of Eq. 16
    log_threshold: Scalar = -0.34  # log T of Eq. 17
    balance: Scalar = 6.5  # ε of Eq. 19
    own_weight: Scalar = 0.43  # of the result of Eq. 18
    above_weight: Scalar = 2.0  # of the votes, from -1 to 1, of the pixels above
    below_weight: Scalar = 1.6
    beside_weight: Scalar = 0.71  # of the strongest vote within about six pixels
    enclosed_weight: Scalar = 2.5  # of the votes after a morphological closing
    shade_weight: Scalar = 6.6  # against shade with nothing solid below it
    past_weight: Scalar = 0.5  # of the last frame's vote
    context_bias: Scalar = -3.3  # raise it to flag more
    unseen_fade: Scalar = 0.5  # lost per pixel beyond the model's edge, when the camera shakes
    edge_epsilon: Scalar = 0.001  # the guided filter's, for frames above the working size

    # What is learned.
    ghost_contour: Scalar = -0.15  # a blob whose contour scores below this is a ghost
    object_contour: Scalar = 0.2  # and above this a real object; the scale is -1 to 1
    contour_noise: Scalar = 0.01  # slopes across a contour below this say nothing
    contour_unrest: Scalar = 0.3  # how much of a pixel's unrest counts as an edge of the picture
    contour_luma_share: Scalar = 0.85  # of luma's say that is lost where there is much unrest
    contour_unrest_noise: Scalar = 0.06  # slopes that usually change by this lose half of that
    contour_doubt: Scalar = 0.005  # abstentions per cell
    beside_share: Scalar = 0.3  # of the usual learning, right beside an object
    ghost_seconds: Scalar = 0.2  # a ghost must be still for this long
    absorption: Scalar = 0.9  # the share of the density that it then gets
    still_change: Scalar = 0.04  # a pixel whose luma changes by less is still
    patience: Scalar = 120.0  # seconds after which a real object becomes background

    # The camera. Its cells are 16 pixels a side.
    align_noise: Scalar = 0.02  # luma residual beyond which a pixel is an outlier
    align_gain: Scalar = 0.03  # share of the misfit that a new offset must remove
    align_unrest_noise: Scalar = 0.06  # slopes that usually change by this halve a pixel's say
    align_lasting_unrest: Scalar = 0.05  # squared steps below this times the unrest will not last
    align_rigid_match: Scalar = 0.75  # a cell whose texture correlates better is rigid
    align_rigid_share: Scalar = 0.1  # of the cells; if more are rigid, the view is not new
    align_anchor_share: Scalar = 0.25  # of the cells that moved; if more stayed, so did the camera
    align_tone_share: Scalar = 0.2  # of a cell's change; with less in its mean, it only ripples
    align_ripple_share: Scalar = 0.8  # of the changed cells; if more ripple, the view is not new
    exposure_faded_share: Scalar = 0.6  # of the cells; if more are black or flat, an image is blank
    exposure_blank_seconds: Scalar = 3.0  # for how long the model outlasts blank frames
    exposure_noise: Scalar = 0.02  # the same as `align_noise`, for the log of the exposure
    exposure_leak: Scalar = 0.02  # share of an exposure change left for the density to learn
    blank_share: Scalar = 0.06  # scenery with edges on less of its area is not aligned
    lost_agreement: Scalar = 0.35  # share of the scenery's edges below which the view is new
    lost_seconds: Scalar = 0.5  # for how long it must be below
    calm_seconds: Scalar = 2.0  # a moved camera is trusted again from this to 1.5 times this
    aim_seconds: Scalar = 2.0  # over which the camera's shake is averaged into its aim
    pan_speed: Scalar = 0.01  # widths a second of steady drift; trust is gone at twice this
    moving_share: Scalar = 0.6  # of priming frames that show another view, if the camera moves
    priming_spread: Scalar = 0.05  # colours closer than this support each other
    priming_noise: Scalar = 1.5  # times the usual squared distance is added to its square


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

    return Params(*map(bound, params._fields, params))


PAPER = (
    Config(
        align=False, exposure=False, shadows=False, texture=False, context=False, selective=False
    ),
    Params(
        first_sway=0.0,
        luma_noise=0.028,
        chroma_noise=0.012,
        grain_bandwidth_share=0.0,
        luma_grain=0.0,
        chroma_grain=0.0,
        flicker=0.0,
        sway=0.0,
        colour_unrest=0.0,
        foreground_dark=0.0,
        colour_ceiling=1e6,
        log_threshold=-0.64,
    ),
)
"""The paper's parts alone: the density, mean shift and the Bayes classifier."""
