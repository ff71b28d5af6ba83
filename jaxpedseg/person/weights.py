"""The constants of the cues, and of the filter that turns their sum into a mask."""

from typing import NamedTuple

from jaxpedseg.arrays import Scalar


class Weights(NamedTuple):
    """A weight is in log odds unless it says otherwise. The defaults suit a fixed camera."""

    # colour, local_colour
    colour: Scalar = 0.55  # on the log ratio of the two densities
    colour_floor: Scalar = 0.00056  # the density below which a colour counts as unseen
    colour_reach: Scalar = 0.4  # the share that a band lends to the next
    colour_shared: Scalar = 0.15  # the share that a band borrows from the mean of all
    local: Scalar = 0.35
    local_floor: Scalar = 0.0039
    local_reach: Scalar = 0.41
    # foreground
    foreground: Scalar = 0.71
    not_foreground: Scalar = 3.4
    foreground_scale: Scalar = 7.3  # the background model's log odds that nearly earn those in full
    least_foreground: Scalar = 0.42  # the share of the box's middle below which it is doubted
    # backdrop
    differs: Scalar = 1.3
    differs_at: Scalar = 3.4  # variances from the scenery that earn half of it
    matches: Scalar = 2.7
    camouflage: Scalar = 0.7  # how far the person's own colours excuse a match
    noise: Scalar = 1.9  # Lab units
    edge_noise: Scalar = 0.68  # window pixels of misalignment
    chroma: Scalar = 0.43  # how much a and b count, over a rise in lightness
    shade: Scalar = 1.0  # how much a fall in lightness counts
    # motion
    moves: Scalar = 0.9
    rests: Scalar = 0.38
    motion_scale: Scalar = 0.91  # window pixels
    # in_box, rivals
    within: Scalar = 0.45
    central: Scalar = 0.44
    outside: Scalar = 7.9  # per `outside_scale` beyond the box
    outside_scale: Scalar = 0.028  # box heights
    nearer: Scalar = 4.4
    farther: Scalar = 4.2
    # body
    in_body: Scalar = 1.9
    in_body_scale: Scalar = 0.023  # body heights
    off_body: Scalar = 2.5
    off_body_scale: Scalar = 0.035
    on_ground: Scalar = 2.7  # added to `off_body` about the feet
    body_doubt: Scalar = 0.91  # the power of the body's F-measure on the last mask
    # coherence
    was_person: Scalar = 2.7
    was_not: Scalar = 0.48
    coherence_noise: Scalar = 7.8  # Lab units of mismatch at which the flow is half believed
    usual: Scalar = 0.11
    # The four cues as printed (Eq. 10), which only the paper's preset uses.
    clusters: Scalar = 0.3  # λc
    mean_motion: Scalar = 0.3  # λm
    skeleton: Scalar = 0.2  # λp
    persistence: Scalar = 0.2  # λs
    persistence_cost: Scalar = 0.3  # cs
    # the filter
    limit: Scalar = 10.0  # on the sum of the cues
    sharpness: Scalar = 0.68  # multiplies the sum
    epsilon: Scalar = 0.0017  # the guided filter's ε, for a guide in [0, 1]


FOR_MOVING_CAMERA = Weights(
    colour=1.1,
    colour_floor=0.00012,
    colour_reach=0.77,
    colour_shared=0.27,
    local=0.41,
    local_floor=0.0037,
    local_reach=0.57,
    least_foreground=0.3,
    differs=3.1,
    differs_at=4.4,
    matches=4.2,
    camouflage=0.36,
    noise=1.7,
    edge_noise=1.1,
    chroma=0.55,
    shade=1.0,
    moves=0.88,
    rests=1.0,
    motion_scale=0.37,
    within=-0.015,
    central=0.44,
    outside=13.0,
    outside_scale=0.0077,
    in_body=1.1,
    in_body_scale=0.038,
    off_body=1.6,
    off_body_scale=0.053,
    on_ground=0.96,
    body_doubt=1.1,
    was_person=0.88,
    was_not=0.42,
    coherence_noise=6.8,
    usual=0.11,
    limit=9.4,
    sharpness=0.74,
    epsilon=0.00071,
)
