"""The arguments of `tune`."""

import argparse
from pathlib import Path


def add_tune_arguments(tune: argparse.ArgumentParser) -> None:
    tune.add_argument("inputs", nargs="+", metavar="INPUT")
    tune.add_argument("--labels", type=Path, metavar="DIR", required=True)
    tune.add_argument("-o", "--output", type=Path, metavar="FILE", required=True)
