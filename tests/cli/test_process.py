"""The cache and the cluster. Names are resolved, and clusters joined, by stand-ins."""

import os
import socket
import subprocess
import sys

import jax
import pytest

from jaxpedseg.cli import cache, cluster


def test_an_entry_that_was_cut_short_is_written_again(tmp_path):
    script = """if True:
        import pathlib, jax, jaxpedseg.cli, jaxpedseg.cli.process
        jaxpedseg.cli.launch.began = 1.0
        jaxpedseg.cli.process.set_up_process()
        jax.jit(jax.numpy.cumsum)(jax.numpy.ones(3))
        (entry,) = pathlib.Path().glob("jit_cumsum*")
        entry.write_bytes(entry.read_bytes()[:100])
        jax.clear_caches()
        jax.jit(jax.numpy.cumsum)(jax.numpy.ones(3))
        assert entry.stat().st_size > 100
    """
    own = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=own, capture_output=True
    )
    assert done.returncode == 0 and b"cache" not in done.stderr, done.stderr


def test_the_cache_loses_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 250)
    (tmp_path / "traces").mkdir()
    for name, used, written in (("a", 9, 1), ("traces/b", 2, 2), ("c", 3, 3), ("d", 4, 4)):
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (used, written))
    cache.trim(tmp_path)
    assert sorted(path.name for path in tmp_path.rglob("?")) == ["a", "d"]


@pytest.mark.parametrize(
    ("host", "resolved", "listening"),
    [
        ("node0", "127.0.1.1", "[::]:7"),
        ("node0", "192.0.2.1", "node0:7"),
        ("localhost", "127.0.0.1", "localhost:7"),
        ("127.0.0.1", "127.0.0.1", "127.0.0.1:7"),
    ],
)
def test_the_first_host_listens_where_the_others_reach_it(monkeypatch, host, resolved, listening):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: [(0, 0, 0, "", (resolved, 0))])
    monkeypatch.setattr(jax.distributed, "initialize", (asked := {}).update)
    cluster.join_cluster({"coordinator_address": f"{host}:7", "process_id": 0})
    assert asked["coordinator_bind_address"] == listening


@pytest.mark.parametrize(("tasks", "visible"), [("2", "all"), ("8", "0")])
def test_under_slurm_a_process_that_has_its_host_has_all_its_gpus(monkeypatch, tasks, visible):
    name, settings = "jax_cuda_visible_devices", {}
    monkeypatch.setenv("SLURM_NTASKS", tasks)
    monkeypatch.setenv("SLURM_STEP_NUM_NODES", "2")
    monkeypatch.setattr(jax.config, "update", settings.__setitem__)
    monkeypatch.setattr(jax.distributed, "initialize", lambda **_: jax.config.update(name, "0"))
    cluster.join_cluster({"cluster_detection_method": None})
    assert settings[name] == visible
