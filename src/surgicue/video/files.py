"""Checking and fingerprinting the files of a source."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from surgicue.domain.errors import SurgicueError

_SAMPLES = 16
_SAMPLE_BYTES = 16 * 1024


def check_readable(path: Path) -> None:
    # Opening a pipe or a device could block for ever.
    if not path.is_file():
        raise SurgicueError(f"{path} is not an ordinary file; give a file on disk.")
    try:
        with path.open("rb") as file:
            is_empty = not file.read(1)
    except OSError as error:
        raise SurgicueError(f"{path} cannot be read ({error.strerror}); check its permissions.") from error
    if is_empty:
        raise SurgicueError(f"{path} is empty; copy it again from its origin.")


def fingerprint(paths: Iterable[Path], facts: bytes = b"") -> str:
    """A hash of `facts`, and of each file's size and evenly spread samples of its bytes."""
    digest = hashlib.blake2b(facts, digest_size=16)
    for path in paths:
        check_readable(path)
        size = path.stat().st_size
        digest.update(size.to_bytes(8))
        last_start = max(size - _SAMPLE_BYTES, 0)
        with path.open("rb") as file:
            for start in sorted({last_start * each // (_SAMPLES - 1) for each in range(_SAMPLES)}):
                file.seek(start)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()
