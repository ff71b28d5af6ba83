"""The arguments of `export`."""

import argparse
from pathlib import Path


def add_export_arguments(export: argparse.ArgumentParser) -> None:
    export.add_argument("result", type=Path, metavar="RESULT", help="a result folder")
    export.add_argument("--format", required=True)
    export.add_argument("-o", "--output", type=Path, metavar="PATH", required=True)
