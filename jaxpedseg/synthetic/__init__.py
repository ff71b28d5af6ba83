"""Rendered street scenes with exact masks, boxes and joints, for the demo and for tests.

>>> walker = Walker(waypoints=((0.0, 0.2, 0.85), (2.0, 0.65, 0.85)))
>>> clip = render(Scene(size=(160, 120), frames=10, walkers=(walker,), shadow=0.6))
>>> clip.frames.shape, clip.joints.shape
((10, 120, 160, 3), (10, 1, 18, 2))
"""

from jaxpedseg.synthetic.camera import Clip, render
from jaxpedseg.synthetic.demo import demo_scene
from jaxpedseg.synthetic.scene import Car, Clothes, Pole, Scene, Walker, pixels_per_metre

__all__ = [
    "Car",
    "Clip",
    "Clothes",
    "Pole",
    "Scene",
    "Walker",
    "demo_scene",
    "pixels_per_metre",
    "render",
]
