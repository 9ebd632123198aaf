"""`surgicue run`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from surgicue.cli import options


def run(
    model: options.ModelPath,
    source: options.SourcePaths,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .jsonl or .csv file. Default: standard output.")
    ] = None,
    fps: options.Fps = None,
    crop: options.Crop = None,
    threads: Annotated[int, Option(help="Threads for the encoder.")] = 1,
    fetch_threshold: options.FetchThreshold = None,
) -> None:
    """Follow a recording, and give a cue for each step."""
    import surgicue
    from surgicue.cli.progress import ConsoleProgress
    from surgicue.domain.progress import QUIET
    from surgicue.jobs.run import write_cues

    loaded = surgicue.load(model)
    opened = loaded.open(source, fps=fps, crop=crop)
    cues = loaded.follow(opened, threads, fetch_threshold)
    expected_s = opened.expected_s() or float("inf")
    progress = ConsoleProgress() if output else QUIET
    with progress.task("Following") as advance:
        count = write_cues(
            cues, output, loaded.procedure.rate_hz, lambda cue: advance(cue.time_s / expected_s)
        )
    progress.note(f"Wrote {count} cues to {output}")
