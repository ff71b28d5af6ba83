import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxpedseg import background, open_video, stream_foreground, tuning
from jaxpedseg.background import Config, Params
from jaxpedseg.evaluation.metrics import overlap
from jaxpedseg.synthetic import Scene, Walker, render

FRAMES = np.zeros((2, 24, 32, 3), np.uint8)


@pytest.fixture(scope="module")
def clip():
    walker = Walker(((0.3, -0.15, 0.97), (3.0, 0.7, 0.95)))
    return render(Scene(size=(322, 241), fps=10, frames=24, walkers=(walker,)))


def test_edges_are_restored_above_the_working_size(run, clip):
    config = Config(working_pixels=10_000)
    result = run(clip.frames, live=True, config=config)
    odds = result.outputs.log_odds
    assert config.reduction(241, 322) == 3
    assert odds.shape[1:] == config.working_shape(241, 322) == (81, 108)
    assert np.abs(odds).max() <= 8
    blocky = (odds > 0).repeat(3, 1).repeat(3, 2)[:, :241, :322]
    sharp, coarse = (overlap(clip.masks > 0, masks).f_measure for masks in (result.masks, blocky))
    assert sharp > max(0.85, coarse + 0.015)


def test_the_papers_parts_alone_scan_several_cameras_at_once(clip):
    config, params = background.PAPER

    def masks(frames):
        state = background.init(config, params, frames[:1])
        return background.scan(config, params, state, frames, 0.1)[1].probability > 0.5

    frames, truth = clip.frames[:, ::2, ::2], clip.masks[:, ::2, ::2] > 0
    found = jax.jit(jax.vmap(masks))(np.stack([frames, frames[:, :, ::-1]]))
    assert overlap(truth, np.asarray(found[0])).f_measure > 0.7
    assert np.mean(found[0] != found[1, :, :, ::-1]) < 1e-4


@pytest.mark.slow
def test_gradients_reach_the_parameters_and_stay_finite_on_flat_frames(clip):
    config = Config(working_pixels=2_000)

    def loss(params, frames, truth):
        state = background.init(config, params, frames[:1])
        found = background.scan(config, params, state, frames, 0.1)[1].probability
        return jnp.mean((found - truth) ** 2)

    slope = jax.jit(
        jax.value_and_grad(loss), compiler_options={"xla_backend_optimization_level": 0}
    )
    params = jax.tree.map(np.float32, Params())
    frames, truth = clip.frames[::5, ::4, ::4], clip.masks[::5, ::4, ::4] > 0
    gradient = slope(params, frames, truth)[1]
    for name in ("luma_bandwidth", "shade_weight", "texture_kept", "balance", "edge_epsilon"):
        value = getattr(params, name)
        nudged = [params._replace(**{name: value * np.float32(k)}) for k in (1.01, 0.99)]
        more, less = (slope(changed, frames, truth)[0] for changed in nudged)
        assert getattr(gradient, name) != 0
        assert float(getattr(gradient, name)) == pytest.approx(
            float(more - less) / (0.02 * value), 0.2
        )
    for level in (0, 128, 255):
        assert np.isfinite(slope(params, np.full_like(frames, level), truth)[1]).all()
    assert np.isfinite(gradient).all()
    unreached = {f"background.{name}" for name, value in gradient._asdict().items() if not value}
    # These act on an old model, or through the trust in a camera that has moved.
    later = {
        "aim_seconds",
        "calm_seconds",
        "learning_rate",
        "motion_blur",
        "pan_speed",
        "absorption",
    }
    assert unreached & set(tuning.chosen(["background"])) <= {f"background.{n}" for n in later}


@pytest.mark.parametrize("size", [(16, 16), (17, 999), (2160, 3840)])
def test_any_size_gives_outputs_of_that_size(size):
    def outputs(frames):
        state = background.init(Config(), Params(), frames)
        return background.scan(Config(), Params(), state, frames, 0.04)[1]

    found = jax.eval_shape(outputs, jax.ShapeDtypeStruct((2, *size, 3), np.uint8))
    assert found.probability.shape == (2, *size)
    assert found.picture.shape == (2, *Config().working_shape(*size), 3)


