"""What cameras and codecs do to a picture."""

import cv2
import numpy as np

LEVELS = np.linspace(0, 1, 256)[:, None]


def degraded(random: np.random.Generator, rgb: np.ndarray, least_scale: float) -> np.ndarray:
    """Recoloured, blurred, noisy and compressed, at as little as `least_scale` of its size."""
    shape = rgb.shape[1::-1]
    scale = least_scale ** random.random() if random.random() < 0.4 else 1
    if scale < 1:
        rgb = cv2.resize(rgb, None, None, scale, scale)
    rgb = _recoloured(random, rgb)
    if random.random() < 0.12:
        rgb = cv2.blur(rgb, (3, 1) if scale < 0.7 else (random.choice((3, 5)), 1))
    if random.random() < 0.2:
        noise = random.standard_normal((*rgb.shape[:2], 1), np.float32) * random.uniform(1, 12)
        rgb = np.clip(rgb + noise, 0, 255).astype(np.uint8)
    if random.random() < 0.3:
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 90)))
        rgb = cv2.imdecode(cv2.imencode(".jpg", rgb, quality)[1], cv2.IMREAD_COLOR)
    return cv2.resize(rgb, shape)


def _recoloured(random: np.random.Generator, rgb: np.ndarray) -> np.ndarray:
    saturation = 0 if random.random() < 0.1 else random.uniform(0.5, 1.3)
    rgb = cv2.transform(
        rgb, saturation * np.eye(3) + (1 - saturation) * np.tile([0.3, 0.59, 0.11], (3, 1))
    )
    cast = np.exp(random.normal(0, 0.05, 3)) if saturation else np.ones(3)
    levels = LEVELS ** np.exp(random.normal(0, 0.22)) * np.exp(random.normal(-0.05, 0.18)) * cast
    levels += random.uniform(-0.28, 0.15) * (random.random() < 0.2)
    if random.random() < 0.025:  # Thermal cameras show people bright on dark.
        levels = 1 - levels
    return cv2.LUT(rgb, (255 * levels.clip(0, 1)).astype(np.uint8)[None])
