"""A live run's cues on standard output or in a file, written apart so that neither holds up a step."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from queue import Full, Queue
from threading import Event, Thread

from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError
from surgicue.formats.cue_output import check_cue_output
from surgicue.jobs.run import write_cues
from surgicue.live.theatre import Said, Theatre

_MOST_WAITING = 100_000
_log = logging.getLogger("surgicue")


def check_live_output(output: Path) -> None:
    if output.suffix.lower() not in (".jsonl", ".csv"):
        raise SurgicueError(f"Cannot write live cues to {output}; end the name in .jsonl or .csv.")
    check_cue_output(output)


@contextmanager
def copying_cues(theatre: Theatre, output: Path | None, stop: Event) -> Iterator[None]:
    """A file takes one case, the first. `stop` is set when the reader of standard output has gone."""
    waiting: Queue[Cue | None] = Queue(_MOST_WAITING)
    has_begun, is_over = Event(), Event()

    def take(said: Said) -> None:
        if not is_over.is_set():
            has_begun.set()
            try:
                waiting.put_nowait(said.cue)
            except Full:
                is_over.set()
                _log.warning("Nothing is reading the cues, so they now go to the case's folder alone.")

    def finish() -> None:
        if not is_over.is_set():
            is_over.set()
            waiting.put(None)

    def write() -> None:
        try:
            if (first := waiting.get()) is not None:
                cues = chain([first], iter(waiting.get, None))
                write_cues(cues, output, theatre.model.procedure.rate_hz, lambda _: None)
        except BrokenPipeError:
            stop.set()
        except (SurgicueError, OSError) as error:
            _log.warning(f"{error} The cues still go to the case's folder.")
        is_over.set()

    theatre.on_cue.append(take)
    if output:
        # A case that was left open may end before this run has had a cue.
        theatre.on_end.append(lambda _: finish() if has_begun.is_set() else None)
    (writer := Thread(target=write, name="output", daemon=True)).start()
    try:
        yield
    finally:
        finish()
        writer.join(timeout=10)
