import functools
from typing import NamedTuple

import jax
import numpy as np
import pytest

from jaxpedseg import background
from jaxpedseg.runtime import driver

CONFIG = background.Config()
# Through the driver, whose compiler options older JAX needs to be fast.
init = functools.partial(driver.start, background.init)
step = functools.partial(driver.start, background.step)


class Run(NamedTuple):
    first: background.State
    last: background.State
    outputs: background.Output

    @property
    def masks(self):
        return self.outputs.probability > 0.5


def _run(frames, *, fps=10, live=False, hold=None, config=CONFIG, **changes):
    params = background.Params(**changes)
    picks = np.linspace(0, len(frames) - 1, 1 if live else config.priming_frames).round()
    first = state = init(config, params, frames[picks.astype(int)])
    if hold is None:
        hold = np.zeros(config.working_shape(*frames.shape[1:3]), np.float32)
    advance, outputs = functools.partial(step, config, params), []
    for frame in frames:
        state, output = advance(state, frame, np.float32(1 / fps), hold)
        outputs.append(output)
    return Run(first, state, jax.tree.map(lambda *leaves: np.stack(leaves), *outputs))


@pytest.fixture(scope="session")
def run():
    """Runs the model over frames; clips of one size share its compiled programs."""
    return _run
