"""Each case's frames, decoded once and prepared as the tracker prepares them."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from surgicue.datasets.annotations.frames import with_pictures
from surgicue.datasets.dataset import Case
from surgicue.domain.annotations import AnnotatedFrame
from surgicue.domain.errors import SurgicueError
from surgicue.domain.grid import steps_served
from surgicue.domain.progress import Advance
from surgicue.domain.timeline import PHASE, Times, Track
from surgicue.runtime.inputs import prepare_input, resampled

Rows = NDArray[np.int64]
Describer = Callable[[NDArray[np.uint8]], NDArray[np.float32]]
"""From a whole frame to its scene features."""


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

    @property
    def phase_rows(self) -> Rows:
        """Of the frames whose phase is labelled."""
        track = self.case.timeline.tracks.get(PHASE, Track())
        names = list({each.label for each in track.intervals})
        return self.rows[self.case.timeline.classes(PHASE, names, self.frame_times_s) >= 0]


@dataclass(frozen=True)
class Annotated:
    """A case's frames that have boxes or a mask, whether or not they serve a step."""

    case: Case
    frames: Sequence[AnnotatedFrame]
    rows: Rows
    mask_rows: Rows
    """Where their masks are in the store, or -1."""

    @property
    def times_s(self) -> Times:
        return np.array([each.time_s for each in self.frames], np.float64)


@dataclass(frozen=True)
class Store:
    inputs: NDArray[Any]
    masks: NDArray[np.uint8]
    scene_features: NDArray[np.float32]
    """Those that YOLO gave for each input, or none."""
    recordings: dict[str, Recording]
    """By case id, as is `annotated`."""
    annotated: dict[str, Annotated]

    def of(self, cases: Sequence[Case]) -> list[Recording]:
        return [self.recordings[case.id] for case in cases if case.id in self.recordings]


class _Spool:
    """Arrays of one shape in a file. It has no name, so no frame outlives the process, even after a kill."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._like, self.count = file, np.empty(()), 0

    def add(self, values: NDArray[Any]) -> int:
        self._file.write(np.ascontiguousarray(values).data)
        self._like, self.count = values, self.count + 1
        return self.count - 1

    def mapped(self) -> NDArray[Any]:
        self._file.flush()
        shape = (self.count, *self._like.shape)
        return np.memmap(self._file, self._like.dtype, "r", shape=shape) if self.count else np.empty(shape)


def decode_cases(
    cases: Sequence[Case],
    annotations: Mapping[str, Sequence[AnnotatedFrame]],
    rate_hz: float,
    kind: str,
    size: int,
    describe: Describer | None,
    advance: Advance,
) -> Store:
    """`annotations` are by case id. Of a case with no other labels, only the annotated frames are read."""
    recordings, annotated = {}, {}
    with tempfile.TemporaryFile() as one, tempfile.TemporaryFile() as two, tempfile.TemporaryFile() as three:
        inputs, masks, features = map(_Spool, (one, two, three))
        for done, case in enumerate(cases):
            assert case.source is not None
            expected_s = case.source.expected_s() or np.inf
            rows: dict[float, int] = {}
            served = []
            for frame in case.source.frames(rate_hz) if case.timeline.tracks else ():
                rows[frame.time_s] = inputs.add(prepare_input(frame.data, kind, size))
                served.append(steps_served(frame.time_s, frame.until_s, rate_hz))
                if describe:
                    features.add(describe(frame.data))
                advance((done + min(frame.time_s / expected_s, 1)) / len(cases))
            if rows:
                recordings[case.id] = Recording(
                    case=case,
                    rows=np.array(list(rows.values())),
                    frame_times_s=np.array(list(rows), np.float64),
                    step_times_s=np.array([step for steps in served for step in steps]) / rate_hz,
                    step_frames=np.arange(len(rows)).repeat([len(steps) for steps in served]),
                )
            if frames := annotations.get(case.id):
                for each, picture in with_pictures(
                    case, [each for each in frames if each.time_s not in rows]
                ):
                    rows[each.time_s] = inputs.add(prepare_input(picture, kind, size))
                    advance((done + min(each.time_s / expected_s, 1)) / len(cases))
                mask_rows = []
                for each in frames:
                    mask_rows.append(masks.add(resampled(each.mask.load(), size, size)) if each.mask else -1)
                    advance((done + 1) / len(cases))
                own_rows = np.array([rows[each.time_s] for each in frames])
                annotated[case.id] = Annotated(case, frames, own_rows, np.array(mask_rows))
        if not recordings:
            raise SurgicueError("No frame of any case falls near a step; raise the procedure's rate_hz.")
        return Store(inputs.mapped(), masks.mapped(), features.mapped(), recordings, annotated)