@pytest.mark.parametrize(
    ("frames", "error", "message"),
    [
        (FRAMES[0], ValueError, r"shape \(frames, height, width, 3\)"),
        (FRAMES / 255, TypeError, "uint8"),
        (FRAMES[:0], ValueError, "empty"),
        (FRAMES[:, :5], ValueError, "16 pixels"),
    ],
)
def test_wrong_frames_are_named(frames, error, message):
    with pytest.raises(error, match=message):
        background.init(Config(), Params(), frames)


@pytest.mark.parametrize(
    ("frame", "hold", "message"),
    [(FRAMES[0, :20], None, "not the size"), (FRAMES[0], np.zeros((2, 2)), r"hold .* \(24, 32\)")],
)
def test_a_step_of_the_wrong_size_is_named(frame, hold, message):
    def step():
        state = background.init(Config(), Params(), FRAMES[:1])
        return background.step(Config(), Params(), state, frame, 0.04, hold)

    with pytest.raises(ValueError, match=message):
        jax.eval_shape(step)


def legal(name):
    extremes = (-3e38, -1.0, 0.0, 1e-30, 1e-6, 1.0, 1e6, 3e38)
    return st.sampled_from(list(filter(tuning.range_of(f"background.{name}").holds, extremes)))


@pytest.fixture(scope="module")
def shaky():
    walker = Walker(((0, 0.3, 0.97), (1, 0.7, 0.95)))
    frames = render(Scene((160, 120), 10, 6, walkers=(walker,), shake=3)).frames.copy()
    frames[3] = 0
    return frames


@settings(max_examples=30, deadline=None)
@given(
    changes=st.fixed_dictionaries({}, optional={name: legal(name) for name in Params._fields}),
    fps=st.sampled_from([1e-38, 1 / 300, 25, 1e12, np.inf]),
    live=st.booleans(),
)
@pytest.mark.slow
def test_any_legal_parameters_and_interval_give_finite_results(run, shaky, changes, fps, live):
    result = run(shaky, fps=fps, live=live, **changes)
    assert [
        name for name, leaf in tuning.named(result).items() if not np.isfinite(leaf).all()
    ] == []


@pytest.mark.parametrize("frames", [FRAMES[:1], FRAMES], ids=["live", "primed"])
def test_the_types_are_the_same_with_64_bits_enabled(frames):
    def scanned():
        state = background.init(Config(), Params(), frames)
        return state, background.scan(Config(), Params(), state, frames, 0.04)

    with jax.enable_x64():
        types = {leaf.dtype.name for leaf in jax.tree.leaves(jax.eval_shape(scanned))}
    assert types == {"float32", "int32"}


def test_the_record_says_in_which_frames_the_camera_moved(caplog):
    frames = render(Scene((160, 120), 10, 25, pan=0.15)).frames
    for clip, moved in ((frames[[0] * 25], False), (frames, True)):
        with stream_foreground(clip, fps=10, live=True) as results:
            assert len(list(results)) == 25
            spans = results.describe()["camera_moved"]
        assert [last for _, last in spans] == [25] * moved
        assert ("the camera moved in frames" in caplog.text) == moved


def test_a_count_below_one_is_refused():
    with pytest.raises(ValueError, match="slots must be a whole number, 1 or more"):
        Config(slots=0)


def test_real_waving_trees_settle_within_three_seconds(run, clips):
    folder = clips / "waving-trees"
    frames = np.stack([frame.image for frame in open_video(folder / "video.mp4").frames()])
    labels, masks = np.load(folder / "masks.npz"), run(frames, live=True).masks
    assert masks[29:240].mean((1, 2)).max() < 0.01
    assert overlap(labels["masks"][0] > 0, masks[labels["frames"][0] - 1]).f_measure > 0.96
