"""From a table with a row for each phase, instrument or action to tracks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import spelling_key
from surgicue.domain.timeline import PHASE, Track
from surgicue.formats.cells import cell_text
from surgicue.formats.gathering import NOTHING, Gathering
from surgicue.formats.label_file import Reading
from surgicue.formats.numbers import parse_frame
from surgicue.formats.sheets.cases import rows_of_case
from surgicue.formats.sheets.columns import (
    CASE,
    DURATION,
    END,
    FACTS,
    START,
    is_only_a_unit,
    role_of,
    roles,
    unit_of,
)
from surgicue.formats.sheets.layout import UNTICKED, Entry, entries, lengthwise
from surgicue.formats.sheets.shapes import check_other_times, with_ends
from surgicue.formats.sheets.times import TimeReader
from surgicue.formats.table import Table
from surgicue.formats.text import located, quoted
from surgicue.formats.track_names import is_remark, word_set, words
from surgicue.formats.vocabulary import MAX_NAME_CHARACTERS

_STOPS = word_set("end stop finish finished done fin ende")
_OF_THE_CASE = word_set("of the video case recording operation surgery")
_SUMS = word_set("total totals sum gesamt summe")
_LONG_LAST_SHARE = 0.75


@dataclass(frozen=True)
class _Times:
    """For each row. None is for an empty cell."""

    starts_s: Sequence[float | None]
    ends_s: Sequence[float | None]


def read_sheet(table: Table, reading: Reading) -> dict[str, Track]:
    role = roles(_without_empty_cases(table), reading.file.read_as)
    whole = table
    if CASE in role:
        table = rows_of_case(table, role[CASE], reading)
    elif reading.file.case is not None:
        raise SurgicueError(f"{table.path} has no column of cases; head one Case, or take out `case`.")
    _note_facts(table, role, reading)
    if START not in role:
        table = lengthwise(table, whole)
        role = roles(table.names, {})
    table = table.only([row for row in range(len(table.lines)) if not _is_sum(table, row)])
    check_other_times(table, role, reading)
    if (ended := with_ends(table, role)) is not table:
        table, role = ended, roles(ended.names, reading.file.read_as)
    times = _times(table, role, reading)
    gathering = Gathering(reading.vocabulary)
    columns = list(entries(table, role, reading))
    endings = _endings(table, columns, times, reading)
    if not endings and is_only_a_unit(role[START]) and not reading.told(role[START]):
        _check_not_durations(table, role[START], columns, times)
    for column in columns:
        _add(_timed(column, table, role[START], times, reading) | endings, table, times, gathering, reading)
    return gathering.tracks()


def _without_empty_cases(table: Table) -> list[str]:
    """A template's column Video that nobody filled in must not hide its column Case."""
    cases = [name for name in table.names if role_of(name) == CASE]
    empty = [name for name in cases if not any(map(str.strip, table.column(name)))]
    return [name for name in table.names if name not in empty or len(empty) == len(cases)]


def _note_facts(table: Table, role: Mapping[str, str], reading: Reading) -> None:
    for fact in filter(role.__contains__, FACTS):
        values = {" ".join(cell.split()) for cell in table.column(role[fact])} - {""}
        values = {value for value in values if value.isprintable() and len(value) <= MAX_NAME_CHARACTERS}
        # 03/04/2024 could be either of two days.
        if len(values) == 1 and (fact != "date" or re.fullmatch(r"\d{4}-\d\d-\d\d", min(values))):
            reading.clues.case[fact] = values.pop()


def _is_sum(table: Table, row: int) -> bool:
    first = next(filter(None, (cells[row].strip() for cells in table.columns)), "")
    return spelling_key(first).rstrip(":") in _SUMS


def _times(table: Table, role: Mapping[str, str], reading: Reading) -> _Times:
    last = END if END in role else DURATION if DURATION in role else None
    cells = {each: [cell.strip() for cell in table.column(role[each])] for each in (START, last) if each}
    unit = reading.file.unit or ("frames" if words(role[START]) == ["first"] else None)
    units = {each: unit or unit_of(role[each]) for each in cells}
    if last == END:
        units = {each: own or units[START] or units[END] for each, own in units.items()}
    elif last == DURATION:
        units[DURATION] = units[DURATION] or units[START]
    every = [cell for each in cells for cell in cells[each]]
    readers = {each: TimeReader(every, units[each], reading) for each in cells}
    first_frames = set(cells[START])

    def column(each: str) -> list[float | None]:
        def parse(cell: str) -> float | None:
            if spelling_key(cell) in NOTHING or (each == END and _is_stop(cell)):
                return None
            # A last frame is included, unless another row starts on it.
            if each == END and readers[each].is_frame(cell) and cell not in first_frames:
                return readers[each].frame_s(parse_frame(cell) + 1)
            return readers[each].seconds(cell)

        return list(map(table.parsed(cells[each], parse).get, cells[each]))

    starts_s = column(START)
    ends_s = column(last) if last else [None] * len(starts_s)
    if last == DURATION:
        pairs = zip(starts_s, ends_s, strict=True)
        ends_s = [None if start is None or length is None else start + length for start, length in pairs]
    return _Times(starts_s, ends_s)


