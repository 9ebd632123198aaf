"""The `surgicue` program."""

import gc
import io
import os
import signal
import sys
from pathlib import Path

from surgicue.cli.endings import without_tracebacks
from surgicue.cli.run_one import run_one


def main() -> None:
    # Importing makes many objects and no garbage, so the usual rounds of collection only delay the start.
    gc.set_threshold(100_000)
    # A scheduler's request to stop gets the same care for cues and checkpoints as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A label that the terminal's encoding lacks must not end a command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    match sys.argv[1:]:
        # With nothing to parse, the first cue need not wait for Typer, and for pydantic under it.
        case ["run", model, *parts] if parts and all(map(_is_file, (model, *parts))):
            without_tracebacks(run_one)(Path(model), parts)
        case _:
            from surgicue.cli.app import app

            app()


def _is_file(argument: str) -> bool:
    """And neither an option nor a live source, such as `browser`, that a file happens to be named after."""
    # Path.is_file raises on a name that is too long, as a stream's address can be.
    return "." in argument and not argument.startswith("-") and os.path.isfile(argument)  # noqa: PTH113
