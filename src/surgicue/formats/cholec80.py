"""Cholec80's phase and tool files: a frame number, then a phase or a 0 or 1 for each instrument."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import spelling_key
from surgicue.domain.timeline import INSTRUMENT, PHASE, Track
from surgicue.formats.label_file import Reading
from surgicue.formats.numbers import WHOLE, parse_frame
from surgicue.formats.steps import Steps, are_starts, frame_steps, lasting_steps
from surgicue.formats.table import Table
from surgicue.formats.text import located, quoted
from surgicue.formats.track_names import IGNORE
from surgicue.formats.vocabulary import Vocabulary

HEADER = ("frame",)
CHOLEC80_FPS = 25
CHOLEC80_PHASES = (
    "Preparation",
    "CalotTriangleDissection",
    "ClippingCutting",
    "GallbladderDissection",
    "GallbladderPackaging",
    "CleaningCoagulation",
    "GallbladderRetraction",
)

_BLANK = -1
_PRESENCE = {"": _BLANK, "0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}

Integers = NDArray[np.int64]


def read_cholec80(table: Table, reading: Reading) -> dict[str, Track]:
    vocabulary, wanted, clock = reading.vocabulary, reading.wanted, reading.frame_clock()
    frames = _frames(table)
    order = _order(table, frames)
    with located(table.where(int(order[-1]))):
        clock.check_holds(int(frames[order[-1]]))
    steps = frame_steps(frames[order], clock, vocabulary.procedure)

    tracks = {}
    tools = [
        name for name in table.names if reading.told(name) != IGNORE and _is_tool(table, name, vocabulary)
    ]
    has_phases = PHASE in map(spelling_key, table.names) and any(map(str.strip, table.column(PHASE)))
    if not (has_phases or tools):
        raise SurgicueError(
            f"{table.path} has frame numbers and no labels; fill a column named Phase, or a column of "
            "0 and 1 for each instrument."
        )
    if wanted(PHASE) and has_phases:
        tracks[PHASE] = _phases(table, reading, steps, order)
    if wanted(INSTRUMENT) and tools:
        tracks[INSTRUMENT] = _instruments(table, tools, vocabulary, steps, order)
        reading.clues.vocabularies[INSTRUMENT] = tools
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
    return _integers(table, cells, parse_frame)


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


def _phases(table: Table, reading: Reading, steps: Steps, order: Integers) -> Track:
    codes: dict[str, int] = {}

    def code(cell: str) -> int:
        return codes.setdefault(reading.vocabulary.label(PHASE, cell), len(codes)) if cell else _BLANK

    rows = _integers(table, table.column(PHASE), code)[order]
    marked = {phase: rows == each for phase, each in codes.items()}
    if reading.file.starts:
        if (end_s := reading.end_s()) is None and rows[-1] != _BLANK:
            raise SurgicueError(
                f"{table.path}: nothing says when the last phase ends; add that frame with no phase."
            )
        return lasting_steps(steps.starts_s, max(end_s or 0, steps.ends_s[-1])).track(marked)
    is_sparse = 2 * (steps.ends_s - steps.starts_s).sum() < steps.ends_s[-1] - steps.starts_s[0]
    if reading.file.starts is None and is_sparse and are_starts(marked):
        reading.clues.entry["starts"] = True
        reading.note(
            "Each row labels one moment. If these are the frames at which phases start, list the file as "
            '{ file = "...", starts = true }.'
        )
    return steps.track(marked)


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
    if partly := np.flatnonzero(blank.any(axis=0) & ~blank.all(axis=0)).tolist():
        raise SurgicueError(
            f"{table.where(partly[0])}: the cell for {columns[int(blank[:, partly[0]].argmax())]} is empty; "
            "write 0 or 1, or empty the whole row to leave it unlabelled."
        )
    # Aliases can make several columns one instrument.
    present = {name: (values[[each == name for each in names]] == 1).any(axis=0)[order] for name in names}
    return steps.track(present, labelled=~blank[0, order])


def _presence_or_none(cell: str) -> int | None:
    whole = WHOLE.fullmatch(cell)
    return _PRESENCE.get(whole[1] if whole else cell.casefold())


def _presence(column: str, cell: str) -> int:
    if (value := _presence_or_none(cell)) is None:
        raise SurgicueError(f"{column} is {quoted(cell)}; write 1 where it is in view and 0 where it is not.")
    return value
