"""`jaxpedseg export`."""

from argparse import Namespace

from jaxpedseg.cli.console import progress_bar, say
from jaxpedseg.exports.writing import export


def main(arguments: Namespace) -> int:
    try:
        with progress_bar() as bar:
            counts = export(
                arguments.result,
                arguments.output,
                arguments.format,
                video=arguments.input,
                images=arguments.images,
                height=arguments.height,
                fps=arguments.fps,
                overwrite=arguments.overwrite,
                watch=lambda frames, total: bar.track(frames, total, description="Exporting"),
            )
    except KeyboardInterrupt:
        say("Stopped before the export was complete.")
        return 130
    summary = ", ".join(f"{name}: {count}" for name, count in counts.items())
    print(f"Wrote {arguments.output} ({summary})")
    return 0
