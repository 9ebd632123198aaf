"""`surgicue recalibrate`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from surgicue.cli import options
from surgicue.cli.console import results


def recalibrate(
    model: options.ModelPath,
    source: options.SourcePaths,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write. It may be MODEL.")],
    fps: options.Fps = None,
    crop: options.Crop = None,
) -> None:
    """Teach a model's view check another camera or room, from a few minutes of unlabelled video."""
    from surgicue.cli.progress import ConsoleProgress
    from surgicue.jobs import recalibrate as job
    from surgicue.video.source import open_source

    # A rate for features lets such a file reach the message that it is not video.
    opened = open_source(source, fps=fps, features_hz=1, crop=crop)
    before, after = job.recalibrate(model, opened, output, ConsoleProgress())
    results.print(
        f"Wrote {output}. It accepts {after:.0%} of this footage, against {before:.0%}.", soft_wrap=True
    )
