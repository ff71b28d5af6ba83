"""`scene.scan`, with a cue of a user's own. Compiling is all the cost, so the model is small."""

import dataclasses
import json

import jax
import numpy as np
import optax
import pytest

import jaxpedseg
from jaxpedseg import InputError, background, person, scene, tuning
from jaxpedseg.evaluation import metrics
from jaxpedseg.parameters import declaration, in_range, named
from jaxpedseg.pipeline.settings import chosen_model
from jaxpedseg.pose.settings import Config as PoseConfig


@person.cue(strength=3.0, bias=0.0)
def own_network(weights, context):
    return weights.strength * jax.numpy.tanh(context.view.network) + weights.bias


CONFIG = scene.Config(
    dataclasses.replace(background.PAPER[0], working_pixels=12_000, priming_frames=1),
    scene.tracks.Config(capacity=4),
    person.Config(
        (32, 32), (own_network,), (own_network,), (), 1, 1, pose=PoseConfig(8, refinement_steps=0)
    ),
    lag=4,
)
PARAMS = chosen_model(scene, "default", CONFIG).params


@pytest.mark.slow
def test_each_frame_gets_its_own_people_and_a_users_weight_is_heeded(clip):
    frames, truth = clip.frames[:24:3], clip.masks[:24:3] > 0
    offsets, constrained = tuning.unconstrained(PARAMS, "own")
    scan = jax.jit(scene.scan, compiler_options={"xla_backend_optimization_level": 0})
    found, wider = (
        scan(CONFIG, constrained(offsets + by), frames, 3 / clip.fps)
        for by in (0, np.float32([2, 0]))
    )
    late, aligned, early = (
        metrics.overlap(truth, np.roll(found.masks > 0, n, 0)) for n in (1, 0, -1)
    )
    assert aligned.f_measure > max(0.7, late.f_measure, early.f_measure)
    for mask, ids in zip(found.masks, found.people.ids, strict=True):
        assert set(np.unique(mask)) <= {0, *ids.tolist()}
    assert np.count_nonzero(wider.masks) > 1.05 * np.count_nonzero(found.masks)
    probability = jax.jit(scene.Scanned.probability)(found, frames)
    assert metrics.overlap(found.masks > 0, probability > 0.5).f_measure > 0.99


@pytest.mark.slow
def test_it_maps_over_clips_under_a_gradient(clip):
    def area(params, frames):
        return scene.scan(CONFIG, params, frames).probability(frames).sum()

    slopes = jax.eval_shape(
        jax.vmap(jax.grad(area), (None, 0)), PARAMS, clip.frames[:4].reshape(2, 2, 180, 320, 3)
    )
    assert slopes.person.own["own_network"]["bias"].shape == (2,)


def test_values_that_plain_optax_pushes_out_of_range_count_as_inside():
    np.testing.assert_allclose(
        *(jax.tree.leaves(p) for p in (in_range(PARAMS, PARAMS), PARAMS)), 1e-6
    )
    for shift in (-1e3, 1e3):
        strayed = optax.apply_updates(PARAMS, jax.tree.map(lambda _, by=shift: by, PARAMS))
        for name, value in named(in_range(strayed, PARAMS)).items():
            assert declaration(scene.Params, name).range.holds(float(value)), name


def test_a_parameter_file_holds_a_users_weights_and_only_their_cue_takes_them(tmp_path):
    file, own = tmp_path / "own.json", {"own_network": {"bias": -0.5}}
    file.write_text(json.dumps({"version": 2, "params": {"person": {"own": own}}}))
    params = chosen_model(scene, file, CONFIG).params
    assert params.person.own == {"own_network": {"strength": 3.0, "bias": -0.5}}
    jaxpedseg.save_params(file, params)
    assert jaxpedseg.load_params(file).person.own == params.person.own
    with pytest.raises(
        InputError, match=r"no cue of the config has the weight person\.own\.own_net"
    ):
        chosen_model(scene, file, None)
