"""The scene that `jaxpedseg demo` shows."""

from jaxpedseg.synthetic.scene import Pole, Scene, Walker


def demo_scene(size: tuple[int, int] = (640, 360), frames: int = 150) -> Scene:
    """Six seconds of a square: people cross, pass behind a lamp post, stop, turn and run."""
    return Scene(
        size=size,
        frames=frames,
        walkers=(
            Walker(((0, 0.06, 0.93), (7, 1.26, 0.93))),
            Walker(((0, 0.9, 0.83), (7, -0.2, 0.83)), height=1.8, phase=0.3),
            Walker(
                ((0, 0.42, 0.73), (2.4, 0.76, 0.75), (3.6, 0.76, 0.75), (7, 0.56, 0.94)),
                height=1.66,
                phase=0.6,
            ),
            Walker(((2.5, -0.2, 0.76), (7, 1.3, 0.72)), height=1.76, girth=0.92),
        ),
        poles=(Pole(0.3, 0.98, width=0.11),),
        shadow=0.7,
        sway=1.5,
    )
