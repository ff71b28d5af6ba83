import numpy as np

from jaxpedseg.shape.chamfer import chamfer_distances, point_costs
from jaxpedseg.shape.templates import DIRECTIONS

REACH, ALPHA, TURN = 3, 3.0, 0.8


def equation_two(edges, outline, inward):
    """Li's Eq. 2 by loops, with every direction at every pixel as an edge."""
    directions = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    costs = []
    for (x, y), normal in zip(outline, directions[inward], strict=True):
        angles = np.abs(np.angle(np.exp(1j * (directions - normal)))) / (np.pi / 2)
        options = []
        for i in range(-REACH, REACH + 1):
            strength = edges[:, y + round(i * np.sin(normal)), x + round(i * np.cos(normal))]
            options.extend(abs(i) + ALPHA * (1 - strength + TURN * angles))
        costs.append(min(options))
    return np.mean(costs)


def test_look_ups_equal_the_equation_at_every_shift():
    random = np.random.default_rng(0)
    edges = random.random((DIRECTIONS, 24, 20), np.float32) ** 20
    outline, inward = random.integers(6, 14, (30, 2)), random.integers(0, DIRECTIONS, 30)
    costs = point_costs(edges, reach=REACH, alpha=ALPHA, turn=TURN)
    expected = [
        [equation_two(edges, np.add(outline, (x, y)), inward) for x in range(-2, 3)]
        for y in range(-1, 2)
    ]
    found = chamfer_distances(costs, outline.astype(np.float32), inward, (1, 2))
    np.testing.assert_allclose(found, expected, rtol=1e-5)
