"""The constants of the cues, and of the filter that turns their sum into a mask."""

from typing import NamedTuple

from jaxpedseg.arrays import Scalar


class Weights(NamedTuple):
    """A weight is in log odds unless it says otherwise. The defaults suit a fixed camera."""

    # colour, local_colour
    colour: Scalar = 0.58  # on the log ratio of the two densities
    colour_floor: Scalar = 0.000671  # the density below which a colour counts as unseen
    colour_reach: Scalar = 0.338  # the share that a band lends to the next
    colour_shared: Scalar = 0.108  # the share that a band borrows from the mean of all
    local: Scalar = 0.338
    local_floor: Scalar = 0.00393
    local_reach: Scalar = 0.399
    # foreground
    foreground: Scalar = 0.534
    not_foreground: Scalar = 4.22
    foreground_scale: Scalar = 7.56  # the background log odds that nearly earn those in full
    least_foreground: Scalar = 0.255  # the share of the box's middle below which it is doubted
    # backdrop
    differs: Scalar = 1.46
    differs_at: Scalar = 3.3  # variances from the scenery that earn half of it
    matches: Scalar = 2.85
    camouflage: Scalar = 0.679  # how far the person's own colours excuse a match
    noise: Scalar = 2.0  # Lab units
    edge_noise: Scalar = 0.673  # window pixels of misalignment
    chroma: Scalar = 0.309  # how much a and b count, over a rise in lightness
    shade: Scalar = 1.09  # how much a fall in lightness counts
    # motion
    moves: Scalar = 0.908
    rests: Scalar = 0.308
    motion_scale: Scalar = 0.955  # window pixels
    # in_box, rivals
    within: Scalar = 0.473
    central: Scalar = 0.359
    outside: Scalar = 15.0  # per `outside_scale` beyond the box
    outside_scale: Scalar = 0.0177  # box heights
    nearer: Scalar = 6.05
    farther: Scalar = 4.9
    # body
    in_body: Scalar = 1.99
    in_body_scale: Scalar = 0.0299  # body heights
    off_body: Scalar = 2.77
    off_body_scale: Scalar = 0.033
    on_ground: Scalar = 4.46  # added to `off_body` about the feet
    body_doubt: Scalar = 0.766  # the power of the body's F-measure on the last mask
    # coherence
    was_person: Scalar = 3.28
    was_not: Scalar = 0.377
    coherence_noise: Scalar = 7.01  # Lab units of mismatch at which the flow is half believed
    usual: Scalar = 0.0984
    # The four cues as printed (Eq. 10), which only the paper's preset uses.
    clusters: Scalar = 0.3  # λc
    mean_motion: Scalar = 0.3  # λm
    skeleton: Scalar = 0.2  # λp
    persistence: Scalar = 0.2  # λs
    persistence_cost: Scalar = 0.3  # cs
    # the filter
    limit: Scalar = 4.64  # on the sum of the cues
    sharpness: Scalar = 1.35  # multiplies the sum
    epsilon: Scalar = 0.00137  # the guided filter's ε, for a guide in [0, 1]


FOR_MOVING_CAMERA = Weights(
    colour=1.08,
    colour_floor=7.62e-05,
    colour_reach=0.746,
    colour_shared=0.278,
    local=0.396,
    local_floor=0.00329,
    local_reach=0.549,
    least_foreground=0.3,
    differs=3.4,
    differs_at=4.11,
    matches=5.45,
    camouflage=0.285,
    noise=1.18,
    edge_noise=1.3,
    chroma=0.699,
    shade=0.672,
    moves=0.739,
    rests=0.983,
    motion_scale=0.366,
    within=-0.13,
    central=0.549,
    outside=17.4,
    outside_scale=0.00709,
    in_body=1.16,
    in_body_scale=0.0408,
    off_body=1.91,
    off_body_scale=0.0381,
    on_ground=1.02,
    body_doubt=1.09,
    was_person=1.15,
    was_not=0.425,
    coherence_noise=8.67,
    usual=0.107,
    limit=7.76,
    sharpness=1.14,
    epsilon=0.000748,
)
