import dataclasses
import os
import subprocess
import sys
import time

import jax
import numpy as np
import pytest

from jaxpedseg import background, person, scene
from jaxpedseg.background import camera, motion
from jaxpedseg.runtime import driver, program, traces

PARAMS = background.Params()


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A stand-in for the source whose digest is taken."""
    (folder := tmp_path / "jaxpedseg").mkdir()
    (folder / "model.py").write_text("gain = 1")
    monkeypatch.setattr(traces, "_PACKAGE", folder)
    monkeypatch.setattr(traces, "_folder", None)
    return folder


@pytest.fixture
def launch(package, tmp_path, monkeypatch):
    """Prepares a function as a new process would. Returns its result, and whether it traced."""
    exports, export = [], jax.export.export
    monkeypatch.setattr(jax.export, "export", lambda f: exports.append(f) or export(f))

    def call(function=motion.at_rest, fixed=(), arguments=(PARAMS,), imported=None):
        exports.clear()
        monkeypatch.setattr(program, "_prepared", program._prepared.__wrapped__)
        traces.keep_in(tmp_path / "cache", imported or time.time() + 1)
        arguments = driver.as_arrays(arguments)
        result = program.prepare(function, fixed, *arguments)(*arguments)
        monkeypatch.setattr(program, "_prepared", prepared)
        return result, bool(exports)

    prepared = program._prepared
    return call


def test_a_second_launch_gets_the_same_tree_without_tracing(launch):
    (first, traced), (second, traced_again) = launch(), launch()
    assert (traced, traced_again) == (True, False)
    assert type(first) is type(second) is motion.CameraMotion
    jax.tree.map(np.testing.assert_allclose, second, motion.at_rest(PARAMS))


def test_new_values_reuse_a_trace_and_anything_else_does_not(launch, package, monkeypatch):
    def traces_for(offset=(1, 2), shape=(8, 8)):
        found, traced = launch(_overlap_of, (shape,), (np.array(offset),))
        np.testing.assert_allclose(found, _overlap_of(shape, np.float32(offset)))
        return traced

    monkeypatch.setattr(_overlap_of, "__module__", camera.__name__)
    monkeypatch.setattr(camera, "_overlap_of", _overlap_of, raising=False)
    assert [traces_for(), traces_for((3, 0))] == [True, False]
    assert traces_for(shape=(8, 16))
    assert traces_for((1, 2, 3))
    with jax.default_matmul_precision("highest"):
        assert traces_for()
    monkeypatch.setattr(jax, "__version__", "99")
    assert traces_for()
    (package / "model.py").write_text("gain = 2")
    assert [traces_for(), traces_for()] == [True, False]


def _overlap_of(shape, offset):
    return camera.overlap(offset[:2], shape)


def test_source_that_changed_after_its_import_leaves_no_trace(launch, tmp_path):
    launch(imported=time.time() - 60)
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:99] + data[100:]])
def test_a_damaged_entry_is_replaced(launch, tmp_path, damage):
    launch()
    (entry,) = tmp_path.glob("cache/*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [launch()[1], launch()[1]] == [True, False]


def test_a_cache_that_cannot_be_written_does_no_harm(launch, tmp_path):
    (tmp_path / "cache").write_text("")
    assert [launch()[1], launch()[1]] == [True, True]


def test_a_users_own_function_is_never_served_from_the_cache(launch, tmp_path):
    for gain in (2, 3):
        assert launch(lambda x, gain=gain: {"y": gain * x}, (), (1.0,))[0] == {"y": gain}
    assert not (tmp_path / "cache").exists()


def test_only_the_packages_own_configurations_have_a_spelling():
    def colour(*_):
        pass

    colour.__module__, colour.__qualname__ = person.cues.__name__, "colour"
    with pytest.raises(traces.ForeignError):
        traces.spelled(scene.Config(person=person.Config(mask_cues=(colour,))))
    configs = scene.Config(), scene.PAPER[0], dataclasses.replace(scene.Config(), lag=1)
    assert len({repr(traces.spelled(config)) for config in configs}) == 3


def test_the_second_command_neither_traces_nor_compiles(tmp_path):
    (tmp_path / "grey.pgm").write_bytes(b"P5 32 32 255 " + bytes(1024))
    settings = {"JAX_COMPILATION_CACHE_DIR": str(tmp_path / "cache")}

    def cache_after(output):
        line = f"-m jaxpedseg foreground grey.pgm --live --params paper --no-overlay -o {output}"
        command = [sys.executable, *line.split()]
        subprocess.run(command, cwd=tmp_path, env=os.environ | settings, check=True)
        entries = [*tmp_path.glob("cache/traces/*/*"), *tmp_path.glob("cache/*-cache")]
        return {path: path.stat().st_mtime_ns for path in entries}

    first = cache_after("first")
    assert len(list(tmp_path.glob("cache/traces/*/*"))) == 2
    assert cache_after("second") == first
