"""`surgicue run`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from surgicue.cli import options


def run(
    model: options.ModelPath,
    source: options.SourcePaths,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .jsonl, .csv or .mp4 file. Default: standard output.")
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
    expected_s = opened.expected_s() or float("inf")
    progress = ConsoleProgress() if output else QUIET
    with progress.task("Following") as advance:

        def each(cue: surgicue.Cue) -> None:
            advance(cue.time_s / expected_s)

        if output and output.suffix.lower() == ".mp4":
            from surgicue.jobs.annotate import write_annotated_video

            count = write_annotated_video(
                loaded, opened, output, each, threads=threads, fetch_threshold=fetch_threshold
            )
        else:
            cues = loaded.follow(opened, threads, fetch_threshold)
            count = write_cues(cues, output, loaded.procedure.rate_hz, each)
    progress.note(f"Wrote {count} cues to {output}")
