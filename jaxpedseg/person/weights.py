"""The constants of the cues, and of the filter that turns their sum into a mask."""

from typing import NamedTuple

from jaxpedseg.arrays import Scalar


class Weights(NamedTuple):
    """A weight is in log odds unless it says otherwise. The defaults suit a fixed camera."""

    # network
    in_network: Scalar = 6.0
    off_network: Scalar = 6.5
    network_scale: Scalar = 5.62  # the network's log odds that nearly earn those in full
    # colour, local_colour
    colour: Scalar = 0.448  # on the log ratio of the two densities
    colour_floor: Scalar = 0.000901  # the density below which a colour counts as unseen
    colour_reach: Scalar = 0.281  # the share that a band lends to the next
    colour_shared: Scalar = 0.0958  # the share that a band borrows from the mean of all
    local: Scalar = 0.233
    local_floor: Scalar = 0.00429
    local_reach: Scalar = 0.39
    # foreground
    foreground: Scalar = 0.413
    not_foreground: Scalar = 4.5
    foreground_scale: Scalar = 8.93  # the background log odds that nearly earn those in full
    # backdrop
    differs: Scalar = 2.18
    differs_at: Scalar = 3.01  # variances from the scenery that earn half of it
    matches: Scalar = 4.6
    camouflage: Scalar = 0.65  # how far the person's own colours excuse a match
    noise: Scalar = 2.24  # Lab units
    edge_noise: Scalar = 0.636  # window pixels of misalignment
    chroma: Scalar = 0.212  # how much a and b count, over a rise in lightness
    shade: Scalar = 1.19  # how much a fall in lightness counts
    # motion
    moves: Scalar = 1.06
    rests: Scalar = 0.269
    motion_scale: Scalar = 1.13  # window pixels
    # in_box, rivals
    within: Scalar = 0.738
    central: Scalar = 0.262
    outside: Scalar = 24.6  # per `outside_scale` beyond the box
    outside_scale: Scalar = 0.0124  # box heights
    nearer: Scalar = 6.5
    farther: Scalar = 5.0
    # body
    in_body: Scalar = 1.66
    in_body_scale: Scalar = 0.0368  # body heights
    off_body: Scalar = 1.87
    off_body_scale: Scalar = 0.048
    on_ground: Scalar = 4.71  # added to `off_body` about the feet
    body_doubt: Scalar = 0.803  # the power of the body's F-measure on the last mask
    # coherence
    was_person: Scalar = 2.95
    was_not: Scalar = 0.312
    coherence_noise: Scalar = 6.98  # Lab units of mismatch at which the flow is half believed
    usual: Scalar = 0.084
    # The four cues as printed (Eq. 10), which only the paper's preset uses.
    clusters: Scalar = 0.3  # λc
    mean_motion: Scalar = 0.3  # λm
    skeleton: Scalar = 0.2  # λp
    persistence: Scalar = 0.2  # λs
    persistence_cost: Scalar = 0.3  # cs
    # the filter
    limit: Scalar = 2.91  # on the sum of the cues
    sharpness: Scalar = 2.03  # multiplies the sum
    epsilon: Scalar = 0.000903  # the guided filter's ε, for a guide in [0, 1]


FOR_MOVING_CAMERA = Weights(
    in_network=6.0,
    off_network=6.0,
    network_scale=8.36,
    colour=1.11,
    colour_floor=7.14e-05,
    colour_reach=0.725,
    colour_shared=0.266,
    local=0.457,
    local_floor=0.00294,
    local_reach=0.541,
    differs=3.62,
    differs_at=3.67,
    matches=5.48,
    camouflage=0.33,
    noise=1.1,
    edge_noise=1.12,
    chroma=0.473,
    shade=0.493,
    moves=0.719,
    rests=1.08,
    motion_scale=0.368,
    within=-0.17,
    central=0.419,
    outside=17.5,
    outside_scale=0.00674,
    in_body=1.15,
    in_body_scale=0.0418,
    off_body=1.11,
    off_body_scale=0.0341,
    on_ground=1.06,
    body_doubt=1.24,
    was_person=1.86,
    was_not=0.365,
    coherence_noise=8.06,
    usual=0.101,
    limit=5.38,
    sharpness=1.26,
    epsilon=0.000721,
)
