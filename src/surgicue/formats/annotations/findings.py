"""Gathering faults, so that one does not hide the next and a thousand alike do not bury the rest."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from surgicue.domain.errors import SurgicueError

MAX_OF_A_KIND = 10


class Findings:
    def __init__(self) -> None:
        self._told: dict[str, list[str]] = {}
        self._counts: Counter[str] = Counter()

    def __bool__(self) -> bool:
        return bool(self._counts)

    def add(self, kind: str, message: str) -> None:
        """`kind` is a plural, as in "3 more unreadable files"."""
        told = self._told.setdefault(kind, [])
        if message not in told:
            self._counts[kind] += 1
            if len(told) < MAX_OF_A_KIND:
                told.append(message)

    def include(self, other: "Findings") -> None:
        for kind, told in other._told.items():
            for message in told:
                self.add(kind, message)
            self._counts[kind] += other._counts[kind] - len(told)

    @contextmanager
    def catching(self, kind: str) -> Iterator[None]:
        try:
            yield
        except SurgicueError as error:
            self.add(kind, str(error))

    def messages(self) -> Iterator[str]:
        for kind, told in self._told.items():
            yield from told
            if untold := self._counts[kind] - len(told):
                yield f"There are {untold} more {kind}."
