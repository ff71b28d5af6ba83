"""What a person and their surroundings looked like (Li 2013's Θ), and its update (E-step II)."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from jaxpedseg.arrays import Image, Plane, Scalar, barrier
from jaxpedseg.image import Window, box_filter, from_planes, to_planes, warp
from jaxpedseg.parameters import Positive, Share
from jaxpedseg.person import colours
from jaxpedseg.person.motion import Motion
from jaxpedseg.person.view import View

BANDS = (8, 1)  # clothes change from head to foot, and little from side to side


class Learning(NamedTuple):
    """Each memory is the time, in seconds, in which a thing fades to 1/e."""

    person_memory: Positive = 1.8  # s
    surroundings_memory: Positive = 0.0886  # s
    backdrop_memory: Positive = 0.263  # s
    shape_memory: Positive = 0.29  # s
    within_box: Share = 0.0672
    """How much background inside the box counts. It may be a limb that the mask has missed."""
    network_sure: Positive = 3.0
    """The network's log odds from which a pixel is not learned as background, whatever the mask.
    Otherwise a garment that the mask has once missed stays missed."""


class Appearance(NamedTuple):
    """Planes lie in `window`."""

    window: Window
    lab: Image
    mask: Plane
    usual_mask: Plane
    """The mask's running mean: coats, skirts and bags that the body model lacks."""
    histograms: colours.Histograms
    backdrop: Image
    """The scenery in Lab, as it was when last in sight. It serves when the camera moves."""
    backdrop_known: Plane
    age: Scalar
    """Seconds."""


def blank(shape: tuple[int, int]) -> Appearance:
    """Nothing seen yet."""
    plane, image = jnp.zeros(shape), jnp.zeros((*shape, 3))
    window, histograms = Window(jnp.zeros(2), jnp.ones(2)), jnp.zeros((*BANDS, colours.BINS, 2))
    return Appearance(window, image, plane, plane, histograms, image, plane, jnp.zeros(()))


def first_look(params: Learning, view: View, mask: Plane) -> Appearance:
    """The appearance before a person's first frame, from a guess at their mask."""
    histograms = _colours(params, view, colours.colour_bins(view.lab), mask)
    return blank((mask.shape[0], mask.shape[1]))._replace(
        window=view.window, lab=view.lab, mask=mask, usual_mask=mask, histograms=histograms
    )


def carried_forward(last: Appearance, view: View, motion: Motion) -> Appearance:
    """The last appearance, moved into this frame's window."""
    person = warp(jnp.dstack([last.lab, last.mask]), motion.flow)
    # Nothing is known of scenery that enters from outside the last window.
    known = jnp.pad(last.backdrop_known[1:-1, 1:-1], 1)
    scenery = lax.cond(
        view.stands_out < 1,
        lambda: to_planes(warp(jnp.dstack([last.backdrop, known]), motion.scenery_flow)),
        lambda: jnp.concatenate([to_planes(view.scenery), view.inside[None]]),
    )
    return last._replace(
        window=view.window,
        lab=person[..., :3],
        mask=person[..., 3],
        backdrop=from_planes(scenery[:3]),
        backdrop_known=scenery[3],
    )


def updated(
    params: Learning, past: Appearance, view: View, bins: colours.Bins, mask: Plane, dt: Scalar
) -> Appearance:
    """Learn from this frame's mask. Hidden parts teach nothing about the person."""
    age = past.age + dt + 1e-4

    def rate(memory: Scalar) -> Scalar:
        # Corrected for the short past of someone new, whose first frame counts in full.
        return jnp.expm1(-(dt + 1e-4) / memory) / jnp.expm1(-age / memory)

    seen = _colours(params, view, bins, mask)
    rates = jnp.stack([rate(params.person_memory), rate(params.surroundings_memory)])
    covered = box_filter(jnp.maximum(_maybe_person(params, view, mask), view.nearer), 1)
    clear = barrier(view.inside * jnp.clip(1 - 2 * covered, 0, 1) ** 2)
    kept = (1 - clear) * past.backdrop_known * jnp.exp(-dt / params.backdrop_memory)
    in_sight = view.inside * (1 - view.nearer)
    return Appearance(
        window=view.window,
        # Always the new one. Unless it waits on the old, XLA copies every slot's for each slot.
        lab=jnp.where(age > 0, view.lab, past.lab),
        mask=mask,
        usual_mask=past.usual_mask
        + rate(params.shape_memory) * in_sight * (mask - past.usual_mask),
        histograms=past.histograms + rates * (seen - past.histograms),
        backdrop=past.backdrop
        + (clear / (clear + kept + 1e-3))[..., None] * (view.lab - past.backdrop),
        backdrop_known=clear + kept,
        age=age,
    )


def _maybe_person(params: Learning, view: View, mask: Plane) -> Plane:
    return jnp.maximum(mask, jnp.minimum(view.network / params.network_sure, 1))


def _colours(params: Learning, view: View, bins: colours.Bins, mask: Plane) -> colours.Histograms:
    rest = (1 - _maybe_person(params, view, mask)) ** 2
    rest *= jnp.where(view.beyond_box() > 0, 1, params.within_box)
    return colours.count(bins, view.inside * mask**2, view.inside * rest, BANDS)
