"""Rows of cells under a header, as spreadsheets and scripts save them."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TypeVar

from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import spelling_key
from surgicue.formats.text import quoted

_SEPARATORS = "\t,;| "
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
    stream = io.StringIO(text)
    keys = {spelling_key(name) for name in required}
    for number, line in enumerate(islice(stream, _MAX_TITLE_LINES), 1):
        if len(line) > _MAX_HEADER_CHARACTERS:
            continue
        for separator in _SEPARATORS:
            names = [name.strip() for name in next(_cells([_tidied(line, separator)], separator), [])]
            found = [spelling_key(name) for name in names if name]
            # Any title parts at its spaces, so there the header must also begin with a required name.
            if len(found) > 1 and keys <= set(found) and (separator != " " or found[0] in keys):
                return _table(path, number, names, _tidied(stream.read(), separator), separator)
    return None


def _tidied(text: str, separator: str) -> str:
    return text.replace("\t", " ") if separator == " " else text


def _cells(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _table(path: Path, header_line: int, names: list[str], body: str, separator: str) -> Table:
    keys = [spelling_key(name) for name in names]
    if len(set(filter(None, keys))) < len(list(filter(None, keys))):
        twice = next(name for name, key in zip(names, keys, strict=True) if key and keys.count(key) > 1)
        raise SurgicueError(f"{path}, line {header_line}: two columns are named {quoted(twice)}; keep one.")
    lines, rows = _rows(path, header_line, body, separator, len(names))
    columns = list(zip_longest(*rows, fillvalue=""))
    columns += [("",) * len(rows)] * (len(names) - len(columns))
    # A column without a name is a margin, or the row numbers that pandas and R add.
    named = [position for position, key in enumerate(keys) if key]
    return Table(path, header_line, lines, [names[at] for at in named], [columns[at] for at in named])


def _rows(
    path: Path, header_line: int, body: str, separator: str, width: int
) -> tuple[list[int], list[list[str]]]:
    lines: list[int] = []
    rows: list[list[str]] = []
    reader = _cells(io.StringIO(body), separator)
    try:
        for row in reader:
            if not (content := "".join(row).strip()) or row[0].startswith("#"):
                continue
            if len(row) > width:
                if "".join(row[width:]).strip():
                    raise SurgicueError(
                        f"{path}, line {header_line + reader.line_num} has {len(row)} cells under a header "
                        f"of {width}; remove the extra ones, or quote any cell that holds {separator!r}."
                    )
                del row[width:]
            if "\n" in content and separator in content:
                raise csv.Error
            lines.append(header_line + reader.line_num)
            rows.append(row)
    except csv.Error as error:
        raise SurgicueError(
            f"{path}: the row after line {lines[-1] if lines else header_line} has a quotation mark that is "
            "never closed, or a huge cell; correct it."
        ) from error
    return lines, rows
