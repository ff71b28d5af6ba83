"""Prints a short descent's losses and result. Arguments: devices, then those of a cluster."""

import json
import sys

import jax
import numpy as np

from jaxpedseg import person, scene, tuning
from jaxpedseg.person import appearance, cues
from jaxpedseg.tuning.fitting import targets
from jaxpedseg.tuning.fitting.batches import Descent, Recording, stacked

WINDOW = (16, 16)

jax.config.update("jax_num_cpu_devices", int(sys.argv[1]))
if cluster := sys.argv[2:]:
    address, count, index = cluster
    jax.distributed.initialize(address, int(count), int(index), coordinator_bind_address=address)


def replay(seed):
    """A random mask, which the background model sees through noise."""
    random = np.random.default_rng(seed)
    wanted = np.kron(random.integers(0, 2, (2, 2)), np.ones((8, 8), int))
    rgb, plane, point = random.random((*WINDOW, 3)), np.zeros(WINDOW), np.zeros(2)
    blank = appearance.blank(WINDOW)
    odds = random.normal(4 * wanted - 1, 3)
    view = person.View(
        blank.window,
        np.array([0, 0, 16, 16]),
        point + 16,
        rgb,
        rgb,
        plane + 1,
        odds,
        rgb,
        1,
        point,
        plane,
        plane,
        plane,
        None,
        1,
    )
    rows = stacked([jax.tree.map(np.float32, (view, person.no_figure().pose, 0.04))])
    target = targets.mask_target(np.uint8(255 * rgb), wanted, 0, blank.window, WINDOW, 128, False)
    return tuning.PersonReplay(blank, *rows, target)


def odds(weights, context):
    return weights.foreground * context.view.foreground


cheap = person.Config(WINDOW, mask_cues=(odds, cues.in_box), colour_guide=False)
recording = Recording(scene.Config(person=cheap), [replay(seed) for seed in range(5)])
free = tuning.chosen(["person.fixed.foreground", "person.fixed.within", "person.fixed.epsilon"])
descent = Descent(scene.Params(), free, pull=0.001, batch=5, seed=0)
losses = list(descent.steps([recording], [0.2] * 8))
found = tuning.named(descent.params)
print(json.dumps([jax.device_count(), losses, [found[name] for name in free]]))
