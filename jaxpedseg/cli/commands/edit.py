"""`jaxpedseg edit`."""

from argparse import Namespace

from jaxpedseg.cli.console import progress_bar
from jaxpedseg.results.editing import write_edited


def main(arguments: Namespace) -> int:
    names = ("drop", "merge", "swap_sides", "overlay", "overwrite")
    with progress_bar() as bar:
        summary = write_edited(
            arguments.result,
            arguments.output,
            video=arguments.input,
            watch=lambda frames, total: bar.track(frames, total, description="Editing"),
            **{name: getattr(arguments, name) for name in names},
        )
    print(f"Wrote {arguments.output} (frames: {summary.frames}, people: {len(summary.ids)})")
    return 0
