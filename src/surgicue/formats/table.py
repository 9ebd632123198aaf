"""Rows of cells under a header, as spreadsheets and scripts save them."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import spelling_key
from surgicue.formats.text import quoted

MAX_CELLS = 10_000_000
MAX_TITLE_LINES = 30

# A spreadsheet's errors, such as #REF!, also begin with # and must not be skipped.
_COMMENTS = ("#", "# ")
_MAX_HEADER_CHARACTERS = 50_000

IsHeader = Callable[[Sequence[str]], bool]


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    header_line: int
    lines: Sequence[int]
    """The line on which each row ends."""
    names: Sequence[str]
    columns: Sequence[Sequence[str]]
    sheet: str | None = None

    @property
    def place(self) -> str:
        return str(self.path) if self.sheet is None else f"{self.path}, sheet {quoted(self.sheet)}"

    @cached_property
    def _by_name(self) -> dict[str, Sequence[str]]:
        return dict(zip(map(spelling_key, self.names), self.columns, strict=True))

    def column(self, name: str) -> Sequence[str]:
        return self._by_name[spelling_key(name)]

    def where(self, row: int) -> str:
        return f"{self.place}, {'line' if self.sheet is None else 'row'} {self.lines[row]}"

    def only(self, rows: Sequence[int]) -> "Table":
        columns = [[cells[row] for row in rows] for cells in self.columns]
        return replace(self, lines=[self.lines[row] for row in rows], columns=columns)

    def parsed[T](self, cells: Sequence[str], parse: Callable[[str], T]) -> dict[str, T]:
        """The value of each different cell of a column. Long files repeat few, so this is quick."""
        values: dict[str, T] = {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = parse(cell.strip())
            except SurgicueError as error:
                raise SurgicueError(f"{self.where(cells.index(cell))}: {error}") from error
        return values


def has_names(required: Sequence[str], *, first: bool = False) -> IsHeader:
    """Fits a header with these names among two or more. With `first`, it must also begin with one of them."""
    keys = {spelling_key(name) for name in required}

    def fits(names: Sequence[str]) -> bool:
        found = [spelling_key(name) for name in names if name]
        return len(found) > 1 and keys <= set(found) and (not first or found[0] in keys)

    return fits


def find_table(path: Path, text: str, required: Sequence[str]) -> Table | None:
    return table_in_text(path, text, has_names(required))


def table_in_text(path: Path, text: str, is_header: IsHeader, separators: str = "\t,;|") -> Table | None:
    """The table under the first line that is such a header, if there is one."""
    *first_lines, rest = (text + "\n").split("\n", MAX_TITLE_LINES)
    for separator, (number, line) in product(separators, enumerate(first_lines, 1)):
        if len(line) > _MAX_HEADER_CHARACTERS:
            continue
        names = [name.strip() for name in next(_cells(line, separator, strict=False), [])]
        if len(names) > 1 and is_header(names):
            _check_names(f"{path}, line {number}", names)
            body = "\n".join([*first_lines[number:], rest])
            return _table(path, number, names, *_rows(path, number, body, separator, len(names)))
    return None


def table_in_rows(
    path: Path, sheet: str, rows: Sequence[tuple[int, list[str]]], is_header: IsHeader
) -> Table | None:
    """The same for a sheet's rows, each with its number."""
    for place, (number, cells) in enumerate(rows[:MAX_TITLE_LINES]):
        if is_header(names := [cell.strip() for cell in cells]):
            _check_names(f"{path}, sheet {quoted(sheet)}, row {number}", names)
            width = len(names)
            body = [(line, row[:width]) for line, row in rows[place + 1 :] if "".join(row[:width]).strip()]
            if len(body) * width > MAX_CELLS:
                raise SurgicueError(f"{path} has over {MAX_CELLS:,} cells, the limit; remove unused columns.")
            every = [cell for _, row in body for cell in row + [""] * (width - len(row))]
            return replace(_table(path, number, names, [line for line, _ in body], every), sheet=sheet)
    return None


def _cells(text: str, separator: str, strict: bool) -> Any:
    lines = io.StringIO(text.replace("\t", " ") if separator == " " else text)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _check_names(where: str, names: Sequence[str]) -> None:
    counts = Counter(map(spelling_key, names))
    if twice := next((name for name in names if spelling_key(name) and counts[spelling_key(name)] > 1), None):
        raise SurgicueError(f"{where}: two columns are named {quoted(twice)}; keep one.")


def _table(path: Path, header_line: int, names: list[str], lines: list[int], cells: list[str]) -> Table:
    # A column without a name is a margin, or the row numbers that pandas and R add.
    named = [position for position, name in enumerate(names) if spelling_key(name)]
    return Table(
        path, header_line, lines, [names[at] for at in named], [cells[at :: len(names)] for at in named]
    )


def _rows(path: Path, header_line: int, body: str, separator: str, width: int) -> tuple[list[int], list[str]]:
    """Each row's line, and all cells in one list, which is much quicker to build than a list a row."""
    lines: list[int] = []
    cells: list[str] = []
    reader = _cells(body, separator, strict=True)
    try:
        for row in reader:
            if not (row and (row[0].strip() or "".join(row).strip())) or row[0][:2] in _COMMENTS:
                continue
            lines.append(header_line + reader.line_num)
            cells += row if len(row) == width else _fitted(row, width, f"{path}, line {lines[-1]}")
            if len(cells) > MAX_CELLS:
                raise SurgicueError(
                    f"{path} has over {MAX_CELLS:,} cells, the limit; keep a row a second, or write a "
                    "timeline CSV with a row for each interval."
                )
    except csv.Error as error:
        raise SurgicueError(
            f"{path}: the row after line {lines[-1] if lines else header_line} has a stray quotation mark "
            f"or a huge cell ({error}); correct it."
        ) from error
    return lines, cells


def _fitted(row: list[str], width: int, where: str) -> list[str]:
    if "".join(row[width:]).strip():
        raise SurgicueError(
            f"{where} has {len(row)} cells under a header of {width}; remove the extra ones, or quote any "
            "cell that holds the separator."
        )
    return row[:width] + [""] * (width - len(row))