def _is_stop(text: str) -> bool:
    own = words(text)
    return set(own) <= _STOPS | _OF_THE_CASE and not _STOPS.isdisjoint(own)


def _stops(entry: Entry, times: _Times, reading: Reading) -> bool:
    is_moment = times.starts_s[entry.row] is not None and times.ends_s[entry.row] is None
    return is_moment and _is_stop(entry.text) and not reading.vocabulary.knows(entry.track, entry.text)


def _endings(
    table: Table, columns: Sequence[Sequence[Entry]], times: _Times, reading: Reading
) -> dict[int, None]:
    """The rows that end every column: a phase called End, and a last row with a time and no label."""
    every = [entry for column in columns for entry in column if not (entry.own and entry.text == UNTICKED)]
    rows = [entry.row for entry in every if entry.track == PHASE and _stops(entry, times, reading)]
    last = len(table.lines) - 1
    if last >= 0 and times.starts_s[last] is not None and all(entry.row != last for entry in every):
        # With any other remark, it is only the time of something that happened.
        remarks = [table.column(name)[last].strip() for name in table.names if is_remark(name)]
        rows += [last] * (not any(remarks) or any(map(_is_stop, remarks)))
    return dict.fromkeys(rows)


def _check_not_durations(table: Table, name: str, columns: Sequence[Sequence[Entry]], times: _Times) -> None:
    """No duration is zero, and a table of durations names nothing twice."""
    if 0 in times.starts_s or any(end_s is not None for end_s in times.ends_s):
        return
    if all(len({entry.text for entry in column}) == len(column) for column in columns):
        raise SurgicueError(
            f"{table.place}: {quoted(name)} could hold starts or durations; if they are starts, head it "
            f"{quoted(f'Start ({name})')}, and otherwise add a column of starts."
        )


def _timed(
    column: Sequence[Entry], table: Table, start: str, times: _Times, reading: Reading
) -> dict[int, Entry | None]:
    """By row. None only ends the entry before it."""
    timed: dict[int, Entry | None] = {}
    for entry in column:
        written = table.column(start)[entry.row].strip()
        if times.starts_s[entry.row] is not None:
            timed[entry.row] = None if _stops(entry, times, reading) else entry
        elif times.ends_s[entry.row] is not None or not written:
            raise SurgicueError(
                f"{table.where(entry.row)}: {quoted(entry.text)} has no start; fill it in, or write - there "
                "if it did not happen."
            )
        elif spelling_key(written):
            reading.note(f"{quoted(entry.text)} has {quoted(written)} for a start, and was left out.")
    return timed


def _add(
    timed: Mapping[int, Entry | None], table: Table, times: _Times, gathering: Gathering, reading: Reading
) -> None:
    """An entry with no end lasts until the next."""
    for row, following in pairwise([*sorted(timed), None]):
        if row is None or (entry := timed[row]) is None or (start_s := times.starts_s[row]) is None:
            continue
        with located(table.where(row)):
            end_s = times.ends_s[row]
            if end_s is None and following is not None:
                end_s = times.starts_s[following]
                if end_s is None or end_s <= start_s:
                    raise SurgicueError(
                        f"{quoted(entry.text)} starts at {start_s:g} s and has no end, but the next row "
                        f"starts at {end_s:g} s; correct a time, sort the rows, or add a column End."
                    )
            elif end_s is None:
                end_s = _last_end_s(entry, start_s, reading)
            gathering.add_typed(entry.track, cell_text(entry.text), start_s, end_s, entry.own)


def _last_end_s(entry: Entry, start_s: float, reading: Reading) -> float:
    if spelling_key(entry.text) in NOTHING:
        return start_s + 1
    if (end_s := reading.end_s()) is None:
        raise SurgicueError(
            f"Nothing says when {quoted(entry.text)} ends; add a last row with the time and the word End, or "
            "give the case its recording in a dataset file."
        )
    if end_s <= start_s:
        raise SurgicueError(
            f"{quoted(entry.text)} starts at {start_s:g} s, but the recording ends at {end_s:g} s. Check the "
            "file's unit and offset_s and that no part is missing, or add a last row that says End."
        )
    if entry.track == PHASE and 0 < start_s < (1 - _LONG_LAST_SHARE) * end_s:
        reading.note(
            f"The last phase has no end, and so fills {1 - start_s / end_s:.0%} of the recording. Check the "
            "file's unit, or add a last row with the time and the word End."
        )
    return end_s
