"""Cholec80's phase and tool files: a frame number, then a phase or a 0 or 1 for each instrument."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import spelling_key
from surgicue.domain.timeline import INSTRUMENT, PHASE, Track
from surgicue.formats.frame_clock import FrameClock
from surgicue.formats.steps import Steps
from surgicue.formats.table import Table
from surgicue.formats.text import located, quoted
from surgicue.formats.vocabulary import Vocabulary

HEADER = ("frame",)

_BLANK = -1
_PRESENCE = {"": _BLANK, "0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}
# Spreadsheets and pandas write whole numbers as 25.0 or 25,00. Three zeros could be thousands.
_WHOLE = re.compile(r"([0-9]{1,15})(?:[.,]00?)?")
# R writes 100000 as 1e+05. A spreadsheet's 1.23E+05 has lost digits, and is refused.
_ROUND = re.compile(r"[1-9]e\+0[0-9]")

Integers = NDArray[np.int64]


def read_cholec80(
    table: Table, vocabulary: Vocabulary, wanted: Callable[[str], bool], clock: FrameClock | None
) -> dict[str, Track]:
    if clock is None:
        raise SurgicueError(
            f"{table.path} counts in frames, and their rate is not known; give its case an fps in the "
            "dataset file (25 for Cholec80)."
        )
    frames = _frames(table)
    order = _order(table, frames)
    with located(table.where(int(order[-1]))):
        clock.check_holds(int(frames[order[-1]]))
    rate_hz = vocabulary.procedure.rate_hz if vocabulary.procedure else 1.0
    steps = _steps(frames[order], clock, longest_s=max(1.0, 1 / rate_hz))

    tracks = {}
    tools = [name for name in table.names if _is_tool(table, name, vocabulary)]
    has_phases = PHASE in map(spelling_key, table.names) and any(map(str.strip, table.column(PHASE)))
    if not (has_phases or tools):
        raise SurgicueError(
            f"{table.path} has frame numbers and no labels; fill a column named Phase, or a column of "
            "0 and 1 for each instrument."
        )
    if wanted(PHASE) and has_phases:
        tracks[PHASE] = _phases(table, vocabulary, steps, order)
    if wanted(INSTRUMENT) and tools:
        tracks[INSTRUMENT] = _instruments(table, tools, vocabulary, steps, order)
    return tracks


def _is_tool(table: Table, name: str, vocabulary: Vocabulary) -> bool:
    """A column of remarks is left out. One of 0 and 1 never is, so that a misspelled name is noticed."""
    if spelling_key(name) in (*HEADER, PHASE):
        return False
    if vocabulary.knows(INSTRUMENT, name):
        return True
    values = Counter[int | None]()
    for cell, count in Counter(table.column(name)).items():
        values[_presence_or_none(cell.strip())] += count
    return values[0] + values[1] > values[None]


def _frames(table: Table) -> Integers:
    cells = table.column("frame")
    if (digits := "".join(cells)).isascii() and digits.isdigit() and all(cells) and max(map(len, cells)) < 16:
        return np.fromiter(map(int, cells), np.int64, len(cells))
    return _integers(table, cells, _frame_number)


def _frame_number(cell: str) -> int:
    if _ROUND.fullmatch(cell):
        return int(float(cell))
    if not (whole := _WHOLE.fullmatch(cell)):
        raise SurgicueError(f"{quoted(cell)} is not a frame number; write a whole number from 0, as 1250.")
    return int(whole[1])


def _integers(table: Table, cells: Sequence[str], parse: Callable[[str], int]) -> Integers:
    return np.fromiter(map(table.parsed(cells, parse).__getitem__, cells), np.int64, len(cells))


def _order(table: Table, frames: Integers) -> Integers:
    """The rows by frame number, without those that repeat another."""
    order = np.argsort(frames, kind="stable")
    repeats = np.flatnonzero(np.diff(frames[order]) == 0) + 1
    for earlier, later in zip(order[repeats - 1], order[repeats], strict=True):
        if any(cells[earlier].strip() != cells[later].strip() for cells in table.columns):
            raise SurgicueError(
                f"{table.where(later)}: frame {frames[later]} has other labels on line "
                f"{table.lines[earlier]}; keep one of the two rows."
            )
    return np.delete(order, repeats)


def _steps(frames: Integers, clock: FrameClock, longest_s: float) -> Steps:
    """A row lasts for the file's commonest gap, but rows that lie far apart do not fill what is between."""
    gaps = np.diff(frames)
    sizes, counts = np.unique(gaps, return_counts=True)
    longest = max(round(longest_s * clock.usual_fps()), 1)
    stride = int(sizes[counts.argmax()]) if len(gaps) else 1
    if stride > _with_jitter(longest):
        stride = longest
    lengths = np.append(np.where(gaps <= _with_jitter(stride), gaps, stride), stride)
    return Steps(clock.seconds(frames), clock.seconds(frames + lengths))


def _with_jitter(stride: int) -> int:
    # A row a second at 29.97 fps is sometimes 29 frames on, and sometimes 30.
    return stride + stride // 10


def _phases(table: Table, vocabulary: Vocabulary, steps: Steps, order: Integers) -> Track:
    codes: dict[str, int] = {}

    def code(cell: str) -> int:
        return codes.setdefault(vocabulary.label(PHASE, cell), len(codes)) if cell else _BLANK

    rows = _integers(table, table.column(PHASE), code)[order]
    return steps.track({phase: rows == each for phase, each in codes.items()})


def _instruments(
    table: Table, columns: Sequence[str], vocabulary: Vocabulary, steps: Steps, order: Integers
) -> Track:
    with located(f"{table.path}, line {table.header_line}"):
        names = [vocabulary.label(INSTRUMENT, column) for column in columns]
        if missing := vocabulary.missing(INSTRUMENT, columns):
            raise SurgicueError(
                f"There is no column for {', '.join(missing)}, and unlabelled is not absent. Add the column "
                "(all 0 for an instrument that is never in view), or take the name out of the procedure."
            )
    values = np.array([_integers(table, table.column(each), partial(_presence, each)) for each in columns])
    blank = values == _BLANK
    if (partly := np.flatnonzero(blank.any(axis=0) & ~blank.all(axis=0))).size:
        raise SurgicueError(
            f"{table.where(partly[0])}: the cell for {columns[blank[:, partly[0]].argmax()]} is empty; "
            "write 0 or 1, or empty the whole row to leave it unlabelled."
        )
    # Aliases can make several columns one instrument.
    present = {name: (values[[each == name for each in names]] == 1).any(axis=0)[order] for name in names}
    return steps.track(present, labelled=~blank[0, order])


def _presence_or_none(cell: str) -> int | None:
    whole = _WHOLE.fullmatch(cell)
    return _PRESENCE.get(whole[1] if whole else cell.casefold())


def _presence(column: str, cell: str) -> int:
    if (value := _presence_or_none(cell)) is None:
        raise SurgicueError(f"{column} is {quoted(cell)}; write 1 where it is in view and 0 where it is not.")
    return value
