"""A first background from frames sampled across a shot, before its first frame is scored."""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Frame, Plane
from jaxpedseg.background import camera
from jaxpedseg.background.density import observe
from jaxpedseg.background.evidence import compare_edges, mismatch
from jaxpedseg.background.ghosts import judge
from jaxpedseg.background.learning import Scenery, bandwidth, first_sight
from jaxpedseg.background.planes import Colours, dilate, keep, per_channel, to_planes, total
from jaxpedseg.background.settings import Config, Params
from jaxpedseg.image import box_planes

Samples = Float[Array, "samples 3 rows columns"]


def prime(config: Config, params: Params, frames: Array, first: Colours) -> tuple[Scenery, Array]:
    """The scenery in the view of the `first` frame, and whether the camera soon leaves it."""
    factor = config.reduction(*frames.shape[1:3])

    def register(frame: Frame) -> tuple[Colours, Array]:
        rgb, uncovered = to_planes(keep(frame), factor), jnp.zeros(first.shape[1:])
        return camera.register(config, params, camera.home(), rgb, first, uncovered)[1:]

    samples, lost = lax.map(register, frames)
    moving = lost.mean() > params.moving_share
    # Samples of another view give way to repeats of the rest; for a moving camera, of the first.
    usable = jnp.where(moving, 1, jnp.maximum(jnp.sum(~lost), 1))
    samples = samples[jnp.argsort(lost)[jnp.arange(len(lost)) * usable // len(lost)]]
    picture, clear = empty_scene(params, samples)

    def add(old: Scenery, sample: tuple[Colours, Array]) -> tuple[Scenery, None]:
        colour, clear = sample[0], sample[1] & ~moving
        rate = keep(clear / (old.samples + 1))
        modes = observe(old.modes, colour, rate, bandwidth(params), params.match_reach)
        change = mismatch(compare_edges(colour[0], picture[0]))
        return Scenery(modes, old.unrest + rate * (change - old.unrest), old.samples + clear), None

    return lax.scan(add, first_sight(config, params, picture), (samples, clear))[0], moving


def distance(colour: Colours, other: Colours) -> Plane:
    """Squared, with chroma counting for more than luma because light changes it less."""
    return total(per_channel(1, 6) * (colour - other) ** 2)


def empty_scene(params: Params, samples: Samples) -> tuple[Colours, Array]:
    """The scenery behind the people in aligned samples, and where each sample shows it.

    Each pixel starts at its commonest colour. Where someone stayed for most of the shot that is
    their colour, and a sample without them shows a ghost, which is then painted over.
    """
    # A geometric mean, so that it measures the sensor's noise and not the people who moved.
    noise = jnp.exp(jnp.log(distance(samples[0], samples[-1]) + 1e-6).mean())
    spread = params.priming_spread**2 + params.priming_noise * noise

    def likeness(colour: Colours, other: Colours) -> Plane:
        return 1 / (1 + (distance(colour, other) / spread) ** 2)

    def support(colour: Colours) -> Plane:
        def add(count: Plane, other: Colours) -> tuple[Plane, None]:
            return count + likeness(colour, other), None

        return lax.scan(add, jnp.zeros(colour.shape[1:]), samples)[0]

    counts = lax.map(support, samples)
    weight = jax.nn.softmax(box_planes(counts, 2), axis=0)
    # Unrolled: JAX 0.10 on the CPU gets this wrong as a product and a `sum(0)`.
    picture = total(share * colour for share, colour in zip(weight, samples, strict=True))

    # Scenery that sways differs from the picture in every sample; people do so only in some.
    def roughness(colour: Colours) -> Plane:
        return box_planes(mismatch(compare_edges(colour[0], picture[0])), 2)

    unrest = 1 / (1 / (lax.map(roughness, samples) + 1e-5)).mean(0)

    def paint_over(picture: Colours, sample: tuple[Colours, Plane]) -> tuple[Colours, Array]:
        colour, count = sample
        differs = keep(box_planes(1 - likeness(colour, picture), 1))
        mask = keep(jax.nn.sigmoid(12 * (differs - 0.5)))
        ghost, real = judge(params, mask, colour, picture, unrest)
        return jnp.where(ghost & (dilate(mask, 1) > 0.5) & (count > 2), colour, picture), ~real

    def sweep(picture: Colours, _: None) -> tuple[Colours, Array]:
        # Last to first: the run begins at the first frame, so that one has the last word.
        return lax.scan(paint_over, picture, (samples, counts), reverse=True)

    picture, clear = lax.scan(sweep, picture, length=2)
    return picture, clear[-1]
