"""How long jobs tell whoever is watching what they are doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]
"""Takes the share of a task that is done."""


class Progress:
    """Shows nothing. The command line has a subclass that draws bars."""

    @contextmanager
    def task(self, description: str) -> Iterator[Advance]:
        yield lambda done: None

    def note(self, text: str) -> None:
        """Something that the user should know and that is not an error."""


QUIET = Progress()
