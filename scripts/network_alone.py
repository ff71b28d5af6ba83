"""Write a parameter file under which only the network finds and segments people.

python scripts/network_alone.py network.json
"""

import sys

import jaxpedseg
from jaxpedseg import scene

CUES = """
    colour local foreground not_foreground differs matches moves rests within central outside
    nearer farther in_body off_body on_ground was_person was_not usual
"""


def network_alone() -> scene.Params:
    params, silent = scene.Params(), dict.fromkeys(CUES.split(), 0.0)
    person, tracks = params.person, params.tracks
    # With so large an ε, the guided filter heeds no edge and only blurs.
    weights = person.moving._replace(**silent, epsilon=100.0)
    return params._replace(
        person=person._replace(fixed=weights, moving=weights),
        tracks=tracks._replace(
            fit=tracks.fit._replace(samples=1e-3),
            birth=tracks.birth._replace(
                threshold=100.0, interval=tracks.birth.moving_interval, patience=0.0
            ),
            score=tracks.score._replace(foreground=0.0, scenery=0.0),
            measure=tracks.measure._replace(held_height=0.0),
            lifecycle=tracks.lifecycle._replace(support=100.0),
        ),
    )


if __name__ == "__main__":
    jaxpedseg.save_params(sys.argv[1], network_alone(), "default")
