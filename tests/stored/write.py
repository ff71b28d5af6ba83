"""Write one small file of each stored kind into the current folder, with the installed release.

Run it once for each format version, in a new folder. The files of a version never change.
"""

from pathlib import Path

import jax
import numpy as np

import jaxpedseg
from jaxpedseg import scene, shape, synthetic, tuning

walkers = (
    synthetic.Walker(((0, 0.25, 0.95), (3, 0.9, 0.95))),
    synthetic.Walker(((0, 0.75, 0.85), (3, 0.2, 0.85)), phase=0.3),
)
clip = synthetic.render(synthetic.Scene(size=(128, 96), frames=3, fps=5, walkers=walkers))

# The second id is too large to be its own value in the masks.
boxes = [
    [frame + 1, id, *(clip.boxes[frame, walker] + [1, 1, 0, 0])]
    for frame in range(3)
    for walker, id in enumerate((7, 70000))
]
jaxpedseg.run(clip.frames, "result", boxes=np.array(boxes), fps=clip.fps, mattes=True)

# Every value differs from its default, so that one which is lost shows.
params = jax.tree.map(lambda leaf: 0.96 * leaf, tuning.with_blank_retouch(scene.Params()))
hidden, output = params.person.retouch
output = np.random.default_rng(0).normal(0, 0.05, output.shape)
retouch = params.person.retouch._replace(hidden=hidden.round(2), output=output.round(2))
params = params._replace(person=params.person._replace(retouch=retouch))
record = {"held_back": [[3]], "before": {"mask": 0.2}, "after": {"mask": 0.1}}
jaxpedseg.save_params("tuned.json", params, tuning=record)

small = clip.frames[:, ::3, ::3]
subtractor = jaxpedseg.BackgroundSubtractor(
    jaxpedseg.background.Params(learning_rate=0.25), fps=clip.fps
)
scenery = synthetic.render(synthetic.Scene(size=(128, 96), frames=3, fps=5, walkers=()))
for frame in scenery.frames[:, ::3, ::3]:
    subtractor.apply(frame)
subtractor.save("background.npz")
np.savez_compressed(
    "background_next.npz",
    picture=subtractor.picture(),
    frame=small[0],
    mask=subtractor.apply(small[0]),
    truth=clip.masks[0, ::3, ::3] > 0,
)

tree = shape.build_tree(masks=[clip.masks[0] == 1, clip.masks[0] == 2], joints=clip.joints[0])
shape.save_tree(tree, Path("tree.npz"))
