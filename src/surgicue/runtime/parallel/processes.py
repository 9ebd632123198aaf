"""Tasks in processes on this machine.

The standard library's pools cannot stream a task's output, and lose every task when one process dies.
"""

import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import Any

from surgicue.runtime.parallel.work import Failure, Outcomes, Receive, Stop, Work, attempt

_TO_TIDY_UP_S = 10
# It cannot wait on many more pipes at once.
_MOST_ON_WINDOWS = 60


class _Worker:
    def __init__(self, threads: int) -> None:
        # Forking would copy the locks that other threads hold, and Windows cannot do it.
        context = get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end, threads))
        # A spawned process runs the program's main file again, which in a plain script would train again.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            self.process.start()
        finally:
            sys.modules["__main__"] = main
        far_end.close()
        self.position = -1

    def end(self) -> None:
        self.pipe.close()
        self.process.join(_TO_TIDY_UP_S)
        self.process.kill()
        self.process.join()


def in_processes[Task, Result](
    work: Work[Task, Result], tasks: Iterable[Task], receive: Receive, count: int, threads: int
) -> Outcomes[Result]:
    count = min(count, _MOST_ON_WINDOWS) if os.name == "nt" else count
    waiting = enumerate(tasks)
    idle: list[_Worker] = []
    busy: dict[Any, _Worker] = {}
    try:
        while True:
            while len(busy) < count and (drawn := next(waiting, None)):
                worker = _living(idle) or _Worker(threads)
                busy[worker.pipe] = worker
                worker.position, task = drawn
                # If it has died, reading from it says so.
                with suppress(OSError):
                    worker.pipe.send((work, task))
            if not busy:
                return
            for pipe in wait(list(busy)):
                worker = busy[pipe]
                try:
                    has_ended, value = worker.pipe.recv()
                except (EOFError, OSError):
                    busy.pop(pipe).end()
                    yield worker.position, _died(worker.process.exitcode)
                    continue
                if has_ended:
                    idle.append(busy.pop(pipe))
                    yield worker.position, value
                else:
                    receive(worker.position, value)
    finally:
        everyone = [*idle, *busy.values()]
        for worker in everyone:
            worker.pipe.close()
        for worker in busy.values():
            worker.process.terminate()
        for worker in everyone:
            worker.end()


def _living(idle: list[_Worker]) -> _Worker | None:
    """One that died while it waited must not fail the next task."""
    while idle:
        if (worker := idle.pop()).process.is_alive():
            return worker
        worker.end()
    return None


def _died(status: int | None) -> Failure:
    return Failure(
        f"Its worker process died (status {status}). If memory ran out, try again with fewer --workers."
    )


def _serve(pipe: Connection, threads: int) -> None:
    """It ends when the pipe closes, so it never outlives a parent that was killed."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise Stop

    def send(value: Any, has_ended: bool = False) -> None:
        try:
            pipe.send((has_ended, value))
        except OSError:
            stop()

    # Ctrl-C reaches the whole group of processes, and the parent answers for them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, stop)
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    with suppress(Stop, EOFError, OSError):
        while True:
            work, task = pipe.recv()
            send(attempt(work, task, send), has_ended=True)
