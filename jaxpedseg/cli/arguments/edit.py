"""The arguments of `edit`."""

import argparse
from pathlib import Path

from jaxpedseg.cli.arguments.common import add_moved_input, add_no_overlay, add_overwrite


def add_edit_arguments(edit: argparse.ArgumentParser) -> None:
    edit.add_argument(
        "result", type=Path, metavar="RESULT", help="a result folder, which stays as it is"
    )
    edit.add_argument("-o", "--output", type=Path, metavar="DIR", required=True, help="the new one")
    for name, action, meaning in (
        ("--drop", "extend", "remove these people, as 3 or 3,7"),
        ("--merge", "append", "these are one person, who keeps the first id, as 2,5"),
        ("--swap-sides", "extend", "exchange these people's left and right"),
    ):
        edit.add_argument(name, type=_ids, action=action, default=[], metavar="IDS", help=meaning)
    add_moved_input(edit)
    add_no_overlay(edit)
    add_overwrite(edit)


def _ids(text: str) -> list[int]:
    try:
        return list(map(int, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError("give ids, as 3 or 3,7") from None
