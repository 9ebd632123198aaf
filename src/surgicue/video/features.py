"""A .npy array of features, one row a frame."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.errors import SurgicueError
from surgicue.video.files import check_readable, fingerprint
from surgicue.video.numbered import NumberedSource, checked_rate

_FIX = "save a (steps, width) array of numbers with numpy.save"


class FeatureSource(NumberedSource):
    kind: Literal["features"] = "features"
    crop = None

    def __init__(self, path: Path, rate_hz: float | None) -> None:
        steps, width = _mapped(path).shape
        self.width: int = width
        self.rate_hz = checked_rate(rate_hz, "features_hz", "the number of rows a second", path)
        super().__init__(path, range(steps), steps, self.rate_hz)

    def fingerprint(self) -> str:
        return fingerprint(self.paths)

    def _read(self, positions: Iterator[int]) -> Iterator[tuple[int, NDArray[Any]]]:
        rows = _mapped(self.paths[0])
        for position in positions:
            # A value too large for float32 becomes infinite, and is refused with the others.
            with np.errstate(over="ignore"):
                row = np.array(rows[position], np.float32)
            if not (finite := np.isfinite(row)).all():
                column = int(finite.argmin())
                raise SurgicueError(
                    f"{self.paths[0]}: row {position} ({position / self.rate_hz:g} s), column {column} is "
                    f"{rows[position, column]}; replace it with a finite number that fits float32."
                )
            yield position, row


def _mapped(path: Path) -> NDArray[Any]:
    check_readable(path)
    try:
        # Unlike numpy.load, this never falls back on pickle or zip.
        rows = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise SurgicueError(f"{path} is not a whole .npy array of numbers ({error}); {_FIX}.") from error
    if rows.dtype.kind not in "biuf":
        raise SurgicueError(f"{path} holds values of type {rows.dtype}; {_FIX}.")
    if rows.ndim != 2 or rows.size == 0:
        raise SurgicueError(f"{path} has the shape {rows.shape}; {_FIX}.")
    return np.asarray(rows)
