"""A last correction to a mask, which `tune` learns from one camera's labels. No preset has one.

It is a perceptron with one hidden layer, applied to each pixel of the window. The cues' weights
can only trade one cue for another; this can learn that the feet have a reflection, or that a
labeller draws wide of dark coats.
"""

from typing import Annotated, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import barrier
from jaxpedseg.image import apply_coefficients, box_planes, to_planes
from jaxpedseg.parameters import Range
from jaxpedseg.person.mask import Mask
from jaxpedseg.person.view import View
from jaxpedseg.pose import Pose, body_distance, limbs

FEATURES, UNITS = 32, 32
MOST_SHIFT, MOST_GAIN = 4.0, 1.5  # of the log odds: what is added, and the logarithm of a factor


class Retouch(NamedTuple):
    hidden: Annotated[Float[Array, "units features"], Range.ANY]
    output: Annotated[Float[Array, "2 units+features"], Range.ANY]
    """To the shift and the gain, from the units and straight from the features."""


def blank() -> Retouch:
    """One that changes nothing, but whose units differ, so that they can learn."""
    hidden = np.random.default_rng(0).normal(0, FEATURES**-0.5, (UNITS, FEATURES))
    return Retouch(*map(np.float32, (hidden, np.zeros((2, UNITS + FEATURES)))))  # type: ignore[arg-type]


def absent() -> Retouch:
    """One that costs nothing, so that a program compiled for a retouch also serves without."""
    return jax.tree.map(np.zeros_like, blank())


def retouched(retouch: Retouch, view: View, pose: Pose, mask: Mask) -> Mask:
    """The mask with its log odds scaled and shifted, within bounds, at each pixel."""
    seen = features(view, pose, mask).reshape(FEATURES, -1)
    units = jax.nn.relu(jnp.matmul(retouch.hidden, seen, precision="highest"))
    said = jnp.matmul(retouch.output[:, :UNITS], units, precision="highest")
    said += jnp.matmul(retouch.output[:, UNITS:], seen, precision="highest")
    shift, gain = barrier(jnp.tanh(said / 2)).reshape(2, *view.inside.shape, 1)
    terms = mask.coefficients.shape[-1]
    offset = MOST_SHIFT * shift * (np.arange(terms) == terms - 1)
    return mask._replace(coefficients=jnp.exp(MOST_GAIN * gain) * mask.coefficients + offset)


def drifted(retouch: Retouch, drift: Float[Array, " features-1"]) -> Retouch:
    """One that acts as if `drift` were added to the features after the first, the constant 1."""
    hidden, output = map(jnp.asarray, retouch)
    return Retouch(
        hidden.at[:, 0].add((hidden[:, 1:] * drift).sum(1)),
        output.at[:, UNITS].add((output[:, UNITS + 1 :] * drift).sum(1)),
    )


def features(view: View, pose: Pose, mask: Mask) -> Float[Array, "features height width"]:
    """What is known of each pixel, in numbers of about -1 to 1.

    The numbers here only scale them. Stored retouches depend on that and on the order, so a
    change is a change of format.
    """
    log_odds = apply_coefficients(mask.coefficients, mask.guide(view.rgb))
    lightness, a, b = to_planes(view.lab)
    looks = jnp.stack([jnp.tanh(log_odds), lightness / 30 - 1.5, *jnp.tanh(jnp.stack([a, b]) / 20)])
    looks = barrier(looks)
    near = jnp.pad(box_planes(looks[:2], 1), ((0, 0), (1, 1), (1, 1)), mode="edge")
    slopes = near[:, 1:-1, 2:] - near[:, 1:-1, :-2], near[:, 2:, 1:-1] - near[:, :-2, 1:-1]

    lighter, redder, yellower = to_planes(view.lab - view.scenery)
    against_scenery = (
        view.foreground / 7,
        lighter / 20,
        jnp.abs(lighter) / 8,
        jnp.sqrt(redder**2 + yellower**2 + 1e-4) / 10,
    )

    x, y = view.axes()
    across, down = (x - view.box[0]) / view.box[2], (y - view.box[1]) / view.box[3]
    places = (
        12 * body_distance(limbs(pose), x, y) / pose.height,
        12 * ((y - pose.pelvis[1]) / pose.height - 0.42),  # the ankles
        15 * (down - 0.95),
        15 * (down - 0.15),
        4 * jnp.abs(across - 0.5) - 1,
        25 * view.beyond_box(),
    )
    planes = jnp.broadcast_arrays(
        1.0,
        jnp.tanh(log_odds / 3),
        *(view.trust * jnp.tanh(plane) for plane in against_scenery),
        *map(jnp.tanh, places),
        2 * down - 1,
        jnp.log(view.window.step[1]),
        view.nearer,
        view.farther,
    )
    surroundings = box_planes(looks, 2), box_planes(looks, 8)
    return barrier(jnp.concatenate([jnp.stack(planes), looks, *surroundings, *slopes]))
