"""One task, wherever it runs."""

import traceback
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from surgicue.domain.errors import SurgicueError

Send = Callable[[Any], None]
"""Hands a piece of a task's output, or news of its progress, to whoever gave out the task."""
Receive = Callable[[int, Any], None]
"""Takes a task's position and what it sent."""
type Work[Task, Result] = Callable[[Task, Send], Result]
"""A module's own function, so that another process can import it."""


@dataclass(frozen=True)
class Failure:
    message: str


type Outcomes[Result] = Generator[tuple[int, Result | Failure]]
"""Each task's position and how it ended, in the order of their ending."""


class Stop(BaseException):
    """Nobody wants the task's output any more. It is not the task's own failure."""


def attempt[Task, Result](work: Work[Task, Result], task: Task, send: Send) -> Result | Failure:
    try:
        return work(task, send)
    except (SurgicueError, OSError) as error:
        return Failure(" ".join([str(error), *getattr(error, "__notes__", ())]))
    except Exception:  # One strange file must not end a night's work on the others.
        return Failure(f"Surgicue failed unexpectedly.\n{traceback.format_exc().rstrip()}")
