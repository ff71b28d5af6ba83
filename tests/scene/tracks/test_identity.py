"""Two tracks on one person: an old one that has slipped off them, and a new one."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxpedseg.scene.tracks import Detections, kalman, lifecycle, linking
from jaxpedseg.scene.tracks.table import Newcomers, enrol

TRUNK, BODY, AFAR = [460.0, 20, 110, 175], [360.0, 30, 280, 270], [760.0, 30, 280, 270]
confirm = jax.jit(lifecycle.confirm)


def two_tracks(new_box, gap, colour=0):
    both = Newcomers.unannounced(jnp.array([TRUNK, new_box]), jnp.array([1, 9]), jnp.zeros(2))
    table = enrol(kalman.Params(), both)
    return table._replace(
        named=np.zeros(2, bool),
        confirmed=np.array([True, False]),
        score=np.full(2, 3.0),
        gap=np.array([gap, 0]),
        colours=table.colours.at[np.arange(2), :, np.array([0, colour])].set(1),
    )


@pytest.mark.parametrize(
    ("new_box", "gap", "colour", "doubted", "ids"),
    [
        (BODY, 2, 0, False, [1, 0]),
        (BODY, 0, 0, True, [1, 0]),
        (BODY, 0, 0, False, [1, 9]),
        (BODY, 2, 5, True, [1, 9]),
        (AFAR, 2, 0, True, [1, 9]),
    ],
    ids=["unseen", "on a part", "still seen whole", "in other colours", "elsewhere"],
)
def test_whether_the_old_id_goes_to_the_new_track(new_box, gap, colour, doubted, ids):
    table = two_tracks(new_box, gap, colour)
    table = confirm(lifecycle.Params(), table, np.array([doubted, False]))
    assert table.ids.tolist() == ids
    np.testing.assert_allclose(table.boxes[0], TRUNK if ids[1] else new_box, atol=1e-3)


def test_a_label_ends_both_and_starts_afresh():
    label = Detections(jnp.array([BODY]), jnp.array([1]), jnp.ones(1), jnp.ones(1, bool))
    link = jax.jit(linking.link)
    table, offer = link(linking.Params(), two_tracks(BODY, 2), label, np.ones(2, bool), 0.0)
    assert table.ids.tolist() == [0, 0]
    assert offer.ids.tolist() == [1]
