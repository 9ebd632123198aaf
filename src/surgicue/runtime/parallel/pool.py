"""Choosing where tasks run."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from surgicue.domain.cores import usable_cores
from surgicue.domain.progress import QUIET, Progress
from surgicue.runtime.parallel.work import Outcomes, Receive, Stop, Work, attempt


@dataclass(frozen=True)
class Pool:
    workers: int = 1
    """Processes on this machine. One means this process itself."""
    scheduler: str | None = None
    """The address of a Dask cluster, whose workers stand in for them."""

    @classmethod
    def for_tasks(cls, count: int, workers: int | None, scheduler: str | None) -> "Pool":
        return cls(max(min(workers or usable_cores(), count), 1), scheduler)

    @property
    def threads(self) -> int:
        """A task's share of the cores. Dask gives each task one of a worker's threads."""
        return 1 if self.scheduler is not None else max(usable_cores() // self.workers, 1)

    def run[Task, Result](
        self, work: Work[Task, Result], tasks: Iterable[Task], receive: Receive, progress: Progress = QUIET
    ) -> "closing[Outcomes[Result]]":
        """Use it in a `with` block: leaving that stops the tasks that are left.

        A task is drawn from `tasks` only when there is room for it, so it can depend on earlier outcomes.
        """
        if self.scheduler is not None:
            from surgicue.runtime.parallel.cluster import on_cluster

            return closing(on_cluster(work, tasks, receive, self.scheduler, progress))
        if self.workers > 1:
            from surgicue.runtime.parallel.processes import in_processes

            return closing(in_processes(work, tasks, receive, self.workers, self.threads))
        return closing(_here(work, tasks, receive))


def _here[Task, Result](
    work: Work[Task, Result], tasks: Iterable[Task], receive: Receive
) -> Outcomes[Result]:
    def send(position: int, piece: Any) -> None:
        try:
            receive(position, piece)
        except Exception as error:
            raise Stop(error) from None

    for position, task in enumerate(tasks):
        try:
            outcome = attempt(work, task, partial(send, position))
        except Stop as stop:
            raise stop.args[0] from None
        yield position, outcome
