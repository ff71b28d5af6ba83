"""Dress and pose a body. Lengths are metres on a body of `STATURE`."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from . import shapes
from .body import STATURE, Body, skin, unit
from .fabric import Fabrics
from .motion import ARM, LEG, PART, PARTS, SIDES, limb

HEEL_HEIGHT = 0.015  # of the labelled points above the sole
TOE_HEIGHT = 0.02
JOINT_PIVOTS = ("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot")


class Layer(IntEnum):
    """Later layers hide earlier ones."""

    SKIN = 0
    SOCKS = 1
    LOWER = 2
    TOP = 3
    JACKET = 4
    HAIR = 5
    SHOES = 6
    SOLES = 7
    BAG = 8
    HAT = 9


class Mesh(NamedTuple):
    points: np.ndarray
    faces: np.ndarray
    cover: np.ndarray  # (points, layers): positive where the layer lies
    uv: np.ndarray
    tint: np.ndarray  # (points, 3)


class Figure(NamedTuple):
    mesh: Mesh
    textures: np.ndarray  # one for each layer
    joints: np.ndarray  # (18, 3)


def _ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    return np.clip((values - start) / (end - start), 0, 1)


def _uv(points: np.ndarray) -> np.ndarray:
    return np.stack([points[:, 0] + 0.6 * points[:, 2], points[:, 1]], axis=1)


class Pattern:
    """A body's measures, which all its outfits share."""

    def __init__(self, body: Body) -> None:
        self.body = body
        points = body.smooth
        self.arm, self.leg = body.share(*ARM[1:]), body.share(*LEG)
        self.head, self.neck = body.share("Head"), body.share("Neck1")
        self.hand = body.share("Hand")
        self.trunk = np.clip(1 - self.arm - self.leg - self.head - self.neck, 0, 1)
        self.hip, self.knee, self.ankle = body.pivots[limb("Left", LEG[:3]), 1]
        shoulder, _, wrist = body.pivots[limb("Left", ARM[1:])]
        folded = np.column_stack([np.abs(points[:, 0]), points[:, 1:]])
        # 0 at the shoulder and 1 at the wrist.
        self.along_arm = (folded - shoulder) @ (wrist - shoulder) / np.sum((wrist - shoulder) ** 2)
        self.wrists = np.column_stack([np.sign(points[:, 0]), np.ones((len(points), 2))]) * wrist
        self.wrists = self.wrists.astype(np.float32)

        # Offsets from the bones of the limbs, along which sleeves and trouser legs widen.
        self.radial = np.zeros_like(points)
        for side in SIDES:
            for part in limb(side, ARM[1:3] + LEG[:2]):
                bone = unit(body.pivots[part + 1] - body.pivots[part])
                offset = points - body.pivots[part]
                self.radial += body.weights[:, [part]] * (offset - np.outer(offset @ bone, bone))
        self.radius = np.linalg.norm(self.radial, axis=1)
        self.radial = unit(self.radial)

        # A loose top spans the hollows of the waist and back.
        torso = (self.arm + self.head + self.neck < 0.3) & (points[:, 1] > self.hip - 0.06)
        self.slack = np.zeros_like(points)
        self.slack[torso] = shapes.span(points[torso])

        self.shoes = []
        for side in SIDES:
            foot = body.weights[:, limb(side, LEG[1:])].sum(1) > 0.5
            self.shoes.append(shapes.wrap(body.vertices[foot & (points[:, 1] < self.ankle + 0.01)]))
        skull = body.vertices[(self.head > 0.5) & (points[:, 1] > body.eye[1] + 0.02)]
        self.skull_radii = np.ptp(skull, axis=0) / 2
        self.skull = (skull.min(0) + skull.max(0)) / 2


