"""Bodies of many builds from the Anny model, and how a pose moves them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .motion import ARM, LEG, PART, PARTS, SIDES, limb
from .raster import vertex_normals

STATURE = 1.7  # sprites have no scale, so all bodies get this one and share the clothes' measures
SMOOTHING_STEPS = 12
# Anny's bones that move as each part; the part turns about the first.
TRUNK_BONES = {
    "Hips": ("root", "pelvis", "spine05"),
    "LowerBack": ("spine04", "spine03"),
    "Spine": ("spine02",),
    "Spine1": ("spine01",),
    "Neck1": ("neck01", "neck02"),
    "Head": ("neck03", "head", "eye"),
}
LIMB_BONES = {
    "Shoulder": ("clavicle", "shoulder01"),
    "Arm": ("upperarm01", "upperarm02"),
    "ForeArm": ("lowerarm01", "lowerarm02"),
    "Hand": ("wrist", "finger", "metacarpal"),
    "UpLeg": ("upperleg01", "upperleg02"),
    "Leg": ("lowerleg01", "lowerleg02"),
    "Foot": ("foot",),
    "ToeBase": ("toe3-1", "toe"),
}
PARENTS = list(range(-1, len(PARTS) - 1))
for _side in SIDES:
    PARENTS[PART[_side + "Shoulder"]], PARENTS[PART[_side + "UpLeg"]] = PART["Spine1"], PART["Hips"]
# Where the forearm goes when the database's elbow bends from the T-pose.
ELBOW_FLEXION = np.array([0, 0.5, 0.75**0.5])


@dataclass(frozen=True)
class Body:
    """A body in Anny's rest pose, with its soles at y = 0."""

    vertices: np.ndarray
    smooth: np.ndarray  # the vertices without the detail that cloth hides
    normals: np.ndarray  # of `smooth`
    faces: np.ndarray
    weights: np.ndarray  # (vertices, parts)
    pivots: np.ndarray  # (parts, 3)
    to_t_pose: np.ndarray  # (parts, 3, 3)
    eye: np.ndarray  # the left one
    neck: np.ndarray  # at the level of the chin
    female: bool

    def share(self, *parts: str) -> np.ndarray:
        """How much each vertex belongs to these parts, of either side."""
        chosen = [name.removeprefix("Left").removeprefix("Right") in parts for name in PARTS]
        return self.weights @ np.array(chosen, np.float32)

    def transforms(self, pose: np.ndarray) -> np.ndarray:
        """The (parts, 3, 4) maps from rest to `pose`."""
        rotations, pivots = pose @ self.to_t_pose, self.pivots.copy()
        for part, parent in enumerate(PARENTS[1:], 1):
            bone = self.pivots[part] - self.pivots[parent]
            pivots[part] = pivots[parent] + rotations[parent] @ bone
        shifts = pivots[..., None] - rotations @ self.pivots[..., None]
        return np.concatenate([rotations, shifts], axis=2).astype(np.float32)


def skin(points: np.ndarray, weights: np.ndarray, transforms: np.ndarray) -> np.ndarray:
    maps = (weights @ transforms.reshape(-1, 12)).reshape(-1, 3, 4)
    return np.einsum("vij,vj->vi", maps[..., :3], points) + maps[..., 3]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def _frame(along: np.ndarray, hinge: np.ndarray) -> np.ndarray:
    third = unit(np.cross(along, hinge))
    return np.stack([unit(along), np.cross(third, unit(along)), third], axis=1)


def _to_t_pose(pivots: np.ndarray) -> np.ndarray:
    rotations = np.tile(np.eye(3), (len(PARTS), 1, 1))
    x, y, _ = np.eye(3)
    for side, sign in SIDES.items():
        _, arm, forearm, hand = limb(side, ARM)
        upper, lower = np.diff(pivots[[arm, forearm, hand]], axis=0)
        target = _frame(sign * x, np.cross(sign * x, ELBOW_FLEXION))
        for part, bone in ((arm, upper), (forearm, lower), (hand, lower)):
            rotations[part] = target @ _frame(bone, np.cross(upper, lower)).T
        for part in limb(side, LEG[:2]):
            rotations[part] = _frame(-y, x) @ _frame(pivots[part + 1] - pivots[part], x).T
    return rotations


def _group(labels: list[str]) -> tuple[np.ndarray, list[int]]:
    """Which part each of Anny's bones belongs to, and the bone at each part's pivot."""
    members, first = np.zeros((len(labels), len(PARTS)), np.float32), []
    for index, part in enumerate(PARTS):
        side = next((side for side in SIDES if part.startswith(side)), "")
        bones = LIMB_BONES[part.removeprefix(side)] if side else TRUNK_BONES[part]
        suffix = f".{side[0]}" if side else ""
        members[:, index] = [name.startswith(bones) and name.endswith(suffix) for name in labels]
        first.append(labels.index(bones[0] + suffix))
    return members, first


def make_bodies(count: int, rng: np.random.Generator) -> list[Body]:
    # Imported here because they are slow to load, and --help needs neither.
    import anny
    import torch

    torch.set_num_threads(1)
    model = anny.Anny(skinning_method="lbs")
    labels, faces = list(model.bone_labels), model.faces.numpy().astype(np.int32)
    members, first = _group(labels)
    bones, shares = model.vertex_bone_indices.numpy(), model.vertex_bone_weights.numpy()
    weights = np.einsum("vk,vkp->vp", shares, members[bones]).astype(np.float32)
    edges = sparse.csr_array((np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, 1).ravel())))
    average = sparse.diags_array(1 / edges.sum(1)) @ edges

    bodies = []
    for index in range(count):
        female = bool(index % 2)
        features = {
            "gender": abs(female - rng.uniform(0, 0.15)),
            "age": rng.uniform(0.25, 0.5) if rng.random() < 0.08 else rng.uniform(0.62, 1),
            "muscle": rng.uniform(0.1, 0.8),
            "weight": rng.uniform(0.25, 1) if rng.random() < 0.75 else 1.0,
            "height": rng.uniform(0.3, 0.75),
            "proportions": rng.uniform(0.2, 0.8),
        }
        with torch.no_grad():
            rest = model(phenotype_kwargs=features)
        vertices, heads = (
            rest[key][0].numpy()[:, [0, 2, 1]] * [1, 1, -1]
            for key in ("rest_vertices", "rest_bone_heads")
        )
        floor, scale = [0, vertices[:, 1].min(), 0], STATURE / np.ptp(vertices[:, 1])
        vertices, heads = (((a - floor) * scale).astype(np.float32) for a in (vertices, heads))
        smooth = vertices
        for _ in range(SMOOTHING_STEPS):
            smooth = (smooth + average @ smooth) / 2
        smooth = smooth.astype(np.float32)
        pivots, normals = heads[first], vertex_normals(smooth, faces)
        eye, neck = heads[labels.index("eye.L")], heads[labels.index("neck02")]
        rotations = _to_t_pose(pivots)
        bodies.append(
            Body(vertices, smooth, normals, faces, weights, pivots, rotations, eye, neck, female)
        )
    return bodies
