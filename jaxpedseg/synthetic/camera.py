"""Film a scene, and write down exactly what is where."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxpedseg import pose
from jaxpedseg.synthetic import figure, props
from jaxpedseg.synthetic.motion import Stance, follow, walk
from jaxpedseg.synthetic.scene import Car, Scene, pixels_per_metre
from jaxpedseg.synthetic.sprites import Sprite, paste
from jaxpedseg.synthetic.street import FAR_KERB, street

_TREE_ROW = FAR_KERB - 0.015
_TREE_SPACING = 8.0  # metres


class Clip(NamedTuple):
    """Frames and exact labels, as NumPy arrays. Walker `i` of the scene has the id `i + 1`."""

    frames: np.ndarray
    """uint8 (frames, height, width, 3)."""
    masks: np.ndarray
    """uint8 (frames, height, width): the id of the walker who is seen there, or 0."""
    alpha: np.ndarray
    """uint8 (frames, height, width): how much of each pixel walkers cover, out of 255."""
    boxes: np.ndarray
    """(frames, walkers, 4): the whole body, even where it is hidden or out of the frame."""
    joints: np.ndarray
    """(frames, walkers, joints, 2), in the order of `pose.JOINTS`."""
    visible: np.ndarray
    """bool (frames, walkers): whether any pixel of the mask is theirs."""
    heading: np.ndarray
    """(frames, walkers), in radians."""
    hip_flexion: np.ndarray
    """(frames, walkers, 2): radians, left then right."""
    knee_flexion: np.ndarray
    phase: np.ndarray
    """(frames, walkers), in strides. The left heel strikes at whole numbers, the right between."""
    camera: np.ndarray
    """(frames, 2): how far pan and shake have moved the picture, in pixels."""
    fps: float


class _Layer(NamedTuple):
    row: float  # where it stands; lower in the picture is nearer
    sprite: Sprite
    id: int = 0


def render(scene: Scene) -> Clip:
    """The scene's frames and labels. The same scene always gives the same clip."""
    scenery_random, shake_random, noise_random = np.random.default_rng(scene.seed).spawn(3)
    times = np.arange(scene.frames) / scene.fps
    camera = shake_random.uniform(-scene.shake, scene.shake, (scene.frames, 2))
    camera[:, 0] -= scene.pan * scene.size[0] * times
    side, end = np.ceil(np.abs(camera).max(0)).astype(int) + 1
    backdrop = street(scene.size, (side, end), scenery_random)
    scenery = _scenery(scene, side, scenery_random)
    walks = [walk(walker, scene) for walker in scene.walkers]
    clip = _blank_clip(scene, camera)

    for frame, shift in enumerate(camera):
        stances = [_shifted(stances[frame], shift) for stances in walks]
        layers = [_Layer(row + shift[1], sprite.moved(*shift)) for row, sprite, _ in scenery(frame)]
        picture = _lit_street(scene, backdrop.moved(*shift), stances)
        _compose(picture, clip.masks[frame], clip.alpha[frame], layers + _people(scene, stances))
        clip.frames[frame] = _expose(scene, picture, times[frame], noise_random)
        _label(clip, frame, stances)
    return clip


def _blank_clip(scene: Scene, camera: np.ndarray) -> Clip:
    def per_pixel(*shape: int) -> np.ndarray:
        return np.zeros((scene.frames, *scene.size[::-1], *shape), np.uint8)

    def per_walker(*shape: int) -> np.ndarray:
        return np.zeros((scene.frames, len(scene.walkers), *shape), np.float32)

    return Clip(
        frames=per_pixel(3),
        masks=per_pixel(),
        alpha=per_pixel(),
        boxes=per_walker(4),
        joints=per_walker(len(pose.JOINTS), 2),
        visible=per_walker().astype(bool),
        heading=per_walker(),
        hip_flexion=per_walker(2),
        knee_flexion=per_walker(2),
        phase=per_walker(),
        camera=camera.astype(np.float32),
        fps=scene.fps,
    )


