"""Each case's frames, decoded once and prepared as the tracker prepares them."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surgicue.datasets.dataset import Case
from surgicue.domain.errors import SurgicueError
from surgicue.domain.grid import steps_served
from surgicue.domain.progress import Advance
from surgicue.domain.timeline import Times
from surgicue.runtime.inputs import prepare_input

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Recording:
    case: Case
    rows: Rows
    """Where its frames are in the store."""
    frame_times_s: Times
    step_times_s: Times
    """The steps that get a cue."""
    step_frames: Rows
    """For each step, the position of its frame in `rows`."""


@dataclass(frozen=True)
class Store:
    inputs: NDArray[Any]
    recordings: dict[str, Recording]
    """By case id."""

    def of(self, cases: Sequence[Case]) -> list[Recording]:
        return [self.recordings[case.id] for case in cases if case.id in self.recordings]


def decode_cases(cases: Sequence[Case], rate_hz: float, kind: str, size: int, advance: Advance) -> Store:
    recordings = {}
    count = 0
    # The file has no name, so no patient's frame outlives the process, even after a kill.
    with tempfile.TemporaryFile() as file:
        for done, case in enumerate(cases):
            assert case.source is not None
            expected_s = case.source.expected_s() or np.inf
            times_s, served = [], []
            for frame in case.source.frames(rate_hz):
                file.write(prepare_input(frame.data, kind, size).data)
                times_s.append(frame.time_s)
                served.append(steps_served(frame.time_s, frame.until_s, rate_hz))
                advance((done + min(frame.time_s / expected_s, 1)) / len(cases))
            if times_s:
                positions = np.arange(len(times_s))
                recordings[case.id] = Recording(
                    case=case,
                    rows=count + positions,
                    frame_times_s=np.array(times_s, np.float64),
                    step_times_s=np.array([step for steps in served for step in steps]) / rate_hz,
                    step_frames=positions.repeat([len(steps) for steps in served]),
                )
                count += len(times_s)
        if not count:
            raise SurgicueError("No frame of any case falls near a step; raise the procedure's rate_hz.")
        file.flush()
        dtype, shape = (np.uint8, (size, size, 3)) if kind == "pixels" else (np.float32, (size,))
        return Store(np.memmap(file, dtype, "r", shape=(count, *shape)), recordings)
