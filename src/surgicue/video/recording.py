"""One operation on video, in one file or several."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from surgicue.domain.errors import SurgicueError
from surgicue.domain.grid import Frame
from surgicue.domain.timeline import Times
from surgicue.video.crop import Crop
from surgicue.video.files import fingerprint
from surgicue.video.part import Part

# Each thread holds frames of its own, so memory would otherwise grow with the number of cores.
_MAX_DEFAULT_THREADS = 4


class VideoSource:
    """Each part begins when the last frame of the one before it ends."""

    kind: Literal["pixels"] = "pixels"

    def __init__(self, paths: tuple[Path, ...], crop: Crop | None, threads: int | None) -> None:
        if threads is None:
            threads = min(_usable_cores(), _MAX_DEFAULT_THREADS)
        elif threads < 1:
            raise SurgicueError(f"threads is {threads}; give 1 or more.")
        self.paths = paths
        self.crop = crop
        self._parts = [Part(path, crop, threads) for path in paths]

    def frames(self, rate_hz: float) -> Iterator[Frame]:
        start_s = 0.0
        for part in self._parts:
            start_s = yield from part.frames(rate_hz, start_s)

    def frame_times(self) -> Times:
        return self._timing[0]

    def duration_s(self) -> float:
        return self._timing[1]

    def expected_s(self) -> float | None:
        guesses = [part.expected_s for part in self._parts if part.expected_s]
        return sum(guesses) if len(guesses) == len(self._parts) else None

    def fingerprint(self) -> str:
        return fingerprint(self.paths)

    @cached_property
    def _timing(self) -> tuple[Times, float]:
        end_s = 0.0
        by_part = []
        for part in self._parts:
            times, end_s = part.times(end_s)
            by_part.append(np.array(times, np.float64))
        times_s = np.concatenate(by_part)
        times_s.flags.writeable = False
        return times_s, end_s


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
