"""One EM step of Li 2013 in one person's window: track the pose, segment, and learn."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import PRNGKeyArray

from jaxpedseg import shape
from jaxpedseg.arrays import Box, Image, Plane, Scalar, barrier
from jaxpedseg.image import apply_coefficients, box_filter, guided_by, to_grey
from jaxpedseg.person import appearance, colours
from jaxpedseg.person.appearance import Appearance
from jaxpedseg.person.cues import Context, evaluate_once, total
from jaxpedseg.person.figure import Figure, describe
from jaxpedseg.person.mask import Mask
from jaxpedseg.person.motion import measure, sharpened
from jaxpedseg.person.retouch import retouched
from jaxpedseg.person.settings import Config, Params
from jaxpedseg.person.view import View
from jaxpedseg.person.weights import Weights
from jaxpedseg.pose import Pose, tracker
from jaxpedseg.pose.first import first_stride
from jaxpedseg.pose.likelihoods import Observed
from jaxpedseg.pose.placement import whole_body
from jaxpedseg.pose.settings import Params as PoseParams


class State(NamedTuple):
    appearance: Appearance
    pose: tracker.State


class Output(NamedTuple):
    mask: Mask
    figure: Figure


def init(config: Config, params: Params, key: PRNGKeyArray, view: View) -> State:
    """The state before a person's first frame, from a guess at their mask and pose (E-step I)."""
    box = whole_body(view.body_box(), view.frame_size)
    if config.network:
        guess, (phase, heading) = view.network, first_stride(params.pose, view.heatmaps, box)
    else:
        guess, phase, heading = _best_template(config, params, view, box)
    mask = jax.nn.sigmoid(view.overruled(guess, params.fixed.limit))
    return State(
        appearance.first_look(params.learning, view, mask * (view.beyond_box() < 0)),
        tracker.init(config.pose, params.pose, key, box, phase, heading),
    )


def _best_template(
    config: Config, params: Params, view: View, box: Box
) -> tuple[Plane, Scalar, Scalar]:
    """The person's log odds by the template that fits best, and its phase and heading."""
    corner, step = view.window.from_source(box[:2] - 0.5) + 0.5, view.window.step
    # In a still image, or after a long wait, the person is part of the background.
    trust = view.trust * jnp.minimum(view.flagged() / params.least_first_foreground, 1)
    foreground = trust * view.foreground
    matching = params.matching._replace(foreground=params.matching.foreground * trust)
    # The choice of a template is hard, so there is no gradient worth compiling.
    matching, blob = lax.stop_gradient((matching, jax.nn.sigmoid(foreground)))
    in_window = jnp.concatenate([corner, box[2:] / step])
    found = shape.match(
        config.matching, matching, config.templates(), view.rgb, in_window, blob, step[0] / step[1]
    )
    guess = params.template_weight * (2 * box_filter(found.silhouette, 3) - 1)
    return guess + jnp.minimum(foreground, params.template_weight / 2), found.phase, found.heading


def vacant(config: Config) -> tuple[State, Mask]:
    """What a slot holds while it has nobody."""
    nobody = tracker.init(config.pose, PoseParams(), jax.random.key(0), jnp.ones(4), 0.0, 0.0)
    blank, terms = appearance.blank(config.window), 4 if config.colour_guide else 2
    return State(blank, nobody), Mask(blank.window, jnp.zeros((*config.window, terms)))


def step(
    config: Config, params: Params, state: State, key: PRNGKeyArray, view: View, dt: Scalar
) -> tuple[State, Output]:
    """Follow the person into the next frame."""
    weights, context = (
        cue_weights(params, view),
        context_of(view, state.appearance, config.sharp_flow),
    )
    context = evaluate_once(config.pose_cues, weights, context._replace(own=params.own))
    observed = observed_by_pose(config, params, context)
    ground_shift = context.motion.ground_shift
    seen = tracker.Observation(observed, view.body_box(), view.frame_size, ground_shift, dt)
    tracked, posed = tracker.step(config.pose, params.pose, state.pose, key, seen)
    learned, shown = segment_and_learn(config, params, context._replace(pose=posed.pose), dt)
    return State(learned, tracked), Output(shown, describe(view, posed, learned.mask))


def segment_and_learn(
    config: Config, params: Params, context: Context, dt: Scalar
) -> tuple[Appearance, Mask]:
    """All of a step that follows the pose."""
    assert context.pose is not None
    view = context.view
    coefficients, mask = segment(config, cue_weights(params, view), context)
    learned = appearance.updated(params.learning, context.past, view, context.bins, mask, dt)
    return learned, reported(params, view, context.pose, coefficients)


def reported(params: Params, view: View, pose: Pose, coefficients: Image) -> Mask:
    """The mask to show. The cues never see the retouch, or its errors would build up."""
    mask = Mask(view.window, coefficients)
    if (retouch := params.retouch) is None:
        return mask
    return lax.cond(
        retouch.hidden.any(), lambda: retouched(retouch, view, pose, mask), lambda: mask
    )


def cue_weights(params: Params, view: View) -> Weights:
    """The weights for someone who stands out from the background as well as this one."""
    fixed, moving = jnp.array(params.fixed, float), jnp.array(params.moving, float)
    return Weights(*barrier(moving + view.stands_out * (fixed - moving)))


def context_of(view: View, last: Appearance, sharp_flow: bool = False) -> Context:
    """What the cues see before the pose is known."""
    # In someone's first frame, `last` was taken from this very view.
    shift = view.shift * (last.age > 0)
    moved = measure(view, last.window, last.lab, last.mask, shift)
    moved = sharpened(moved, view, last.window, last.lab) if sharp_flow else moved
    past = appearance.carried_forward(last, view, moved)
    return Context(view, moved, past, colours.colour_bins(view.lab), past.mask, None)


def observed_by_pose(config: Config, params: Params, context: Context) -> Observed:
    """What the pose is fitted to. Hidden parts count neither for it nor against it."""
    view = context.view
    evidence = total(config.pose_cues, cue_weights(params, view), context)
    shown = view.overruled(jnp.tanh(evidence / params.silhouette_scale), 1.0)
    shown *= view.inside * (1 - view.nearer)
    heatmaps = view.heatmaps if config.network else None
    motion = context.motion.in_source
    return Observed(view.window, shown, view.lab, motion, view.keypoints, heatmaps).halved()


def segment(config: Config, weights: Weights, context: Context) -> tuple[Image, Plane]:
    """The M-step (Sec. 6): filter the summed cues. Returns the coefficients and the soft mask."""
    view = context.view
    guide = view.rgb if config.colour_guide else to_grey(view.rgb)
    fit = guided_by(
        guide, radius=config.radius, epsilon=weights.epsilon, cumulative=config.cumulative_sums
    )
    lasting = total(config.mask_cues, weights, context)

    mask, context = context.belief, context._replace(evaluated=())
    for _ in range(config.passes):  # not a scan, which takes half as long again on a CPU
        evidence = lasting + total(config.pass_cues, weights, context._replace(belief=mask))
        evidence = view.overruled(jnp.tanh(evidence / weights.limit), 1.0)
        coefficients = fit(barrier(evidence * weights.sharpness * weights.limit))
        mask = jax.nn.sigmoid(apply_coefficients(coefficients, guide)) * view.inside
        mask = barrier(mask)
    return coefficients, mask
