"""Sources whose frames carry numbers that count at a fixed rate."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.errors import SurgicueError
from surgicue.domain.grid import Frame
from surgicue.domain.timeline import MAX_CASE_S, Times
from surgicue.video.wanted import Wanted, serving_steps


def checked_rate(rate: float | None, name: str, meaning: str, path: Path) -> float:
    if rate is None:
        raise SurgicueError(f"{path} has no timestamps; give {name}, {meaning}.")
    if not (math.isfinite(rate) and rate > 0):
        raise SurgicueError(f"{path}: {name} is {rate:g}; give {meaning}, above 0.")
    return rate


class NumberedSource(ABC):
    def __init__(self, path: Path, numbers: Sequence[int], end_number: int, rate_hz: float) -> None:
        if end_number > MAX_CASE_S * rate_hz:
            raise SurgicueError(
                f"{path}: frame {numbers[-1]} at {rate_hz:g} a second lies past the limit of "
                f"{MAX_CASE_S / 3600:g} hours; check the rate and the numbering."
            )
        self.paths: tuple[Path, ...] = (path,)
        self._edges_s = np.append(np.asarray(numbers, np.float64), end_number) / rate_hz
        self._edges_s.flags.writeable = False

    @abstractmethod
    def _read(self, positions: Iterator[int]) -> Iterator[tuple[int, NDArray[Any]]]:
        """Each position with its frame's data."""

    def frames(self, rate_hz: float) -> Iterator[Frame]:
        return self._frames(serving_steps(rate_hz))

    def frame_times(self) -> Times:
        return self._edges_s[:-1]

    def duration_s(self) -> float:
        return float(self._edges_s[-1])

    def expected_s(self) -> float | None:
        return self.duration_s()

    def _frames(self, wanted: Wanted) -> Iterator[Frame]:
        positions = (each for each in range(len(self._edges_s) - 1) if wanted(*self._span(each)))
        for position, data in self._read(positions):
            yield Frame(*self._span(position), data)

    def _span(self, position: int) -> tuple[float, float]:
        return float(self._edges_s[position]), float(self._edges_s[position + 1])
