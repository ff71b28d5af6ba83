"""A first background from frames sampled across a shot, before its first frame is scored."""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Frame, Plane, barrier
from jaxpedseg.background import camera
from jaxpedseg.background.colours import Colours, per_channel, to_ycc
from jaxpedseg.background.comparison import STRIDE, compare, compare_edges, mismatch
from jaxpedseg.background.ghosts import judge
from jaxpedseg.background.learning import Scenery, add_sample, first_sight, sample_of
from jaxpedseg.background.settings import Config, Params
from jaxpedseg.image import box_planes
from jaxpedseg.image.blocks import shrink_frame
from jaxpedseg.image.planes import total
from jaxpedseg.image.stencils import dilate

Samples = Float[Array, "samples 3 rows columns"]
CHROMA_WEIGHT = 6  # in a squared distance
MASK_SHARPNESS = 12  # log odds, from a neighbourhood that is wholly alike to one wholly unlike


def prime(config: Config, params: Params, frames: Array) -> tuple[Scenery, Array]:
    """The scenery in the view of the first frame, and whether the camera soon leaves it."""
    factor = config.reduction(*frames.shape[1:3])
    first = barrier(to_ycc(shrink_frame(jnp.asarray(frames)[_first_lit(frames)], factor)))
    nothing = jnp.zeros_like(first[0])

    def register(frame: Frame) -> tuple[Colours, Array]:
        rgb = shrink_frame(barrier(frame), factor)
        found = camera.register(config, params, camera.home(), rgb, first, nothing, nothing)
        return found.colour, found.lost

    samples, lost = lax.map(register, frames)
    # Samples of another view give way to repeats of the rest, which count only once.
    picks = jnp.arange(len(lost)) * jnp.maximum(jnp.sum(~lost), 1) // len(lost)
    samples, novel = samples[jnp.argsort(lost)[picks]], jnp.diff(picks, prepend=-1) > 0
    picture, clear = empty_scene(params, samples)

    def add(old: Scenery, sample: tuple[Colours, Array]) -> tuple[Scenery, None]:
        comparison = compare(sample[0], picture, old.gradient_variance, 0.0)
        return add_sample(params, comparison.grain, old, sample_of(comparison), sample[1]), None

    usual = (clear & novel[:, None, None]).astype(jnp.float32)
    scenery = lax.scan(add, first_sight(config, params, picture), (samples, usual))[0]
    return scenery, lost.mean() > params.moving_share


def _first_lit(frames: Array) -> Array:
    """The first frame with half the usual contrast: past a black or white start, or a fade."""
    contrast = frames[:, ::STRIDE, ::STRIDE, 1].astype(jnp.float32).std((1, 2))
    return jnp.argmax(contrast >= jnp.median(contrast) / 2)


def distance(colour: Colours, other: Colours) -> Plane:
    """Squared, with chroma counting for more than luma because light changes it less."""
    return total(per_channel(1, CHROMA_WEIGHT) * (colour - other) ** 2)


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

        return lax.scan(add, jnp.zeros_like(colour[0]), samples)[0]

    counts = lax.map(support, samples)
    weight = jax.nn.softmax(box_planes(counts, 2), axis=0)
    picture = total(share * colour for share, colour in zip(weight, samples, strict=True))

    # Scenery that sways differs from the picture in every sample; people do so only in some.
    def roughness(colour: Colours) -> Plane:
        return box_planes(mismatch(compare_edges(colour[0], picture[0])), 2)

    gradient_variance = 1 / (1 / (lax.map(roughness, samples) + 1e-5)).mean(0)

    def paint_over(picture: Colours, sample: tuple[Colours, Plane]) -> tuple[Colours, Array]:
        colour, count = sample
        differs = barrier(box_planes(1 - likeness(colour, picture), 1))
        mask = barrier(jax.nn.sigmoid(MASK_SHARPNESS * (differs - 0.5)))
        ghost, real = judge(params, mask, colour, picture, gradient_variance)
        return jnp.where(ghost & (dilate(mask, 1) > 0.5) & (count > 2), colour, picture), ~real

    def sweep(picture: Colours, _: None) -> tuple[Colours, Array]:
        # Last to first: the run begins at the first frame, so that one has the last word.
        return lax.scan(paint_over, picture, (samples, counts), reverse=True)

    picture, clear = lax.scan(sweep, picture, length=2)
    return picture, clear[-1]
