"""The constants of the cues, and of the filter that turns their sum into a mask."""

from typing import NamedTuple

from jaxpedseg.parameters import Positive, Share, Signed, Weight


class Weights(NamedTuple):
    """A weight is in log odds unless it says otherwise. The defaults suit a fixed camera."""

    # network
    in_network: Weight = 6.0
    off_network: Weight = 6.5
    network_scale: Positive = 5.62  # the network's log odds that nearly earn those in full
    # colour, local_colour
    colour: Weight = 0.448  # on the log ratio of the two densities
    colour_floor: Positive = 0.000901  # the density below which a colour counts as unseen
    colour_reach: Share = 0.281  # the share that a band lends to the next
    colour_shared: Weight = 0.0958  # the share that a band borrows from the mean of all
    local: Weight = 0.233
    local_floor: Positive = 0.00429
    local_reach: Share = 0.39
    # foreground
    foreground: Weight = 0.413
    not_foreground: Weight = 4.5
    foreground_scale: Positive = 8.93  # the background log odds that nearly earn those in full
    # backdrop
    differs: Weight = 2.18
    differs_at: Positive = 3.01  # variances from the scenery that earn half of it
    matches: Weight = 4.6
    camouflage: Weight = 0.65  # how far the person's own colours excuse a match
    noise: Positive = 2.24  # Lab units
    edge_noise: Weight = 0.636  # window pixels of misalignment
    chroma: Weight = 0.212  # how much a and b count, over a rise in lightness
    shade: Weight = 1.19  # how much a fall in lightness counts
    # motion
    moves: Weight = 1.06
    rests: Weight = 0.269
    motion_scale: Positive = 1.13  # window pixels
    # in_box, rivals
    within: Signed = 0.738
    central: Weight = 0.262
    outside: Weight = 24.6  # per `outside_scale` beyond the box
    outside_scale: Positive = 0.0124  # box heights
    nearer: Weight = 6.5
    farther: Weight = 5.0
    # body
    in_body: Weight = 1.66
    in_body_scale: Positive = 0.0368  # body heights
    off_body: Weight = 1.87
    off_body_scale: Positive = 0.048
    on_ground: Weight = 4.71  # added to `off_body` about the feet
    body_doubt: Weight = 0.803  # the power of the body's F-measure on the last mask
    # coherence
    was_person: Weight = 2.95
    was_not: Weight = 0.312
    coherence_noise: Positive = 6.98  # Lab units of mismatch at which the flow is half believed
    usual: Weight = 0.084
    # The four cues as printed (Eq. 10), which only the paper's preset uses.
    clusters: Weight = 0.3  # λc
    mean_motion: Weight = 0.3  # λm
    skeleton: Weight = 0.2  # λp
    persistence: Weight = 0.2  # λs
    persistence_cost: Share = 0.3  # cs
    # the filter
    limit: Positive = 2.91  # on the sum of the cues
    sharpness: Positive = 2.03  # multiplies the sum
    epsilon: Positive = 0.000903  # the guided filter's ε, for a guide in [0, 1]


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