def _scenery(
    scene: Scene, margin: int, random: np.random.Generator
) -> Callable[[int], list[_Layer]]:
    """A function from a frame's index to the trees, poles and cars in it."""
    width, height = scene.size
    scale, row = pixels_per_metre(_TREE_ROW, height), _TREE_ROW * height
    spacing = _TREE_SPACING * scale
    places = np.arange(-(margin // spacing + 1) * spacing, width + margin, spacing) + 0.12 * width
    trees = [props.tree(scale, random).moved(round(x), round(row)) for x in places]
    poles = []
    for pole in scene.poles:
        post = props.lamp_post(pole.width, pixels_per_metre(pole.y, height))
        poles.append(_Layer(pole.y * height, post.moved(pole.x * width, pole.y * height)))
    drives = [_drive(car, scene) for car in scene.cars]

    def at(frame: int) -> list[_Layer]:
        seconds = frame / scene.fps
        crowns = [props.swayed(t, scene.sway, seconds + t.left) if scene.sway else t for t in trees]
        return [*(_Layer(row, crown) for crown in crowns), *poles, *(go(frame) for go in drives)]

    return at


def _drive(car: Car, scene: Scene) -> Callable[[int], _Layer]:
    route = follow(car.waypoints, scene)
    facing = 1 if car.waypoints[-1][1] >= car.waypoints[0][1] else -1

    def at(frame: int) -> _Layer:
        sprite = props.car(car.colour, route.scale[frame], facing=facing)
        return _Layer(route.pixel[frame, 1], sprite.moved(*route.pixel[frame]))

    return at


def _shifted(stance: Stance, shift: np.ndarray) -> Stance:
    offset = np.append(shift, 0).astype(np.float32)
    limbs = stance.limbs._replace(start=stance.limbs.start + offset, end=stance.limbs.end + offset)
    return stance._replace(limbs=limbs, joints=stance.joints + shift, ground=stance.ground + shift)


def _lit_street(scene: Scene, backdrop: Sprite, stances: list[Stance]) -> np.ndarray:
    width, height = scene.size
    picture = backdrop.within((height, width))[1][..., :3].copy()
    for stance in stances if scene.shadow < 1 else ():
        row, tilt = float(stance.ground[1]), float(stance.pose.tilt)
        shadow = figure.shadow(stance.limbs, row, tilt, (height, width))
        paste(picture, shadow._replace(pixels=shadow.pixels * (1 - scene.shadow)))
    return picture


def _people(scene: Scene, stances: list[Stance]) -> list[_Layer]:
    layers = []
    for index, (walker, stance) in enumerate(zip(scene.walkers, stances, strict=True)):
        clothes = walker.clothes or figure.WARDROBE[index % len(figure.WARDROBE)]
        sprite = figure.figure(stance.limbs, float(stance.pose.heading), clothes, scene.size[::-1])
        layers.append(_Layer(stance.ground[1], sprite, index + 1))
    return layers


def _compose(picture: np.ndarray, ids: np.ndarray, alpha: np.ndarray, layers: list[_Layer]) -> None:
    """Paint the layers from far to near into the picture and its labels."""
    for layer in sorted(layers, key=lambda layer: layer.row):
        paste(picture, layer.sprite)
        region, pixels = layer.sprite.within(ids.shape)
        cover = pixels[..., 3]
        ids[region][cover > 0.5] = layer.id
        covered = alpha[region] * (1 - cover) + 255 * bool(layer.id) * cover
        alpha[region] = covered.round()


def _expose(
    scene: Scene, picture: np.ndarray, seconds: float, random: np.random.Generator
) -> np.ndarray:
    gains = [gain for start, gain in sorted(scene.exposure) if start <= seconds]
    if gains:
        picture *= gains[-1]
    if scene.noise:
        picture += scene.noise * random.standard_normal(picture.shape, np.float32)
    return np.rint(picture).clip(0, 255)


def _label(clip: Clip, frame: int, stances: list[Stance]) -> None:
    for index, stance in enumerate(stances):
        low, high = figure.extent(stance.limbs)
        clip.boxes[frame, index] = *(low + 0.5), *(high - low)
        clip.joints[frame, index] = stance.joints
        clip.visible[frame, index] = (clip.masks[frame] == index + 1).any()
        clip.heading[frame, index] = stance.pose.heading % (2 * np.pi)
        clip.hip_flexion[frame, index] = stance.pose.angles.hip + stance.pose.angles.lean
        clip.knee_flexion[frame, index] = stance.pose.angles.knee
        clip.phase[frame, index] = stance.phase
