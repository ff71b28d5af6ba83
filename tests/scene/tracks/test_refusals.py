import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxpedseg.scene.tracks import kalman, refusals
from jaxpedseg.scene.tracks.measurement import Measurements
from jaxpedseg.scene.tracks.table import Newcomers, enrol

PARAMS = refusals.Params()
POST, ELSEWHERE = [100, 50, 20, 60], [112, 50, 20, 60]


def offers(*boxes, score=0.0):
    count = len(boxes)
    return Newcomers.unannounced(jnp.float32(boxes), jnp.full(count, -1), jnp.full(count, score))


@jax.jit
def passed(detector, foreground, network, seconds, same_view):
    """Which offers of the detector and of the foreground pass, after the post was dropped."""
    table = enrol(kalman.Params(), offers(POST, score=detector))
    blank = Measurements(*[None] * len(Measurements._fields))
    measured = blank._replace(score=network[None], foreground=foreground[None])
    refused = refusals.added(PARAMS, refusals.init(), table, table.boxes, True, measured)
    refused = refusals.aged(refused, seconds, same_view)
    again = offers(POST, ELSEWHERE)
    return [refusals.sifted(PARAMS, refused, again, kind).ids != 0 for kind in (True, False)]


@pytest.mark.parametrize(
    ("detector", "foreground", "network", "seconds", "same_view", "expected"),
    [
        (0.4, 0.0, -6.0, 5.0, True, [False, True]),
        (0.4, 0.0, -6.0, 11.0, True, [True, True]),
        (0.4, 0.0, -6.0, 0.1, False, [True, True]),
        (0.4, 0.0, 1.0, 0.1, True, [True, True]),
        (0.4, 0.8, -6.0, 0.3, True, [True, True]),
        (0.0, 0.0, -6.0, 0.1, False, [True, False]),
        (0.0, 0.0, -6.0, 0.3, True, [True, True]),
    ],
    ids=[
        "scenery is refused, but not someone who steps in front of it",
        "not for ever",
        "not once the camera moves",
        "not if it looks like a person",
        "not if it moved",
        "a patch of foreground is refused",
        "only briefly",
    ],
)
def test_refusals(detector, foreground, network, seconds, same_view, expected):
    found = np.array(passed(detector, foreground, network, seconds, same_view))
    assert found[:, 0].tolist() == expected
    assert found[:, 1].all()
