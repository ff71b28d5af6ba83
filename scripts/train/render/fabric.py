"""Square RGB textures in [0, 1] for cloth, skin and hair."""

from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat

SIZE = 128
PATCH = 56  # pixels of a photo, about 14 cm of cloth
PHOTOS = 400
GARMENTS = {
    "upper": ("blazer", "blouse", "cardigan", "coat", "dress", "hoodie", "jacket", "shirt",
              "suit", "sweater", "sweatshirt", "t-shirt", "top"),
    "lower": ("jeans", "leggings", "pants", "shorts", "skirt", "suit"),
}  # fmt: skip
DULL = np.array([
    (22, 22, 25), (30, 30, 33), (42, 42, 46), (28, 34, 56), (70, 72, 76), (50, 66, 96),
    (88, 112, 145), (125, 125, 128), (82, 62, 48), (72, 78, 56), (175, 158, 128), (228, 226, 222),
]) / 255  # fmt: skip
SKIN = np.array([(240, 200, 180), (222, 172, 142), (190, 138, 104), (135, 90, 64), (72, 48, 38)])
HAIR = np.array([
    (20, 17, 16), (26, 21, 19), (42, 31, 25), (62, 43, 31), (98, 68, 44), (180, 148, 100),
    (160, 156, 152),
]) / 255  # fmt: skip
BRIGHT_SHARE = {"upper": 0.25, "lower": 0.08}
PHOTO_SHARE = 0.4
NOISES = 64


def _noise(rng: np.random.Generator) -> np.ndarray:
    """Streaks of unit variance that tile, like the folds of cloth."""
    fy, fx = np.fft.fftfreq(SIZE)[:, None], np.fft.rfftfreq(SIZE)
    angle = rng.uniform(0, np.pi)
    along, across = fx * np.cos(angle) + fy * np.sin(angle), fy * np.cos(angle) - fx * np.sin(angle)
    gain = np.exp(-np.hypot(along * rng.uniform(1, 4), across) * rng.uniform(15, 40))
    gain[0, 0] = 0
    noise = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(SIZE, SIZE))) * gain)
    return (noise / noise.std()).astype(np.float32)[..., None]


def _patches(ccp: Path) -> dict[str, list[np.ndarray]]:
    """A square from the middle of each large garment of Clothing Co-Parsing."""
    patches: dict[str, list[np.ndarray]] = {kind: [] for kind in GARMENTS}
    for path in sorted(ccp.glob("annotations/pixel-level/*.mat"))[:PHOTOS]:
        if not any(patches.values()):
            names = [str(name[0]) for name in loadmat(ccp / "label_list.mat")["label_list"][0]]
        labels = loadmat(path)["groundtruth"]
        photo = cv2.imread(str(ccp / "photos" / f"{path.stem}.jpg"))[..., ::-1]
        for kind, garments in GARMENTS.items():
            mask = np.array([name in garments for name in names], np.uint8)[labels]
            mask[[0, -1]], mask[:, [0, -1]] = 0, 0
            _, room, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(mask, cv2.DIST_C, 3))
            if room > (half := PATCH // 2):
                patches[kind].append(photo[y - half : y + half, x - half : x + half].copy())
    return patches


class Fabrics:
    def __init__(self, ccp: Path, rng: np.random.Generator) -> None:
        self.patches = _patches(ccp)
        self.noises = [_noise(rng) for _ in range(NOISES)]

    def plain(self, colour: np.ndarray, grain: float, rng: np.random.Generator) -> np.ndarray:
        first, second = (self.noises[i] for i in rng.integers(NOISES, size=2))
        # Creases are narrow and dark.
        creases = np.exp(-8 * second**2) - 0.25
        return (colour + 0.04) * (1 + grain * (first - 1.3 * creases)) - 0.04

    def skin(self, rng: np.random.Generator) -> np.ndarray:
        tone = (len(SKIN) - 1) * rng.random() ** 1.6
        colour = np.array([np.interp(tone, range(len(SKIN)), channel) for channel in SKIN.T])
        return self.plain(colour / 255 * rng.normal(0.95, 0.015, 3), 0.015, rng)

    def hair(self, rng: np.random.Generator) -> np.ndarray:
        return self.plain(rng.choice(HAIR) * rng.uniform(0.8, 1.2), 0.13, rng)

    def cloth(self, kind: str, rng: np.random.Generator) -> np.ndarray:
        if self.patches[kind] and rng.random() < PHOTO_SHARE:
            patch = self.patches[kind][rng.integers(len(self.patches[kind]))]
            patch = cv2.resize(patch, (SIZE // 4, SIZE // 2), interpolation=cv2.INTER_AREA)
            mirrored = np.pad(patch, ((0, SIZE // 2), (0, 3 * SIZE // 4), (0, 0)), "symmetric")
            return self.plain(mirrored.astype(np.float32) / 255, 0.05, rng)
        colour = _colour(kind, rng)
        if rng.random() < BRIGHT_SHARE[kind] / 2:
            wave = np.sin(np.arange(SIZE) * 2 * np.pi / SIZE * rng.integers(3, 16))
            band = (wave > rng.uniform(-0.3, 0.7)).astype(np.float32)
            stripes, checks = band[:, None], (band[:, None] + band) / 2
            pattern = (stripes, stripes.T, checks)[rng.integers(3)]
            colour = colour + pattern[..., None] * (_colour(kind, rng) - colour)
        return self.plain(colour, rng.uniform(0.025, 0.1), rng)


def _colour(kind: str, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < BRIGHT_SHARE[kind]:
        hsv = np.float32([[[rng.uniform(-160, 130) % 360, *rng.uniform((0.1, 0.25), 0.8)]]])
        return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0]
    return rng.choice(DULL) * rng.uniform(0.8, 1.1) * rng.normal(1, 0.025, 3)
