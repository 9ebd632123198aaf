"""From the frame numbers in a label file to seconds."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.errors import SurgicueError
from surgicue.domain.timeline import MAX_CASE_S, Times

MOMENT_S = 2.0
"""How far labels may run past their recording. Labelling tools and decoders often differ by a frame."""
MIN_FPS = 0.001
MAX_FPS = 100_000.0


class Recording(Protocol):
    def frame_times(self) -> Times: ...

    def duration_s(self) -> float: ...


@dataclass(frozen=True)
class FrameClock:
    """Frame n is at n / fps. Without fps it is the recording's n-th frame, which is read only when needed."""

    fps: float | None = None
    recording: Recording | None = None

    def __post_init__(self) -> None:
        if self.fps is None and self.recording is None:
            raise TypeError("A frame clock needs fps or a recording.")
        if self.fps is not None and not MIN_FPS <= self.fps <= MAX_FPS:
            raise SurgicueError(f"fps is {self.fps:g}; give the rate at which frame numbers count, as 25.")

    def usual_fps(self) -> float:
        if self.fps is not None:
            return self.fps
        gaps_s = np.diff(self._edges_s())
        return 1 / float(np.median(gaps_s[gaps_s > 0]))

    def check_holds(self, frame: int) -> None:
        if self.fps is None:
            count = len(self._edges_s()) - 1
            if frame > count + math.ceil(MOMENT_S * self.usual_fps()):
                raise SurgicueError(
                    f"Frame {frame} is labelled, but the recording has only {count} frames, so the labels "
                    "outrun it. Set the case's fps to the rate at which the labels count, or check that the "
                    "recording is whole."
                )
        elif frame / self.fps >= MAX_CASE_S:
            raise SurgicueError(
                f"At {self.fps:g} fps, frame {frame} lies past the limit of {MAX_CASE_S / 3600:g} hours; "
                "correct the number or the case's fps."
            )

    def seconds(self, frames: NDArray[np.int64]) -> Times:
        """When each frame begins. Numbers past the end of the recording go on at its usual rate."""
        if self.fps is not None:
            return frames / self.fps
        edges_s = self._edges_s()
        within = np.minimum(frames, len(edges_s) - 1)
        return edges_s[within] + (frames - within) / self.usual_fps()

    def _edges_s(self) -> Times:
        assert self.recording is not None
        return np.append(self.recording.frame_times(), self.recording.duration_s())
