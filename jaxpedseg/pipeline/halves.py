"""`scene.step` and its look-ahead as two steps of the driver, which can run side by side."""

from jaxtyping import Array, PyTree

from jaxpedseg import scene
from jaxpedseg.image import Raster
from jaxpedseg.pipeline.reporter import FIRST_TRACKER_ID
from jaxpedseg.runtime import driver
from jaxpedseg.scene import finding, following
from jaxpedseg.scene.pooling import as_mapped
from jaxpedseg.scene.slots import Follow

type States = tuple[finding.State, tuple[following.State, scene.lookahead.State]]


def init(config: scene.Config, params: scene.Params, start: tuple[Raster, Array]) -> States:
    frames, seeds = start
    state = scene.init(config, params, frames, seeds[0], FIRST_TRACKER_ID)
    return state.finding, (state.following, scene.lookahead.init(config))


def joined(states: States) -> tuple[scene.State, scene.lookahead.State]:
    first, (second, held) = states
    return scene.State(first, second), held


def _find(
    config: scene.Config, params: scene.Params, state: PyTree, item: PyTree, valid: Array
) -> tuple[finding.State, finding.Found]:
    seen, _ = item
    return driver.unless_padding(finding.step, config, params, state, seen, valid)


def _follow(
    config: scene.Config, params: scene.Params, state: PyTree, item: PyTree, valid: Array
) -> tuple[PyTree, PyTree]:
    """The look-ahead goes on through padding, which is what flushes it."""
    (seen, lag), found = item
    now, (owners, overflow, record) = driver.unless_padding(
        _follow_present, config, params, state[0], (seen, found, valid), valid
    )
    held, people = scene.lookahead.step(config, params, state[1], record, valid, lag)
    return (now, held), (owners, overflow, people)


def _follow_present(
    config: scene.Config, params: scene.Params, state: following.State, item: PyTree
) -> tuple[following.State, PyTree]:
    seen, found, valid = item

    def over_slots(
        follow: Follow, shared: PyTree, states: PyTree, present: Array, born: Array
    ) -> PyTree:
        # Under `vmap` padding is stepped too, but its people need not be.
        return as_mapped(follow, shared, states, present & valid, born)

    state, output = following.step(config, params, state, seen, found, over_slots)
    return state, (output.owners, output.overflow, output.record)


STEPS = _find, _follow