class _Outfit:
    def __init__(self, pattern: Pattern, pose: np.ndarray, rng: np.random.Generator) -> None:
        self.pattern, self.body, self.rng = pattern, pattern.body, rng
        self.transforms = self.body.transforms(pose)
        self.points = self.body.vertices.copy()
        self.y = self.body.vertices[:, 1]
        self.cover = np.full((len(self.points), len(Layer)), -1, np.float32)
        self.tint = np.ones_like(self.points)
        self.pieces: list[Mesh] = []

    def place(self, points: np.ndarray, part: str) -> np.ndarray:
        transform = self.transforms[PART[part]]
        return points @ transform[:, :3].T + transform[:, 3]

    def add(self, posed: np.ndarray, rest: np.ndarray, layer: Layer) -> Mesh:
        cover = np.full((len(posed), len(Layer)), -1, np.float32)
        cover[:, layer] = 1
        self.pieces.append(Mesh(posed, shapes.FACES, cover, _uv(rest), np.ones_like(posed)))
        return self.pieces[-1]

    def attach(self, rest: np.ndarray, part: str, layer: Layer) -> None:
        self.add(self.place(rest, part), rest, layer)

    def wear(self, layer: Layer, inside: np.ndarray, loose: np.ndarray) -> None:
        """Cover the body where `inside` is positive, and move it there to `loose`."""
        self.cover[:, layer] = inside
        self.points += _ramp(inside, -0.008, 0.004)[:, None] * (loose - self.points)

    def thickened(self, thickness: float, widening: np.ndarray) -> np.ndarray:
        waves = self.rng.normal(0, (16, 32, 16), (4, 3)).astype(np.float32)
        folds = np.sin(self.body.smooth @ waves.T).sum(1) * 0.16 * thickness
        outward = self.body.normals * (thickness + folds)[:, None]
        return self.body.smooth + outward + self.pattern.radial * widening[:, None]

    def trousers(self, hem: float, width: float) -> None:
        p = self.pattern
        tube = np.interp(self.y, (p.ankle, p.knee, p.hip), (0.8 * width, width, 1.15 * width))
        widening = np.maximum(tube - p.radius, 0) * p.leg * _ramp(self.y, p.hip, p.hip - 0.15)
        inside = np.minimum(np.minimum(self.y - hem, p.hip + 0.13 - self.y), 0.5 - p.arm)
        self.wear(Layer.LOWER, inside, self.thickened(0.004 + 0.08 * width, widening))

    def top(self, layer: Layer, hem: float, sleeve: float, thickness: float) -> None:
        p, rng = self.pattern, self.rng
        neck = self.body.pivots[PART["Neck1"]]
        x, _, z = (self.body.vertices - neck).T
        scoop = rng.uniform(0.3, 0.8) * np.maximum(z + 0.03, 0) * _ramp(np.abs(x), 0.11, 0.03)
        collar = neck[1] + thickness - 0.012 - scoop - self.y
        cuff = np.where(p.arm > 0.3, 0.45 * (sleeve - p.along_arm), 1)
        waist = np.where(p.arm > 0.3, 1, self.y - hem)
        inside = np.minimum(np.minimum(collar, cuff), np.minimum(waist, 0.5 - p.head))
        width = rng.uniform(0.025, 0.04) + 0.4 * thickness
        widening = np.maximum(width * (1.2 - 0.4 * p.along_arm) - p.radius, 0) * (p.arm - p.hand)
        loose = self.thickened(thickness, widening - 0.35 * thickness * p.arm)
        loose += p.slack * min(1, rng.uniform(0.2, 1) + 15 * thickness)
        # Stay outside the trousers.
        loose += self.body.normals * (0.008 * _ramp(self.y, p.hip + 0.2, p.hip) * p.trunk)[:, None]
        self.wear(layer, inside, loose)
        front = (z > 0) & (p.arm < 0.3)
        if layer == Layer.JACKET and rng.random() < 0.5:
            gap = rng.uniform(0.01, 0.06) + rng.uniform(0, 0.1) * (self.y - p.hip - 0.2)
            self.cover[front, layer] = np.minimum(inside, np.abs(x) - gap)[front]
        elif layer == Layer.TOP and rng.random() < 0.25:  # a print on the chest
            size = rng.uniform(0.03, 0.1, 2)
            badge = np.minimum(size[0] - np.abs(x), size[1] - np.abs(self.y - neck[1] + 0.22))
            self.cover[:, Layer.HAT] = np.where(front, badge, -1)

    def skirt(self, posed: np.ndarray, layer: Layer, hem: float) -> None:
        p, rng = self.pattern, self.rng
        levels = np.linspace(p.hip + 0.13, hem, shapes.RINGS)
        rows = np.flatnonzero((p.arm < 0.1) & (self.y < levels[0] + 0.03) & (self.y > hem - 0.03))
        bands = [posed[rows[np.abs(self.y[rows] - level) < 0.025]] for level in levels]
        thighs = self.transforms[[PART["Hips"], PART["LeftUpLeg"], PART["RightUpLeg"]], :, :3]
        outward = unit(shapes.CIRCLE @ thighs.mean(0).T)
        drop = (levels[0] - levels)[:, None, None]
        pleats = rng.normal(0, 0.3, (shapes.AROUND, 1))
        margins = 0.012 * _ramp(drop, 0, 0.08) + drop * rng.uniform(0.02, 0.13) * (1 + pleats)
        rest = (0.17 * shapes.CIRCLE + levels[:, None, None] * [0, 1, 0]).reshape(-1, 3)
        piece = self.add(shapes.drape(bands, outward, margins), rest, layer)
        piece.tint[:] *= (1 + 0.6 * drop * pleats).reshape(-1, 1)

    def face(self) -> None:
        rng, eye = self.rng, self.body.eye
        rows = np.flatnonzero(self.pattern.head > 0.3)
        x, y, z = (self.body.vertices[rows] - [0, *eye[1:]]).T / (eye[0] / 0.03)
        marks = [  # centre, radii and colour of the eyes, brows and lips
            ((0.031, 0), (0.017, 0.008), np.full(3, 0.3)),
            ((0.033, 0.019), (0.023, 0.005), np.full(3, rng.uniform(0.25, 0.7))),
            ((0, -0.068), (0.024, 0.008), np.array([0.8, 0.55, 0.55])),
        ]
        if rng.random() < 0.1:  # sunglasses
            marks.append(((0.033, 0), (0.033, 0.018), np.full(3, 0.12)))
        if not self.body.female and rng.random() < 0.3:  # a beard
            marks.append(((0, -0.095), (0.07, 0.042), np.full(3, rng.uniform(0.3, 0.8))))
        for (cx, cy), (rx, ry), colour in marks:
            spread = ((np.abs(x) - cx) / rx) ** 2 + ((y - cy) / ry) ** 2
            self.tint[rows] *= 1 + (np.exp(-(spread**2)) * (z > -0.06))[:, None] * (colour - 1)

    def hair(self) -> None:
        p, rng, eye = self.pattern, self.rng, self.body.eye
        long = rng.random() < (0.75 if self.body.female else 0.06)
        depth = eye[2] - self.body.vertices[:, 2]
        brow, side = rng.uniform(0.03, 0.065), -0.07 if long else rng.uniform(0, 0.02)
        line = np.interp(depth, (0.01, 0.045, 0.09, 0.125), (brow, side, side, -0.075))
        inside = np.minimum(self.y - eye[1] - line, p.head + p.neck - 0.5)
        if not long and rng.random() < 0.1:  # balding
            inside = np.minimum(inside, eye[1] + 0.055 - self.y)
        self.cover[:, Layer.HAIR] = inside
        volume = rng.uniform(0.004, 0.02) * _ramp(inside, -0.005, 0.03)
        self.points += self.body.normals * volume[:, None]
        width, _, length = p.skull_radii
        if long and rng.random() < 0.7:
            fall = rng.uniform(0.1, 0.2)
            centre = np.array([0, eye[1] + 0.08 - fall, p.skull[2] - 0.045])
            rest = shapes.blob(centre, np.array([width + 0.015, fall, 0.75 * length]), 0.25)
            low = _ramp(rest[:, 1:2], eye[1], eye[1] - 0.2)
            rest[:, 2:] -= 0.045 * low
            posed = (1 - low) * self.place(rest, "Head") + low * self.place(rest, "Spine1")
            self.add(posed, rest, Layer.HAIR)
        elif long:  # a bun or a ponytail
            fall = rng.uniform(0.04, 0.12)
            centre = np.array([0, eye[1] + 0.07 - fall, p.skull[2] - length - 0.025])
            self.attach(shapes.blob(centre, np.array([0.035, fall, 0.035])), "Head", Layer.HAIR)

    def hat(self) -> None:
        width, _, length = self.pattern.skull_radii
        band = np.array([0, self.body.eye[1] + 0.03, self.pattern.skull[2]])
        radii = np.array([width + 0.018, STATURE - band[1] + 0.025, length + 0.018])
        crown = shapes.blob(band, radii, 0.15)
        crown[:, 1] = np.maximum(crown[:, 1], band[1] + 0.2 * np.minimum(crown[:, 2] - band[2], 0))
        self.attach(crown, "Head", Layer.HAT)
        style = self.rng.random()
        if style < 0.5:
            peak = shapes.blob(band + np.array([0, 0.005, length]), np.array([width, 0.008, 0.08]))
            self.attach(peak, "Head", Layer.HAT)
        elif style < 0.7:
            brim = shapes.blob(band, np.array([width + 0.06, 0.01, length + 0.06]))
            self.attach(brim, "Head", Layer.HAT)

    def backpack(self) -> None:
        p, chest = self.pattern, self.body.pivots[PART["Spine1"]]
        radii = self.rng.uniform((0.12, 0.17, 0.05), (0.17, 0.25, 0.1))
        back = self.points[(p.trunk > 0.9) & (self.y > chest[1] - 0.1), 2].min()
        centre = np.array([0, chest[1] + 0.1 - radii[1], back - 0.7 * radii[2]])
        self.attach(shapes.blob(centre, radii, 0.4), "Spine", Layer.BAG)
        straps = 0.02 - np.abs(np.abs(self.body.vertices[:, 0]) - 0.11)
        self.cover[:, Layer.BAG] = np.minimum(straps, self.y - chest[1] + 0.12) - p.head

    def shoes(self) -> np.ndarray:
        """Put shoes on, and give the heel and the toe of each."""
        rng, feet = self.rng, []
        padding = rng.uniform((0.004, 0.005, 0.005), (0.01, 0.016, 0.012))
        sole = rng.uniform(-0.02, 0.018)
        for side, hull in zip(SIDES, self.pattern.shoes, strict=True):
            shoe = hull + padding * np.sign(shapes.SPHERE) * np.abs(shapes.SPHERE) ** 0.6
            heel, toe = shoe[shoe[:, 2].argmin()].copy(), shoe[shoe[:, 2].argmax()].copy()
            heel[1], toe[1] = HEEL_HEIGHT - padding[1], TOE_HEIGHT - padding[1]
            heel[2] += 0.008
            toe[2] -= 0.004
            rest = np.vstack([shoe, heel, toe])
            ball = self.body.pivots[PART[side + "ToeBase"], 2]
            bent = _ramp(rest[:, 2:], ball - 0.03, ball + 0.02)
            posed = self.place(rest, side + "Foot") * (1 - bent)
            posed += self.place(rest, side + "ToeBase") * bent
            self.add(posed[:-2], shoe, Layer.SHOES).cover[:, Layer.SOLES] = sole - shoe[:, 1]
            feet.append(posed[-2:])
        # What shows of the foot is the shoe's collar, or the leg of a boot.
        rise = rng.uniform(0.08, 0.28) if rng.random() < 0.12 else 0.005
        self.cover[:, Layer.SHOES] = self.pattern.ankle + rise - self.y
        self.cover[:, Layer.SOCKS] = self.pattern.ankle + rng.uniform(-0.1, 0.12) - self.y
        return np.vstack(feet)

    def garments(self) -> tuple[Layer, float] | None:
        """Put on the clothes that follow the body; give the layer and hem of any that hangs."""
        p, rng, hanging = self.pattern, self.rng, None
        style = rng.random()
        if self.body.female and style < 0.3:
            layer = Layer.LOWER if rng.random() < 0.6 else Layer.TOP
            hanging = layer, p.knee + rng.uniform(-0.28, 0.18)
            self.trousers(p.hip - 0.1, 0)
        elif style > 0.8:
            self.trousers(p.knee + rng.uniform(-0.08, 0.28), rng.uniform(0.04, 0.085))
        else:
            self.trousers(p.ankle + rng.uniform(-0.01, 0.05), rng.uniform(0.035, 0.08))
        jacket = rng.random() < (0.15 if style > 0.8 else 0.55)
        sleeve = rng.choice([0.02, 0.25, 0.35, 0.7, 0.97], p=[0.1, 0.25, 0.25, 0.08, 0.32])
        hem = p.hip + rng.uniform(-0.06, 0.1)
        self.top(Layer.TOP, hem, sleeve, rng.uniform(0.006, 0.016))
        if jacket:
            self.top(Layer.JACKET, hem - rng.uniform(0, 0.05), 0.98, rng.uniform(0.014, 0.036))
            if rng.random() < 0.3:
                hanging = Layer.JACKET, p.knee + rng.uniform(-0.08, 0.28)
            if rng.random() < 0.25:  # a hood, hanging down
                centre = self.body.pivots[PART["Neck1"]] + [0, -0.01, -0.07]
                hood = shapes.blob(centre, np.array([0.11, 0.07, 0.075]))
                self.attach(hood, "Spine1", Layer.JACKET)
        return hanging


