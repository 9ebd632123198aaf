"""Reading a text file, and saying where in it a mistake lies."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from surgicue.domain.errors import SurgicueError

_MOST_NAMED = 8


def read_text(path: Path, max_mb: int, *, may_be_empty: bool = False) -> str:
    try:
        with _reading(path, max_mb):
            text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_text(path) from error
    if "\0" in text:
        raise _not_text(path)
    if (not text or text.isspace()) and not may_be_empty:
        raise SurgicueError(f"{path} is empty; check that it is the right file, or make it again.")
    return text


def read_bytes(path: Path, max_mb: int) -> bytes:
    with _reading(path, max_mb):
        return path.read_bytes()


@contextmanager
def _reading(path: Path, max_mb: int) -> Iterator[None]:
    try:
        if not path.exists():
            raise SurgicueError(f"{path} does not exist; check the path.")
        # Opening a pipe or a device could block for ever.
        if not path.is_file():
            raise SurgicueError(f"{path} is not an ordinary file; name a file on disk.")
        if (size_mb := path.stat().st_size / 1e6) > max_mb:
            raise SurgicueError(
                f"{path} holds {size_mb:.0f} MB, past the limit of {max_mb} MB for such a file; "
                "check that it is the right one."
            )
        yield
    except OSError as error:
        raise SurgicueError(f"{path} cannot be read ({error.strerror}); check its permissions.") from error


def _not_text(path: Path) -> SurgicueError:
    return SurgicueError(f'{path} is not UTF-8 text; save it as UTF-8 (from a spreadsheet, as "CSV UTF-8").')


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put a place, such as a file and a line, before the message of a mistake."""
    try:
        yield
    except SurgicueError as error:
        raise SurgicueError(f"{where}: {error}") from error


def quoted(text: str) -> str:
    """A piece of a file for a message, cut short if it is long."""
    return repr(text if len(text) <= 60 else text[:60] + "…")


def clock_text(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def gathered(notes: Iterable[str]) -> list[str]:
    """Notes of the form "place: text", with those that have the same text as one."""
    places: dict[str, list[str]] = {}
    for place, _, text in (note.partition(": ") for note in dict.fromkeys(notes)):
        places.setdefault(text, []).append(place)
    return [f"{own[0]}{f' and {len(own) - 1} more' * (len(own) > 1)}: {text}" for text, own in places.items()]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(map(quoted, names[:_MOST_NAMED]))
    return shown if len(names) <= _MOST_NAMED else f"{shown} and {len(names) - _MOST_NAMED} more"
