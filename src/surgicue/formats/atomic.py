"""Writing a file so that a failure never destroys the one before."""

import errno
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from surgicue.domain.errors import SurgicueError


def check_page(path: Path, what: str) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise SurgicueError(f"Cannot write {what} to {path}; end the name in .html.")
    check_writable(path)


def check_writable(path: Path) -> None:
    """Fail now, and not after an hour's work, if `path` cannot be written."""
    if path.is_dir():
        raise SurgicueError(f"{path} is a folder; name a file to write.")
    if not path.parent.is_dir():
        raise SurgicueError(f"Cannot write {path}: the folder {path.parent} does not exist; create it.")
    if not os.access(path.parent, os.W_OK):
        raise SurgicueError(f"Cannot write {path}: its folder is read-only; choose another.")


def create_free(path: Path, *, partial: bool = False) -> BinaryIO:
    """Open `path`, or the first free name of case.partial.csv, case.partial-2.csv and so on.

    With `partial`, it is never `path` itself.
    """
    free, numbers = (path.with_stem(f"{path.stem}.partial"), count(2)) if partial else (path, count(1))
    while True:
        with suppress(FileExistsError):
            return free.open("xb")
        number = next(numbers)
        free = path.with_stem(f"{path.stem}.partial" + (f"-{number}" if number > 1 else ""))


def is_partial(name: str) -> bool:
    """Whether `create_free` gave this file's name. Smith.partial nephrectomy.eaf is someone's own."""
    return bool(re.search(r"\.partial(-[0-9]+)?\.\w+$", name))


def where_kept(kept: Path, path: Path) -> str:
    """For a message about a failed run that was writing the file that `create_free` gave."""
    return f"{kept}" if kept == path or not path.exists() else f"{kept}; {path} is unchanged"


def move_into_place(draft: Path, path: Path) -> None:
    with draft.open("rb+") as written:
        os.fsync(written.fileno())
    draft.replace(path)


def draft_beside(path: Path, idle_s: float = 60) -> Path:
    """A hidden name beside `path`. Its drafts that a kill left go, once they have lain idle so long."""
    is_draft = re.compile(rf"\.{re.escape(path.name)}\.[0-9a-f]{{8}}\.draft").fullmatch
    # Tidying up must never stand in the way of writing.
    with suppress(OSError), os.scandir(path.parent) as entries:
        for entry in entries:
            if is_draft(entry.name) and time.time() - entry.stat().st_mtime > idle_s:
                Path(entry).unlink()
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.draft")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A draft path to write, which replaces `path` only if the block ends without an error."""
    check_writable(path)
    draft = draft_beside(path)
    try:
        yield draft
        move_into_place(draft, path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.add_note(f"- {path} was not written; check that the disk has room.")
        raise
    finally:
        draft.unlink(missing_ok=True)