def dress(pattern: Pattern, pose: np.ndarray, fabrics: Fabrics, rng: np.random.Generator) -> Figure:
    outfit, body = _Outfit(pattern, pose, rng), pattern.body
    # Anny's fingers are spread; drawing them in passes for a relaxed hand or a fist.
    curl = rng.uniform(0.18, 0.48) * pattern.hand * _ramp(pattern.along_arm, 1.1, 1.35)
    outfit.points += curl[:, None] * (pattern.wrists - outfit.points)
    hanging = outfit.garments()
    outfit.face()
    outfit.hair()
    feet = outfit.shoes()
    if rng.random() < 0.13:
        outfit.hat()
    if rng.random() < 0.13:
        outfit.backpack()
    posed = skin(outfit.points, body.weights, outfit.transforms)
    if hanging:
        outfit.skirt(posed, *hanging)

    # The shoes replace the feet, whose toes would poke through where the sole bends.
    faces = body.faces[outfit.y[body.faces[:, 0]] > 0.6 * pattern.ankle]
    pieces = [Mesh(posed, faces, outfit.cover, _uv(body.vertices), outfit.tint), *outfit.pieces]
    starts = np.cumsum([0] + [len(piece.points) for piece in pieces[:-1]])
    pieces = [p._replace(faces=p.faces + start) for p, start in zip(pieces, starts, strict=True)]
    mesh = Mesh(*(np.concatenate(field, dtype=np.float32) for field in zip(*pieces, strict=True)))
    mesh = mesh._replace(faces=mesh.faces.astype(np.int32))

    pivots = skin(body.pivots, np.eye(len(PARTS)), outfit.transforms)
    crown = outfit.place(np.array([0, STATURE + 0.005, pattern.skull[2]]), "Head")
    limbs = pivots[[PART[side + part] for part in JOINT_PIVOTS for side in SIDES]]
    joints = np.vstack([crown, outfit.place(body.neck, "Neck1"), limbs, feet])
    return Figure(mesh, _textures(fabrics, rng), joints)


def _textures(fabrics: Fabrics, rng: np.random.Generator) -> np.ndarray:
    textures = {Layer.SKIN: fabrics.skin(rng), Layer.HAIR: fabrics.hair(rng)}
    for layer in (Layer.TOP, Layer.JACKET, Layer.BAG, Layer.HAT):
        textures[layer] = fabrics.cloth("upper", rng)
    textures[Layer.LOWER] = fabrics.cloth("lower", rng)
    for layer in (Layer.SOCKS, Layer.SOLES):
        textures[layer] = fabrics.plain(np.full(3, rng.choice([0.1, 0.3, 0.85])), 0.03, rng)
    black = fabrics.plain(np.full(3, 0.1), 0.15, rng)
    textures[Layer.SHOES] = black if rng.random() < 0.3 else fabrics.cloth("lower", rng)
    if rng.random() < 0.15:  # a suit or a tracksuit
        textures[Layer.JACKET] = textures[Layer.LOWER]
    return np.stack([textures[layer] for layer in Layer], dtype=np.float32)
