"""Follow one recording, and write its cues as they come."""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from surgicue.domain.cue import Cue
from surgicue.formats.cues import cue_line, cue_writer


def write_cues(cues: Iterable[Cue], output: Path | None, rate_hz: float, each: Callable[[Cue], None]) -> int:
    """To a file, or to standard output. Returns how many there were."""
    writer: AbstractContextManager[Callable[[Cue], None]]
    writer = nullcontext(_print) if output is None else cue_writer(output, rate_hz)
    count = 0
    with writer as write:
        for cue in cues:
            write(cue)
            each(cue)
            count += 1
    return count


def _print(cue: Cue) -> None:
    sys.stdout.buffer.write(f"{cue_line(cue).rstrip()}\n".encode())
    sys.stdout.buffer.flush()
