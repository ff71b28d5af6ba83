import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

# Seeded, so that a failure repeats; with no deadline, since a first call compiles.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


# These share the compiled scene, so one worker takes them all, and the other starts on the slowest.
SCENE = (
    "test_api",
    "test_footage",
    "test_tune",
    "test_poses",
    "test_situations",
    "test_manual",
    "test_scores",
    "test_scene",
)
SLOWEST = ("test_gradients", "test_prompts")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    order = {name: place for place, name in enumerate(SCENE + SLOWEST)}
    items.sort(key=lambda item: order.get(item.path.stem, len(order)))
    for item in items:
        own = f"{item.path.parent.name}-{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group("scene" if item.path.stem in SCENE else own))


def pytest_configure(config):
    """Workers and subprocesses share compiled programs, and the user's own cache stays as it is."""
    flags = ["--xla_backend_optimization_level=1", os.getenv("XLA_FLAGS", "")]  # compiles sooner
    os.environ["XLA_FLAGS"] = " ".join(filter(None, flags))
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.3"
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        cache = tempfile.TemporaryDirectory(prefix="jaxpedseg-tests-")
        config.add_cleanup(cache.cleanup)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = cache.name


@pytest.fixture(scope="session")
def clips():
    """The folder of real labelled clips, which lies beside the checkout or nowhere."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "clips"
    if not folder.is_dir():
        pytest.skip("the real clips are not here")
    return folder


@pytest.fixture(scope="session")
def clip():
    """The demo's street, small."""
    from jaxpedseg import synthetic

    return synthetic.render(synthetic.demo_scene(size=(320, 180), frames=40))


@pytest.fixture(scope="module")
def video(clip, tmp_path_factory):
    from jaxpedseg.io.video.movie import MovieWriter

    path = tmp_path_factory.mktemp("input") / "street.mp4"
    with MovieWriter(path, clip.fps, crf=12) as movie:
        for index, frame in enumerate(clip.frames):
            movie.write(frame, index / clip.fps)
    return path


@pytest.fixture(scope="session")
def make_frame():
    """Makes a frame's result with one upright person per id, each a 10x30 block of the mask."""
    import numpy as np

    from jaxpedseg import JOINTS, FrameResult, Person

    def make(number, ids=(1,), labels=None, size=(48, 64)):
        rng = np.random.default_rng(number)
        mask, people = np.zeros(size, np.uint16), []
        for place, (id_, label) in enumerate(zip(ids, labels or ids, strict=True)):
            left = 4 + 20 * place + number % 5
            mask[10:40, left : left + 10] = label
            across = [0.5 if name[0] in "hn" else 0.9 if name[0] == "l" else 0.1 for name in JOINTS]
            down = np.repeat([0, 0.2, 0.35, 0.5, 0.55, 0.75, 0.95, 0.99, 0.99], 2)
            person = Person(
                id=id_,
                label=label,
                box=np.array([left, 10, 10, 30], np.float32),
                confidence=0.75,
                joints=np.column_stack([across, down]) * [10, 30] + [left, 10],
                joint_confidence=rng.random(len(JOINTS)),
                joint_visible=np.arange(len(JOINTS)) != 4,
                heading=270.0,
                hip_flexion=np.array([20.0, -10.0]),
                knee_flexion=np.array([5.0, 60.0]),
                stance="right",
                visible_share=0.5,
                sides_confidence=0.9,
            )
            people.append(person)
        image = np.full((*size, 3), 60 + number % 100, np.uint8)
        return FrameResult(number, (number - 1) ** 1.5 / 10, mask, tuple(people), image=image)

    return make
