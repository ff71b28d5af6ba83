"""What a synthetic clip shows, declared as plain values."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

type Colour = tuple[int, int, int]
type Waypoint = tuple[float, float, float]
"""Seconds, then x and y of a place on the ground as shares of the frame's width and height."""


HORIZON = 0.2  # share of the frame's height
CAMERA_HEIGHT = 2.8  # metres
FOCAL_LENGTH = 2.6  # frame heights


@dataclass(frozen=True)
class Clothes:
    """Colours are RGB bytes."""

    top: Colour = (196, 58, 50)
    trousers: Colour = (44, 58, 92)
    shoes: Colour = (38, 34, 34)
    skin: Colour = (222, 172, 140)
    hair: Colour = (58, 40, 30)
    short_sleeves: bool = False
    shorts: bool = False
    stripes: float = 0.0
    """Contrast of stripes across the top, from 0 to 1."""


@dataclass(frozen=True)
class Walker:
    """Someone who goes from waypoint to waypoint, and stands before the first and after the last.

    The gait follows from the speed: two waypoints at one place make them stand, and above about
    2.3 m/s they run. The ground begins at y = 0.55. At y = 0.85 an adult is 0.4 of the frame's
    height, and walks across a 4:3 frame in 4.5 s. Places may lie outside the frame.
    """

    waypoints: tuple[Waypoint, ...]
    height: float = 1.72
    """Metres."""
    clothes: Clothes | None = None
    """By default each walker of a scene gets a different outfit."""
    girth: float = 1.0
    """Thickness, over an average adult's."""
    phase: float = 0.0
    """Strides since the left heel struck, in the first frame."""
    heading: float = 0.0
    """Of someone who never moves, in radians: 0 faces the image's right, π/2 the camera."""

    def __post_init__(self) -> None:
        _check_route(self.waypoints)
        if not 0.5 <= self.height <= 2.5:
            raise ValueError(f"a walker's height is in metres, 0.5 to 2.5, not {self.height}")


@dataclass(frozen=True)
class Car:
    """A car seen from the side. The road lies between y = 0.6 and y = 0.7."""

    waypoints: tuple[Waypoint, ...]
    colour: Colour = (52, 104, 160)

    def __post_init__(self) -> None:
        _check_route(self.waypoints)


@dataclass(frozen=True)
class Pole:
    """A lamp post, which hides whoever is further away, that is, has a smaller y."""

    x: float
    y: float = 0.95
    width: float = 0.14
    """Metres. At 0.8 it hides a whole person."""

    def __post_init__(self) -> None:
        _check_route(((0.0, self.x, self.y),))


@dataclass(frozen=True)
class Scene:
    """A street, who is in it, and the faults of the camera that films it."""

    size: tuple[int, int] = (320, 240)
    """Width and height in pixels."""
    fps: float = 25.0
    frames: int = 50
    walkers: tuple[Walker, ...] = ()
    """Their ids count from 1."""
    cars: tuple[Car, ...] = ()
    poles: tuple[Pole, ...] = ()
    shadow: float = 1.0
    """The share of the ground's brightness that is left in someone's shadow; 1 casts none."""
    noise: float = 1.5
    """Standard deviation of the sensor's noise, in grey levels."""
    exposure: tuple[tuple[float, float], ...] = ()
    """Steps of (seconds, gain): from that time on, the picture is multiplied by the gain."""
    shake: float = 0.0
    """The camera jumps by up to this many pixels in x and in y."""
    pan: float = 0.0
    """Frame widths a second, to the right. Places are those of the first frame."""
    sway: float = 0.0
    """How far the wind moves the trees' leaves, in pixels."""
    seed: int = 0
    """Chooses the street, the noise and the shake."""

    def __post_init__(self) -> None:
        if len(self.size) != 2 or min(self.size) < 16:
            raise ValueError(f"size must be (width, height), each 16 or more, not {self.size}")
        if self.frames < 1 or self.fps <= 0:
            raise ValueError(f"frames and fps must be positive, not {self.frames} and {self.fps}")
        if len(self.walkers) > 254:
            raise ValueError(f"a scene holds at most 254 walkers, not {len(self.walkers)}")


def pixels_per_metre[Rows: (float, np.ndarray)](y: Rows, frame_height: int) -> Rows:
    """The size of things that stand on the ground at `y`, a share of the frame's height."""
    return (y - HORIZON) * frame_height / CAMERA_HEIGHT


def _check_route(waypoints: tuple[Waypoint, ...]) -> None:
    if not waypoints or any(len(waypoint) != 3 for waypoint in waypoints):
        raise ValueError(f"waypoints must be one or more (seconds, x, y), not {waypoints}")
    if any(later[0] <= earlier[0] for earlier, later in pairwise(waypoints)):
        raise ValueError(f"the waypoints' times must increase: {waypoints}")
    if any(not HORIZON < y <= 3 for _, _, y in waypoints):
        raise ValueError(f"y is a share of the frame's height, {HORIZON} to 3: {waypoints}")
