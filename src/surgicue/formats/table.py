"""Rows of cells under a header, as spreadsheets and scripts save them."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import spelling_key
from surgicue.formats.text import quoted

MAX_CELLS = 10_000_000

_SEPARATORS = "\t,;| "
# A spreadsheet's errors, such as #REF!, also begin with # and must not be skipped.
_COMMENTS = ("#", "# ")
_MAX_TITLE_LINES = 30
_MAX_HEADER_CHARACTERS = 50_000

T = TypeVar("T")


@dataclass(frozen=True)
class Table:
    path: Path
    header_line: int
    lines: Sequence[int]
    """The line on which each row ends."""
    names: Sequence[str]
    columns: Sequence[Sequence[str]]

    def column(self, name: str) -> Sequence[str]:
        return self.columns[[spelling_key(each) for each in self.names].index(spelling_key(name))]

    def where(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def parsed(self, cells: Sequence[str], parse: Callable[[str], T]) -> dict[str, T]:
        """The value of each different cell of a column. Long files repeat few, so this is quick."""
        values: dict[str, T] = {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = parse(cell.strip())
            except SurgicueError as error:
                raise SurgicueError(f"{self.where(cells.index(cell))}: {error}") from error
        return values


def find_table(path: Path, text: str, required: Sequence[str]) -> Table | None:
    """The table whose header has the required names among two or more, if the text holds one."""
    *first_lines, rest = (text + "\n").split("\n", _MAX_TITLE_LINES)
    keys = {spelling_key(name) for name in required}
    # Spaces are tried last, since any title parts at them.
    for separator, (number, line) in product(_SEPARATORS, enumerate(first_lines, 1)):
        if len(line) > _MAX_HEADER_CHARACTERS:
            continue
        names = [name.strip() for name in next(_cells(line, separator, strict=False), [])]
        found = [spelling_key(name) for name in names if name]
        if len(found) > 1 and keys <= set(found) and (separator != " " or found[0] in keys):
            return _table(path, number, names, "\n".join([*first_lines[number:], rest]), separator)
    return None


def _cells(text: str, separator: str, strict: bool) -> Any:
    lines = io.StringIO(text.replace("\t", " ") if separator == " " else text)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _table(path: Path, header_line: int, names: list[str], body: str, separator: str) -> Table:
    keys = [spelling_key(name) for name in names]
    if len(set(filter(None, keys))) < len(list(filter(None, keys))):
        twice = next(name for name, key in zip(names, keys, strict=True) if key and keys.count(key) > 1)
        raise SurgicueError(f"{path}, line {header_line}: two columns are named {quoted(twice)}; keep one.")
    lines, cells = _rows(path, header_line, body, separator, len(names))
    # A column without a name is a margin, or the row numbers that pandas and R add.
    named = [position for position, key in enumerate(keys) if key]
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
