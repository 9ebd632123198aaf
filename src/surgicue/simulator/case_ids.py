"""Ids that give a simulated case back, such as `sim-020003` and `sim-020003-skip`."""

import re
from typing import cast, get_args

from surgicue.domain.errors import SurgicueError
from surgicue.simulator.script import Course, Script, write_script

_CASE_ID = re.compile(rf"sim-([0-9]{{1,40}})(?:-({'|'.join(get_args(Course))}))?")


def case_id(seed: int, course: Course = "varied") -> str:
    return f"sim-{seed:06d}" + ("" if course == "varied" else f"-{course}")


def seed_of(case: str) -> int:
    return script_of(case).seed


def script_of(case: str) -> Script:
    if (match := _CASE_ID.fullmatch(case)) is None:
        raise SurgicueError(f"{case!r} is not a simulated case; give an id like {case_id(3)!r}.")
    return write_script(int(match[1]), cast(Course, match[2] or "varied"))
