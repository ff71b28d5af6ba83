"""The mean of the weights that stages of one training ended with.

    python -m scripts.train.average OUT WEIGHTS WEIGHTS...

It keeps most of what a later stage has learned, and of what that has forgotten.
"""

import argparse
from pathlib import Path

import jax
import numpy as np

from jaxpedseg.network.files import load_weights, save_weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("weights", type=Path, nargs="+")
    args = parser.parse_args()
    stages = map(load_weights, args.weights)
    save_weights(args.out, jax.tree.map(lambda *leaves: np.mean(leaves, 0, np.float32), *stages))


if __name__ == "__main__":
    main()
